package merge

import (
	"slices"

	"github.com/vtm/vtm/vertica"
)

// epochColumn is the hidden column that holds the epoch in which a row was committed.
var epochColumn = vertica.Column{Name: "epoch", Type: vertica.ParseType("int")}

// layout says what each column of a source is for.
type layout struct {
	// source is the columns that are staged, in the source's order and types.
	source vertica.Columns
	// carried is the target's columns that the source has: key and values.
	carried, key, values vertica.Columns
	// order decides between a key's rows. Its columns have the target's types, where the target has them.
	order vertica.Columns
	// guard is the leading columns of order that the target has, by which its row can be the newer one.
	guard vertica.Columns

	// line is a file's line number, and epoch a table's epoch. Each is unnamed where it is not staged.
	line, epoch vertica.Column
	// copies counts a key's rows, and place ranks them.
	copies, place vertica.Column
}

// newLayout matches a source's columns to the target's. Only a table has an epoch.
func newLayout(t *vertica.Definition, key, source vertica.Columns, src Source, isTable bool) (*layout, error) {
	l := &layout{key: key}
	for _, name := range src.Format.Ignore {
		if vertica.HasName(src.LatestBy, name) {
			return nil, refuse("column %q is in both --latest-by and --ignore-columns", name)
		}
	}
	for _, c := range source {
		to, inTarget := t.Columns.Find(c.Name)
		switch {
		case vertica.HasName(src.Format.Ignore, c.Name):
			continue
		case !inTarget && !vertica.HasName(src.LatestBy, c.Name):
			return nil, refuse("the source has a column %s that %s lacks; leave it out with --ignore-columns", c, t)
		case to.Identity && !key.Has(c.Name) && !vertica.HasName(src.LatestBy, c.Name):
			return nil, refuse("column %s of %s is an IDENTITY column, which only Vertica can fill; leave it out with --ignore-columns", c, t)
		case to.SetUsing:
			return nil, refuse("column %s of %s is filled by SET USING; leave it out with --ignore-columns", c, t)
		}
		l.source = append(l.source, c)
	}
	if missing := key.Where(func(c vertica.Column) bool { return !l.source.Has(c.Name) }); len(missing) > 0 {
		return nil, refuse("the source lacks %s, of the key of %s; add it, or name another key with --key", missing, t)
	}
	// A stage table's id only orders its rows, where the target numbers its own under the same name.
	l.carried = t.Columns.Named(l.source.Names()).Where(func(c vertica.Column) bool { return !c.Identity || key.Has(c.Name) })
	l.values = l.carried.Where(func(c vertica.Column) bool { return !key.Has(c.Name) })

	l.copies, l.place = l.helper("vtm_copies"), l.helper("vtm_place")
	if src.File != nil {
		l.line = l.helper("vtm_line")
	}
	if isTable && (src.Drain || vertica.HasName(src.LatestBy, epochColumn.Name)) {
		l.epoch = l.helper("vtm_epoch")
	}
	return l, l.setOrder(src.LatestBy)
}

func (l *layout) setOrder(latestBy []string) error {
	for i, name := range latestBy {
		from, inSource := l.source.Find(name)
		to, inTarget := l.carried.Find(name)
		switch {
		case vertica.HasName(latestBy[:i], name):
			return refuse("--latest-by names %q twice", name)
		case !inSource && l.epoch.Name != "" && vertica.SameName(name, epochColumn.Name):
			l.order = append(l.order, l.epoch)
		case !inSource:
			return refuse("--latest-by names %q, which is not a column of the source", name)
		case i == 0 && (from.Identity || from.Sequenced()):
			return refuse("column %s is filled by IDENTITY or a sequence, which is cached for each connection and does not rise across them; "+
				"put the order of commits first, with --latest-by epoch,%s", from, from.Name)
		case !inTarget:
			l.order = append(l.order, from)
		default:
			l.order = append(l.order, to)
			if len(l.guard) == i {
				l.guard = append(l.guard, to)
			}
		}
	}
	return nil
}

// helper returns an integer column whose name no staged column has.
func (l *layout) helper(name string) vertica.Column {
	for l.source.Has(name) {
		name += "_"
	}
	return vertica.Column{Name: name, Type: vertica.ParseType("int")}
}

// extras returns the staged columns that are not the target's.
func (l *layout) extras() vertica.Columns {
	all := slices.Concat(l.source, vertica.Columns{l.line, l.epoch})
	return all.Where(func(c vertica.Column) bool { return c.Name != "" && !l.carried.Has(c.Name) })
}

// staged returns the columns of the first staging table, with the source's types.
func (l *layout) staged() vertica.Columns {
	return slices.Concat(vertica.Columns{l.line}, l.source, vertica.Columns{l.epoch}).Where(func(c vertica.Column) bool { return c.Name != "" })
}

// converted reads a carried column from the source, with the target's type.
func (l *layout) converted(c vertica.Column) string {
	from, _ := l.source.Find(c.Name)
	return cast(c.SQL(), from.Type, c.Type)
}

// checks returns what must be true of no staged row.
func (l *layout) checks() ([]rule, error) {
	var checks []rule
	for _, c := range l.carried {
		from, _ := l.source.Find(c.Name)
		fits, err := fitCheck(c.SQL(), from.Type, c, "convert it yourself in a --source-query")
		if err != nil {
			return nil, err
		}
		checks = append(checks, fits...)
	}
	row := "'a row of the source'"
	if l.line.Name != "" {
		row = "'line ' || " + shown(l.line.SQL(), l.line.Type)
	}
	absent := func(condition string, c vertica.Column, problem string) {
		checks = append(checks, rule{condition, row, func(row string) error { return refuse("%s has %s %s", row, problem, c) }})
	}
	for _, c := range l.key {
		absent(c.SQL()+" IS NULL", c, "NULL, which matches no row, in the key column")
		if from, _ := l.source.Find(c.Name); from.Type.Kind == vertica.KindFloat {
			absent(isNaN(c.SQL()), c, "NaN, which matches no row, in the key column")
		}
	}
	for _, c := range l.values {
		if c.NotNull {
			absent(c.SQL()+" IS NULL", c, "NULL in the NOT NULL column")
		}
	}
	return checks, nil
}

// cannotInsert says why no new row can be made from the source, or returns nil.
func (l *layout) cannotInsert(t *vertica.Definition, rows int64) error {
	for _, c := range t.Columns {
		switch {
		case c.Identity && l.carried.Has(c.Name):
			return refuse("the source has keys that %s lacks (%d), and column %s is an IDENTITY column, which only Vertica can fill", t, rows, c)
		case c.NotNull && !c.Identity && c.Default == "" && !l.carried.Has(c.Name):
			return refuse("the source has keys that %s lacks (%d), and no value for column %s, which is NOT NULL and has no default", t, rows, c)
		}
	}
	return nil
}
