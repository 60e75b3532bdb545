package tm

import (
	"fmt"
	"time"

	"github.com/vtm/vtm/storage"
	"github.com/vtm/vtm/tm/diagnose"
)

// The fixtures describe three nodes at epoch 100, with the AHM at 90.
const (
	passed  = 80 // the epoch of a delete that the AHM has passed
	recent  = 95 // and of one that it has not
	rowSize = 100
)

func evidence(tables ...storage.Table) diagnose.Evidence {
	cluster := storage.Cluster{Database: "dw", Version: "25.4.0", SeesAll: true, Now: 1e6}
	for i := 1; i <= 3; i++ {
		cluster.Nodes = append(cluster.Nodes, storage.Node{Name: fmt.Sprint("n", i), Type: "PERMANENT", State: "UP", Address: fmt.Sprint("10.0.0.", i)})
	}
	for i := range tables {
		t := &tables[i]
		t.ID = int64(i + 1)
		for j := range t.Projections {
			t.Projections[j].ID = t.ID*10 + int64(j)
		}
	}
	return diagnose.Evidence{
		Snapshot: &storage.Snapshot{Cluster: cluster, Epochs: storage.Epochs{Current: 100, AHM: 90, LastGood: 99}, Tables: tables},
		Settings: &storage.Settings{Limit: 1000, AdvanceAHMInterval: new(int64(180)), HistoryRetentionTime: new(int64(0)), HistoryRetentionEpochs: new(int64(-1))},
		AHMWait:  new(time.Minute),
	}
}

// stored describes a projection that is spread evenly. Its containers and vectors are for each node.
type stored struct{ live, purgeable, held, containers, vectors int64 }

func (s stored) usage() (storage.Rows, storage.Usage) {
	rows := storage.Rows{Live: s.live, Deleted: s.purgeable + s.held, Purgeable: s.purgeable}
	u := storage.Usage{Bytes: (rows.Live + rows.Deleted) * rowSize, Containers: 3 * max(s.containers, 1), Vectors: 3 * s.vectors, Reclaimable: s.purgeable * rowSize}
	if s.purgeable > 0 {
		u.PurgeRewrite, u.LastDeleteEpoch = u.Bytes-u.Reclaimable, passed
	}
	if s.held > 0 {
		u.LastDeleteEpoch = recent
	}
	if rows.Deleted > 0 {
		u.RewriteDebt = s.live * rowSize
	}
	return rows, u
}

func table(name string, projections ...stored) storage.Table {
	t := storage.Table{Schema: "s", Name: name, Owner: "etl", Rows: &storage.Rows{}}
	for i, s := range projections {
		p := storage.Projection{Name: fmt.Sprintf("%s_b%d", name, i), Segmented: true, Super: true, UpToDate: true, Whole: true}
		p.Rows, p.Usage = s.usage()
		p.Most = storage.NodeFigures{Containers: p.Containers / 3, Vectors: s.vectors, Bytes: p.Bytes / 3}
		p.Load = float64(p.Most.Containers) + float64(s.vectors)/4
		t.Projections = append(t.Projections, p)
		t.Add(p.Usage)
		if p.Rows.Deleted >= t.Rows.Deleted {
			*t.Rows = p.Rows
		}
	}
	return t
}

// partitioned builds a table with one projection, and keys 0, 1 and so on.
func partitioned(name string, parts ...stored) (storage.Table, []storage.Partition) {
	var sum stored
	var partitions []storage.Partition
	var rewrite int64
	for i, s := range parts {
		p := storage.Partition{Key: new(fmt.Sprint(i)), Keys: 1}
		p.Rows, p.Usage = s.usage()
		p.Purge.Rewrite, p.Purge.Reclaim = p.PurgeRewrite, p.Reclaimable
		partitions, rewrite = append(partitions, p), rewrite+p.PurgeRewrite
		sum = stored{sum.live + s.live, sum.purgeable + s.purgeable, sum.held + s.held, sum.containers + max(s.containers, 1), sum.vectors + s.vectors}
	}
	t := table(name, sum)
	t.Partitioned, t.PurgeRewrite, t.Projections[0].PurgeRewrite = true, rewrite, rewrite
	return t, partitions
}

// surveyOf prices every mergeout as leaving one container for each partition.
func surveyOf(e diagnose.Evidence, o Options, partitions map[int64][]storage.Partition) *survey {
	s := &survey{Diagnosis: diagnose.New(e, diagnose.DefaultThresholds()), Options: o, named: true, partitions: partitions, mergeouts: map[int64]storage.Mergeout{}}
	for t := range s.tables {
		for _, p := range t.Projections {
			floor := max(1, int64(len(partitions[t.ID])), e.Partitions[p.ID].Floor)
			s.mergeouts[p.ID] = storage.Mergeout{Rewrite: p.Bytes - p.Reclaimable, Saved: p.Containers - 3*floor, Floor: floor}
		}
	}
	return s
}
