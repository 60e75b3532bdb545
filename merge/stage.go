package merge

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/vtm/vtm/vertica"
)

// stageSQL stages a table, a view or a query. The rows keep their own types until they are known to fit the target's.
func (u *upsert) stageSQL(ctx context.Context, key vertica.Columns) error {
	source, isTable, err := u.openSQL(ctx)
	if err != nil {
		return err
	}
	if err := u.buildLayout(key, source, isTable); err != nil {
		return err
	}
	if err := u.exec(ctx, u.sql.createRaw(), u.sql.createWinners()); err != nil {
		return err
	}
	return u.fill(ctx)
}

// openSQL sets u.from and returns the source's columns.
func (u *upsert) openSQL(ctx context.Context) (source vertica.Columns, isTable bool, err error) {
	if u.src.Query != "" {
		u.from, u.receipt.Source = "("+u.src.Query+")", "a query"
		source, err = u.probe(ctx, "--source-query", "SELECT * FROM "+u.from+" s")
		return source, false, err
	}
	name, err := vertica.ParseName(u.src.Table)
	if err != nil {
		return nil, false, refuse("--source-table: %w", err)
	}
	table, err := u.conn.ResolveTable(ctx, u.src.Table)
	switch {
	case errors.Is(err, vertica.ErrView) && !u.src.Drain:
		u.from, u.receipt.Source = vertica.QuoteName(name...), u.src.Table
		source, err = u.probe(ctx, "--source-table", "SELECT * FROM "+u.from+" s")
		return source, false, err
	case err != nil:
		return nil, false, fmt.Errorf("--source-table: %w", err)
	case table.ID == u.target.ID:
		return nil, false, refuse("the source and the target are the same table, %s; `vtm update` changes rows in place", table)
	case table.Temporary:
		return nil, false, refuse("--source-table: %s is a temporary table, whose rows only their own session sees", table)
	}
	u.from, u.receipt.Source = table.SQL(), table.String()
	if u.src.Drain {
		u.startDrain(table)
	}
	source, err = u.conn.ColumnsOf(ctx, table)
	return source, true, err
}

// fill reads the source into the empty staging tables.
func (u *upsert) fill(ctx context.Context) error {
	read, err := u.conn.Exec(ctx, u.sql.fillRaw(u.from))
	if err != nil {
		return blame("reading the source", err)
	}
	if u.drain != nil {
		if err := u.noteEpoch(ctx); err != nil {
			return err
		}
	}
	return u.dedupe(ctx, read)
}

// dedupe checks the raw rows, fills the winners table and commits, so that a slice's ROLLBACK leaves it filled.
func (u *upsert) dedupe(ctx context.Context, read int64) error {
	u.enter("dedupe")
	checks, err := u.sql.checks()
	if err != nil {
		return err
	}
	if err := verify(ctx, u.conn, u.sql.raw, checks); err != nil {
		return err
	}
	keys, err := u.conn.Exec(ctx, u.sql.fillWinners(read))
	if err != nil {
		return fmt.Errorf("removing duplicates: %w", err)
	}
	if keys < read && !u.src.KeepLast && len(u.sql.values) > 0 {
		if err := u.refuseConflicts(ctx); err != nil {
			return err
		}
	}
	return u.exec(ctx, "COMMIT")
}

func (u *upsert) refuseConflicts(ctx context.Context) error {
	var found []string
	err := u.conn.Query(ctx, u.sql.conflicts(), func(r *vertica.Row) error {
		var first, last int64
		key, err := scanKey(r, u.sql.key, &first, &last)
		if first > 0 {
			key += fmt.Sprintf(" (lines %d and %d)", first, last)
		}
		found = append(found, key)
		return err
	})
	advice := "say which wins with --latest-by"
	problem := "share a key and differ"
	if len(u.src.LatestBy) > 0 {
		problem, advice = "share a key, tie on --latest-by and differ", "break the tie with another --latest-by column"
	}
	if u.src.File != nil {
		advice += " or --keep-last"
	}
	switch {
	case err != nil:
		return fmt.Errorf("looking for conflicting rows: %w", err)
	case len(found) > 0:
		return refuse("rows of the source %s; %s. For example: %s", problem, advice, strings.Join(found, "; "))
	}
	return nil
}
