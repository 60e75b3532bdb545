package tm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/vtm/vtm/internal/term"
	"github.com/vtm/vtm/storage"
	"github.com/vtm/vtm/tm/diagnose"
	"github.com/vtm/vtm/vertica"
)

// Status is the health of a database's storage, or of some tables'.
type Status struct {
	Database string `json:"database"`
	Version  string `json:"version"`
	Mode     string `json:"mode"`
	// SeesAll is false for an account that sees only the tables granted to it.
	SeesAll bool `json:"sees_all_tables"`
	// Complete is false if anything could not be seen or checked. Warnings says what.
	Complete      bool     `json:"complete"`
	Warnings      []string `json:"warnings"`
	Nodes         int      `json:"nodes"`
	NodesDown     []string `json:"nodes_down"`
	CurrentEpoch  int64    `json:"current_epoch"`
	AHMEpoch      int64    `json:"ahm_epoch"`
	LastGoodEpoch int64    `json:"last_good_epoch"`
	// Limit is ContainersPerProjectionLimit, or 0 if it could not be read.
	Limit int64 `json:"containers_limit,omitempty"`
	// Tables and Findings are worst first. The counts include any that were cut off.
	TableCount   int                `json:"table_count"`
	Tables       []TableStatus      `json:"tables"`
	FindingCount int                `json:"finding_count"`
	Findings     []diagnose.Finding `json:"findings"`

	total storage.Usage
	// open counts the findings by severity.
	open map[string]int64
}

// Figures are what a table, a projection and a partition have in common. Rows
// are logical, and absent while a down node hides some. The rest is physical.
type Figures struct {
	*RowFigures
	UsedBytes     int64 `json:"used_bytes"`
	Containers    int64 `json:"ros_containers"`
	DeleteVectors int64 `json:"delete_vectors"`
	// These three are estimates. DeadBytes counts the dead rows, purgeable or not yet.
	DeadBytes        int64 `json:"dead_bytes"`
	ReclaimableBytes int64 `json:"reclaimable_bytes"`
	RewriteDebtBytes int64 `json:"rewrite_debt_bytes"`
}

// RowFigures counts one logical copy.
type RowFigures struct {
	LiveRows       int64   `json:"live_rows"`
	DeletedRows    int64   `json:"deleted_rows"`
	PurgeableRows  int64   `json:"purgeable_rows"`
	DeadShare      float64 `json:"dead_share"`
	PurgeableShare float64 `json:"purgeable_share"`
}

// Crowding is that of one projection on its fullest node.
type Crowding struct {
	MostContainers    int64 `json:"max_ros_containers"`
	MostDeleteVectors int64 `json:"max_delete_vectors"`
	// PushbackRatio is absent if the limit could not be read.
	PushbackRatio *float64 `json:"pushback_ratio,omitempty"`
}

// TableStatus is one table. Only a named table has the three lists.
type TableStatus struct {
	Schema string `json:"schema"`
	Table  string `json:"table"`
	Figures
	Crowding
	// WOSBytes is absent from release 10 on.
	WOSBytes    *int64             `json:"wos_bytes,omitempty"`
	Findings    []string           `json:"findings"`
	Projections []ProjectionStatus `json:"projections,omitzero"`
	Nodes       []NodeStatus       `json:"nodes,omitzero"`
	// Partitions are worst first. PartitionCount includes any that were cut off.
	Partitions     []PartitionStatus `json:"partitions,omitzero"`
	PartitionCount int               `json:"partition_count,omitempty"`

	id   int64
	name string
}

// ProjectionStatus is one projection of a named table.
type ProjectionStatus struct {
	Projection string `json:"projection"`
	Segmented  bool   `json:"segmented"`
	UpToDate   bool   `json:"up_to_date"`
	Figures
	Crowding
}

// NodeStatus is what one node holds of a named table, over its projections.
type NodeStatus struct {
	Node          string `json:"node_name"`
	UsedBytes     int64  `json:"used_bytes"`
	Containers    int64  `json:"ros_containers"`
	DeleteVectors int64  `json:"delete_vectors"`
}

// PartitionStatus is one partition of a named table.
type PartitionStatus struct {
	Key *string `json:"partition_key"`
	// Keys is above 1 for a group of partitions, which goes by its first key.
	Keys int64 `json:"keys"`
	Figures
	// PurgeRewriteBytes is an estimate.
	PurgeRewriteBytes int64 `json:"purge_rewrite_bytes"`
}

// ReadStatus looks at the tables, which are written as in SQL, or at all. Unless
// top is 0 it keeps only that many findings, tables that were not named, and
// partitions of each table. ErrRefused marks a bad name.
func ReadStatus(ctx context.Context, conn *vertica.Conn, tables []string, limits diagnose.Thresholds, top int) (*Status, error) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	// This turns on a SYSMONITOR role that is granted but off, before any name is looked up.
	if _, err := conn.SeesAll(ctx); err != nil {
		return nil, err
	}
	var ids []int64
	for _, written := range tables {
		t, err := resolve(ctx, conn, written)
		if err != nil {
			return nil, err
		}
		ids = append(ids, t.ID)
	}
	e, warnings, err := readEvidence(ctx, conn, limits, ids, true)
	if err != nil {
		return nil, err
	}
	s := newStatus(e, limits, warnings)
	s.Findings = first(s.Findings, top)
	if len(ids) == 0 {
		s.Tables = first(s.Tables, top)
		return s, nil
	}
	if len(s.Tables) == 0 {
		return nil, refusal{fmt.Errorf("%s keeps no data in the database: it is an external table, or was just dropped", term.List(tables))}
	}
	return s, s.addDetails(ctx, conn, e, ids, top)
}

