package demo

import (
	"strings"
	"testing"

	"github.com/vtm/vtm/sim"
	"github.com/vtm/vtm/sim/simtest"
	"github.com/vtm/vtm/vertica"
)

// The story goes on after a scene fails, so only a test shows that the feed is applied.
func TestChangeFeed(t *testing.T) {
	db := simtest.Sim(t, sim.Options{Nodes: 1})
	s := &story{database: db.Server, connection: db.Config, sessions: map[string]*vertica.Conn{}}
	defer s.close()
	if err := s.prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"0 inserted, 320 updated, 120 deleted.", "120 inserted, 360 updated, 120 deleted."} {
		s.day++
		if line, err := s.applyCarts(t.Context()); err != nil || !strings.HasSuffix(line, want) {
			t.Errorf("day %d: got %q and error %v, want %q", s.day, line, err, want)
		}
	}
}
