package vertica_test

import (
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/vtm/vtm/sim/faults"
	"github.com/vtm/vtm/vertica"
)

func openSockets(t *testing.T) (n int) {
	t.Helper()
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if target, _ := os.Readlink("/proc/self/fd/" + entry.Name()); strings.HasPrefix(target, "socket:") {
			n++
		}
	}
	return n
}

func TestNoSocketIsLeftToTheGarbageCollector(t *testing.T) {
	db, _ := newSim(t)
	p := faults.New(t, db.Server.Addr())
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	before := openSockets(t)

	for _, fault := range []faults.Fault{faults.Pass, faults.Stall, faults.Reset, faults.Malformed} {
		conn := connect(t, via(db, p), vertica.Options{})
		_, _ = conn.Exec(endsWith(t, p.Inject(faults.Rule{Fault: fault})), "SELECT 1") // any outcome will do
		conn.Close()
	}
	for _, link := range []faults.Link{{Down: true}, {LoginReply: faults.ErrorMessage("FATAL", "28000", 3781, "no")}} {
		p.SetLink(link)
		if _, err := vertica.Connect(t.Context(), via(db, p), vertica.Options{}); err == nil {
			t.Fatal("the login worked")
		}
	}
	eventually(t, "every socket is closed", func() bool { return openSockets(t) <= before })
}
