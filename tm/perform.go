package tm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vtm/vtm/internal/term"
	"github.com/vtm/vtm/journal"
	"github.com/vtm/vtm/storage"
	"github.com/vtm/vtm/tm/diagnose"
	"github.com/vtm/vtm/vertica"
)

const (
	// closingTimeout is how long the receipt may take after an interruption.
	closingTimeout = 15 * time.Second
	// A commit sets off the Tuple Mover, so an operation this young is waited for.
	briefOperation = 10 * time.Second
	// heartbeat is how often a long call is reported to be running.
	heartbeat = time.Minute
)

// perform runs the actions one at a time. later counts those that may follow.
func (r *run) perform(ctx context.Context, actions []*Action, later int) {
	total := len(r.report.Actions) + len(actions) + later
	for _, a := range actions {
		r.report.Actions = append(r.report.Actions, a)
		label := fmt.Sprintf("[%d/%d] %s of %s", len(r.report.Actions), total, a.Task, a.target())
		if a.Status, a.Reason = r.admit(ctx, a); a.Status == Planned {
			r.performOne(ctx, a, label)
			r.say("%s: %s", label, a.result())
		}
	}
}

// admit applies what can be decided without the server.
func (r *run) admit(ctx context.Context, a *Action) (status, reason string) {
	if reason := cmp.Or(r.stopped(ctx), r.denied[denial{a.table.ID, a.Task}]); reason != "" {
		return Blocked, reason
	}
	if reason := cmp.Or(r.outOfTime(), r.overBudget(r.spent, a)); reason != "" {
		return Deferred, reason
	}
	return Planned, ""
}

func (r *run) performOne(ctx context.Context, a *Action, label string) {
	var before *storage.Measurement
	err := r.look(ctx, func(ctx context.Context) (err error) {
		before, err = r.prepare(ctx, a)
		return err
	})
	switch {
	case ctx.Err() != nil:
		a.Status, a.Reason = Blocked, r.stopped(ctx)
	case err != nil:
		a.Status, a.Reason = Blocked, "the checks before it failed: "+err.Error()
		if r.conn.Broken() && r.look(ctx, func(context.Context) error { return nil }) != nil {
			r.halted = "the database cannot be reached"
		}
	case a.Status == Planned:
		// The estimate is new, and the look took time.
		a.Status, a.Reason = r.admit(ctx, a)
	}
	if a.Status != Planned {
		return
	}

	r.say("%s: started, to %s", label, a.Estimate.forecast())
	started := time.Now()
	stop := r.beat(label, started)
	err = r.call(ctx, a.SQL)
	stop()
	took := time.Since(started)
	a.Status, a.Reason = verdict(err, a.privilege())
	if a.Status == Blocked {
		return
	}
	a.Seconds = took.Seconds()

	// The receipt is owed even after Ctrl-C, but not for long.
	closing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(closingTimeout, cancel) })()
	switch {
	case vertica.IsPermissionDenied(err):
		r.denied[denial{a.table.ID, a.Task}] = "missing privilege: " + a.privilege()
	case vertica.IsMissingRelation(err):
		// The call never began, and there may be no table left to measure.
	default:
		r.account(closing, a, before)
	}
	r.record(closing, a, err, took)
}

// prepare looks again. It aims the action at the table as it is now, which may
// have another name, and changes its status if it should not run.
func (r *run) prepare(ctx context.Context, a *Action) (*storage.Measurement, error) {
	planned := a.Estimate
	for deadline := time.Now().Add(briefOperation); ; sleep(ctx, 500*time.Millisecond) {
		m, useful, err := r.inspect(ctx, a)
		if err != nil {
			if s, again := storage.Read(ctx, r.conn, a.table.ID); again == nil && len(s.Tables) == 0 && s.Cluster.SeesAll {
				a.Status, a.Reason = Skipped, "the table has been dropped"
				return nil, nil
			}
			return nil, err
		}
		// What a down node holds is out of view, and may look like work done.
		if down := nodesDown(m.Snapshot.Cluster); down != "" {
			a.Status, a.Reason = Blocked, down
			return nil, nil
		}
		forSpace := a.For == diagnose.DeadRows || a.For == deadPartition
		if !useful || forSpace && a.Estimate.ReclaimedBytes < planned.ReclaimedBytes/2 && a.Estimate.yield() < planned.yield()/2 {
			a.Status, a.Reason = Skipped, "since the plan was made, other work has left it too little to gain"
			return nil, nil
		}
		c, err := readConditions(ctx, r.conn, m.Snapshot.Cluster)
		if err != nil {
			return nil, err
		}
		if o := c.busy(a, m.Table); o != nil && o.Age() < briefOperation && time.Now().Before(deadline) {
			continue
		}
		if objection := c.objection(a, m.Table); objection != "" {
			a.Status, a.Reason = Blocked, objection
		}
		return m, nil
	}
}

