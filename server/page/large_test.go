package page

import (
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/vtm/vtm/collector"
	"github.com/vtm/vtm/storage"
	"github.com/vtm/vtm/tm/diagnose"
)

// busyResult is a poll of 2,000 tables, all just written to and all in trouble.
func busyResult(at time.Time, poll int64) *collector.Result {
	tables, flows := make([]storage.Table, 2000), map[int64]storage.Flow{}
	for i := range tables {
		id := int64(i + 1)
		containers := 1 + id/2 + (id*poll)%20
		t := tableWith(id, containers)
		t.Rows = &storage.Rows{Live: 1000, Deleted: 500, Purgeable: 500}
		t.Bytes = (2001 - id) << 20
		t.Vectors = 200
		t.Projections = []storage.Projection{{
			ID: id, Name: t.Name + "_super", Super: true, UpToDate: true, Whole: true, Rows: *t.Rows, Usage: t.Usage,
			Load: float64(id) / 2, Most: storage.NodeFigures{Containers: containers, Vectors: 200},
		}}
		tables[i] = t
		flows[id] = storage.Flow{Loaded: id << 10, Rewritten: id << 12}
	}
	return resultOf(at, tables, flows)
}

// busyTarget has this many polls behind it, 30 seconds apart.
func busyTarget(polls int64) Target {
	t := Target{History: new(History), Interval: 30 * time.Second}
	now := time.Now()
	for poll := range polls {
		t.Result = busyResult(now.Add(time.Duration(poll+1-polls)*t.Interval), poll)
		t.History.Record(t.Result)
	}
	t.Result.Findings = diagnose.Diagnose(t.Result.Evidence, diagnose.DefaultThresholds())
	return t
}

func render(t Target, address string) string {
	mux, response := http.NewServeMux(), httptest.NewRecorder()
	Site{Targets: func() []Target { return []Target{t} }}.Register(mux)
	mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/"+strings.TrimPrefix(address, "./"), nil))
	return response.Body.String()
}

var (
	nextLink   = regexp.MustCompile(`rel="next" href="([^"]*)#list"`)
	tableIDs   = regexp.MustCompile(`<tr id="(table-\d+)"`)
	findingIDs = regexp.MustCompile(`<li id="([a-z_]+-\d+)"`)
)

func TestLongListsComeInLightPages(t *testing.T) {
	target := busyTarget(2)
	if n := len(target.Result.Findings); n < 4000 {
		t.Fatalf("only %d findings", n)
	}
	for _, c := range []struct {
		address string
		item    *regexp.Regexp
		count   int
		first   string
	}{
		{address: "./", item: tableIDs, count: 2000, first: "table-2000"},
		{address: "./?sort=size&q=T00", item: tableIDs, count: 99, first: "table-1"},
		{address: "./?sort=written&q=s.t01+dead", item: tableIDs, count: 100, first: "table-199"},
		{address: "./?page=999&sort=size", item: tableIDs, count: 50, first: "table-1951"},
		{address: "./?page=-1&sort=nonsense&q=t0007", item: tableIDs, count: 1, first: "table-7"},
		{address: "findings?q=vectors", item: findingIDs, count: 2000, first: "delete_vectors-1"},
		{address: "findings?q=small_deletes", item: findingIDs, count: 2000, first: "delete_vectors-1"},
	} {
		seen, total := map[string]bool{}, 0
		for next := []string{"", c.address}; next != nil; {
			body := render(target, html.UnescapeString(next[1]))
			if len(body) > 150<<10 {
				t.Fatalf("%s has %d bytes", next[1], len(body))
			}
			for _, item := range c.item.FindAllStringSubmatch(body, -1) {
				if total == 0 && item[1] != c.first {
					t.Errorf("%s starts with %s, want %s", c.address, item[1], c.first)
				}
				seen[item[1]] = true
				total++
			}
			next = nextLink.FindStringSubmatch(body)
		}
		if total != c.count || len(seen) != c.count {
			t.Errorf("%s lists %d items, %d of them different; want %d", c.address, total, len(seen), c.count)
		}
	}
}

func BenchmarkFrontPage(b *testing.B) {
	target := busyTarget(slots + 1)
	var body string
	for b.Loop() {
		body = render(target, "./")
	}
	b.ReportMetric(float64(len(body))/1024, "KiB/page")
}

func BenchmarkCrowdedTable(b *testing.B) {
	var size byteCounter
	for b.Loop() {
		size = 0
		if err := templates().ExecuteTemplate(&size, "layout.html", crowdedTable()); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(size)/1024, "KiB/page")
}

// BenchmarkRecord is what a poll pays, and what a full history holds.
func BenchmarkRecord(b *testing.B) {
	target := busyTarget(slots + 1)
	r := target.Result
	for b.Loop() {
		r.Time = r.Time.Add(target.Interval)
		r.StorageTime = r.Time
		target.History.Record(r)
	}
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	full := heap()
	target.History.tables = nil
	b.ReportMetric((full-heap())/(1<<20), "MiB/history")
	runtime.KeepAlive(target)
}
