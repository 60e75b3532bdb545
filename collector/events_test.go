package collector_test

import (
	"testing"
	"time"

	"github.com/vtm/vtm/sim/faults"
	"github.com/vtm/vtm/sim/simtest"
)

// A clock that is set back brings events into the window again which were counted and forgotten.
func TestClockSetBackWhileHistoryIsOutOfView(t *testing.T) {
	t.Parallel()
	for name, hide := range map[string]func(*simtest.DB, *faults.Proxy){
		"before the poll": func(db *simtest.DB, _ *faults.Proxy) { db.Server.StopNode(1) },
		"during the poll": func(db *simtest.DB, proxy *faults.Proxy) {
			proxy.Inject(faults.Rule{Match: "vtm_tuple_mover", Before: func(string) { db.Server.StopNode(1) }})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, proxy, connection := behindProxy(t)
			db.Exec("CREATE TABLE u (id INT) UNSEGMENTED ALL NODES", "INSERT INTO u VALUES (0)")
			e := newExporter(t, connection, only("tuple_mover"))
			want := func(operations float64) {
				t.Helper()
				e.poll().want(values{"vtm_tuple_mover_operations_total node_name=" + db.Server.NodeName(1): operations})
			}
			mergeout := func() { db.Exec("INSERT INTO u VALUES (1)", "SELECT DO_TM_TASK('mergeout', 'u')") }
			want(0)
			mergeout()
			db.Server.ShiftClock(time.Hour)
			mergeout()
			want(2)

			db.Server.ShiftClock(-time.Hour)
			hide(db, proxy)
			e.try()
			db.Server.StartNode(1)
			want(2)
			mergeout()
			want(3)
		})
	}
}
