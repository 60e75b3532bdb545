package page

import (
	"testing"
	"time"
)

func TestOnlyNewFiguresEndStaleness(t *testing.T) {
	t.Parallel()
	target := Target{History: new(History), Interval: 30 * time.Second}
	at := func(second int) time.Time { return noon.Add(time.Duration(second) * time.Second) }
	for _, c := range []struct {
		what                  string
		read, took, staleFrom int // in seconds
	}{
		{"a quick poll", 0, 1, 70},
		{"one stalled poll", 30, 40, 100},
		{"a second, which read no storage", 30, 60, 100},
		{"polls that are slow as a rule", 500, 20, 710},
		{"a stall among them", 600, 300, 810},
		{"a quick poll again", 2000, 1, 2070},
	} {
		target.Result = resultOf(at(c.read), nil, nil)
		target.Result.Took = time.Duration(c.took) * time.Second
		target.History.Record(target.Result)
		if assess(target, at(c.staleFrom)).Stale || !assess(target, at(c.staleFrom+1)).Stale {
			t.Errorf("after %s, the figures are stale after %v", c.what, assess(target, noon).StaleAfter)
		}
	}
}
