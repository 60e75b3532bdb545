package merge

import (
	"context"
	"fmt"
	"strings"

	"github.com/vtm/vtm/vertica"
)

// misfit returns a condition that is true where a cast of x from one type to the other would fail, cut, round
// or guess. It is empty if no value can suffer that. ok is false if there is no telling.
func misfit(x string, from, to vertica.Type) (condition string, ok bool) {
	tried := x + "::!" + to.SQL // NULL where a plain cast would fail
	switch {
	case from.Is(to):
		return "", true
	case from.Kind == vertica.KindOther, to.Kind == vertica.KindOther, (from.Kind == vertica.KindBinary) != (to.Kind == vertica.KindBinary):
		return "", false
	case from.Kind == to.Kind && (to.Kind == vertica.KindText || to.Kind == vertica.KindBinary):
		if from.Size <= to.Size {
			return "", true
		}
		if from.Padded && from.Kind == vertica.KindText { // the cast drops the padding
			x = fmt.Sprintf("CAST(%s AS VARCHAR(%d))", x, from.Size)
		}
		return fmt.Sprintf("OCTET_LENGTH(%s) > %d", x, to.Size), true
	case to.Kind == vertica.KindText:
		condition = fmt.Sprintf("OCTET_LENGTH(%s) > %d", shown(x, from), to.Size)
		if from.Kind == vertica.KindFloat { // printed with fewer digits than it holds
			condition += " OR NOT " + same("("+shown(x, from)+")::!"+from.SQL, x, from)
		}
		return condition, true
	case from.Kind == vertica.KindText:
		return misread(x, tried, to)
	}
	condition = "NOT " + same("("+tried+")::!"+from.SQL, x, from)
	if from.Kind == vertica.KindNumeric && to.Kind == vertica.KindFloat {
		// 0.1 comes back with noise in its last decimals, but a FLOAT tells all numbers of 15 digits apart.
		condition += " AND NOT " + matches(shown(x, from), digits(15))
	}
	return condition, true
}

// misread is misfit for text. It goes by spelling, as "1.50" and "1.5" differ as text and not as numbers.
func misread(x, tried string, to vertica.Type) (condition string, ok bool) {
	const (
		date = `[0-9]{4}-[0-9]{2}-[0-9]{2}`
		zone = `( ?(Z|[+-][0-9]{2}(:?[0-9]{2})?))?`
	)
	decimals := fmt.Sprintf(`([.][0-9]{0,%d}0*)?`, to.Scale)
	clock := `[0-9]{1,2}:[0-9]{2}(:[0-9]{2}` + decimals + `)?`
	if to.Zoned {
		clock += zone
	}
	condition = tried + " IS NULL"
	switch to.Kind {
	case vertica.KindInterval: // a bare number means another unit in each kind of interval
		return "", false
	case vertica.KindInteger, vertica.KindNumeric:
		condition += " OR NOT " + matches(x, `[+-]?[0-9]*`+decimals)
	case vertica.KindFloat:
		// 17 digits spell any FLOAT, but whole numbers of 16 digits are where identifiers get rounded.
		condition += " OR NOT " + matches(x, digits(17)+`([eE][+-]?[0-9]+)?|[+-]?[A-Za-z]+`) +
			" OR (" + matches(x, `[+-]?[0-9]{16,19}`) + " AND NOT ((" + tried + ")::!INT <=> " + x + "::!INT))"
	case vertica.KindDate:
		condition += " OR NOT " + matches(x, date+`([ T]00:00(:00([.]0*)?)?)?`)
	case vertica.KindTimestamp:
		condition += " OR NOT " + matches(x, date+`([ T]`+clock+`)?`)
	case vertica.KindTime:
		condition += " OR NOT " + matches(x, clock)
	}
	return x + " IS NOT NULL AND (" + condition + ")", true
}

// digits matches a number with at most n significant digits.
func digits(n int) string { return fmt.Sprintf(`[+-]?[0.]*([0-9][.]?){0,%d}[0.]*`, n) }

func matches(x, pattern string) string {
	return "REGEXP_LIKE(" + x + ", " + vertica.QuoteLiteral("^ *("+pattern+") *$") + ")"
}

// rule is something that must be true of no row.
type rule struct {
	condition string
	example   string // SQL for text that points to such a row
	refusal   func(example string) error
}

// fitCheck guards the cast of x into a column. It returns none if the cast is always exact.
func fitCheck(x string, from vertica.Type, to vertica.Column, advice string) ([]rule, error) {
	condition, ok := misfit(x, from, to.Type)
	switch {
	case !ok:
		return nil, refuse("column %s is %s, and %s cannot be converted to that exactly; %s", to, to.Type.SQL, from.SQL, advice)
	case condition == "":
		return nil, nil
	}
	return []rule{{condition, shown(x, from), func(value string) error {
		return refuse("column %s is %s, which would cut, round or misread the value %s; %s", to, to.Type.SQL, excerpt(value), advice)
	}}}, nil
}

// verify runs all checks in one scan of rows, which is a FROM clause with any WHERE.
func verify(ctx context.Context, conn *vertica.Conn, rows string, checks []rule) error {
	if len(checks) == 0 {
		return nil
	}
	examples := make([]*string, len(checks))
	cells, dest := make([]string, len(checks)), make([]any, len(checks))
	for i, c := range checks {
		cells[i] = "MIN(CASE WHEN " + c.condition + " THEN " + c.example + " END)"
		dest[i] = &examples[i]
	}
	if err := conn.QueryRow(ctx, "SELECT /*+LABEL(vtm_check)*/ "+strings.Join(cells, ",\n  ")+"\nFROM "+rows, dest...); err != nil {
		return blame("checking the values", err)
	}
	for i, example := range examples {
		if example != nil {
			return checks[i].refusal(*example)
		}
	}
	return nil
}

// excerpt quotes the start of a value.
func excerpt(value string) string {
	if len([]rune(value)) > 60 {
		return fmt.Sprintf("%.60q...", value)
	}
	return fmt.Sprintf("%q", value)
}
