package page

import (
	"math"
	"time"

	"github.com/vtm/vtm/internal/term"
	"github.com/vtm/vtm/storage"
	"github.com/vtm/vtm/storage/writers"
	"github.com/vtm/vtm/tm/diagnose"
)

// The most writers on the front page, and on a table's page.
const (
	frontWriters = 5
	tableWriters = 20
)

// writerList is the writers with most commits in the recent period.
type writerList struct {
	Period   string
	OneTable bool
	Rows     []writerRow
	Total    int64
	// Command shows them all, with their storage.
	Command string
}

type writerRow struct {
	writers.Activity
	// Table and Link are empty on the table's own page.
	Table, Link string
	// Rows is empty where the history has no row counts.
	Rows string
	Ago  time.Duration
}

func (v *view) writersOfRows(rows []*row) *writerList {
	tables := make(map[int64]*storage.Table, len(rows))
	for _, r := range rows {
		tables[r.ID] = r.Table
	}
	return v.writers(tables, frontWriters)
}

// writers lists the top writers of these tables. It is nil while the collector has nothing.
func (v *view) writers(tables map[int64]*storage.Table, most int) *writerList {
	recent := v.target.Result.Evidence.Writers
	if recent == nil {
		return nil
	}
	list := &writerList{Period: diagnose.PeriodText(recent.Period()), OneTable: v.Table != nil, Command: v.target.command("writers")}
	if list.OneTable {
		list.Command = v.target.command("writers", v.Table.Text)
	}
	for _, a := range recent.Activity {
		t := tables[a.TableID]
		if t == nil {
			continue
		}
		if list.Total++; len(list.Rows) == most {
			continue
		}
		row := writerRow{Activity: a, Ago: max(recent.To.Sub(a.Last), 0).Round(time.Second)}
		if a.RowsPerCommit > 0 {
			row.Rows = term.Count(int64(math.Round(a.RowsPerCommit)))
		}
		if !list.OneTable {
			row.Table, row.Link = v.nameAndLink(t.Schema, t.Name)
		}
		list.Rows = append(list.Rows, row)
	}
	return list
}
