package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vtm/vtm/journal"
	"github.com/vtm/vtm/vertica"
)

// maxRestages bounds how often one slice of a drain starts again because another drain was quicker.
const maxRestages = 5

func (r *run) applyAll(ctx context.Context, c change, todo part) error {
	if r.sliced() {
		// What would be refused in the last slice is better refused before the first.
		r.enter("split")
		rows, err := c.count(ctx, todo)
		if err != nil {
			return err
		}
		r.progress.TotalRows = rows.Read
	}
	// Outside the lock: a system table's error can end the transaction, and the lock with it.
	r.enter("measure")
	r.meter.start(ctx, r.conn)
	if r.stageMeter != nil {
		r.stageMeter.start(ctx, r.conn)
	}
	if r.opt.Starting != nil {
		r.opt.Starting(r.entry.ID)
	}
	session, health := r.conn, &health{run: r}
	for _, n := range todo.numbers {
		if r.conn != session {
			return errors.New("the connection was lost after a slice had committed")
		}
		if r.receipt.Slices.Applied+r.receipt.Slices.Skipped > 0 {
			if err := health.await(ctx); err != nil {
				return err
			}
		}
		err := r.applyWithRetries(ctx, c, n)
		if err != nil && r.sliced() {
			return fmt.Errorf("slice %d of %d: %w", n, r.opt.Slices, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// applyWithRetries tries again only after a ROLLBACK that the server confirmed.
func (r *run) applyWithRetries(ctx context.Context, c change, n int) error {
	var timeouts, restages int
	for {
		err := r.apply(ctx, c, n)
		if err == nil || errors.Is(err, errUnsettled) || r.exec(ctx, "ROLLBACK") != nil {
			return err
		}
		switch {
		case errors.Is(err, errOvertaken) && restages < maxRestages:
			restages++
			r.opt.Notify(err.Error() + "; reading it again")
			if err := r.restage(ctx); err != nil {
				return err
			}
		case (vertica.IsLockTimeout(err) || vertica.IsDeadlock(err)) && r.sliced() && timeouts < r.opt.LockRetries:
			timeouts++
			r.opt.Notify(fmt.Sprintf("slice %d: %v; retry %d of %d", n, err, timeouts, r.opt.LockRetries))
		default:
			return err
		}
	}
}

// apply is one slice's transaction. Nothing in it may commit: that would release the lock.
func (r *run) apply(ctx context.Context, c change, n int) error {
	r.enter("lock")
	if err := r.lock(ctx, r.target.Table); err != nil {
		return err
	}
	defer func(locked time.Time) {
		r.receipt.LongestLockSeconds = max(r.receipt.LongestLockSeconds, time.Since(locked).Seconds())
	}(time.Now())

	if err := confirm(ctx, r.conn, r.target); err != nil {
		return err
	}
	todo, err := r.remaining(ctx)
	if err != nil {
		return err
	}
	if !slices.Contains(todo.numbers, n) { // another process with this id has just done it
		r.receipt.Slices.Skipped++
		r.unlock(ctx)
		return nil
	}
	r.enter("split")
	p := part{[]int{n}, r.opt.Slices}
	rows, err := c.count(ctx, p)
	if err != nil {
		return err
	}
	r.enter("write")
	done, err := c.write(ctx, p, rows)
	if err != nil {
		return err
	}

	r.enter("commit")
	now := time.Now()
	done.Slice, done.Completes, done.Took = n, len(todo.numbers) == 1, now.Sub(r.logged)
	if r.journaled {
		if err := r.log.AppendCommit(ctx, r.conn, r.entry, done); err != nil {
			return err
		}
	}
	if err := r.commit(ctx, done); err != nil {
		return err
	}
	r.logged = now
	r.receipt.Slices.Applied++
	r.receipt.Rows.Add(done.Rows)
	r.progress.Rows = r.receipt.Rows.Read
	if r.receipt.Drained != nil {
		r.receipt.Drained.Rows += done.Drained
	}
	return nil
}

// commit returns nil if the slice is committed, errUnsettled if it may be, and any other error if it is not.
func (r *run) commit(ctx context.Context, done journal.Commit) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Once sent, a COMMIT is not cancelled lightly: only its answer says what happened.
	waiting, cancel := withGrace(ctx, r.opt.LockTimeout+30*time.Second)
	_, lost := r.conn.Exec(waiting, "COMMIT")
	cancel()
	switch {
	case lost == nil:
		return nil
	case errors.Is(lost, vertica.ErrNotSent), vertica.IsServerError(lost) && !r.conn.Broken():
		return fmt.Errorf("COMMIT: %w", lost)
	}

	committed, err := r.recoverCommit(ctx, done.Slice)
	switch {
	case committed:
		r.warn("the reply to COMMIT was lost, and the journal shows that it took effect")
		return nil
	case err == nil:
		return fmt.Errorf("the connection was lost at COMMIT, and the journal shows that it did not take effect: %w", lost)
	case !r.sliced() && done.Rows.Inserted+done.Rows.Updated+done.Drained == 0:
		r.warn("the reply to COMMIT was lost, but there was no row to write")
		return nil
	}
	return fmt.Errorf("%w (%w), and %w", errUnsettled, lost, err)
}

// recoverCommit asks the journal whether a slice committed. The old transaction may still be committing, and holds the
// table's lock until it has ended one way or the other, so the answer counts only under that lock.
func (r *run) recoverCommit(ctx context.Context, slice int) (committed bool, err error) {
	r.conn.Close()
	if !r.journaled {
		return false, errors.New("there is no journal to say whether it took effect (`vtm init --execute` creates one)")
	}
	ctx, cancel := withGrace(ctx, r.opt.LockTimeout+tidyLimit)
	defer cancel()
	for try := 1; ; try++ {
		if err = r.revive(ctx); err == nil {
			break
		}
		if try == 3 || vertica.IsLoginRefused(err) || sleep(ctx, time.Second) != nil {
			return false, fmt.Errorf("no new connection could be made to ask the journal: %w", err)
		}
	}
	if err := r.lock(ctx, r.target.Table); err != nil {
		return false, fmt.Errorf("the old transaction may still be committing: %w", err)
	}
	done, err := r.opt.Journal.Slices(ctx, r.conn, r.entry.ID)
	if err != nil {
		return false, err
	}
	r.unlock(ctx)
	return slices.ContainsFunc(done, func(s journal.Slice) bool { return s.Number == slice && s.Attempt == r.entry.Attempt }), nil
}
