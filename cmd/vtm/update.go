package main

import (
	"context"

	"github.com/vtm/vtm/merge"
	"github.com/vtm/vtm/vertica"
)

var updateKind = changeKind{
	name: "update", help: "Change rows in place, skipping those that already hold the new value.", define: defineUpdate,
	examples: []string{
		`vtm update price --set 'amount = ROUND(amount * 1.1, 2)' --where "region = 'eu'"`,
		"vtm update events --set 'version = version + 1' --slices 64 --run-id bump-7 --execute",
	},
}

func defineUpdate(c *change) {
	var a merge.Assignments
	c.cmd.Flag("set", "'column = expression'. Repeatable.").PlaceHolder("ASSIGNMENT").StringsVar(&a.Set)
	c.text("where", "CONDITION", "The rows to change. The default is all.", &a.Where)
	c.stamps(&a.Stamps)
	c.slicing(&a.SliceBy)
	c.validate = func() error { return a.Validate(c.opt) }
	c.make = func(ctx context.Context, _ *app, cfg vertica.Config, opt merge.Options) (*merge.Receipt, error) {
		return merge.Update(ctx, cfg, opt, a)
	}
}

// slicing defines the flags that say how an update or a delete is cut into slices.
func (c *change) slicing(sliceBy *[]string) {
	c.heading("How --slices divides the rows")
	c.columns("key", "The columns that identify a row. The default is the primary key, or else the only unique constraint.", &c.opt.Key)
	c.columns("slice-by", "Slice by these columns, whose values may repeat, or by the word partition. Nobody may change them during the run.", sliceBy)
}
