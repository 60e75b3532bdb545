package merge

import (
	"context"
	"fmt"
	"strings"

	"github.com/vtm/vtm/journal"
	"github.com/vtm/vtm/merge/check"
	"github.com/vtm/vtm/vertica"
)

// examples is how many keys a refusal names.
const examples = 5

// upsert is the change that `vtm merge` makes.
type upsert struct {
	*run
	src Source
	sql *statements
	// from is the source table or the query in brackets, and is empty for a file.
	from  string
	drain *drain
}

func (u *upsert) validate() (err error) {
	if err := u.src.validate(); err != nil || u.src.Query == "" {
		return err
	}
	if u.src.Query, err = vertica.Fragment(u.src.Query); err != nil {
		return refuse("--source-query: %w", err)
	}
	return nil
}

func (u *upsert) prepare(ctx context.Context, r *run) (identity []any, err error) {
	u.run, r.sourceBytes = r, u.size
	key, err := keyOf(u.target, u.opt.Key)
	if err != nil {
		return nil, err
	}
	u.receipt.Key = key.Names()
	if u.receipt.Obstacles = check.Obstacles(u.target, key); len(u.receipt.Obstacles) > 0 {
		u.receipt.Plan = check.NotOptimized
		if err := u.requireOptimized(); err != nil {
			return nil, err
		}
	}
	if u.opt.Execute {
		u.sweep(ctx)
	}
	u.enter("stage")
	if u.src.File != nil {
		err = u.stageFile(ctx, key)
	} else {
		err = u.stageSQL(ctx, key)
	}
	if err != nil {
		return nil, err
	}
	u.enter("plan")
	if err := u.choosePlan(ctx); err != nil {
		return nil, err
	}
	return u.identity(ctx)
}

// buildLayout decides the columns and the names of the staging tables.
func (u *upsert) buildLayout(key, source vertica.Columns, isTable bool) error {
	l, err := newLayout(u.target, key, source, u.src, isTable)
	u.sql = &statements{layout: l, target: u.target, keepLast: u.src.KeepLast, hasWOS: u.hasWOS, useMerge: len(u.receipt.Obstacles) == 0,
		raw: u.tempName("source"), winners: u.tempName("winners"), changed: u.tempName("changed")}
	return err
}

func (u *upsert) choosePlan(ctx context.Context) (err error) {
	if err := u.exec(ctx, u.sql.createChanged()); err != nil || !u.sql.useMerge {
		return err
	}
	if u.receipt.Plan, u.receipt.Obstacles, err = check.Explain(ctx, u.conn, u.sql.replace(0)); err != nil {
		return err
	}
	// Should EXPLAIN have locked anything, this lets go of it.
	if err := u.exec(ctx, "ROLLBACK"); err != nil {
		return err
	}
	// The MERGE is right under any plan, but its other plan is slower than UPDATE.
	u.sql.useMerge = u.receipt.Plan != check.NotOptimized
	return u.requireOptimized()
}

func (u *upsert) requireOptimized() error {
	if !u.src.RequireOptimized || u.receipt.Plan == check.Optimized {
		return nil
	}
	var reasons strings.Builder
	for _, o := range u.receipt.Obstacles {
		reasons.WriteString("\n  " + o.Reason)
		if o.Mend != "" {
			reasons.WriteString("\n    " + o.Mend)
		}
	}
	return refuse("--require-optimized: %s cannot be shown to have the optimized plan:%s", u.target, reasons.String())
}

// identity makes a source the same source if it has the same rows, whatever a file is called and whatever their
// order. A drain's rows change by nature, so there the table alone counts.
func (u *upsert) identity(ctx context.Context) ([]any, error) {
	typed := u.sql.carried.Each(func(c vertica.Column) string { return c.Name + " " + c.Type.SQL })
	identity := []any{u.from, u.src.Drain, u.sql.key.Names(), typed, u.sql.order.Names(), u.src.KeepLast}
	if u.receipt.RunID == "" || u.src.Drain { // without an id, nothing will compare it
		return identity, nil
	}
	var keys, low, high int64
	if err := u.conn.QueryRow(ctx, u.sql.digest(), &keys, &low, &high); err != nil {
		return nil, fmt.Errorf("summing the source: %w", err)
	}
	return append(identity, keys, low, high), nil
}

