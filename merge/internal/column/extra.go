package column

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vtm/vtm/internal/term"
	"github.com/vtm/vtm/merge/internal/record"
	"github.com/vtm/vtm/vertica"
)

// Survey counts the shapes of the first values of a column that the table lacks. It gives a column of --latest-by
// its type, and any such column its size. A later value that does not fit refuses the whole input.
type Survey struct {
	values, numbers, dates, clocks, booleans, binaries int
	codes                                              int // other values with a digit, such as log positions
	zoned, fractional                                  bool
	whole, scale                                       int // most digits before and after the mark
	longest                                            int
	number                                             number
}

// Add counts a value of the sample.
func (s *Survey) Add(c *Column, v []byte, kind record.Kind) {
	v, null := c.Value(v, kind)
	s.longest = max(s.longest, len(v))
	if kind != record.Bytes {
		v = Trim(v)
	}
	if null || len(v) == 0 {
		return
	}
	s.values++
	var m moment
	switch n := &s.number; {
	case kind == record.Bytes && bytes.ContainsFunc(v, func(r rune) bool { return r < ' ' || r == utf8.RuneError }):
		s.binaries++
	case oneOf(v, "true", "false"):
		s.booleans++
	case !couldBeHex(v, kind) && n.parse(v, point):
		s.numbers++
		s.fractional = s.fractional || n.marked || n.exp < 0
		s.whole = max(s.whole, n.wholeDigits())
		s.scale = max(s.scale, -n.exp)
	case m.parseDate(v):
		s.dates++
	case m.parseClock(v):
		s.clocks++
	case slices.ContainsFunc(v, isDigit):
		s.codes++
	}
	s.zoned = s.zoned || m.zoned
}

// couldBeHex reports whether v is text such as 01E5, which is a number with an exponent only by chance.
func couldBeHex(v []byte, kind record.Kind) bool {
	i := bytes.IndexAny(v, "eE")
	return i >= 0 && !kind.IsNumber() && allDigits(v[:i]) && allDigits(v[i+1:])
}

// orderKind is the kind of type that puts the values in order. Text must still have a form that is known to sort,
// which the server checks.
func (s *Survey) orderKind() vertica.Kind {
	switch {
	case s.values > 0 && s.booleans == s.values:
		return vertica.KindBoolean
	case s.dates > 0:
		return vertica.KindTimestamp
	case s.clocks > 0:
		return vertica.KindTime
	case s.codes > 0, s.values > 0 && s.numbers == 0:
		return vertica.KindText
	}
	return vertica.KindNumeric
}

func (s *Survey) sqlType(c *Column) string {
	if c.form != nil {
		return c.form.sqlType()
	}
	kind := c.wanted
	if kind == vertica.KindOther {
		kind = s.orderKind()
	}
	zone := ""
	if s.zoned || !c.Orders {
		zone = "tz"
	}
	text := fmt.Sprintf("varchar(%d)", min(max(256, 2*s.longest), 65000))
	switch {
	case s.binaries > 0, kind == vertica.KindBinary:
		return "varbinary" + strings.TrimPrefix(text, "varchar")
	case kind == vertica.KindText:
		return text
	case kind == vertica.KindTimestamp:
		return "timestamp" + zone
	case kind == vertica.KindTime && s.zoned:
		return "timetz"
	case kind == vertica.KindTime:
		return "time"
	case kind == vertica.KindBoolean, s.booleans > 0 && !c.Orders: // to the server, TRUE equals 1
		return "boolean"
	case s.fractional || s.whole > safeDigits:
		// Later rows get the digits that the sample leaves over, half on each side.
		spare := max(38-s.whole-s.scale, 0)
		return fmt.Sprintf("numeric(%d,%d)", min(s.whole+s.scale+spare, 1024), min(s.scale+spare/2, 1024))
	}
	return "int"
}

// blameGuess amends the refusal of a value in a column that the table lacks. Its type is only a guess, which may be
// wrong, so the row cannot be set aside. Only a word is surely no number, date or time.
func (c *Encoder) blameGuess(err *record.Error, v []byte) {
	if !c.Orders {
		err.Cause = fmt.Sprintf("--delete-when reads the column as %s, and %s", c.Type, err.Cause)
	}
	if !c.Orders || c.IsText() || slices.ContainsFunc(v, isDigit) {
		err.WholeFile = true
	}
}

// checkSpelling refuses a value that means one thing as text, and another as a number, a boolean or a date.
func (c *Encoder) checkSpelling(v []byte, kind record.Kind) *record.Error {
	if c.Orders && c.typ.Kind.IsNumber() && couldBeHex(Trim(v), kind) {
		return record.Refuse("this could be a hexadecimal code, and the first rows have decimal numbers").
			Advise("if all are codes of one width, pass --parse " + c.Name + "=text")
	}
	v, null := c.Value(v, kind)
	if null || slices.Contains(c.use.Equal, string(v)) {
		return nil
	}
	if c.use.Null && resemblesNull(Trim(v)) {
		return record.Refuse("this could stand for NULL, which --delete-when tests the column for").
			Advise("if it does, say so with --null. If it is a value, pass --parse " + c.Name + "=text")
	}
	for _, text := range c.use.Equal {
		if spellsSame(Trim(v), []byte(text)) {
			return record.Refuse("this is another spelling of %s, which --delete-when has in quotes",
				term.Excerpt(text)).
				Advise("if they mean the same, write it in the condition without quotes, or as the file does. " +
					"If they are different codes, pass --parse " + c.Name + "=text")
		}
	}
	return nil
}
