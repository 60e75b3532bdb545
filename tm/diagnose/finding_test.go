package diagnose_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/vtm/vtm/internal/term"
	"github.com/vtm/vtm/storage"
	"github.com/vtm/vtm/tm/diagnose"
	"github.com/vtm/vtm/tm/internal/fixture"
	"github.com/vtm/vtm/vertica"
)

func TestDiagnose(t *testing.T) {
	const deadAndHeld = "warning dead_rows/held t; "
	crowded, held := fixture.Stored{Live: 1000, Containers: 600}, fixture.Stored{Live: 700, Held: 300, Vectors: 1}
	first := func(e *diagnose.Evidence) *storage.Table { return &e.Snapshot.Tables[0] }
	mergeoutAged := func(age float64) func(*diagnose.Evidence) {
		return func(e *diagnose.Evidence) {
			e.Running = []storage.Operation{{Node: "n1", Name: "mergeout", Schema: "s", Projection: "t_b0", Now: age}}
		}
	}
	withPartitions := func(floor int64) func(*diagnose.Evidence) {
		return func(e *diagnose.Evidence) {
			first(e).Partitioned, e.Partitions = true, map[int64]storage.PartitionCount{10: {Keys: 900, Floor: floor}}
		}
	}
	rejectedAgo := func(seconds float64) func(*diagnose.Evidence) {
		return func(e *diagnose.Evidence) {
			e.Rejections = []storage.Rejections{{Node: "n1", Count: 3, Last: 1e6 - seconds}}
		}
	}
	wos := func(used, own int64) func(*diagnose.Evidence) {
		return func(e *diagnose.Evidence) {
			e.Snapshot.Cluster.HasWOS, first(e).WOSBytes = true, own
			e.Pools = []storage.Pool{{Node: "n1", Name: storage.PoolWOS, UsedBytes: used, MaxBytes: 1000}}
		}
	}
	totals := func(readers map[string]string, bytes ...int64) func(*diagnose.Evidence) {
		return func(e *diagnose.Evidence) {
			e.Snapshot.Cluster.Readers = readers
			for i, b := range bytes {
				e.NodeTotals = append(e.NodeTotals, storage.Placement{Node: fmt.Sprint("n", i+1), NodeFigures: storage.NodeFigures{Bytes: b}})
			}
		}
	}
	allOnOneNode := func(e *diagnose.Evidence) { first(e).Projections[0].Most.Bytes = first(e).Bytes }
	nodeDown := func(e *diagnose.Evidence) { e.Snapshot.Cluster.Nodes[1].State, first(e).Rows = "DOWN", nil }

	for _, c := range []struct {
		name   string
		table  fixture.Stored
		change func(*diagnose.Evidence)
		want   string
	}{
		{"healthy", fixture.Stored{Live: 1000, Containers: 31}, nil, ""},
		{"empty", fixture.Stored{}, nil, ""},
		{"a few fresh deletes", fixture.Stored{Live: 1000, Held: 50, Vectors: 5}, nil, ""},
		{"idle with an old AHM", fixture.Stored{Live: 1000}, func(e *diagnose.Evidence) { e.AHMWait = new(100 * time.Hour) }, ""},

		{"just under pushback", fixture.Stored{Live: 1000, Containers: 499}, nil, ""},
		{"small loads", fixture.Stored{Live: 1000, Containers: 500}, nil, "warning pushback/small_loads t"},
		{"nearly at the limit", fixture.Stored{Live: 1000, Containers: 800}, nil, "critical pushback/small_loads t"},
		{"limit unknown", crowded, func(e *diagnose.Evidence) { e.Settings = nil }, ""},
		{"too many partitions", crowded, withPartitions(590), "warning pushback/partitions t"},
		{"few partitions", crowded, withPartitions(10), "warning pushback/small_loads t"},
		{"grouped partitions", crowded, withPartitions(0), "warning pushback/unknown t"},
		{"a working mergeout", crowded, mergeoutAged(3599), "warning pushback/small_loads t"},
		{"a stuck mergeout", crowded, mergeoutAged(3600), "warning pushback/stuck_mergeout t"},
		{"fresh rejections", crowded, rejectedAgo(60), "warning pushback/tm_pool t"},
		{"old rejections", crowded, rejectedAgo(86400), "warning pushback/small_loads t"},
		{"a full pool", crowded, func(e *diagnose.Evidence) {
			e.Pools = []storage.Pool{{Name: storage.PoolTM, Running: 7, MaxConcurrency: 7}}
		}, "warning pushback/tm_pool t"},
		{"pushback from vectors", fixture.Stored{Live: 1e6, Purgeable: 2400, Containers: 5, Vectors: 2400}, nil, "warning pushback/delete_vectors t; warning delete_vectors/small_deletes t"},

		{"just under 10% dead", fixture.Stored{Live: 901, Purgeable: 99}, nil, ""},
		{"10% dead", fixture.Stored{Live: 900, Purgeable: 100}, nil, "warning dead_rows/purgeable t"},
		{"too few bytes to matter", fixture.Stored{Live: 1, Purgeable: 99}, nil, "info dead_rows/purgeable t"},
		{"100 vectors", fixture.Stored{Live: 1e6, Purgeable: 100, Vectors: 100}, nil, ""},
		{"101 vectors", fixture.Stored{Live: 1e6, Purgeable: 101, Vectors: 101}, nil, "warning delete_vectors/small_deletes t"},

		{"held by the timer", held, nil, deadAndHeld + "info ahm_held/interval t"},
		{"held by a node", held, nodeDown, deadAndHeld + "warning ahm_held/node_down t"},
		{"a few held by a node", fixture.Stored{Live: 1000, Held: 5}, nodeDown, "warning ahm_held/node_down"},
		{"a stopped Eon node", held, func(e *diagnose.Evidence) { nodeDown(e); totals(map[string]string{"a": "n1"})(e) }, deadAndHeld + "info ahm_held/interval t"},
		{"held by its own projection", held, func(e *diagnose.Evidence) {
			first(e).Projections = append(first(e).Projections, storage.Projection{Name: "new"})
		}, deadAndHeld + "warning ahm_held/unrefreshed_projection t"},
		{"held by another table's", held, func(e *diagnose.Evidence) { e.Unrefreshed = []storage.Name{{Schema: "x", Name: "y"}} }, deadAndHeld + "warning ahm_held/unrefreshed_projection t"},
		{"held for a day", held, func(e *diagnose.Evidence) { *e.Settings.HistoryRetentionTime, *e.AHMWait = 86400, 24*time.Hour }, deadAndHeld + "info ahm_held/retention t"},
		{"held past the retention", held, func(e *diagnose.Evidence) { *e.Settings.HistoryRetentionTime, *e.AHMWait = 60, 24*time.Hour }, deadAndHeld + "warning ahm_held/unknown t"},
		{"held for ever", held, func(e *diagnose.Evidence) { *e.Settings.HistoryRetentionTime, *e.AHMWait = -1, 900*time.Hour }, deadAndHeld + "info ahm_held/retention t"},
		{"the time wins over epochs", held, func(e *diagnose.Evidence) { *e.Settings.HistoryRetentionEpochs = 500 }, deadAndHeld + "info ahm_held/interval t"},
		{"held for backups", held, func(e *diagnose.Evidence) { e.Settings.AHMBackupManagement = new(int64(1)) }, deadAndHeld + "info ahm_held/retention t"},
		{"held by the WOS", held, func(e *diagnose.Evidence) { e.Snapshot.Cluster.HasWOS, e.Snapshot.Epochs.LastGood = true, 90 }, deadAndHeld + "info ahm_held/wos t"},
		{"the WOS holds only later epochs", held, func(e *diagnose.Evidence) {
			e.Snapshot.Cluster.HasWOS, e.Snapshot.Epochs.LastGood = true, fixture.Recent
		}, deadAndHeld + "info ahm_held/interval t"},
		{"only a snapshot", held, func(e *diagnose.Evidence) { *e = diagnose.Evidence{Snapshot: e.Snapshot} }, deadAndHeld + "info ahm_held/unknown t"},

		{"room in the WOS", fixture.Stored{Live: 1}, wos(499, 499), ""},
		{"filling the WOS", fixture.Stored{Live: 1}, wos(500, 400), "warning wos_filling/moveout_behind t"},
		{"others fill the WOS", fixture.Stored{Live: 1}, wos(900, 10), "warning wos_filling/moveout_behind"},

		{"a tiny table on one node", fixture.Stored{Live: 1000}, allOnOneNode, ""},
		{"a large table on one node", fixture.Stored{Live: 1e7}, allOnOneNode, "warning skew/bytes t"},
		{"an unsegmented table", fixture.Stored{Live: 1e7}, func(e *diagnose.Evidence) { allOnOneNode(e); first(e).Projections[0].Segmented = false }, ""},
		{"uneven while a node is down", fixture.Stored{Live: 1e7}, func(e *diagnose.Evidence) { allOnOneNode(e); nodeDown(e) }, ""},
		{"containers on one node", fixture.Stored{Live: 1000, Containers: 100}, func(e *diagnose.Evidence) { first(e).Projections[0].Most.Containers = 290 }, "info skew/containers t"},
		{"even nodes", fixture.Stored{}, totals(nil, 11e9, 10e9, 9e9), ""},
		{"a full node", fixture.Stored{}, totals(nil, 20e9, 10e9, 10e9), "warning skew/bytes"},
		{"an empty new node", fixture.Stored{}, totals(nil, 10e9, 10e9), "warning skew/bytes"},
		{"a one-node Eon subcluster", fixture.Stored{}, totals(map[string]string{"a": "n1", "b": "n2"}, 10e9, 10e9, 20e9), ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := fixture.Evidence(fixture.Table("t", c.table))
			if c.change != nil {
				c.change(&e)
			}
			limits := diagnose.DefaultThresholds()
			limits.DeadBytes = 100 * fixture.RowSize
			findings := diagnose.Diagnose(e, limits)
			if got := fixture.Brief(findings); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			for _, f := range findings {
				if f.Evidence == "" || f.Explanation == "" || f.Fix.Program == "" {
					t.Errorf("a finding lacks its evidence, cause or fix: %+v", f)
				}
			}
		})
	}
}

