package storage

import (
	"context"
	"fmt"
	"slices"

	"github.com/vtm/vtm/vertica"
)

// Rewrites holds the epochs that the Tuple Mover has rewritten, by projection.
type Rewrites map[Name][]rewrittenRange

type rewrittenRange struct {
	// site is empty in Eon Mode, where the history names no shard.
	site       string
	start, end int64
}

// ReadRewrites reads the finished mergeouts and purges that took in an epoch from this one on.
func ReadRewrites(ctx context.Context, conn *vertica.Conn, cluster Cluster, fromEpoch int64) (Rewrites, error) {
	rewritesSQL := fmt.Sprintf(`SELECT /*+LABEL(vtm_rewrites)*/ DISTINCT table_schema, projection_name, node_name,
  earliest_container_start_epoch, latest_container_end_epoch
FROM v_monitor.tuple_mover_operations
WHERE LOWER(operation_name) = 'mergeout' AND LOWER(operation_status) = 'complete' AND latest_container_end_epoch >= (%d)`, fromEpoch)
	all := Rewrites{}
	err := conn.Query(ctx, rewritesSQL, func(r *vertica.Row) error {
		var projection Name
		var m rewrittenRange
		err := r.Scan(&projection.Schema, &projection.Name, &m.site, &m.start, &m.end)
		if cluster.Eon() {
			m.site = ""
		}
		all[projection] = append(all[projection], m)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading v_monitor.tuple_mover_operations: %w", err)
	}
	return all, nil
}

// Loads lists a table's ROS containers that are still as one commit wrote them.
//
// A purge, or a mergeout within one commit, also leaves a container of one epoch. So where a mergeout has left no
// container of several epochs, each container in its range may be its output, and is left out.
func (c Containers) Loads(t *Table, rewrites Rewrites) []Extent {
	loads := extents{}
	for _, p := range t.Projections {
		containers := c.Of(p.ID)
		merged := slices.DeleteFunc(slices.Clone(containers), func(c Container) bool { return c.StartEpoch == c.EndEpoch })
		hidden := slices.DeleteFunc(slices.Clone(rewrites[Name{t.Schema, p.Name}]), func(m rewrittenRange) bool {
			return m.start < m.end && slices.ContainsFunc(merged, m.touches)
		})
		for _, c := range containers {
			rewritten := slices.ContainsFunc(hidden, func(m rewrittenRange) bool { return m.touches(c) })
			if c.StartEpoch == c.EndEpoch && !c.WOS && !rewritten {
				loads.add(c.StartEpoch, c.EndEpoch, Amount{Containers: 1, Bytes: c.Bytes})
			}
		}
	}
	return loads.list()
}

func (m rewrittenRange) touches(c Container) bool {
	return (m.site == "" || m.site == c.Site) && c.overlaps(Container{StartEpoch: m.start, EndEpoch: m.end})
}

// Extents lists the epochs that a table's containers hold.
func (c Containers) Extents(t *Table) []Extent {
	all := extents{}
	for _, p := range t.Projections {
		for c := range c.sets[p.ID].all() {
			all.add(c.StartEpoch, c.EndEpoch, Amount{Containers: 1, Bytes: c.Bytes})
		}
	}
	return all.list()
}
