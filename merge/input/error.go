package input

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Error says why a file, or an option for reading it, is refused.
type Error struct {
	Line   int64  // where the row starts, from 1; 0 if the fault is in no row
	Column string // empty if the fault is in no single column
	Value  string // shortened, quoted and safe for a terminal; may be empty
	Cause  string
	Fix    string // advice, which names Flag if there is one
	Flag   string // the flag that mends it, such as --date-order

	badQuote bool
}

func (e *Error) Error() string {
	var place []string
	if e.Line > 0 {
		place = append(place, fmt.Sprintf("line %d", e.Line))
	}
	if e.Column != "" {
		place = append(place, "column "+shorten(e.Column))
	}
	if e.Value != "" {
		place = append(place, "value "+e.Value)
	}
	msg := e.Cause
	if len(place) > 0 {
		msg = strings.Join(place, ", ") + ": " + msg
	}
	if e.Fix != "" {
		msg += "; " + e.Fix
	}
	return msg
}

func refuse(format string, args ...any) *Error {
	return &Error{Cause: fmt.Sprintf(format, args...)}
}

func (e *Error) mend(flag, fix string) *Error {
	e.Flag, e.Fix = flag, fix
	return e
}

func (e *Error) at(line int64) *Error {
	e.Line = line
	return e
}

func (e *Error) showing(value string) *Error {
	e.Value = shorten(value)
	return e
}

// shorten quotes the start of s, with escapes for all that does not print.
func shorten(s string) string {
	const most = 60
	if s == "" {
		return ""
	}
	if len(s) <= most {
		return strconv.Quote(s)
	}
	end := most
	for end > most-utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end--
	}
	return strconv.Quote(s[:end]) + "..."
}

// list names the first few of names.
func list(names []string) string {
	const most = 12
	var out []string
	for _, name := range names[:min(len(names), most)] {
		out = append(out, shorten(name))
	}
	if len(names) > most {
		out = append(out, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(out, ", ")
}
