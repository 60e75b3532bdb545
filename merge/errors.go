package merge

import (
	"errors"
	"fmt"

	"github.com/vtm/vtm/journal"
	"github.com/vtm/vtm/merge/input"
	"github.com/vtm/vtm/vertica"
)

// refusal marks an error that is the input's fault: running again will not help.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// errUnsettled marks a COMMIT that may or may not have taken effect.
var errUnsettled = errors.New("the reply to COMMIT was lost")

// blame makes a refusal of the server's complaint about SQL that the user wrote.
func blame(what string, err error) error {
	switch {
	case err == nil:
		return nil
	case vertica.InClass(err, "42", "0A", "3F") && !vertica.IsPermissionDenied(err):
		return refuse("%s: %w", what, err)
	}
	return fmt.Errorf("%s: %w", what, err)
}

func isRefusal(err error) bool {
	// Classes 22 and 23 are bad values and broken constraints.
	return errors.As(err, new(refusal)) || errors.As(err, new(*input.Error)) || vertica.InClass(err, "22", "23") ||
		errors.Is(err, vertica.ErrNoTable) || errors.Is(err, journal.ErrUnusable)
}

// outcomeOf says what a run that ended with err left behind.
func outcomeOf(err error, r *Receipt) journal.Outcome {
	switch {
	case err == nil:
		return journal.Success
	case errors.Is(err, errUnsettled):
		return journal.Unknown
	case r.Slices.Applied > 0:
		return journal.Partial
	case isRefusal(err):
		return journal.Refused
	case r.Executed && r.Slices.Skipped > 0: // by an earlier attempt, which left the table part way
		return journal.Partial
	}
	return journal.Failed
}
