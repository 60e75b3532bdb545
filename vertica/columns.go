package vertica

import (
	"fmt"
	"slices"
	"strings"
)

// Column is a row of v_catalog.columns.
type Column struct {
	Name     string
	Type     Type
	NotNull  bool
	Identity bool
	Default  string // SQL, or empty
	SetUsing bool
}

// SQL returns the quoted name.
func (c Column) SQL() string { return QuoteName(c.Name) }

// String returns the name for a message.
func (c Column) String() string { return fmt.Sprintf("%q", c.Name) }

// Sequenced reports whether the column's default draws on a named sequence.
func (c Column) Sequenced() bool { return Calls(c.Default, "NEXTVAL", "CURRVAL") }

// Columns keeps a table's order, so that the order of a user's list changes no hash.
type Columns []Column

// Find returns the column of that name, in any letter case.
func (cs Columns) Find(name string) (Column, bool) {
	if i := slices.IndexFunc(cs, func(c Column) bool { return SameName(c.Name, name) }); i >= 0 {
		return cs[i], true
	}
	return Column{}, false
}

// Has reports whether a column has that name.
func (cs Columns) Has(name string) bool {
	_, ok := cs.Find(name)
	return ok
}

// HasAll reports whether each of others is among the columns, by name.
func (cs Columns) HasAll(others Columns) bool { return len(others.Without(cs)) == 0 }

// Named returns the columns that have one of the names.
func (cs Columns) Named(names []string) Columns {
	return cs.Where(func(c Column) bool { return HasName(names, c.Name) })
}

// Without returns the columns that have none of the others' names.
func (cs Columns) Without(others Columns) Columns {
	return cs.Where(func(c Column) bool { return !others.Has(c.Name) })
}

// Where returns the columns that keep accepts.
func (cs Columns) Where(keep func(Column) bool) Columns {
	return slices.DeleteFunc(slices.Clone(cs), func(c Column) bool { return !keep(c) })
}

// Each returns f of each column.
func (cs Columns) Each(f func(Column) string) []string {
	out := make([]string, len(cs))
	for i, c := range cs {
		out[i] = f(c)
	}
	return out
}

// Names returns the bare names.
func (cs Columns) Names() []string { return cs.Each(func(c Column) string { return c.Name }) }

// Of returns the quoted names, each after prefix: an alias with its dot, or nothing.
func (cs Columns) Of(prefix string) []string {
	return cs.Each(func(c Column) string { return prefix + c.SQL() })
}

// List is Of, joined by commas.
func (cs Columns) List(prefix string) string { return strings.Join(cs.Of(prefix), ", ") }

// String lists the names for a message.
func (cs Columns) String() string { return strings.Join(cs.Each(Column.String), ", ") }
