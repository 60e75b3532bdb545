package journal

import (
	"context"
	"fmt"
	"time"

	"github.com/vtm/vtm/vertica"
)

// Total sums the journal for one table: its changes if Task is empty, or else one maintenance task.
// No figure ever falls, since each is a sum over rows that are only appended.
type Total struct {
	Schema, Table, Task string

	Runs        map[Outcome]int64 // every outcome that this kind of run counts, zeros included
	Duration    time.Duration
	LastSuccess time.Time // zero if there was none

	Inserted, Updated, Unchanged int64
	Deleted, Rejected            int64 // Deleted includes the rows that a snapshot lacked
	WrittenBytes, AvoidedBytes   int64
	NotOptimized                 int64 // merges that succeeded without the optimized plan

	RewrittenBytes, ReclaimedBytes int64
}

// A merge's success is counted on the commit row that completes it, and not on its receipt, which may never
// come. For the same reason a merge of unknown outcome is not counted: if it committed, it is counted already.
const totalsSQL = `SELECT /*+LABEL(vtm_journal_totals)*/ table_schema, table_name, task_name,
  SUM(CASE WHEN succeeded THEN 1 ELSE 0 END),
  SUM(CASE WHEN outcome = 'failed' THEN 1 ELSE 0 END),
  SUM(CASE WHEN outcome = 'refused' THEN 1 ELSE 0 END),
  SUM(CASE WHEN outcome = 'partial' THEN 1 ELSE 0 END),
  SUM(CASE WHEN outcome = 'unknown' THEN 1 ELSE 0 END),
  SUM(duration_ms),
  MAX(CASE WHEN succeeded THEN CAST(EXTRACT(EPOCH FROM recorded_at) * 1000 AS INT) END),
  SUM(rows_inserted), SUM(rows_updated), SUM(rows_unchanged), SUM(written_bytes),
  SUM(CASE WHEN succeeded AND command_name = 'merge' AND merge_plan = 'not_optimized' THEN 1 ELSE 0 END),
  SUM(rewritten_bytes), SUM(CASE WHEN reclaimed_bytes > 0 THEN reclaimed_bytes END),
  %s
FROM (
  SELECT *, outcome = 'success' AND (event_name = 'commit' OR task_name IS NOT NULL) AS succeeded
  FROM %s WHERE table_name IS NOT NULL
) runs
GROUP BY table_schema, table_name, task_name
ORDER BY table_schema, table_name, task_name`

// Totals sums the whole journal, of any format. It returns ErrMissing if there is none.
func (j Journal) Totals(ctx context.Context, conn *vertica.Conn) ([]Total, error) {
	totals, err := j.totals(ctx, conn, "SUM(rows_deleted + rows_missing), SUM(rows_rejected), SUM(avoided_bytes)")
	if isMissingColumn(err) {
		return j.totals(ctx, conn, "0, 0, 0")
	}
	return totals, err
}

func (j Journal) totals(ctx context.Context, conn *vertica.Conn, formatTwoSums string) ([]Total, error) {
	var totals []Total
	err := conn.Query(ctx, fmt.Sprintf(totalsSQL, formatTwoSums, j.table()), func(r *vertica.Row) error {
		var t Total
		var success, failed, refused, partial, unknown, took, last int64
		if err := r.Scan(&t.Schema, &t.Table, &t.Task, &success, &failed, &refused, &partial, &unknown, &took, &last,
			&t.Inserted, &t.Updated, &t.Unchanged, &t.WrittenBytes, &t.NotOptimized, &t.RewrittenBytes, &t.ReclaimedBytes,
			&t.Deleted, &t.Rejected, &t.AvoidedBytes); err != nil {
			return err
		}
		t.Runs = map[Outcome]int64{Success: success, Failed: failed}
		if t.Task == "" {
			t.Runs[Refused], t.Runs[Partial] = refused, partial
		} else {
			t.Runs[Unknown] = unknown
		}
		t.Duration = time.Duration(took) * time.Millisecond
		if last != 0 {
			t.LastSuccess = time.UnixMilli(last)
		}
		totals = append(totals, t)
		return nil
	})
	switch {
	case vertica.IsMissingRelation(err):
		return nil, ErrMissing
	case err != nil:
		return nil, j.explain("read", err)
	}
	return totals, nil
}
