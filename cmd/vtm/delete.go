package main

import (
	"context"

	"github.com/vtm/vtm/merge"
	"github.com/vtm/vtm/vertica"
)

var deleteKind = changeKind{
	name: "delete", help: "Delete rows, or drop whole partitions.", define: defineDelete,
	examples: []string{
		`vtm delete clicks --where "day < '2024-01-01'"`,
		"vtm delete clicks --partitions 2023-01-01..2023-12-31 --execute",
		"vtm delete customer --where 'id = 4711' --then purge --wait-for-ahm 10m --require-purged --execute",
	},
}

func defineDelete(c *change) {
	var r merge.Removal
	c.text("where", "CONDITION", "The rows to delete.", &r.Where)
	c.text("partitions", "MIN..MAX", "Drop the partitions with these keys instead. That cannot be undone, and needs no purge.", &r.Partitions)
	c.slicing(&r.SliceBy)
	c.validate = func() error { return r.Validate(c.opt) }
	c.make = func(ctx context.Context, _ *app, cfg vertica.Config, opt merge.Options) (*merge.Receipt, error) {
		return merge.Delete(ctx, cfg, opt, r)
	}
}
