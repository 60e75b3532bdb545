package tm

import (
	"context"
	"errors"
	"fmt"

	"github.com/vtm/vtm/internal/term"
	"github.com/vtm/vtm/storage"
	"github.com/vtm/vtm/tm/diagnose"
	"github.com/vtm/vtm/vertica"
)

// ErrRefused marks a table that cannot be looked at as it was named.
var ErrRefused = errors.New("table refused")

type refusal struct{ error }

func (refusal) Is(target error) bool { return target == ErrRefused }
func (r refusal) Unwrap() error      { return r.error }

// resolve finds the table for a name that a user wrote.
func resolve(ctx context.Context, conn *vertica.Conn, written string) (vertica.Table, error) {
	if _, err := vertica.ParseName(written); err != nil {
		return vertica.Table{}, refusal{err}
	}
	t, err := conn.ResolveTable(ctx, written)
	switch {
	case errors.Is(err, vertica.ErrNoTable):
		return t, refusal{err}
	case err == nil && t.Temporary:
		return t, refusal{fmt.Errorf("%s is a temporary table, whose rows belong to each session", t)}
	}
	return t, err
}

// readEvidence reads all that Diagnose can use, for these tables or for all.
// A source that the server refuses is left out, with a warning.
func readEvidence(ctx context.Context, conn *vertica.Conn, limits diagnose.Thresholds, ids []int64) (e diagnose.Evidence, warnings []string, err error) {
	if e.Snapshot, err = storage.Read(ctx, conn, ids...); err != nil {
		return e, nil, err
	}
	var fatal error
	optional := func(what string, err error) {
		if vertica.IsServerError(err) && !conn.Broken() {
			warnings = append(warnings, fmt.Sprintf("Not checked: %s (%v).", what, err))
		} else if fatal == nil {
			fatal = err
		}
	}
	if settings, err := storage.ReadSettings(ctx, conn); err == nil {
		e.Settings = &settings
	} else if conn.Broken() {
		return e, nil, err
	} else {
		warnings = append(warnings, fmt.Sprintf("Not checked: pushback and the retention settings (%v).", err))
	}
	e.AHMWait, err = storage.ReadAHMWait(ctx, conn, e.Snapshot.Epochs)
	optional("how long the AHM has been held", err)
	e.Running, err = storage.ReadRunning(ctx, conn)
	optional("running mergeouts", err)
	e.Pools, err = storage.ReadPools(ctx, conn)
	optional("the TM pool and the WOS", err)
	e.Rejections, err = storage.ReadRejections(ctx, conn)
	optional("the TM pool's rejections", err)
	if len(ids) > 0 {
		e.Unrefreshed, err = storage.ReadUnrefreshed(ctx, conn)
		optional("out-of-date projections", err)
	}
	d := &diagnose.Diagnosis{Evidence: e, Limits: limits}
	if crowded := tableIDs(e.Snapshot, func(t *storage.Table) bool { return t.Partitioned && d.Crowded(t.Load()) }); len(crowded) > 0 {
		e.Partitions, err = storage.ReadPartitionCounts(ctx, conn, crowded...)
		optional("the number of partitions", err)
	}
	e.NodeTotals, err = storage.ReadNodeTotals(ctx, conn)
	optional("skew between nodes", err)

	cluster := e.Snapshot.Cluster
	if !cluster.SeesAll {
		warnings = append(warnings, "This account lacks the SYSMONITOR role, so it sees only the tables granted to it. Nothing here speaks for the rest of the database.")
	}
	if missing := cluster.Missing(); len(missing) > 0 {
		warnings = append(warnings, "Not every node is up ("+term.List(missing)+"). What only they hold is left out of these figures.")
	}
	return e, warnings, fatal
}

func tableIDs(s *storage.Snapshot, wanted func(*storage.Table) bool) []int64 {
	var ids []int64
	for i := range s.Tables {
		if wanted(&s.Tables[i]) {
			ids = append(ids, s.Tables[i].ID)
		}
	}
	return ids
}
