package input

import (
	"slices"
	"strconv"
	"strings"
)

// names knows the columns that a header may name.
type names struct {
	target  []Column
	extra   []string
	ignored map[string]bool
	exact   map[string]*column
	loose   map[string]*column // nil where two columns share the loose form
}

func newNames(target []Column, opt Options) *names {
	n := &names{target: target, ignored: map[string]bool{}, exact: map[string]*column{}, loose: map[string]*column{}}
	add := func(c *column) {
		n.exact[fold(c.Name)] = c
		if _, taken := n.loose[loosen(c.Name)]; taken {
			n.loose[loosen(c.Name)] = nil
		} else {
			n.loose[loosen(c.Name)] = c
		}
	}
	for _, c := range target {
		add(&column{Column: c, typ: untyped})
	}
	for i, name := range slices.Concat(opt.Extra, opt.Mentioned) {
		if n.exact[fold(name)] == nil {
			if i < len(opt.Extra) {
				n.extra = append(n.extra, name)
			}
			add(&column{Column: Column{Name: name}, extra: true, typ: untyped})
		}
	}
	for _, name := range opt.Ignore {
		n.ignored[fold(strings.TrimSpace(name))] = true
	}
	return n
}

func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// loosen lets the heading "Unit Price" name the column unit_price.
func loosen(name string) string {
	return strings.Join(strings.Fields(wordBreaks.Replace(fold(name))), " ")
}

var wordBreaks = strings.NewReplacer("_", " ", "-", " ")

// position is the name that a field has by its place in the row.
func position(field int) string { return "#" + strconv.Itoa(field+1) }

// find returns the column that a heading names, or nil.
func (n *names) find(heading string) *column {
	if heading == "" {
		return nil
	}
	if c := n.exact[fold(heading)]; c != nil {
		return c
	}
	return n.loose[loosen(heading)]
}

// count returns how many headings name a column, loaded or ignored.
func (n *names) count(headings []string) int {
	known := 0
	for _, h := range headings {
		if h != "" && n.ignored[fold(h)] || n.find(h) != nil {
			known++
		}
	}
	return known
}

func (n *names) targetList() string {
	all := make([]string, len(n.target))
	for i, c := range n.target {
		all[i] = c.Name
	}
	return list(all)
}

// bind gives each field of the file its column.
func (r *Reader) bind(n *names, headings []string) *Error {
	var unknown []string
	for i, h := range headings {
		if err := checkText([]byte(h), r.decoded); err != nil {
			return err.showing(h)
		}
		c := n.find(h)
		switch {
		case n.ignored[position(i)], h != "" && n.ignored[fold(h)], c != nil && n.ignored[fold(c.Name)]:
		case h == "":
			r.unnamed = append(r.unnamed, i)
		case c == nil:
			unknown = append(unknown, h)
		case slices.Contains(r.columns, c):
			err := refuse("fields %d and %d both name this column", c.field+1, i+1).
				mend("--ignore-columns", "leave one out, as with --ignore-columns '"+position(i)+"'")
			err.Column = c.Name
			return err
		default:
			c.field = i
			r.columns = append(r.columns, c)
		}
	}
	if len(unknown) > 0 {
		err := refuse("the table has no such column (it has %s)", n.targetList())
		if len(unknown) > 1 {
			err = refuse("the table has no such column, nor %s (it has %s)", list(unknown[1:]), n.targetList())
		}
		err.Column = unknown[0]
		return err.mend("--ignore-columns", "rename it, or leave it out with --ignore-columns")
	}
	for _, name := range n.extra {
		if !slices.Contains(r.columns, n.find(name)) {
			return refuse("--latest-by names %s, which is in neither the table nor the file's loaded columns", shorten(name)).
				mend("--latest-by", "check its spelling")
		}
	}
	if !slices.ContainsFunc(r.columns, func(c *column) bool { return !c.extra }) {
		return refuse("the file has none of the table's columns (%s)", n.targetList())
	}
	for _, c := range r.columns {
		if !c.extra && !c.setType(c.Type) {
			err := refuse("a column of type %s cannot be loaded from a file", shorten(c.Type)).
				mend("--ignore-columns", "leave it out with --ignore-columns, or use --source-query")
			err.Column = c.Name
			return err
		}
	}
	r.maxWidth = len(headings)
	for headings[len(headings)-1] == "" {
		headings = headings[:len(headings)-1]
	}
	r.header = headings
	return nil
}
