package translate

import (
	"strings"

	"github.com/vtm/vtm/sim/duck"
	"github.com/vtm/vtm/sim/sqlerr"
	"github.com/vtm/vtm/sim/types"
)

func stringFunctions() map[string]function {
	longest := types.Text(types.MaxLength)
	return map[string]function{
		"CONCAT": {"aa", concat},
		"LENGTH CHAR_LENGTH CHARACTER_LENGTH": {"s", func(_ *Translator, args []Value) Value {
			return pick(args[0].Type.Kind.IsBinary(), Octets(args[0]), value(intType, "length(%s)", args[0]))
		}},
		"OCTET_LENGTH": {"s", octetLength},
		"TO_HEX": {"a", func(t *Translator, args []Value) Value {
			if kind := args[0].Type.Kind; kind != types.Binary && kind != types.Varbinary {
				args = t.arguments("TO_HEX", "i", args)
			}
			return value(types.Text(max(2*args[0].Type.Length, 16)), "lower(hex(%s))", args[0])
		}},
		"HEX_TO_BINARY": {"t", func(_ *Translator, args []Value) Value {
			return value(types.Type{Kind: types.Varbinary, Length: (args[0].Type.Length + 1) / 2}, "unhex(regexp_replace(%s, '^0x', ''))", args[0])
		}},

		"LOWER":      likeFirst("t", "lower($1)"),
		"UPPER":      likeFirst("t", "upper($1)"),
		"BTRIM":      likeFirst("t|t", "trim($1, ' ')", "trim($1, $2)"),
		"LTRIM":      likeFirst("t|t", "ltrim($1, ' ')", "ltrim($1, $2)"),
		"RTRIM":      likeFirst("t|t", "rtrim($1, ' ')", "rtrim($1, $2)"),
		"LEFT":       likeFirst("ti", "left($1, $2)"),
		"RIGHT":      likeFirst("ti", "right($1, $2)"),
		"SPLIT_PART": likeFirst("tti", "split_part($1, $2, $3)"),
		// Positions before the first count towards the length, where DuckDB would count from the end.
		"SUBSTR SUBSTRING": likeFirst("ti|i", "substr($1, greatest($2, 1))", "substr($1, greatest($2, 1), greatest($3 + least($2, 1) - 1, 0))"),

		"REPEAT":        returning(longest, "ti", "repeat($1, least($2, 65001))"),
		"REPLACE":       returning(longest, "tt|t", "replace($1, $2, '')", "replace($1, $2, $3)"),
		"SPACE":         returning(longest, "i", "repeat(' ', least($1, 65000))"),
		"LPAD":          returning(longest, "ti|t", "lpad($1, least($2, 65000)::INTEGER, ' ')", "lpad($1, least($2, 65000)::INTEGER, $3)"),
		"RPAD":          returning(longest, "ti|t", "rpad($1, least($2, 65000)::INTEGER, ' ')", "rpad($1, least($2, 65000)::INTEGER, $3)"),
		"QUOTE_LITERAL": returning(longest, "t", "'''' || replace($1, '''', '''''') || ''''"),
		"CHR":           returning(types.Text(4), "i", "chr($1::INTEGER)"),
		"MD5":           returning(types.Text(32), "s", "md5($1)"),
		"ASCII":         returning(intType, "t", "ascii($1)"),
		"STRPOS INSTR":  returning(intType, "tt", "strpos($1, $2)"),
		"POSITION":      returning(intType, "tt", "strpos($2, $1)"),
		"ISUTF8":        returning(boolType, "t", "$1 = $1"),
		"TO_NUMBER":     {"t", func(t *Translator, args []Value) Value { return t.convert(args[0], floatType, explicit) }},

		"REGEXP_LIKE":    matching(2, returning(boolType, "tt|t", "regexp_matches($1, $2)")),
		"REGEXP_ILIKE":   returning(boolType, "tt", "regexp_matches($1, '(?i)' || $2)"),
		"REGEXP_COUNT":   matching(3, returning(intType, "tt|it", "len(regexp_extract_all($1, $2))", "len(regexp_extract_all(substr($1, $3), $2))")),
		"REGEXP_REPLACE": returning(longest, "tt|t", "regexp_replace($1, $2, '', 'g')", "regexp_replace($1, $2, $3, 'g')"),
		"REGEXP_SUBSTR": matching(4, likeFirst("tt|iiti", "regexp_extract_all($1, $2)[1]", "regexp_extract_all(substr($1, $3), $2)[1]",
			"regexp_extract_all(substr($1, $3), $2)[$4]", "regexp_extract_all(substr($1, $3), $2, $6::INTEGER)[$4]")),
	}
}

func concat(t *Translator, args []Value) Value {
	l, r := args[0], args[1]
	if l.Type.Kind.IsBinary() || r.Type.Kind.IsBinary() {
		l, r = t.comparable("||", l, r)
		return value(types.Type{Kind: types.Varbinary, Length: l.Type.Length + r.Type.Length}, "(%s || %s)", l, r)
	}
	l, r = t.Text(l), t.Text(r)
	length := l.Type.Length + r.Type.Length
	if l.Type.Kind != types.LongVarchar && r.Type.Kind != types.LongVarchar {
		length = min(length, types.MaxLength)
	}
	return value(types.Text(length), "(%s || %s)", l, r)
}

// octetLength counts a CHAR's padding, which is not stored.
func octetLength(_ *Translator, args []Value) Value {
	if args[0].Type.Kind == types.Char {
		return value(intType, "(0 * %s + %d)", Octets(args[0]), args[0].Type.Length)
	}
	return Octets(args[0])
}

// matching folds a regular-expression function's modifiers, its argument number at, into its pattern.
func matching(at int, f function) function {
	return function{f.signature, func(t *Translator, args []Value) Value {
		if len(args) > at {
			modifiers := constantText(args[at])
			if strings.Trim(modifiers, "cimnb") != "" {
				sqlerr.BadParameter.Throw("Invalid regular expression modifier %q", modifiers)
			}
			if flags := strings.NewReplacer("c", "", "b", "", "n", "s").Replace(modifiers); flags != "" {
				args[1].SQL = "(" + duck.Quote("(?"+flags+")") + " || " + args[1].SQL + ")"
			}
		}
		return f.build(t, args)
	}}
}
