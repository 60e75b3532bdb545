// Package check says whether a MERGE gets Vertica's optimized plan, and why not.
package check

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/vtm/vtm/vertica"
)

// Plan is the verdict on a MERGE's query plan.
type Plan string

// The verdicts. An UPDATE is never Optimized.
const (
	Optimized    Plan = "optimized"
	NotOptimized Plan = "not_optimized"
	UnknownPlan  Plan = "unknown"
)

// Obstacle is a reason for not having the optimized plan.
type Obstacle struct {
	Reason string `json:"reason"`
	Mend   string `json:"mend,omitempty"` // a statement for the user to weigh, which vtm never runs
}

// MaxColumns is the most that a MERGE target may have.
const MaxColumns = 831

// Obstacles returns what keeps a MERGE on key that names every column from being allowed, or optimized.
func Obstacles(t *vertica.Definition, key vertica.Columns) []Obstacle {
	var found []Obstacle
	alter := "ALTER TABLE " + t.SQL()
	if !t.Declares(key) {
		constraint := "UNIQUE"
		if len(t.Primary) == 0 {
			constraint = "PRIMARY KEY"
		}
		found = append(found, Obstacle{
			fmt.Sprintf("no PRIMARY KEY or UNIQUE constraint covers exactly the key (%s)", key),
			fmt.Sprintf("%s ADD %s (%s);", alter, constraint, key.List(""))})
	}
	if len(t.Columns) > MaxColumns {
		found = append(found, Obstacle{Reason: fmt.Sprintf("the table has %d columns, and MERGE takes at most %d", len(t.Columns), MaxColumns)})
	}
	for _, c := range t.Columns {
		var is, mend string
		switch {
		case c.Identity && key.Has(c.Name):
			is = "is an IDENTITY column, which MERGE may not name and only a new table can do without"
		case c.Identity:
			is, mend = "is an IDENTITY column, which MERGE may not name", " DROP COLUMN %s; -- only if nothing needs its values"
		case c.Sequenced():
			is, mend = "has a sequence as its default, so MERGE may not name it", " ALTER COLUMN %s DROP DEFAULT;"
		case c.SetUsing:
			is, mend = "is filled by SET USING, so MERGE cannot be trusted to set it", " ALTER COLUMN %s DROP SET USING;"
		case c.Type.Complex(), c.Name == "__raw__":
			is = "holds complex or flex data, which MERGE does not support"
		default:
			continue
		}
		if mend != "" {
			mend = alter + fmt.Sprintf(mend, c.SQL())
		}
		found = append(found, Obstacle{fmt.Sprintf("column %s %s", c, is), mend})
	}
	return found
}

// Explain asks the server how it would run a MERGE.
func Explain(ctx context.Context, conn *vertica.Conn, merge string) (Plan, []Obstacle, error) {
	var text strings.Builder
	err := conn.Query(ctx, "EXPLAIN "+merge, func(r *vertica.Row) error {
		var line string
		err := r.Scan(&line)
		text.WriteString(line + "\n")
		return err
	})
	switch {
	case vertica.InClass(err, "0A"): // not supported on this table
		return NotOptimized, []Obstacle{{Reason: "the server refuses a MERGE into this table: " + err.Error()}}, nil
	case err != nil:
		return UnknownPlan, nil, fmt.Errorf("explaining the MERGE: %w", err)
	}
	// The statement is echoed, and a column's name could look like a line of the plan.
	switch plan := readPlan(strings.ReplaceAll(text.String(), merge, "")); plan {
	case NotOptimized:
		return plan, []Obstacle{{Reason: "EXPLAIN shows DML MERGE, though the table meets the manual's conditions"}}, nil
	case UnknownPlan:
		return plan, []Obstacle{{Reason: "EXPLAIN shows neither DML DELETE over a [Semi] join nor DML MERGE"}}, nil
	}
	return Optimized, nil, nil
}

var (
	planRoot = regexp.MustCompile(`^\s*\+-DML (\w+)`)
	semiJoin = regexp.MustCompile(`^[\s|]*\+-+> JOIN [^\[]*\[Semi\]`)
)

// readPlan judges EXPLAIN's text by the roots of its trees. An optimized MERGE deletes through a semi-join,
// and any other has the root DML MERGE.
func readPlan(text string) Plan {
	plan, root := UnknownPlan, ""
	inTree := false
	for line := range strings.Lines(text) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "Access Path:":
			inTree, root = true, ""
		case strings.HasPrefix(trimmed, "PLAN:"), strings.HasPrefix(trimmed, "digraph "):
			inTree = false
		case !inTree:
		case planRoot.MatchString(line):
			if root = planRoot.FindStringSubmatch(line)[1]; root == "MERGE" {
				return NotOptimized
			}
		case root == "DELETE" && semiJoin.MatchString(line):
			plan = Optimized
		}
	}
	return plan
}
