package page

import (
	"cmp"
	"slices"

	"github.com/vtm/vtm/storage"
	"github.com/vtm/vtm/tm/diagnose"
)

// frontFindings leaves the tables within reach, however many findings there are.
const frontFindings = 4

// front is the front page of one cluster.
type front struct {
	// The totals cover every table that the configuration admits.
	Tables int64
	storage.Usage
	Written storage.Flow
	Window  window
	Tallies []tally
	// Fullest is the table nearest to pushback, if any has containers.
	Fullest *row
	// Limit is 0 if it is not known.
	Limit   int64
	Epochs  storage.Epochs
	Omitted int64

	Findings findingList
	Writers  *writerList
	Columns  []heading
	Rows     []*row
	Pager    pager
}

// row is one table in the list.
type row struct {
	*storage.Table
	Text, Link string
	Findings   []diagnose.Finding
	// Pushback is a share of the limit, or 0 if the limit is not known.
	Pushback float64
	// Written is nil for a table without history.
	Written *storage.Flow
	// Trend is the path of a small plot of its containers.
	Trend string
}

// column is a figure that the list can be sorted by, highest first.
type column struct {
	key, title string
	// figure is -1 where it is not known.
	figure func(*row) float64
}

var columns = []column{
	{"pushback", "Pushback", func(r *row) float64 { return r.Load() }},
	{"containers", "Containers", func(r *row) float64 { return float64(r.Containers) }},
	{"dead", "Dead rows", ofRows(storage.Rows.DeadShare)},
	{"waste", "Dead bytes", func(r *row) float64 { return float64(r.DeadBytes) }},
	{"purgeable", "Purgeable", func(r *row) float64 { return float64(r.Reclaimable) }},
	{"held", "Not yet", func(r *row) float64 { return float64(r.HeldBytes()) }},
	{"purge", "Purge cost", func(r *row) float64 { return float64(r.PurgeRewrite) }},
	{"debt", "Rewrite debt", func(r *row) float64 { return float64(r.RewriteDebt) }},
	{"rows", "Live rows", ofRows(func(rows storage.Rows) float64 { return float64(rows.Live) })},
	{"size", "Size", func(r *row) float64 { return float64(r.Bytes) }},
	{"written", "Written", func(r *row) float64 {
		if r.Written == nil {
			return -1
		}
		return float64(r.Written.Loaded + r.Written.Rewritten)
	}},
	{"amplification", "Amplification", func(r *row) float64 {
		if r.Written == nil || r.Written.Loaded == 0 {
			return -1
		}
		return float64(r.Written.Rewritten) / float64(r.Written.Loaded)
	}},
}

func ofRows(figure func(storage.Rows) float64) func(*row) float64 {
	return func(r *row) float64 {
		if r.Rows == nil {
			return -1
		}
		return figure(*r.Rows)
	}
}

// heading is the head of a column.
type heading struct {
	Key, Title string
	Link       link
	Sorted     bool
}

func (v *view) front() {
	r := v.target.Result
	snapshot := r.Evidence.Snapshot
	if snapshot == nil {
		return
	}
	found := v.filteredFindings()
	f := &front{
		Tallies: countBySeverity(r.Findings), Epochs: snapshot.Epochs, Omitted: int64(r.Omitted),
		Findings: findingList{Shown: v.describe(found[:min(len(found), frontFindings)]), Total: int64(len(found))},
	}
	if r.Evidence.Settings != nil {
		f.Limit = r.Evidence.Settings.Limit
	}
	rows := f.gather(v.target)

	words := newFilter(v.Here.Get("q"))
	rows = slices.DeleteFunc(rows, func(r *row) bool { return !words.admits(r.Schema, r.Name, r.Findings...) })
	f.Writers = v.writersOfRows(rows)
	f.sort(rows, v.Here)
	f.Rows, f.Pager = paginate(rows, v.Here)
	for _, row := range f.Rows {
		row.Text, row.Link = v.nameAndLink(row.Schema, row.Name)
		row.Trend = trend(v.target.History.of(row.Table))
	}
	if f.Fullest != nil {
		f.Fullest.Text, f.Fullest.Link = v.nameAndLink(f.Fullest.Schema, f.Fullest.Name)
	}
	v.Front = f
}

// gather returns a row for each table, worst first, and sums them.
func (f *front) gather(target Target) []*row {
	r := target.Result
	findings := map[int64][]diagnose.Finding{}
	for _, finding := range r.Findings {
		findings[finding.TableID] = append(findings[finding.TableID], finding)
	}
	var written map[tableName]storage.Flow
	f.Window, written = target.History.written()
	f.Written = f.Window.written(f.Window.polls)

	var rows []*row
	for _, t := range diagnose.Rank(r.Evidence.Snapshot, r.Findings) {
		if !r.Includes(t.Schema, t.Name) {
			continue
		}
		row := &row{Table: t, Findings: findings[t.ID]}
		if r.Evidence.Settings != nil {
			row.Pushback = r.Evidence.Settings.Pushback(t.Load())
		}
		if row.Pushback > 0 && (f.Fullest == nil || row.Pushback > f.Fullest.Pushback) {
			f.Fullest = row
		}
		if flow, ok := written[tableName{t.Schema, t.Name}]; ok && f.Window.Span() > 0 {
			row.Written = &flow
		}
		f.Add(t.Usage)
		rows = append(rows, row)
	}
	f.Tables = int64(len(rows))
	return rows
}

// sort puts the rows in the order that here asks for, and heads the columns.
func (f *front) sort(rows []*row, here link) {
	by := slices.IndexFunc(columns, func(c column) bool { return c.key == here.Get("sort") })
	if by >= 0 {
		slices.SortStableFunc(rows, func(a, b *row) int { return cmp.Compare(columns[by].figure(b), columns[by].figure(a)) })
	}
	first := here.With("page", "")
	f.Columns = []heading{{"worst", "Table, worst first", first.With("sort", ""), by < 0}}
	for i, c := range columns {
		f.Columns = append(f.Columns, heading{c.key, c.title, first.With("sort", c.key), i == by})
	}
}
