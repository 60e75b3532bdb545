package diagnose

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/vtm/vtm/storage"
)

// keysPerGroup is about how many partitions the suggested grouping puts into one container.
const keysPerGroup = 10

// regroup is the statement that keeps a table's partitions and stores them in groups.
func (d *Diagnosis) regroup(t *storage.Table, count storage.PartitionCount) Command {
	return SQL(fmt.Sprintf("ALTER TABLE %s PARTITION BY %s GROUP BY %s REORGANIZE",
		d.TableName(t).SQL(), t.PartitionExpression, groupExpression(t.PartitionExpression, count)))
}

// groupExpression keeps neighbouring keys together where it can, so that old partitions can still be dropped
// cheaply. The catalog does not give the type of a partition expression, so it is told from the keys.
func groupExpression(expression string, count storage.PartitionCount) string {
	keysLike := func(layout string) bool {
		_, first := time.Parse(layout, count.FirstKey)
		_, last := time.Parse(layout, count.LastKey)
		return first == nil && last == nil
	}
	lower := strings.ToLower(expression)
	isText := strings.Contains(lower, "char") || strings.Contains(lower, "substr")
	first, firstErr := strconv.ParseFloat(count.FirstKey, 64)
	last, lastErr := strconv.ParseFloat(count.LastKey, 64)
	groups := max(1, count.Keys/keysPerGroup)
	switch {
	case isText && keysLike(time.DateOnly):
		return fmt.Sprintf("LEFT(%s, 7)", expression)
	case isText:
	case keysLike(time.DateOnly):
		return fmt.Sprintf("CALENDAR_HIERARCHY_DAY(%s, 2, 2)", expression)
	case keysLike(time.DateTime):
		return fmt.Sprintf("DATE_TRUNC('month', %s)", expression)
	case keysLike("20060102"), keysLike("200601") && first >= 190001:
		return fmt.Sprintf("(%s) // 100", expression)
	case firstErr == nil && lastErr == nil && math.Abs(last-first) < 1e18:
		// The keys were compared as text, so they may lie further apart than these two.
		span, width := max(math.Abs(last-first), float64(count.Keys-1)), int64(keysPerGroup)
		for span/float64(width) > float64(2*groups) {
			width *= 10
		}
		return fmt.Sprintf("(%s) // %d", expression, width)
	}
	return fmt.Sprintf("HASH(%s) %% %d", expression, groups)
}
