package vertica

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// MayRead reports whether SQL text may read a table: by its name, through views, or through anything that the
// catalog does not explain to this account. Only false is certain.
func (c *Conn) MayRead(ctx context.Context, sql string, table Table) (bool, error) {
	names, own := relationsIn(sql)
	if len(names) == 0 {
		return false, nil
	}
	caps, err := c.Capabilities(ctx)
	if err != nil {
		return false, err
	}
	var views []int64
	for _, parts := range names {
		switch found, err := c.resolve(ctx, parts); {
		case err != nil:
			return false, err
		case found.ID == table.ID:
			return true, nil
		case found.view:
			views = append(views, found.ID)
		case found.ID == 0 && !isSystemTable(caps, parts) && (len(parts) > 1 || !HasName(own, parts[0])):
			return true, nil // such as one of the table's projections
		}
	}
	if len(views) > 0 && !caps.HasTable("v_catalog.view_tables") {
		return true, nil
	}
	return c.viewsMayRead(ctx, views, table)
}

func isSystemTable(caps *Capabilities, parts []string) bool {
	name := strings.Join(parts, ".")
	return caps.HasTable(name) || caps.HasTable("v_catalog."+name) || caps.HasTable("v_monitor."+name)
}

// viewsMayRead follows v_catalog.view_tables. Whatever a view reads and is not a table is taken for another view.
func (c *Conn) viewsMayRead(ctx context.Context, views []int64, table Table) (bool, error) {
	for i := 0; i < len(views); i++ {
		explained, reads := false, false
		err := c.Query(ctx, fmt.Sprintf(`SELECT /*+LABEL(vtm_resolve)*/ v.reference_table_id, t.table_id IS NOT NULL
FROM v_catalog.view_tables v LEFT JOIN v_catalog.tables t ON t.table_id = v.reference_table_id WHERE v.table_id = %d`, views[i]),
			func(r *Row) error {
				var id int64
				var isTable bool
				err := r.Scan(&id, &isTable)
				explained, reads = true, reads || id == table.ID
				if !isTable && !slices.Contains(views, id) {
					views = append(views, id)
				}
				return err
			})
		if err != nil && !IsPermissionDenied(err) {
			return false, fmt.Errorf("reading v_catalog.view_tables: %w", err)
		}
		if reads || !explained {
			return true, nil
		}
	}
	return false, nil
}

// clauseEnds are the words that end a FROM list.
var clauseEnds = []string{"SELECT", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "UNION", "INTERSECT", "EXCEPT", "MINUS"}

// relationsIn returns the names that stand in the FROM lists of checked SQL text, and those that its WITH clauses define.
func relationsIn(sql string) (names [][]string, own []string) {
	// FROM also stands in calls such as EXTRACT, where no SELECT comes before it.
	type level struct{ selects, inFrom bool }
	tokens := slices.DeleteFunc(Words(sql), func(t Token) bool { return t.Kind == Hint })
	is := func(i int, text string) bool { return i >= 0 && i < len(tokens) && tokens[i].Is(text) }
	levels, expected := []level{{}}, false
	for i := 0; i < len(tokens); i++ {
		t, at, startsRelation := tokens[i], &levels[len(levels)-1], expected
		expected = false
		switch {
		case t.Is("("):
			levels, expected = append(levels, level{inFrom: startsRelation}), startsRelation
		case t.Is(")") && len(levels) > 1:
			levels = levels[:len(levels)-1]
		case is(i-1, "."):
		case t.Is("FROM") && at.selects, t.Is("JOIN"), t.Is(",") && at.inFrom:
			at.inFrom, expected = true, true
		case t.Is("WITH"), slices.ContainsFunc(clauseEnds, t.Is):
			at.selects, at.inFrom = at.selects || t.Is("SELECT"), false
		case t.Kind != Word && t.Kind != QuotedName:
		case startsRelation:
			parts := []string{t.Name()}
			for ; is(i+1, ".") && i+2 < len(tokens); i += 2 {
				parts = append(parts, tokens[i+2].Name())
			}
			if !slices.ContainsFunc(names, func(seen []string) bool { return slices.EqualFunc(seen, parts, SameName) }) {
				names = append(names, parts)
			}
		case is(i-1, "WITH"), is(i-1, "RECURSIVE"), is(i+1, "AS") && is(i+2, "("):
			own = append(own, t.Name())
		}
	}
	return names, own
}
