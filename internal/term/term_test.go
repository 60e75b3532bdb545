package term

import (
	"strings"
	"testing"
	"time"
)

func TestFormats(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Safe("a\x1b[2Jb\n\u202ec é"), `a\x1b[2Jb\n\u202ec é`},
		{SafeLines("a\n\tb\r"), "a\n\tb\\r"},
		{Size(1536), "1.5 KiB"},
		{Size(-79), "-79 B"},
		{Plural(1, "row"), "1 row"},
		{Plural(2000, "row"), "2,000 rows"},
		{Percent(0), "0%"},
		{Percent(0.0002), "<0.1%"},
		{Percent(0.125), "12.5%"},
		{Duration(1234 * time.Millisecond), "1.2s"},
		{ShellWord("public.t"), "public.t"},
		{ShellWord(`s."it's $x"`), `'s."it'\''s $x"'`},
		{ShellWord("a b"), "'a b'"},
		{ShellWord(""), "''"},
		{ShellWord("a\n'b"), `$'a\x0a\x27b'`},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestTableAlignsAndEscapes(t *testing.T) {
	table := NewTable("TABLE", ">ROWS", "NOTE")
	table.Row("größe\n", "12", "")
	table.Row("t", "1,000,000", "x")
	var out strings.Builder
	table.Write(&out, " ")
	want := " TABLE         ROWS  NOTE\n größe\\n         12\n t        1,000,000  x\n"
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", out.String(), want)
	}
}

func TestTableAlignsWideCharacters(t *testing.T) {
	table := NewTable("TABLE", ">ROWS")
	table.Row("注文履歴", "1")
	table.Row("cafe\u0301", "22")
	var got strings.Builder
	table.Write(&got, "")
	if want := "TABLE     ROWS\n注文履歴     1\ncafe\u0301        22\n"; got.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &got, want)
	}
}
