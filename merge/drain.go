package merge

import (
	"context"
	"errors"
	"fmt"

	"github.com/vtm/vtm/vertica"
)

// drain deletes from a stage table the rows that a merge read.
//
// Neither ids nor values can name those rows: ids repeat, and an identical row can commit a moment later.
// Epochs can. A statement reads whole closed epochs, and whatever commits afterwards gets a later one, so the
// rows read are the rows up to the latest epoch among them. That set can only shrink, when someone else deletes
// from it, and then the DELETE's count says so.
type drain struct {
	table vertica.Table
	epoch int64
}

// errOvertaken means that the staged rows are out of date. Applying them could undo a newer row that another drain merged.
var errOvertaken = errors.New("another session, perhaps another drain, took rows from the stage table after they were read")

func (u *upsert) startDrain(table vertica.Table) {
	u.drain = &drain{table: table}
	u.receipt.Drained = &Drained{Table: table.String()}
	u.stageMeter = &meter{table: table}
	u.restage = func(ctx context.Context) error {
		u.enter("stage")
		if err := u.exec(ctx, "DROP TABLE "+u.sql.raw, "DROP TABLE "+u.sql.winners, u.sql.createRaw(), u.sql.createWinners()); err != nil {
			return err
		}
		return u.fill(ctx)
	}
}

func (u *upsert) noteEpoch(ctx context.Context) error {
	err := u.conn.QueryRow(ctx, "SELECT /*+LABEL(vtm_stage)*/ MAX("+u.sql.epoch.SQL()+") FROM "+u.sql.raw, &u.drain.epoch)
	if err != nil {
		return fmt.Errorf("reading the stage rows' epoch: %w", err)
	}
	return nil
}

func (u *upsert) drainSQL(p part, rows int64) string {
	return fmt.Sprintf("DELETE %s FROM %s%s", hint("vtm_drain", u.hasWOS, p.whole(rows)), u.drain.table.SQL(),
		where(fmt.Sprintf("epoch <= %d", u.drain.epoch), p.condition(u.sql.key.Each(u.sql.converted))))
}

// deleteRead comes last in its transaction, because appenders wait for as long as the stage table is locked.
func (u *upsert) deleteRead(ctx context.Context, p part, read int64) error {
	if err := u.lock(ctx, u.drain.table); err != nil {
		return err
	}
	deleted, err := u.conn.Exec(ctx, u.drainSQL(p, read))
	switch {
	case err != nil:
		return fmt.Errorf("deleting from %s: %w", u.drain.table, err)
	case deleted != read:
		return errOvertaken
	}
	return nil
}