// Open counts the findings that are at least this severe, with any that were cut off.
func (s *Status) Open(severity string) (n int64) {
	for found, count := range s.open {
		if diagnose.AtLeast(found, severity) {
			n += count
		}
	}
	return n
}

func first[T any](all []T, n int) []T {
	if n > 0 && len(all) > n {
		return all[:n]
	}
	return all
}

func newStatus(e diagnose.Evidence, limits diagnose.Thresholds, warnings []string) *Status {
	cluster, epochs := e.Snapshot.Cluster, e.Snapshot.Epochs
	s := &Status{
		Database: cluster.Database, Version: cluster.Version, Mode: cluster.Mode(), SeesAll: cluster.SeesAll,
		Complete: len(warnings) == 0, Warnings: append([]string{}, warnings...),
		Nodes: len(cluster.Nodes), NodesDown: append([]string{}, cluster.Missing()...),
		CurrentEpoch: epochs.Current, AHMEpoch: epochs.AHM, LastGoodEpoch: epochs.LastGood,
		Tables: []TableStatus{}, Findings: diagnose.Diagnose(e, limits), open: map[string]int64{},
	}
	if e.Settings != nil {
		s.Limit = e.Settings.Limit
	}
	kinds := map[int64][]string{}
	for _, f := range s.Findings {
		kinds[f.TableID] = append(kinds[f.TableID], f.Kind)
		s.open[f.Severity]++
	}
	for _, t := range diagnose.Rank(e.Snapshot, s.Findings) {
		row := TableStatus{
			Schema: t.Schema, Table: t.Name, id: t.ID, name: e.TableName(t).String(),
			Figures: figures(t.Rows, t.Usage), Crowding: crowding(e, t.Projections...), Findings: append([]string{}, kinds[t.ID]...),
		}
		if cluster.HasWOS {
			row.WOSBytes = &t.WOSBytes
		}
		s.Tables = append(s.Tables, row)
		s.total.Add(t.Usage)
	}
	s.TableCount, s.FindingCount = len(s.Tables), len(s.Findings)
	return s
}

func figures(rows *storage.Rows, u storage.Usage) Figures {
	f := Figures{UsedBytes: u.Bytes, Containers: u.Containers, DeleteVectors: u.Vectors, DeadBytes: u.DeadBytes, ReclaimableBytes: u.Reclaimable, RewriteDebtBytes: u.RewriteDebt}
	if rows != nil {
		f.RowFigures = &RowFigures{rows.Live, rows.Deleted, rows.Purgeable, rows.DeadShare(), rows.PurgeableShare()}
	}
	return f
}

func ifWhole(whole bool, rows storage.Rows) *storage.Rows {
	if !whole {
		return nil
	}
	return &rows
}

// crowding takes each figure from the projection with most.
func crowding(e diagnose.Evidence, projections ...storage.Projection) Crowding {
	var c Crowding
	var load float64
	for _, p := range projections {
		c.MostContainers, c.MostDeleteVectors, load = max(c.MostContainers, p.Most.Containers), max(c.MostDeleteVectors, p.Most.Vectors), max(load, p.Load)
	}
	if e.Settings != nil {
		c.PushbackRatio = new(e.Settings.Pushback(load))
	}
	return c
}

func (s *Status) addDetails(ctx context.Context, conn *vertica.Conn, e diagnose.Evidence, ids []int64, top int) error {
	placements, err := storage.ReadPlacements(ctx, conn, ids...)
	if err != nil {
		return err
	}
	var partitions map[int64][]storage.Partition
	if partitioned := tableIDs(e.Snapshot, func(t *storage.Table) bool { return t.Partitioned }); len(partitioned) > 0 {
		if partitions, err = storage.ReadPartitions(ctx, conn, e.Snapshot.Cluster, s.AHMEpoch, partitioned...); err != nil {
			return err
		}
	}
	for i := range s.Tables {
		row := &s.Tables[i]
		t := e.Snapshot.Table(row.id)
		row.Projections, row.Nodes, row.Partitions = []ProjectionStatus{}, byNodes(t, placements), []PartitionStatus{}
		for _, p := range t.Projections {
			row.Projections = append(row.Projections, ProjectionStatus{p.Name, p.Segmented, p.UpToDate, figures(ifWhole(p.Whole, p.Rows), p.Usage), crowding(e, p)})
		}
		own := partitions[t.ID]
		slices.SortStableFunc(own, func(a, b storage.Partition) int {
			return cmp.Or(cmp.Compare(b.Rows.Deleted, a.Rows.Deleted), cmp.Compare(b.Containers, a.Containers))
		})
		for _, p := range first(own, top) {
			row.Partitions = append(row.Partitions, PartitionStatus{p.Key, max(p.Keys, 1), figures(ifWhole(t.Rows != nil, p.Rows), p.Usage), p.Purge.Rewrite})
		}
		row.PartitionCount = len(own)
	}
	return nil
}

func byNodes(t *storage.Table, placements []storage.Placement) []NodeStatus {
	nodes := []NodeStatus{}
	for _, p := range placements {
		if !slices.ContainsFunc(t.Projections, func(own storage.Projection) bool { return own.ID == p.ProjectionID }) {
			continue
		}
		i, found := slices.BinarySearchFunc(nodes, p.Node, func(n NodeStatus, name string) int { return cmp.Compare(n.Node, name) })
		if !found {
			nodes = slices.Insert(nodes, i, NodeStatus{Node: p.Node})
		}
		nodes[i].UsedBytes += p.Bytes
		nodes[i].Containers += p.Containers
		nodes[i].DeleteVectors += p.Vectors
	}
	return nodes
}
