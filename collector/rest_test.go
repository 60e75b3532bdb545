package collector_test

import (
	"context"
	"testing"
	"time"

	"github.com/vtm/vtm/collector"
	"github.com/vtm/vtm/sim/faults"
)

// results runs the poller, and returns its first n results. each sees them as they come.
func (e *exporter) results(ctx context.Context, n int, each func(*collector.Result)) (results []*collector.Result) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	e.OnResult = func(r *collector.Result) {
		if results = append(results, r); len(results) == n {
			stop()
		} else if each != nil {
			each(r)
		}
	}
	e.Run(ctx)
	return results
}

func alwaysDue(c *collector.Config) { c.Poll.Interval = time.Nanosecond }

// The rest is a lower bound on a wait, so a slow machine cannot fail it.
func TestPollsBackOff(t *testing.T) {
	t.Parallel()
	_, _, connection := behindProxy(t)
	results := newExporter(t, connection, only("epochs"), alwaysDue).results(t.Context(), 4, nil)
	for i, next := range results[1:] {
		var busy time.Duration
		for _, stat := range results[i].Collectors[0].Statements {
			busy += stat.Took
		}
		start := next.Time.Add(-next.Took)
		if rest := start.Sub(results[i].Time); busy == 0 || rest < 4*busy {
			t.Errorf("rested %v after %v in queries", rest, busy)
		}
		if until := results[i].RestUntil; until.IsZero() || start.Before(until) {
			t.Errorf("the result promised a rest until %v, and the next poll began at %v", until, start)
		}
	}
}

func TestAnOutageEndsTheRest(t *testing.T) {
	t.Parallel()
	for _, gone := range []string{"database", "node"} {
		t.Run(gone, func(t *testing.T) {
			t.Parallel()
			db, proxy, connection := behindProxy(t)
			proxy.Inject(faults.Rule{Match: "vtm_nodes", Before: func(string) { time.Sleep(2 * time.Second) }})
			results := newExporter(t, connection, only("cluster"), alwaysDue).results(t.Context(), 2, func(*collector.Result) {
				if gone == "node" {
					db.Server.StopNode(1)
					return
				}
				proxy.SetLink(faults.Link{Down: true})
				proxy.ResetAll()
			})
			if start := results[1].Time.Add(-results[1].Took); !start.Before(results[0].RestUntil) {
				t.Errorf("the outage showed at %v, after the rest until %v", start, results[0].RestUntil)
			}
			if after := parse(t, results[1]); gone == "node" {
				after.want(values{"vtm_up": 1, "vtm_nodes_missing": 1})
			} else {
				after.want(values{"vtm_up": 0, "vtm_poll_rest_seconds": 0})
				after.lacks("vtm_node_up", "vtm_nodes_missing")
			}
		})
	}
}