func TestWorstComesFirst(t *testing.T) {
	e := fixture.Evidence(
		fixture.Table("clean", fixture.Stored{Live: 1e6}),
		fixture.Table("indebted", fixture.Stored{Live: 1000, Purgeable: 1}),
		fixture.Table("small_dead", fixture.Stored{Live: 10, Purgeable: 90}),
		fixture.Table("large_dead", fixture.Stored{Live: 8000, Purgeable: 2000}),
		fixture.Table("wasteful", fixture.Stored{Live: 1e7, Held: 1e5}),
		fixture.Table("crowded", fixture.Stored{Live: 10, Containers: 600}),
		fixture.Table("failing", fixture.Stored{Live: 10, Containers: 990}))
	var got []string
	for _, table := range diagnose.Rank(e.Snapshot, diagnose.Diagnose(e, diagnose.DefaultThresholds())) {
		got = append(got, table.Name)
	}
	if diff := cmp.Diff([]string{"failing", "crowded", "wasteful", "large_dead", "small_dead", "indebted", "clean"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestSaysWhenLoadsAreFailing(t *testing.T) {
	for containers, want := range map[int64]string{999: "Loads fail at 100%.", 1000: "Loads into this table are failing."} {
		e := fixture.Evidence(fixture.Table("t", fixture.Stored{Live: 10, Containers: containers}))
		if got := diagnose.Diagnose(e, diagnose.DefaultThresholds())[0].Evidence; !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// The shell must hand vtm the table's name as one word, from the text as it is printed.
func TestFixSurvivesTheShell(t *testing.T) {
	for _, name := range []string{"plain", "two words", "it's", `say "x"`, "a.b", "$(echo no)`echo no`", "-x", "a\nb\x1b[2J", `back\slash!`, "größe*"} {
		odd := fixture.Table(name, fixture.Stored{Live: 1, Purgeable: 1})
		odd.Schema = name
		fix := diagnose.Diagnose(fixture.Evidence(odd), diagnose.DefaultThresholds())[0].Fix.String()
		out, err := exec.Command("bash", "-c", `vtm() { printf %s "$2"; }; `+term.Safe(fix)).Output()
		if err != nil {
			t.Fatalf("%s: %v", fix, err)
		}
		if parts, err := vertica.ParseName(string(out)); err != nil || !cmp.Equal(parts, []string{name, name}) {
			t.Errorf("%s names %q (%v), want %q twice", fix, parts, err, name)
		}

		statement := "SELECT REFRESH(" + vertica.Table{Schema: "s", Name: name}.Arg() + ")"
		out, err = exec.Command("bash", "-c", `vsql() { printf %s "$2"; }; `+term.Safe(diagnose.SQL(statement).String())).Output()
		if err != nil || string(out) != statement {
			t.Errorf("vsql got %q (%v), want %q", out, err, statement)
		}
	}
}

func TestThresholdsValidate(t *testing.T) {
	if err := diagnose.DefaultThresholds().Validate(); err != nil {
		t.Fatal(err)
	}
	for key, spoil := range map[string]func(*diagnose.Thresholds){
		"dead_share":     func(l *diagnose.Thresholds) { l.DeadShare = 10 },
		"pushback":       func(l *diagnose.Thresholds) { l.Pushback = math.NaN() },
		"delete_vectors": func(l *diagnose.Thresholds) { l.DeleteVectors = 0 },
		"long_mergeout":  func(l *diagnose.Thresholds) { l.LongMergeout = -time.Second },
	} {
		limits := diagnose.DefaultThresholds()
		spoil(&limits)
		if err := limits.Validate(); err == nil || !strings.HasPrefix(err.Error(), key+" ") {
			t.Errorf("a bad %s gave %v", key, err)
		}
	}
}

func TestEveryKindHasARunbook(t *testing.T) {
	page, err := os.ReadFile("../../docs/maintenance.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range diagnose.Kinds {
		if !strings.Contains(string(page), "\n### "+kind+"\n") {
			t.Errorf("docs/maintenance.md has no heading %s", kind)
		}
	}
}

func BenchmarkDiagnose(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		tables := make([]storage.Table, n)
		for i := range tables {
			s := fixture.Stored{Live: 1000, Held: int64(i % 300), Containers: int64(i % 700), Vectors: int64(i % 120)}
			tables[i] = fixture.Table(fmt.Sprint("t", i), s, s, s)
		}
		e := fixture.Evidence(tables...)
		b.Run(fmt.Sprint(n, "_tables"), func(b *testing.B) {
			for b.Loop() {
				diagnose.Rank(e.Snapshot, diagnose.Diagnose(e, diagnose.DefaultThresholds()))
			}
		})
	}
}
