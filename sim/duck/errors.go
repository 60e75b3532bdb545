package duck

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/vtm/vtm/sim/sqlerr"
)

// DuckDB hands errors on as text, so ours travel through it between marks.
var carried = regexp.MustCompile(`(?s)<vertica (\w{5}) (\d+)>(.*?)</vertica>`)

func mark(k sqlerr.Kind) string { return fmt.Sprintf("<vertica %s %d>", k.State, k.Code) }

// Raise returns SQL that fails with an error of the kind. The message is a SQL expression.
func Raise(k sqlerr.Kind, message string) string {
	return "error('" + mark(k) + "' || " + message + " || '</vertica>')"
}

func toDuck(err error) error {
	var e *sqlerr.Error
	if errors.As(err, &e) {
		return errors.New(mark(e.Kind) + e.Message + "</vertica>")
	}
	return err
}

// counterparts gives Vertica's error for what DuckDB itself detects. An empty message keeps DuckDB's.
var counterparts = []struct {
	sign    string
	kind    sqlerr.Kind
	message string
}{
	{"Division by zero", sqlerr.DivisionByZero, "Division by zero"},
	{"More than one row returned", sqlerr.Cardinality, "Subquery used as an expression returned more than one row"},
	{"GROUP BY", sqlerr.Grouping, ""},
	{"aggregate", sqlerr.Grouping, ""},
	{"window function", sqlerr.Grouping, ""},
	{"Out of Range Error", sqlerr.OutOfRange, ""},
	{"Conversion Error", sqlerr.OutOfRange, ""},
	{"Invalid Input Error", sqlerr.BadParameter, ""},
	{"Catalog Error: Table", sqlerr.NoRelation, "A relation was dropped while the statement started"},
}

func fromDuck(ctx context.Context, err error) error {
	var own *sqlerr.Error
	switch {
	case err == nil:
		return nil
	case errors.As(err, &own):
		return own
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	if m := carried.FindStringSubmatch(err.Error()); m != nil {
		code, _ := strconv.Atoi(m[2])
		return sqlerr.Kind{State: m[1], Code: code}.New("%s", m[3])
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	for _, c := range counterparts {
		if strings.Contains(line, c.sign) {
			if c.message == "" {
				_, c.message, _ = strings.Cut(line, "Error: ")
			}
			return c.kind.New("%s", c.message)
		}
	}
	return err
}
