package merge

import (
	"context"
	"fmt"

	"github.com/vtm/vtm/vertica"
)

// probe learns the names and types of a query's columns from an empty table made of them. It commits.
func (r *run) probe(ctx context.Context, what, query string) (vertica.Columns, error) {
	name := r.tempName("types")
	if _, err := r.conn.Exec(ctx, "CREATE LOCAL TEMPORARY TABLE "+name+" ON COMMIT PRESERVE ROWS AS "+query+" LIMIT 0"); err != nil {
		return nil, blame(what, err)
	}
	return r.conn.TempColumns(ctx, name)
}

// confirm fails if the name now stands for another table, as after a swap by renaming, which would leave each
// table with some of the slices. The table's lock keeps the answer true.
func confirm(ctx context.Context, conn *vertica.Conn, t *vertica.Definition) error {
	var found int64
	err := conn.QueryRow(ctx, fmt.Sprintf("SELECT /*+LABEL(vtm_inspect)*/ COUNT(*) FROM v_catalog.tables WHERE table_id = %d AND table_schema = %s AND table_name = %s",
		t.ID, vertica.QuoteLiteral(t.Schema), vertica.QuoteLiteral(t.Name)), &found)
	if err == nil && found == 0 {
		err = fmt.Errorf("%s was replaced by another table of that name during the run", t)
	}
	return err
}

// key returns the columns that the user named, or else the primary key, or else the only unique constraint.
func keyOf(t *vertica.Definition, given []string) (vertica.Columns, error) {
	for i, name := range given {
		if !t.Columns.Has(name) {
			return nil, refuse("--key names %q, which is not a column of %s", name, t)
		}
		if vertica.HasName(given[:i], name) {
			return nil, refuse("--key names %q twice", name)
		}
	}
	switch {
	case len(given) > 0:
		return t.Columns.Named(given), nil
	case len(t.Primary) > 0:
		return t.Primary, nil
	case len(t.Unique) == 1:
		return t.Unique[0], nil
	case len(t.Unique) > 1:
		return nil, refuse("%s has no primary key and %d unique constraints; choose the key with --key", t, len(t.Unique))
	}
	return nil, refuse("%s has no primary key or unique constraint; name the key's columns with --key", t)
}
