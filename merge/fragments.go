package merge

import (
	"slices"
	"strings"

	"github.com/vtm/vtm/vertica"
)

// canonical is the same for texts that differ only in spacing and in the case of bare words.
func canonical(sql string) []string {
	var texts []string
	for _, t := range vertica.Words(sql) {
		if t.Kind == vertica.Word {
			t.Text = strings.ToLower(t.Text)
		}
		texts = append(texts, t.Text)
	}
	return texts
}

// volatile reports whether sql gives another value each time that it is evaluated.
func volatile(sql string) bool {
	return vertica.Calls(sql, "RANDOM", "RANDOMINT", "RANDOMINT_CRYPTO", "UUID_GENERATE", "NEXTVAL")
}

func hasSubquery(sql string) bool {
	return slices.ContainsFunc(vertica.Words(sql), func(t vertica.Token) bool { return t.Is("SELECT") })
}

// subqueryReads reports whether a subquery of sql seems to read a table of that name.
func subqueryReads(sql, table string) bool {
	tokens := vertica.Words(sql)
	inSubquery := false
	for i, t := range tokens {
		inSubquery = inSubquery || t.Is("SELECT")
		qualifiesColumn := i+1 < len(tokens) && tokens[i+1].Is(".")
		if inSubquery && vertica.SameName(t.Name(), table) && !qualifiesColumn {
			return true
		}
	}
	return false
}

// assignment is one `column = expression` of --set.
type assignment struct {
	name, expression string
	column           vertica.Column
	Type             vertica.Type // the expression's
}

func parseAssignments(texts []string) ([]assignment, error) {
	var set []assignment
	for _, text := range texts {
		items, err := vertica.SplitList(text)
		if err != nil {
			return nil, refuse("--set %s: %w", excerpt(text), err)
		}
		for _, item := range items {
			tokens := vertica.Words(item)
			if len(tokens) < 3 || !tokens[1].Is("=") || tokens[0].Kind != vertica.Word && tokens[0].Kind != vertica.QuotedName {
				return nil, refuse("--set %s is not of the form 'column = expression'", excerpt(item))
			}
			_, expression, _ := strings.Cut(item[len(tokens[0].Text):], "=")
			a := assignment{name: tokens[0].Name(), expression: strings.TrimSpace(expression)}
			switch {
			case slices.ContainsFunc(set, func(b assignment) bool { return vertica.SameName(a.name, b.name) }):
				return nil, refuse("--set names column %q twice", a.name)
			case hasSubquery(a.expression):
				return nil, refuse("--set %s has a subquery, which Vertica does not allow there; use `vtm merge --source-query`", excerpt(item))
			}
			set = append(set, a)
		}
	}
	if len(set) == 0 {
		return nil, refuse("give at least one --set 'column = expression'")
	}
	return set, nil
}
