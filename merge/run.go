package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/vtm/vtm/journal"
	"github.com/vtm/vtm/merge/check"
	"github.com/vtm/vtm/vertica"
)

// change is an upsert or an update.
type change interface {
	// validate refuses what it can without a server.
	validate() error
	// prepare does all that commits or needs no lock. It returns what makes this change the same as another.
	prepare(ctx context.Context, r *run) (identity []any, err error)
	// count checks a part and says what would become of its rows. It only reads.
	count(ctx context.Context, p part) (journal.Rows, error)
	// describe returns the statements that write would run.
	describe(p part, rows journal.Rows) []string
	// write applies a part that was counted under the same lock. It never commits.
	write(ctx context.Context, p part, rows journal.Rows) (journal.Commit, error)
}

// run is one process's attempt at a change.
type run struct {
	cfg     vertica.Config
	opt     Options
	receipt *Receipt

	conn   *vertica.Conn
	hasWOS bool
	target *vertica.Definition

	journaled bool
	log       *journal.Log
	entry     journal.Run
	logged    time.Time // the journal has the run's duration up to here

	meter, stageMeter *meter
	// restage reads a drain's source afresh.
	restage func(context.Context) error
	// sourceBytes sizes a merge's source, before compression.
	sourceBytes func(context.Context) (int64, error)

	progress   Progress
	phaseStart time.Time
}

func newRun(command string, cfg vertica.Config, opt Options) *run {
	opt, attempt := opt.withDefaults(), journal.NewID()
	return &run{
		cfg: cfg, opt: opt, logged: time.Now(), progress: Progress{Slices: opt.Slices},
		entry:   journal.Run{ID: cmp.Or(opt.RunID, attempt), Attempt: attempt, Command: command, Slices: opt.Slices},
		receipt: &Receipt{Command: command, Table: opt.Table, Executed: opt.Execute, Plan: check.UnknownPlan, Slices: Slices{Total: opt.Slices}},
	}
}

func (r *run) sliced() bool { return r.opt.Slices > 1 }

func (r *run) do(ctx context.Context, c change) (*Receipt, error) {
	start := time.Now()
	err := cmp.Or(r.opt.validate(), c.validate())
	if err == nil {
		err = r.carryOut(ctx, c)
	}
	if err != nil && ctx.Err() != nil && !errors.Is(err, errUnsettled) {
		err = fmt.Errorf("interrupted: %w", context.Cause(ctx))
	}
	r.receipt.Outcome = outcomeOf(err, r.receipt)
	if err != nil {
		r.receipt.Error = err.Error()
	}
	if r.conn != nil {
		if r.opt.Execute {
			r.conclude(ctx, err)
		}
		r.conn.Close() // which drops the temporary tables, and rolls back what is open
	}
	r.enter("")
	r.receipt.Seconds = time.Since(start).Seconds()
	return r.receipt, err
}

func (r *run) carryOut(ctx context.Context, c change) error {
	r.enter("inspect")
	if err := r.open(ctx); err != nil {
		return err
	}
	identity, err := c.prepare(ctx, r)
	if err != nil {
		return err
	}
	r.entry.Plan = string(r.receipt.Plan)
	r.entry.Fingerprint = fingerprint(append([]any{r.entry.Command, r.target.ID}, identity...)...)
	todo, err := r.remaining(ctx)
	if err != nil {
		return err
	}
	if r.receipt.Slices.Skipped = r.opt.Slices - len(todo.numbers); len(todo.numbers) == 0 {
		return nil
	}
	if !r.opt.Execute {
		return r.plan(ctx, c, todo)
	}
	return r.applyAll(ctx, c, todo)
}

// open connects, and finds the target and the journal.
func (r *run) open(ctx context.Context) error {
	conn, err := r.connect(ctx, "")
	if err != nil {
		return err
	}
	r.conn = conn
	caps, err := conn.Capabilities(ctx)
	if err != nil {
		return err
	}
	r.hasWOS = caps.HasWOS()
	table, err := conn.ResolveTable(ctx, r.opt.Table)
	if err != nil {
		return err
	}
	r.entry.Table, r.receipt.Target, r.receipt.Table, r.meter = table, table, table.String(), &meter{table: table}

	switch r.log, err = r.opt.Journal.Open(ctx, conn); {
	case err == nil:
		r.journaled = true
		if r.opt.Execute || r.opt.RunID != "" {
			r.receipt.RunID = r.entry.ID
		}
	case !errors.Is(err, journal.ErrMissing):
		return err
	case r.sliced() || r.opt.RunID != "":
		return refuse("--slices and --run-id need the journal %s to record what is done, and %w; `vtm init --execute` creates it and prints its grants", r.opt.Journal, err)
	}
	if table.Temporary {
		return refuse("%s is a temporary table, whose rows no other session would see", table)
	}
	r.target, err = conn.Define(ctx, table)
	return err
}

