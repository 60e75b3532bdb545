package merge

import "github.com/vtm/vtm/vertica"

// cast converts x, of type from. It cuts and rounds in silence, so misfit comes first.
func cast(x string, from, to vertica.Type) string {
	if from.Is(to) {
		return x
	}
	return "CAST(" + x + " AS " + to.SQL + ")"
}

// same is true where two values of type t are equal or both NULL, and is never NULL itself.
func same(a, b string, t vertica.Type) string {
	if t.Kind == vertica.KindFloat {
		return "(" + a + " <=> " + b + " OR COALESCE(" + isNaN(a) + " AND " + isNaN(b) + ", FALSE))"
	}
	return "(" + a + " <=> " + b + ")"
}

// isNaN relies on NaN being the one value that differs from itself.
func isNaN(x string) string { return x + " <> " + x }

// shown is x as short text, for a message.
func shown(x string, t vertica.Type) string {
	switch t.Kind {
	case vertica.KindOther:
		return "'a value'"
	case vertica.KindBinary: // TO_HEX takes no LONG VARBINARY
		x = "TO_HEX(CAST(" + x + " AS VARBINARY(1000)))"
	}
	return "CAST(" + x + " AS VARCHAR(2000))"
}
