package merge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vtm/vtm/journal"
	"github.com/vtm/vtm/merge/check"
	"github.com/vtm/vtm/vertica"
)

// update is the change that `vtm update` makes. Its table has no alias, so that a user's text may name it.
type update struct {
	*run
	setText []string
	set     []assignment
	where   string // in brackets, or empty
	key     vertica.Columns
	checks  []rule
}

func (u *update) validate() (err error) {
	if u.set, err = parseAssignments(u.setText); err != nil || u.where == "" {
		return err
	}
	condition, err := vertica.Fragment(u.where)
	if err != nil {
		return refuse("--where: %w", err)
	}
	u.where = "(" + condition + ")"
	return nil
}

func (u *update) prepare(ctx context.Context, r *run) (identity []any, err error) {
	u.run = r
	u.receipt.Plan = check.NotOptimized
	// The key only cuts the slices, so it may repeat or be NULL.
	if u.sliced() || len(u.opt.Key) > 0 {
		if u.key, err = keyOf(u.target, u.opt.Key); err != nil {
			return nil, err
		}
		u.receipt.Key = u.key.Names()
	}
	if u.sliced() && subqueryReads(u.where, u.target.Name) {
		return nil, refuse("--where reads %s in a subquery, so each slice would change which rows the next one picks; "+
			"put the subquery's result in a table first, or leave out --slices", u.target)
	}
	identity = []any{u.key.Names(), canonical(u.where)}
	for i := range u.set {
		if err := u.bind(&u.set[i]); err != nil {
			return nil, err
		}
		identity = append(identity, u.set[i].column.Name, canonical(u.set[i].expression))
	}
	if err := u.learnTypes(ctx); err != nil {
		return nil, err
	}
	for _, a := range u.set {
		checks, err := a.checks()
		if err != nil {
			return nil, err
		}
		u.checks = append(u.checks, checks...)
	}
	return identity, nil
}

// bind finds the column, and types the expressions to which the server gives no type.
func (u *update) bind(a *assignment) error {
	c, ok := u.target.Columns.Find(a.name)
	switch {
	case !ok:
		return refuse("--set names %q, which is not a column of %s", a.name, u.target)
	case c.Identity, c.SetUsing:
		return refuse("column %s is filled by IDENTITY or SET USING, and cannot be set", c)
	case u.sliced() && u.key.Has(c.Name):
		return refuse("--set changes %s, on which the rows are sliced, so a row could move to a later slice and be updated twice; "+
			"slice on other columns with --key", c)
	}
	a.column = c
	if strings.EqualFold(a.expression, "DEFAULT") {
		a.expression = cmp.Or(c.Default, "NULL")
	}
	switch tokens := vertica.Words(a.expression); {
	case len(tokens) == 1 && tokens[0].Is("NULL"):
		a.expression, a.Type = "CAST(NULL AS "+c.Type.SQL+")", c.Type
	case len(tokens) == 1 && tokens[0].Kind == vertica.Literal:
		a.Type = vertica.ParseType(fmt.Sprintf("varchar(%d)", len(a.expression))) // at least its length
	default:
		a.expression = "(" + a.expression + ")"
	}
	return nil
}

func (u *update) learnTypes(ctx context.Context) error {
	var untyped []*assignment
	var cells []string
	for i := range u.set {
		if a := &u.set[i]; a.Type.SQL == "" {
			untyped, cells = append(untyped, a), append(cells, fmt.Sprintf("%s AS value_%d", a.expression, i))
		}
	}
	if len(untyped) == 0 {
		return nil
	}
	types, err := u.probe(ctx, "--set", "SELECT "+strings.Join(cells, ", ")+" FROM "+u.target.SQL())
	if err != nil {
		return err
	}
	for i, a := range untyped {
		a.Type = types[i].Type
	}
	return nil
}

// checks returns what must be true of no row that the update picks.
func (a assignment) checks() ([]rule, error) {
	checks, err := fitCheck(a.expression, a.Type, a.column, "round it or CAST it yourself in --set")
	switch {
	case err != nil:
		return nil, err
	case volatile(a.expression) && len(checks) > 0:
		return nil, refuse("the value for column %s differs each time it is computed, so it cannot be checked against %s beforehand; "+
			"CAST it to that type in --set", a.column, a.column.Type.SQL)
	case volatile(a.expression):
		return nil, nil
	case a.column.NotNull:
		checks = append(checks, rule{a.expression + " IS NULL", "''", func(string) error {
			return refuse("--set would put NULL in the NOT NULL column %s", a.column)
		}})
	}
	return checks, nil
}

func (a assignment) value() string { return cast(a.expression, a.Type, a.column.Type) }

// differs is true where a row lacks a new value. It is empty if a value is volatile: then all rows are written,
// as comparing would draw another value than the one that is stored.
func (u *update) differs() string {
	if slices.ContainsFunc(u.set, func(a assignment) bool { return volatile(a.expression) }) {
		return ""
	}
	var held []string
	for _, a := range u.set {
		held = append(held, same(a.column.SQL(), a.value(), a.column.Type))
	}
	return "NOT (" + strings.Join(held, " AND ") + ")"
}

func (u *update) count(ctx context.Context, p part) (journal.Rows, error) {
	var rows journal.Rows
	picked := u.target.SQL() + where(u.where, p.condition(u.key.Of("")))
	checked := picked
	if volatile(u.where) { // the UPDATE may pick any row
		checked = u.target.SQL() + where(p.condition(u.key.Of("")))
	}
	if err := verify(ctx, u.conn, checked, u.checks); err != nil {
		return rows, err
	}
	sql := "SELECT /*+LABEL(vtm_split)*/ COUNT(*), SUM(CASE WHEN " + cmp.Or(u.differs(), "TRUE") + " THEN 1 ELSE 0 END)\nFROM " + picked
	err := u.conn.QueryRow(ctx, sql, &rows.Read, &rows.Updated)
	rows.Unchanged = rows.Read - rows.Updated
	return rows, blame("counting the rows", err)
}

func (u *update) describe(p part, rows journal.Rows) []string {
	if rows.Updated == 0 {
		return nil
	}
	var set []string
	for _, a := range u.set {
		set = append(set, a.column.SQL()+" = "+a.value())
	}
	differs, condition := u.differs(), u.where
	if differs != "" && condition != "" && !volatile(condition) && !hasSubquery(condition) {
		// The server may test conditions in any order, and --where may be what keeps a / b from dividing by zero.
		differs = "CASE WHEN " + condition + " THEN " + differs + " ELSE FALSE END"
	}
	return []string{fmt.Sprintf("UPDATE %s %s SET %s%s", hint("vtm_update", u.hasWOS, p.whole(rows.Updated)), u.target.SQL(),
		strings.Join(set, ", "), where(condition, p.condition(u.key.Of("")), differs))}
}

// write takes the server's count as it comes: the user's SQL may read the clock, or tables that are not locked.
func (u *update) write(ctx context.Context, p part, rows journal.Rows) (journal.Commit, error) {
	for _, sql := range u.describe(p, rows) {
		updated, err := u.conn.Exec(ctx, sql)
		if err != nil {
			return journal.Commit{}, blame("updating", err)
		}
		rows.Updated, rows.Read = updated, updated+rows.Unchanged
	}
	return journal.Commit{Rows: rows}, nil
}
