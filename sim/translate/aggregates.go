package translate

import (
	"slices"
	"strings"

	"github.com/vtm/vtm/sim/dialect"
	"github.com/vtm/vtm/sim/sqlerr"
	"github.com/vtm/vtm/sim/types"
)

// aggregate is an aggregate or analytic function.
type aggregate struct {
	duck      string
	signature string
	result    types.Kind // 0 for the type of the first argument
	needsOver bool
}

var aggregates = map[string]aggregate{
	"COUNT":                      {"count", "|a", types.Int, false},
	"APPROXIMATE_COUNT_DISTINCT": {"count", "a", types.Int, false},
	"SUM":                        {"sum", "a", 0, false},
	"SUM_FLOAT":                  {"sum", "f", types.Float, false},
	"AVG":                        {"avg", "a", types.Float, false},
	"MIN":                        {"min", "a", 0, false},
	"MAX":                        {"max", "a", 0, false},
	"BOOL_AND":                   {"bool_and", "b", types.Bool, false},
	"BOOL_OR":                    {"bool_or", "b", types.Bool, false},
	"STDDEV":                     {"stddev_samp", "f", types.Float, false},
	"STDDEV_SAMP":                {"stddev_samp", "f", types.Float, false},
	"STDDEV_POP":                 {"stddev_pop", "f", types.Float, false},
	"VARIANCE":                   {"var_samp", "f", types.Float, false},
	"VAR_SAMP":                   {"var_samp", "f", types.Float, false},
	"VAR_POP":                    {"var_pop", "f", types.Float, false},
	"APPROXIMATE_MEDIAN":         {"median", "f", types.Float, false},
	"LISTAGG":                    {"string_agg", "a", types.Varchar, false},
	"MEDIAN":                     {"median", "f", types.Float, true},
	"ROW_NUMBER":                 {"row_number", "", types.Int, true},
	"RANK":                       {"rank", "", types.Int, true},
	"DENSE_RANK":                 {"dense_rank", "", types.Int, true},
	"PERCENT_RANK":               {"percent_rank", "", types.Float, true},
	"CUME_DIST":                  {"cume_dist", "", types.Float, true},
	"NTILE":                      {"ntile", "i", types.Int, true},
	"LAG":                        {"lag", "a|ia", 0, true},
	"LEAD":                       {"lead", "a|ia", 0, true},
	"FIRST_VALUE":                {"first_value", "a", 0, true},
	"LAST_VALUE":                 {"last_value", "a", 0, true},
	"NTH_VALUE":                  {"nth_value", "ai", 0, true},
}

func (t *Translator) aggregate(c *dialect.Call, a aggregate, scope *Scope) Value {
	var given []Value
	for _, x := range c.Args {
		given = append(given, t.WithoutSubquery("aggregate function calls", x, scope))
	}
	if c.Over == nil {
		t.aggregates++
	}
	args := t.arguments(c.Written, a.signature, given)
	if c.Star != (c.Name == "COUNT" && len(args) == 0) {
		noFunction(c.Written, given)
	}
	if a.needsOver && c.Over == nil {
		sqlerr.Syntax.Throw("Analytic function %s must have an OVER clause", c.Written)
	}
	if c.Distinct && c.Over != nil && c.Over.OrderBy != nil {
		sqlerr.Unsupported.Throw("DISTINCT is not supported in an analytic function with ORDER BY")
	}
	if len(args) == 3 {
		pair := t.unify(c.Name, []Value{args[0], args[2]})
		args[0], args[2] = pair[0], pair[1]
	}
	result := types.Of(a.result)
	switch {
	case c.Name == "SUM" || c.Name == "AVG":
		args[0], result = t.summed(c, args[0])
	case c.Name == "LISTAGG":
		args[0], result = t.Text(args[0]), types.Text(1024)
	case a.result == 0:
		result = Settled(args[0]).Type
	}
	distinct := c.Distinct || strings.HasSuffix(c.Name, "_DISTINCT")
	sql := a.duck + "(" + pick(distinct, "DISTINCT ", "") + Join(args) + pick(c.IgnoreNulls, " IGNORE NULLS)", ")")
	if c.Over != nil {
		sql += " OVER (" + t.window(c.Over, func(x dialect.Expr) Value { return t.Expr(x, scope) }) + ")"
	}
	if slices.Contains([]string{"count", "min", "max"}, a.duck) {
		return Value{SQL: sql, Type: result}
	}
	return value(result, "CAST(%s AS %s)", sql, result.Duck())
}

// summed returns the argument of SUM or AVG, and the type of the result.
func (t *Translator) summed(c *dialect.Call, v Value) (Value, types.Type) {
	if v.Type.Kind.IsInterval() {
		return v, v.Type
	}
	v = t.arguments(c.Written, "n", []Value{v})[0]
	switch {
	case c.Name == "AVG":
		return v, floatType
	case v.Type.Kind == types.Numeric:
		return v, types.Decimal(types.MaxPrecision, v.Type.Scale)
	}
	return v, v.Type
}