// connect opens a session of this run on a node's address or, if that is empty, on any configured host.
func (r *run) connect(ctx context.Context, node string) (*vertica.Conn, error) {
	cfg := r.cfg
	if node != "" {
		cfg.TLS.ServerName = cmp.Or(cfg.TLS.ServerName, certificateName(r.conn.Addr(), node))
	}
	conn, err := vertica.Connect(ctx, cfg, vertica.Options{Label: "vtm " + r.entry.Command + " " + r.entry.Attempt, Write: true, Host: node})
	if err != nil {
		return nil, err
	}
	// Where the server refuses this, lock keeps the time itself.
	_, err = conn.Exec(ctx, fmt.Sprintf("ALTER SESSION SET LockTimeout = %.0f", math.Ceil(r.opt.LockTimeout.Seconds())))
	if err != nil && (!vertica.IsServerError(err) || conn.Broken()) {
		conn.Close()
		return nil, fmt.Errorf("setting the lock timeout: %w", err)
	}
	return conn, nil
}

// remaining returns the slices that no attempt has committed. Only a caller with the lock may rely on it.
func (r *run) remaining(ctx context.Context) (part, error) {
	if !r.sliced() && r.opt.RunID == "" { // nobody else knows the id yet
		return remaining(r.entry, nil)
	}
	done, err := r.opt.Journal.Slices(ctx, r.conn, r.entry.ID)
	if err != nil {
		return part{}, err
	}
	return remaining(r.entry, done)
}

// plan fills the receipt with what the remaining slices would do. It takes no lock.
func (r *run) plan(ctx context.Context, c change, todo part) (err error) {
	r.enter("split")
	if r.receipt.Rows, err = c.count(ctx, todo); err != nil {
		return err
	}
	rows, n := r.receipt.Rows, int64(len(todo.numbers))
	share := func(rows int64) int64 { return (rows + n - 1) / n }
	first := journal.Rows{Read: share(rows.Read), Inserted: share(rows.Inserted), Updated: share(rows.Updated)}
	if sql := c.describe(part{todo.numbers[:1], todo.of}, first); len(sql) > 0 {
		r.receipt.SQL = append(append([]string{lockSQL(r.target.Table)}, sql...), "COMMIT")
	}
	if r.receipt.Drained != nil {
		r.receipt.Drained.Rows = rows.Read
	}
	r.enter("measure")
	r.estimate(ctx, len(todo.numbers))
	return ctx.Err()
}

// conclude measures what was committed and records how the run ended. Nothing here changes its outcome.
func (r *run) conclude(ctx context.Context, cause error) {
	applied := r.receipt.Slices.Applied > 0
	if !applied && cause == nil { // it had all been done before
		r.receipt.Cost = &Cost{}
	}
	if !applied && (cause == nil || !r.journaled) {
		return
	}
	ctx, cancel := withGrace(ctx, tidyLimit)
	defer cancel()
	r.enter("measure")
	if applied {
		if err := r.revive(ctx); err != nil {
			r.receipt.CostAbsent = err.Error()
		} else {
			r.measure(ctx)
		}
	}
	if !r.journaled {
		return
	}
	end := journal.End{Outcome: r.receipt.Outcome, Err: cause, Took: time.Since(r.logged)}
	if c := r.receipt.Cost; c != nil {
		end.Cost = &journal.Cost{WrittenBytes: c.WrittenBytes, ContainersAdded: c.ContainersAdded,
			DeleteVectorsAdded: c.DeleteVectorsAdded, RewriteDebtBytes: c.RewriteDebtBytes}
	}
	r.entry.Plan = string(r.receipt.Plan)
	err := r.revive(ctx)
	if err == nil {
		err = r.log.RecordEnd(ctx, r.conn, r.entry, end)
	}
	if err != nil {
		r.warn("the journal may lack the end of this run: %v", err)
	}
}

// revive leaves r.conn a live session with nothing open, so that the next COMMIT cannot take a failed slice with it.
func (r *run) revive(ctx context.Context) error {
	if r.exec(ctx, "ROLLBACK") == nil {
		return nil
	}
	r.conn.Close()
	conn, err := r.connect(ctx, "")
	if err == nil {
		r.conn = conn
	}
	return err
}

func (r *run) exec(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := r.conn.Exec(ctx, sql); err != nil {
			return fmt.Errorf("%s: %w", excerpt(sql), err)
		}
	}
	return nil
}

// tempName names a local temporary table, which the catalog shows beside those of other sessions.
func (r *run) tempName(role string) string { return "vtm_" + role + "_" + r.entry.Attempt }

func (r *run) warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	r.receipt.Warnings = append(r.receipt.Warnings, text)
	r.opt.Notify(text)
}

// enter ends the current phase and starts another, or none.
func (r *run) enter(phase string) {
	if r.progress.Phase != "" {
		r.receipt.addTime(r.progress.Phase, time.Since(r.phaseStart))
	}
	r.progress.Phase, r.phaseStart = phase, time.Now()
	r.progress.SlicesDone = r.receipt.Slices.Applied + r.receipt.Slices.Skipped
	if phase != "" {
		r.opt.Progress(r.progress)
	}
}

// staged reports the progress of a file.
func (r *run) staged(rows int64) {
	r.opt.Progress(Progress{Phase: "stage", Slices: r.opt.Slices, Rows: rows})
}

const (
	// tidyLimit bounds each piece of work that follows a run.
	tidyLimit = 2 * time.Minute
	// interruptGrace is how long such work, or a COMMIT, may go on after Ctrl-C.
	interruptGrace = 10 * time.Second
)

// withGrace returns a context that ends after limit, or a little after ctx does.
func withGrace(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	stop := context.AfterFunc(ctx, func() {
		if sleep(longer, interruptGrace) == nil {
			cancel()
		}
	})
	return longer, func() { stop(); cancel() }
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
