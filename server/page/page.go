// Package page is the exporter's status page. It renders on request, from the
// last poll and an hour of history, and never reaches a database.
package page

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/vtm/vtm/collector"
	"github.com/vtm/vtm/tm/diagnose"
)

// Target is one cluster, as a request finds it.
type Target struct {
	// Name is empty for the main connection.
	Name     string
	Result   *collector.Result
	History  *History
	Interval time.Duration
	// Destination goes into each command that the page shows.
	Destination diagnose.Destination
}

// Site serves the pages.
type Site struct {
	// Notice, if set, is shown at the top of every page.
	Notice string
	// Targets is called once for each request.
	Targets func() []Target
}

// clustersPath is the list of clusters, on which none is chosen.
const clustersPath = "clusters"

// Register adds the pages to mux. They all lie in one directory, so that their
// relative links hold behind a proxy's path prefix.
func (s Site) Register(mux *http.ServeMux) {
	mux.Handle("GET /{$}", s.handler("./", (*view).front))
	mux.Handle("GET /clusters", s.handler(clustersPath, nil))
	mux.Handle("GET /findings", s.handler("findings", (*view).allFindings))
	mux.Handle("GET /advice", s.handler("advice", (*view).allAdvice))
	mux.Handle("GET /runs", s.handler("runs", (*view).allRuns))
	mux.Handle("GET /table", s.handler("table", (*view).table))
}

// view is one request's page. At most one of the fields from Missing to Runs is set.
type view struct {
	Title, Notice string
	// Here is the page's own address.
	Here link
	// Clusters is empty where there is only a main connection.
	Clusters []choice
	// Health is nil until a cluster is chosen.
	Health *health

	Missing *missing
	// Unread is the name of the page's table while there are no figures at all.
	Unread   string
	Front    *front
	Findings *findingList
	Advice   *adviceList
	Runs     *runList
	Table    *tablePage

	target Target
	status int
}

// choice is a cluster that the reader can switch to.
type choice struct {
	ID, Name string
	Link     link
	Current  bool
	Health   *health
}

// missing says why a page has nothing to show.
type missing struct{ Title, Text string }

func (s Site) handler(path string, fill func(*view)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &view{Title: "Clusters", Notice: s.Notice, Here: link{path, r.URL.Query()}, status: http.StatusOK}
		if v.choose(s.Targets(), time.Now()) {
			fill(v)
		}
		var body bytes.Buffer
		if err := templates().ExecuteTemplate(&body, "layout.html", v); err != nil {
			http.Error(w, "The page could not be rendered: "+err.Error(), http.StatusInternalServerError)
			return
		}
		header := w.Header()
		header.Set("Content-Type", "text/html; charset=utf-8")
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		w.WriteHeader(v.status)
		_, _ = body.WriteTo(w) // a reader that left needs no answer
	}
}

// choose lists the clusters, and says whether the request names one of them.
func (v *view) choose(targets []Target, now time.Time) bool {
	name := v.Here.Get("target")
	listing := v.Here.path == clustersPath
	slices.SortFunc(targets, func(a, b Target) int { return cmp.Compare(a.Name, b.Name) })
	for _, t := range targets {
		c := choice{
			ID:     t.Name,
			Name:   cmp.Or(t.Name, "main connection"),
			Link:   v.To("./").With("target", t.Name),
			Health: assess(t, now),
		}
		c.Current = t.Name == name && !listing
		if c.Current {
			v.target = t
			v.Health = c.Health
			v.Title = cmp.Or(t.Name, c.Health.Database(), "Status")
		}
		if t.Name != "" || len(targets) > 1 || listing {
			v.Clusters = append(v.Clusters, c)
		}
	}
	if v.Health == nil && name != "" && !listing {
		v.notFound("No such cluster", "The configuration has no target named "+name+".")
	}
	return v.Health != nil
}

func (v *view) notFound(title, text string) {
	v.Title = title
	v.Missing = &missing{title, text}
	v.status = http.StatusNotFound
}

// To links to another page of the same cluster, with the reader's filter and order.
func (v *view) To(path string) link {
	return link{path: path}.Keeping(v.Here, "q", "sort").With("target", v.target.Name)
}

// Back links from a table's page to the page of the list that the reader came from.
func (v *view) Back() link { return v.To("./").Keeping(v.Here, "page") }

// Metrics links to the cluster's scrape.
func (v *view) Metrics() link {
	if v.target.Name == "" {
		return link{path: "metrics"}
	}
	return link{path: "probe"}.With("target", v.target.Name)
}

// RefreshSeconds is how often an open page asks for itself again.
func (v *view) RefreshSeconds() float64 {
	interval := cmp.Or(v.target.Interval, 5*time.Second)
	return min(max(interval, 2*time.Second), 10*time.Second).Seconds()
}
