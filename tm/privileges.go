package tm

import (
	"context"
	"fmt"
	"slices"
)

const needsSuperuser = "MAKE_AHM_NOW() needs a superuser"

// privilege says what the action needs.
func (a *Action) privilege() string {
	if a.Task == Purge {
		return fmt.Sprintf("a purge needs the owner of %s (%s) or a superuser, and USAGE on its schema", a.Table, a.table.Owner)
	}
	return fmt.Sprintf("a %s needs INSERT, UPDATE or DELETE on %s, and USAGE on its schema", a.Task, a.Table)
}

// markForbidden marks the steps of a plan that the account may not run. A run does not ask: it sends each call,
// and the server decides.
func (r *run) markForbidden(ctx context.Context, actions []*Action) error {
	account, err := r.conn.Account(ctx)
	if err != nil || account.Superuser {
		return err
	}
	if step := r.report.AHM; step != nil && r.AdvanceAHM {
		step.Reason = "this account may not advance the AHM: " + needsSuperuser
	}
	held := map[int64][]string{}
	for _, a := range actions {
		privileges, known := held[a.table.ID]
		if !known && (a.Task != Purge || account.Owns(a.table)) {
			if privileges, err = r.conn.TablePrivileges(ctx, a.table); err != nil {
				return err
			}
			held[a.table.ID] = privileges
		}
		writes := slices.ContainsFunc(privileges, func(p string) bool { return p != "SELECT" })
		if a.Forbidden = !writes || a.Task == Purge && !account.Owns(a.table); a.Forbidden {
			a.Reason = "this account may not run it: " + a.privilege()
		}
	}
	return nil
}
