package dialect

import (
	"strings"

	"github.com/vtm/vtm/sim/types"
)

// Name is an object's name as written, without quotes. Schema is empty when the search path decides.
type Name struct{ Database, Schema, Object string }

func (n Name) String() string { return strings.TrimPrefix(n.Schema+"."+n.Object, ".") }

// Expr is one of the expression types below.
type Expr any

// Expressions.
type (
	// Literal is a constant. A quoted string and NULL have the type Unknown.
	Literal struct {
		Type  types.Type
		Value any
	}
	// Param is the Index-th question mark of its statement.
	Param struct{ Index int }
	// ColumnRef names a column, or with Name "" all columns.
	ColumnRef struct {
		Table Name
		Name  string
	}
	// Default is the keyword DEFAULT in place of a value.
	Default struct{}
	// Unary is a prefix operator, or a test such as "IS NULL".
	Unary struct {
		Op string
		X  Expr
	}
	// Binary is an infix operator.
	Binary struct {
		Op   string
		L, R Expr
	}
	// Like is LIKE or ILIKE.
	Like struct {
		Op                 string
		X, Pattern, Escape Expr
	}
	// In tests X against a list or a query.
	In struct {
		X     Expr
		List  []Expr
		Query *Query
	}
	// Row is (a, b, ...).
	Row struct{ Items []Expr }
	// Subquery is a scalar subquery, or with Exists the EXISTS test.
	Subquery struct {
		Query  *Query
		Exists bool
	}
	// Case is a searched CASE. The simple form and DECODE are rewritten to it.
	Case struct {
		When, Then []Expr
		Else       Expr
	}
	// Cast converts X. With Lenient, a failure gives NULL. Without Sized, the type was written without a length.
	Cast struct {
		X              Expr
		Type           types.Type
		Sized, Lenient bool
	}
	// Call is a function. Name is in upper case.
	Call struct {
		Name, Written  string
		Args           []Expr
		Star, Distinct bool
		IgnoreNulls    bool
		Over           *Window
	}
)

// Window is an OVER clause.
type Window struct {
	Name        string // of a WINDOW definition to start from
	PartitionBy []Expr
	OrderBy     []Order
	Frame       string // as standard SQL
}

// Order is a sort key. Nulls is "", "FIRST", "LAST" or "AUTO".
type Order struct {
	X     Expr
	Desc  bool
	Nulls string
}

// Source is an expression with its text, for the catalog to show.
type Source struct {
	X    Expr
	Text string
}

// Query is a SELECT, or a set operation, with the clauses that apply to its whole result.
type Query struct {
	With          []CTE
	Body          any // *Select, *SetOp or *Query
	OrderBy       []Order
	Limit, Offset Expr
	LimitOver     *Window
	ForUpdate     bool
}

// CTE is one query of a WITH clause.
type CTE struct {
	Name    string
	Columns []string
	Query   *Query
}

// SetOp is UNION, UNION ALL, EXCEPT or INTERSECT.
type SetOp struct {
	Op   string
	L, R any
}

// Select is one SELECT block.
type Select struct {
	Distinct      bool
	Items         []Item
	From          []From
	Where, Having Expr
	GroupBy       []Expr
	Windows       map[string]*Window
}

// Item is one entry of a select list.
type Item struct {
	X     Expr
	Alias string
}

// From is *TableRef or *Join.
type From any

// TableRef is a named relation, or with Query a derived one.
type TableRef struct {
	Name    Name
	Query   *Query
	Alias   string
	Columns []string
}

// Join joins two relations. Kind is INNER, LEFT, RIGHT, FULL or CROSS.
type Join struct {
	Kind    string
	L, R    From
	On      Expr
	Using   []string
	Natural bool
}
