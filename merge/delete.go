package merge

import (
	"context"
	"fmt"
	"slices"

	"github.com/vtm/vtm/internal/term"
	"github.com/vtm/vtm/merge/apply"
	"github.com/vtm/vtm/merge/check"
	"github.com/vtm/vtm/merge/expr"
	"github.com/vtm/vtm/merge/refusal"
	"github.com/vtm/vtm/vertica"
)

// deletion is the change that `vtm delete --where` makes.
type deletion struct{ rows *selection }

// Validate refuses what it can without a server.
func (r Removal) Validate(opt Options) error {
	switch {
	case (r.Where == "") == (r.Partitions == ""):
		return refusal.Errorf("give one of --where and --partitions")
	case r.Where != "":
		if _, err := expr.Condition("--where", r.Where); err != nil {
			return err
		}
		return validateSliceBy(opt, r.SliceBy)
	case opt.Slices > 1 || len(opt.Key)+len(r.SliceBy) > 0:
		return refusal.Errorf("--partitions drops all its partitions in one call, so it takes no --slices, --slice-by or --key")
	}
	_, err := parseRange(r.Partitions)
	return err
}

func runDelete(ctx context.Context, run *apply.Run, r Removal) error {
	if err := r.Validate(run.Options); err != nil {
		return err
	}
	if err := run.Open(ctx); err != nil {
		return err
	}
	run.Receipt.Plan = check.NotOptimized
	if err := run.RequireFormatTwo("deleting rows"); err != nil {
		return err
	}
	if r.Partitions != "" {
		return dropPartitions(ctx, run, r.Partitions)
	}
	where, err := expr.Condition("--where", r.Where)
	if err != nil {
		return err
	}
	p, err := readPolicies(ctx, run, run.Target.Table)
	if err == nil {
		err = p.refuseMisleading(run.Target.Columns.Named(expr.Names(where)))
	}
	if err != nil {
		return err
	}
	rows, err := newSelection(ctx, run, where, r.SliceBy)
	if err != nil {
		return err
	}
	rows.mayHide = p.mayHide()
	plan, err := rows.plan(ctx, run, deletion{rows}, nil)
	if err != nil {
		return err
	}
	return run.Apply(ctx, plan)
}

func (del deletion) Decide(ctx context.Context, conn *vertica.Conn, s apply.Slice) (apply.Decision, error) {
	d, deleted, err := del.rows.decide(ctx, conn, s, judgement{})
	if d.Rows.Deleted = deleted; err != nil || s.Purpose != apply.ToPlan {
		return d, err
	}
	d.Touched = del.rows.touched(s, judgement{}, apply.Deleted)
	for _, advise := range []func(context.Context, *vertica.Conn) ([]apply.Advice, error){del.emptiedPartitions, del.slowProjections} {
		advice, err := advise(ctx, conn)
		if err != nil {
			return d, err
		}
		d.Advice = append(d.Advice, advice...)
	}
	return d, nil
}

func (del deletion) Steps(s apply.Slice, d apply.Decision) []apply.Step {
	n := d.Rows.Deleted
	return del.rows.steps("deleting", fmt.Sprintf("DELETE %s FROM %s%s", expr.Hint("vtm_delete", del.rows.hasWOS && s.Large(n)),
		del.rows.target.SQL(), del.rows.written(s, d.Bounds, judgement{})), n)
}

// emptiedPartitions names the run of neighbouring partitions, with most rows, of which the condition leaves nothing.
func (del deletion) emptiedPartitions(ctx context.Context, conn *vertica.Conn) ([]apply.Advice, error) {
	t, key := del.rows.target, del.rows.cut.partitioning.Key
	if key == "" || expr.Volatile(del.rows.where) {
		return nil, nil
	}
	type run struct {
		first, last      string
		partitions, rows int64
	}
	var best, current run
	var emptied int64
	err := conn.Query(ctx, fmt.Sprintf(`SELECT /*+LABEL(vtm_spread)*/ vtm_key, SUM(vtm_stored), SUM(vtm_picked) FROM (
SELECT (%[1]s) AS vtm_key, COUNT(*) AS vtm_stored, 0 AS vtm_picked FROM %[2]s GROUP BY 1
UNION ALL SELECT (%[1]s), 0, COUNT(*) FROM %[2]s WHERE %[3]s GROUP BY 1
) partitions GROUP BY 1 ORDER BY 1`, key, t.SQL(), del.rows.where), func(r *vertica.Row) error {
		var partition string
		var stored, picked int64
		if err := r.Scan(&partition, &stored, &picked); err != nil || picked < stored {
			current = run{}
			return err
		}
		if current.partitions == 0 {
			current.first = partition
		}
		current.last, current.partitions, current.rows, emptied = partition, current.partitions+1, current.rows+stored, emptied+1
		if current.rows > best.rows {
			best = current
		}
		return nil
	})
	keys := best.first + ".." + best.last
	if again, _ := parseRange(keys); err != nil || emptied == 0 || again != [2]string{best.first, best.last} {
		return nil, refusal.Blame("counting the rows of each partition", err)
	}
	return []apply.Advice{{
		Text: fmt.Sprintf("This empties %s. Dropping them makes no delete vector and needs no purge. This command drops %s of them, with %s, "+
			"and whatever is loaded into that range first.", term.Plural(emptied, "whole partition"), term.Count(best.partitions), term.Plural(best.rows, "row")),
		Command: "vtm delete " + term.ShellWord(t.String()) + " --partitions " + term.ShellWord(keys),
	}}, nil
}

// slowProjections names those that must find the deleted rows by a join, as they lack a column of the condition.
func (del deletion) slowProjections(ctx context.Context, conn *vertica.Conn) (advice []apply.Advice, err error) {
	sel := del.rows
	needed := sel.target.Columns.Named(slices.Concat(expr.Names(sel.where), sel.cut.columns.Names(), sel.key.Names(), sel.hashed.Names()))
	projections, err := conn.Projections(ctx, sel.target.Table)
	for _, p := range projections {
		if lacks := needed.Without(needed.Named(p.Columns)); len(lacks) > 0 && !p.Aggregate {
			advice = append(advice, apply.Advice{Text: fmt.Sprintf("Projection %s lacks %s, which the DELETE tests, and so slows it down.", p.Name, lacks)})
		}
	}
	return advice, err
}
