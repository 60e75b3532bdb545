package journal

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/vtm/vtm/vertica"
)

// Slice is a committed slice of a run.
type Slice struct {
	Number, Of           int
	Attempt, Fingerprint string
	Schema, Table        string
}

// Slices returns the slices that are committed under a run id. The answer is final only while the caller
// holds the lock of the run's table.
func (j Journal) Slices(ctx context.Context, conn *vertica.Conn, runID string) ([]Slice, error) {
	var done []Slice
	err := conn.Query(ctx, `SELECT /*+LABEL(vtm_journal_slices)*/ slice_number, slice_count, attempt_id, fingerprint, table_schema, table_name
FROM `+j.table()+` WHERE event_name = 'commit' AND run_id = `+vertica.QuoteLiteral(runID), func(r *vertica.Row) error {
		var s Slice
		err := r.Scan(&s.Number, &s.Of, &s.Attempt, &s.Fingerprint, &s.Schema, &s.Table)
		done = append(done, s)
		return err
	})
	if err != nil {
		return nil, j.explain("read", err)
	}
	return done, nil
}

// Progress is how far the slices of a run id are committed.
type Progress struct {
	Slices   int // of the whole run
	Complete bool
}

// Runs returns the run ids that begin with a prefix and have a committed slice.
func (j Journal) Runs(ctx context.Context, conn *vertica.Conn, prefix string) (map[string]Progress, error) {
	runs := map[string]Progress{}
	err := conn.Query(ctx, fmt.Sprintf(`SELECT /*+LABEL(vtm_journal_runs)*/ run_id, MAX(slice_count), COUNT(outcome) > 0 FROM %s
WHERE event_name = 'commit' AND LEFT(run_id, %d) = %s GROUP BY run_id`, j.table(), utf8.RuneCountInString(prefix), vertica.QuoteLiteral(prefix)), func(r *vertica.Row) error {
		var id string
		var p Progress
		err := r.Scan(&id, &p.Slices, &p.Complete)
		runs[id] = p
		return err
	})
	if err != nil {
		return nil, j.explain("read", err)
	}
	return runs, nil
}
