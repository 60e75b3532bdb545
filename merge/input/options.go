package input

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

// separators are the ones that are tried when --delimiter names none.
const separators = ",;\t|"

var separatorNames = map[byte]string{',': "comma", ';': "semicolon", '\t': "tab", '|': "bar", ' ': "space"}

func separatorName(sep byte) string {
	if name, ok := separatorNames[sep]; ok {
		return name
	}
	return strconv.QuoteRune(rune(sep))
}

// settings are the parsed Options. Zero leaves a choice to the file.
type settings struct {
	separator   byte
	order, mark choice
	encoding    encoding.Encoding // nil for UTF-8
}

// Validate refuses a flag's wrong value, before any file or server is opened.
func (o Options) Validate() error {
	_, err := parseOptions(o)
	return err
}

func parseOptions(opt Options) (settings, error) {
	var set settings
	wrong := func(flag, value, want string) (settings, error) {
		return set, refuse("%s cannot be %s", flag, shorten(value)).mend(flag, "use "+want)
	}
	switch strings.ToLower(opt.DateOrder) {
	case "", "ymd": // dates that start with the year need no flag
	case "dmy", "day-first":
		set.order = dayFirst
	case "mdy", "month-first":
		set.order = monthFirst
	default:
		return wrong("--date-order", opt.DateOrder, "dmy or mdy")
	}
	switch strings.ToLower(opt.DecimalMark) {
	case "":
	case ".", "point", "dot", "period":
		set.mark = point
	case ",", "comma":
		set.mark = comma
	default:
		return wrong("--decimal-mark", opt.DecimalMark, "point or comma")
	}
	if _, err := ParseMap(opt.Map); err != nil {
		return set, err
	}
	if opt.Delimiter != "" {
		if set.separator = parseSeparator(opt.Delimiter); set.separator == 0 {
			return wrong("--delimiter", opt.Delimiter, "comma, semicolon, tab, bar or one ASCII character other than a quote")
		}
	}
	if opt.Encoding != "" {
		enc, err := htmlindex.Get(opt.Encoding)
		if err != nil {
			return wrong("--encoding", opt.Encoding, "a name such as windows-1252, latin1, utf-16le or shift_jis")
		}
		if enc != unicode.UTF8 {
			set.encoding = enc
		}
	}
	return set, nil
}

// parseSeparator returns 0 if s names no usable separator.
func parseSeparator(s string) byte {
	for sep, name := range separatorNames {
		if strings.EqualFold(s, name) {
			return sep
		}
	}
	switch {
	case s == `\t`:
		return '\t'
	case strings.EqualFold(s, "pipe"):
		return '|'
	case len(s) == 1 && s[0] < utf8.RuneSelf && !strings.ContainsAny(s, "\"\r\n"):
		return s[0]
	}
	return 0
}