// inspect measures the action's table, aims the action, and says whether it has work to do.
func (r *run) inspect(ctx context.Context, a *Action) (*storage.Measurement, bool, error) {
	m, err := storage.Measure(ctx, r.conn, a.table.ID)
	if err != nil {
		return nil, false, err
	}
	s := r.basis.of(m.Snapshot)
	if a.Task != Purge || a.Partition != nil {
		if err := s.price(ctx, r.conn, a.Task); err != nil {
			return nil, false, err
		}
	}
	return m, s.bindAction(a, m.Table), nil
}

// account measures an action that was sent. A call that failed or was cancelled
// may have finished some containers, and one without an answer all of them.
func (r *run) account(ctx context.Context, a *Action, before *storage.Measurement) {
	finished := false
	err := r.look(ctx, func(ctx context.Context) (err error) {
		var after *storage.Measurement
		if a.Status == Unknown {
			probe := *a
			var useful bool
			after, useful, err = r.inspect(ctx, &probe)
			finished = !useful
		} else {
			after, err = storage.Measure(ctx, r.conn, a.table.ID)
		}
		if err != nil {
			return err
		}
		if a.Measured = measure(storage.Between(before, after), a.Estimate); a.Measured == nil {
			return errors.New("a node came or went meanwhile")
		}
		return nil
	})
	switch {
	case err != nil:
		a.unmeasured = true
		r.report.warn(fmt.Sprintf("The %s of %s could not be measured: %v.", a.Task, a.target(), err))
	case finished:
		a.Status, a.Reason = Done, "the server's answer was lost, but the table shows the work done"
	case a.Status == Done && *a.Measured == Effect{}:
		a.Reason = "the server reported success, but the table has not changed"
	}
	if a.Status == Unknown {
		r.halted = "an earlier action may still be running"
	}

	if a.Measured != nil {
		r.spent += a.Measured.RewrittenBytes
	} else {
		r.spent += a.Estimate.RewrittenBytes
	}
	for i := range before.Table.Projections {
		if p := &before.Table.Projections[i]; a.Task != Moveout && a.covers(p) {
			r.rewritten[p.ID] = true
		}
	}
}

// record writes to the journal, if there is one. The work stands either way.
func (r *run) record(ctx context.Context, a *Action, failure error, took time.Duration) {
	if r.journalChecked && r.log == nil {
		return
	}
	entry := journal.Maintenance{Table: a.table, Task: a.Task, Outcome: journal.Failed, Err: failure, Took: took}
	switch a.Status {
	case Done:
		entry.Outcome = journal.Success
	case Unknown:
		entry.Outcome = journal.Unknown
	}
	if a.Measured != nil {
		entry.RewrittenBytes, entry.ReclaimedBytes = &a.Measured.RewrittenBytes, &a.Measured.ReclaimedBytes
	}
	err := r.look(ctx, func(ctx context.Context) error {
		if r.log == nil {
			log, err := r.Journal.Open(ctx, r.conn)
			if r.journalChecked, r.log = !r.conn.Broken(), log; err != nil {
				return err
			}
		}
		return r.log.RecordMaintenance(ctx, r.conn, entry)
	})
	if err != nil && !errors.Is(err, journal.ErrMissing) {
		r.report.warn(fmt.Sprintf("Not recorded in the journal: %v.", err))
	}
}

// beat reports a long call until stop is called.
func (r *run) beat(label string, started time.Time) (stop func()) {
	quit, gone := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(gone)
		for {
			select {
			case <-quit:
				return
			case <-time.After(heartbeat):
				r.say("%s: running for %s", label, term.Duration(time.Since(started)))
			}
		}
	}()
	return func() {
		close(quit)
		<-gone
	}
}

func (a *Action) privilege() string {
	if a.Task == Purge {
		return fmt.Sprintf("a purge needs the owner of %s (%s) or a superuser, and USAGE on its schema", a.Table, a.table.Owner)
	}
	return fmt.Sprintf("a %s needs INSERT, UPDATE or DELETE on %s, and USAGE on its schema", a.Task, a.Table)
}
