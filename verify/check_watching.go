package verify

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"github.com/vtm/vtm/collector"
	"github.com/vtm/vtm/storage/writers"
	"github.com/vtm/vtm/vertica"
)

// checkWriters commits three labelled statements in a row, so that a wrong epoch would credit one's rows to the next.
func checkWriters(t *trial) {
	source := t.ordersTable("source", "", orders(1, 200, 0))
	table := t.ordersTable("target", "", orders(1, 100, 0))
	found, began, epoch := t.resolve(table), time.Now(), t.lastEpoch(table)
	before := t.measure(found)
	hint := func(label string) string {
		if t.scratch.cluster.HasWOS {
			return "/*+DIRECT, LABEL(" + label + ")*/"
		}
		return "/*+LABEL(" + label + ")*/"
	}
	t.setUp("INSERT "+hint("vtm_verify_loader")+" INTO "+table+" SELECT * FROM "+source+" WHERE id > 100", "COMMIT",
		"DELETE "+hint("vtm_verify_eraser")+" FROM "+table+" WHERE id <= 7", "COMMIT",
		"DELETE "+hint("vtm_verify_pruner")+" FROM "+table+" WHERE id > 189", "COMMIT")
	containers, _ := t.written(found, epoch)
	report := ask(t, "vtm writers", func() (*writers.Report, error) {
		return writers.Read(t.ctx, t.conn, time.Since(began)+time.Minute, found.ID)
	})
	if t.requireQuiet(found, before); !t.ok() {
		return
	}
	var got []string
	for _, a := range report.Activity {
		if a.Label == "" || a.Kind == writers.Copy { // the first load
			continue
		}
		expect(t, "the writer is this account", vertica.SameName(a.User, found.Owner), true)
		got = append(got, fmt.Sprintf("%s|%s|%d|%d|%d", a.Label, a.Kind, a.Commits, a.Stored.Containers, a.Stored.DeletedRows))
	}
	t.expectSame("label, kind, commits, containers and deleted rows", got,
		[]string{fmt.Sprintf("vtm_verify_loader|insert|1|%d|0", containers), "vtm_verify_eraser|delete|1|0|7", "vtm_verify_pruner|delete|1|0|11"})
}

// journalCollector stays off, as it reads the real journal. checkJournal runs its query on the scratch one.
const journalCollector = "journal"

// polls is two polls with all other collectors on, and a load between them. Some queries are sent only in the second.
type polls struct {
	results [2]*collector.Result
	table   vertica.Table
	// epoch is the table's last before the load.
	epoch   int64
	verdict *verdict
}

// poll gives all checks the same pair of polls, or the same failure, as their cost grows with the database.
func (t *trial) poll() *polls {
	if p := t.scratch.polls; p != nil {
		t.verdict = p.verdict
		return p
	}
	config := collector.DefaultConfig()
	config.Poll.Timeout, config.Collectors = cmp.Or(t.scratch.pollTimeout, config.Poll.Timeout), collector.Switches{}
	for _, c := range collector.Collectors() {
		config.Collectors[c.Name] = c.Name != journalCollector
	}
	poller := collector.New(t.scratch.connection, config, slog.New(slog.DiscardHandler))
	poller.Label = t.scratch.label
	defer poller.Close()
	once := func() (*collector.Result, error) {
		result := poller.Poll(t.ctx)
		return result, cmp.Or(t.ctx.Err(), result.Err)
	}

	table := t.ordersTable("target", "", orders(1, 100, 0))
	p := &polls{table: t.resolve(table), epoch: t.lastEpoch(table)}
	p.results[0] = ask(t, "polling", once)
	t.load(table, orders(101, 150, 0)...)
	p.results[1] = ask(t, "polling", once)
	p.verdict, t.scratch.polls = t.verdict, p
	return p
}

func checkExporter(t *trial) {
	p := t.poll()
	if !t.ok() {
		return
	}
	last := p.results[1]
	if s := last.Evidence.Snapshot; s == nil || s.Table(p.table.ID) == nil || s.Table(p.table.ID).Rows == nil {
		t.failf("the poll did not find the table's rows")
		return
	}
	expect(t, "the live rows", last.Evidence.Snapshot.Table(p.table.ID).Rows.Live, 150)
	_, loaded := t.written(p.table, p.epoch)
	if loaded == 0 {
		t.end(NotRun, nil, "the system tables do not show the load as a container of its own; run it again")
	}
	expect(t, "the loaded bytes", last.Flows[p.table.ID].Loaded, loaded)
}

func checkCollector(name string) func(*trial) {
	return func(t *trial) {
		p := t.poll()
		if !t.ok() {
			return
		}
		for _, result := range p.results {
			for _, status := range result.Collectors {
				switch {
				case status.Name != name:
				case status.Err != nil:
					t.collectorFailed(status)
				case status.Absent:
					t.end(NotRun, nil, "the collector had nothing to read: this release lacks its table, or a collector that it builds on failed")
				}
			}
		}
	}
}

// collectorFailed counts a missing privilege as a failure: SYSMONITOR is all that the exporter is told to have.
func (t *trial) collectorFailed(status collector.Status) {
	doing := "collecting"
	for _, s := range status.Statements {
		if s.Err != nil && s.Label != "" {
			doing = "the query " + s.Label
		}
	}
	t.end(Failed, status.Err, "%s: %s", doing, describe(status.Err))
}
