package verify

import (
	"fmt"
	"slices"

	"github.com/vtm/vtm/merge"
	"github.com/vtm/vtm/vertica"
)

// daysTable is partitioned as the manual advises: by day, with older days in groups.
func (t *trial) daysTable() string {
	table := t.table("target")
	t.setUp("CREATE TABLE " + table + " (sold TIMESTAMP NOT NULL, amount INT) PARTITION BY sold::DATE GROUP BY CALENDAR_HIERARCHY_DAY(sold::DATE, 2, 2)")
	return table
}

func checkPartitionExpression(t *trial) {
	days := func(amount int) []string {
		return series(1, 6, func(day int) string { return fmt.Sprintf("2024-01-%02d 12:00:00|%d", day, amount) })
	}
	table := t.daysTable()
	t.load(table, days(0)...)
	found := t.resolve(table)
	p := ask(t, "reading the partition clause", func() (vertica.Partitioning, error) { return t.conn.PartitioningOf(t.ctx, found) })
	if p.Key == "" {
		t.failf("the catalog shows no partition expression")
	}
	t.expectSame("the values of the stored expression", t.rows("SELECT "+p.Key+" FROM "+table),
		series(1, 6, func(day int) string { return fmt.Sprintf("2024-01-%02d", day) }))

	update, opt := raiseAmounts, t.options(table)
	update.SliceBy, opt.Slices = []string{"partition"}, 2
	t.apply(t.updating(update), opt)
	t.expectRows("after an update that is sliced by partition", table, days(1))
}

// inRegions returns those of the first 40 orders that are in the regions.
func inRegions(regions ...int) []string {
	return series(1, 40, func(id int) string {
		if !slices.Contains(regions, region(id)) {
			return ""
		}
		return orders(id, id, 0)[0]
	})
}

// checkDropPartitions has a range that would be empty as text, and a name that needs quotes inside the function's string.
func checkDropPartitions(t *trial) {
	table := t.scratch.schema + "." + vertica.QuoteName("Drop it's partitions")
	t.setUp("CREATE TABLE " + table + " (" + orderColumns + ") PARTITION BY region")
	t.load(table, orders(1, 40, 0)...)
	receipt := t.apply(t.deleting(merge.Removal{Partitions: "9..10"}), t.options(table))
	t.expectRows("after the drop", table, inRegions(8, 11))
	expect(t, "the receipt's deleted rows", receipt.Rows.Deleted, 20)
}

// checkDropResume stops two drops once their intent is in the journal. For one of them it then makes the call itself,
// which leaves all as a kill just after the call would.
func checkDropResume(t *trial) {
	table := t.ordersTable("target", "PARTITION BY region", orders(1, 40, 0))
	stopped := func(key string) (change, merge.Options) {
		drop, opt := t.deleting(merge.Removal{Partitions: key + ".." + key}), t.options(table)
		opt.RunID = t.name + key
		t.interrupt(drop, opt, "lock", 0)
		return drop, opt
	}
	t.apply(stopped("8"))
	t.expectRows("after resuming a drop that had not taken effect", table, inRegions(9, 10, 11))

	drop, opt := stopped("9")
	t.setUp("SELECT DROP_PARTITIONS('"+table+"', '9', '9')", "COMMIT")
	late := orders(41, 41, 0)
	t.load(table, late...)
	t.apply(drop, opt)
	t.expectRows("after resuming a drop that had taken effect", table, slices.Concat(inRegions(10, 11), late))
}