// size counts text and binary values by their length, and others as eight bytes.
func (u *upsert) size(ctx context.Context) (total int64, err error) {
	cells := u.sql.carried.Each(func(c vertica.Column) string {
		if c.Type.Kind == vertica.KindText || c.Type.Kind == vertica.KindBinary {
			return "SUM(OCTET_LENGTH(" + c.SQL() + "))"
		}
		return "8 * COUNT(" + c.SQL() + ")"
	})
	sizes, dest := make([]int64, len(cells)), make([]any, len(cells))
	for i := range sizes {
		dest[i] = &sizes[i]
	}
	err = u.conn.QueryRow(ctx, "SELECT /*+LABEL(vtm_size)*/ "+strings.Join(cells, ", ")+" FROM "+u.sql.winners, dest...)
	for _, size := range sizes {
		total += size
	}
	return total, err
}

func (u *upsert) count(ctx context.Context, p part) (journal.Rows, error) {
	var rows journal.Rows
	var twice []string
	err := u.conn.Query(ctx, u.sql.heldTwice(p), func(r *vertica.Row) error {
		key, err := scanKey(r, u.sql.key)
		twice = append(twice, key)
		return err
	})
	if err != nil {
		return rows, fmt.Errorf("looking for keys that %s holds twice: %w", u.target, err)
	}
	if len(twice) > 0 {
		return rows, refuse("%s holds more than one row for a key of the source; remove the extra rows first. For example: %s",
			u.target, strings.Join(twice, "; "))
	}
	err = u.conn.Query(ctx, u.sql.classify(p), func(r *vertica.Row) error {
		var verdict string
		var keys, read int64
		err := r.Scan(&verdict, &keys, &read)
		rows.Read += read
		switch verdict {
		case "new":
			rows.Inserted = keys
		case "changed":
			rows.Updated = keys
		case "unchanged":
			rows.Unchanged = keys
		}
		return err
	})
	if err != nil {
		return rows, fmt.Errorf("comparing with %s: %w", u.target, err)
	}
	rows.Duplicates = rows.Read - rows.Inserted - rows.Updated - rows.Unchanged
	if rows.Inserted > 0 {
		return rows, u.sql.cannotInsert(u.target, rows.Inserted)
	}
	return rows, nil
}

// scanKey reads a row that starts with a key's values, and returns them as text for a message.
func scanKey(r *vertica.Row, key vertica.Columns, rest ...any) (string, error) {
	values := make([]string, len(key))
	dest := make([]any, len(key))
	for i := range values {
		dest[i] = &values[i]
	}
	err := r.Scan(append(dest, rest...)...)
	for i, c := range key {
		values[i] = c.Name + "=" + excerpt(values[i])
	}
	return strings.Join(values, ", "), err
}

// step is a statement, and the count that it must return.
type step struct {
	what, sql string
	rows      int64
}

// steps leaves out what would write no row.
func (u *upsert) steps(p part, rows journal.Rows) []step {
	var steps []step
	if n := rows.Updated; n > 0 {
		steps = append(steps, step{"staging the changed rows", u.sql.widen(p, p.whole(n)), n}, step{"writing the changed rows", u.sql.replace(p.whole(n)), n})
	}
	if n := rows.Inserted; n > 0 {
		steps = append(steps, step{"inserting the new rows", u.sql.insert(p, p.whole(n)), n})
	}
	return steps
}

func (u *upsert) describe(p part, rows journal.Rows) []string {
	var sql []string
	for _, s := range u.steps(p, rows) {
		sql = append(sql, s.sql)
	}
	if u.drain != nil && rows.Read > 0 {
		sql = append(sql, lockSQL(u.drain.table), u.drainSQL(p, rows.Read))
	}
	return sql
}

func (u *upsert) write(ctx context.Context, p part, rows journal.Rows) (journal.Commit, error) {
	done := journal.Commit{Rows: rows}
	for _, s := range u.steps(p, rows) {
		n, err := u.conn.Exec(ctx, s.sql)
		if err != nil {
			return done, fmt.Errorf("%s: %w", s.what, err)
		}
		if n != s.rows {
			return done, fmt.Errorf("%s: the server counted %d rows where %d were due", s.what, n, s.rows)
		}
	}
	if u.drain == nil || rows.Read == 0 {
		return done, nil
	}
	done.Drained = rows.Read
	return done, u.deleteRead(ctx, p, rows.Read)
}
