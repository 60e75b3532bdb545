package tm

import (
	"context"
	"errors"
	"fmt"

	"github.com/vtm/vtm/vertica"
)

// call runs a meta-function. That they commit is documented only for DO_TM_TASK.
func (r *run) call(ctx context.Context, sql string) error {
	if _, err := r.conn.Exec(ctx, sql); err != nil {
		if !r.conn.Broken() {
			// Only to let go of locks: a failure breaks the connection, which does the same.
			_, _ = r.conn.Exec(ctx, "ROLLBACK")
		}
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closingTimeout)
	defer cancel()
	if _, err := r.conn.Exec(ctx, "COMMIT"); err != nil {
		// The call has run, and the measurement will show whether it held.
		r.report.warn(fmt.Sprintf("The COMMIT after %s failed: %v.", sql, err))
	}
	return nil
}

// verdict turns a call's error into a status and its reason.
func verdict(err error, privilege string) (status, reason string) {
	switch {
	case err == nil:
		return Done, ""
	case errors.Is(err, vertica.ErrNotSent):
		return Blocked, err.Error()
	case errors.Is(err, vertica.ErrCancelled):
		return Cancelled, "the server stopped the call (" + err.Error() + ")"
	case vertica.IsPermissionDenied(err):
		return Failed, "missing privilege: " + privilege + " (" + err.Error() + ")"
	case vertica.IsTupleMoverBusy(err):
		return Failed, "the Tuple Mover is working on it (" + err.Error() + ")"
	case vertica.IsServerError(err):
		return Failed, err.Error()
	}
	return Unknown, "it may still be running on the server: " + err.Error()
}

const needsSuperuser = "MAKE_AHM_NOW() needs a superuser"

// privilege says what the action needs.
func (a *Action) privilege() string {
	if a.Task == Purge {
		return fmt.Sprintf("a purge needs the owner of %s (%s) or a superuser, and USAGE on its schema", a.Table, a.table.Owner)
	}
	return fmt.Sprintf("a %s needs INSERT, UPDATE or DELETE on %s, and USAGE on its schema", a.Task, a.Table)
}
