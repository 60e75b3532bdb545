package vertica

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Reads is what SQL text reads, as far as the catalog explains it to this account.
type Reads struct {
	// Tables has the ids of the tables that the text names, and of those behind its views.
	Tables []int64
	// Unexplained says that the text also reads something else, which may be any table.
	Unexplained bool
}

// MayInclude reports whether the table may be read. Only false is certain.
func (r Reads) MayInclude(table Table) bool {
	return r.Unexplained || slices.Contains(r.Tables, table.ID)
}

// MayRead reports whether SQL text may read a table. Only false is certain.
func (c *Conn) MayRead(ctx context.Context, sql string, table Table) (bool, error) {
	reads, err := c.ReadsOf(ctx, sql)
	return reads.MayInclude(table), err
}

// ReadsOf finds the tables that checked SQL text reads, by their names and through views.
func (c *Conn) ReadsOf(ctx context.Context, sql string) (reads Reads, err error) {
	names, own := relationsIn(sql)
	if len(names) == 0 {
		return reads, nil
	}
	caps, err := c.Capabilities(ctx)
	if err != nil {
		return reads, err
	}
	var views []int64
	for _, parts := range names {
		switch found, err := c.resolve(ctx, parts); {
		case err != nil:
			return reads, err
		case found.view && caps.HasTable("v_catalog.view_tables"):
			views = append(views, found.ID)
		case found.view:
			reads.Unexplained = true
		case found.ID != 0:
			reads.Tables = append(reads.Tables, found.ID)
		case !isSystemTable(caps, parts) && (len(parts) > 1 || !HasName(own, parts[0])):
			reads.Unexplained = true // such as one of a table's projections
		}
	}
	err = c.followViews(ctx, views, &reads)
	return reads, err
}

func isSystemTable(caps *Capabilities, parts []string) bool {
	name := strings.Join(parts, ".")
	return caps.HasTable(name) || caps.HasTable("v_catalog."+name) || caps.HasTable("v_monitor."+name)
}

// followViews adds what v_catalog.view_tables lists. Whatever a view reads and is not a table is taken for another view.
func (c *Conn) followViews(ctx context.Context, views []int64, reads *Reads) error {
	for i := 0; i < len(views); i++ {
		explained := false
		err := c.Query(ctx, fmt.Sprintf(`SELECT /*+LABEL(vtm_resolve)*/ v.reference_table_id, t.table_id IS NOT NULL
FROM v_catalog.view_tables v LEFT JOIN v_catalog.tables t ON t.table_id = v.reference_table_id WHERE v.table_id = %d`, views[i]),
			func(r *Row) error {
				var id int64
				var isTable bool
				err := r.Scan(&id, &isTable)
				explained = true
				if isTable {
					reads.Tables = append(reads.Tables, id)
				} else if !slices.Contains(views, id) {
					views = append(views, id)
				}
				return err
			})
		if err != nil && !IsPermissionDenied(err) {
			return fmt.Errorf("reading v_catalog.view_tables: %w", err)
		}
		reads.Unexplained = reads.Unexplained || !explained
	}
	return nil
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
