package input

import (
	"bytes"
	"unicode/utf8"

	"github.com/vtm/vtm/vertica"
)

// column is a field of the file that is loaded, with the limits of its type.
type column struct {
	Column
	field int
	extra bool

	paddedHeading bool

	typ         vertica.Type
	first, last unit // of an INTERVAL
	order, mark reading
	plainPoint  bool   // see trustsPoint
	sawComma    bool   // the sample has a value such as 1,234
	number      number // reused for each value

	values, bytes int64 // see Tally
}

// untyped takes any value. A column has it until the header is matched.
var untyped = vertica.Type{Kind: vertica.KindText}

// setType reports whether values of the type can be read.
func (c *column) setType(sqlType string) bool {
	c.Type, c.typ = sqlType, vertica.ParseType(sqlType)
	c.first, c.last = units[c.typ.First], units[c.typ.Last]
	return c.typ.Kind != vertica.KindOther && (c.typ.Kind != vertica.KindInterval || c.first != unit{} && c.last != unit{})
}

// appendValue encodes a trimmed value of any type but text.
func (c *column) appendValue(dst, v []byte, line int64) ([]byte, *Error) {
	switch c.typ.Kind {
	case vertica.KindInteger, vertica.KindNumeric, vertica.KindFloat:
		return c.appendNumber(dst, v, line)
	case vertica.KindDate, vertica.KindTimestamp:
		return c.appendDate(dst, v, line)
	case vertica.KindTime:
		return c.appendTime(dst, v)
	case vertica.KindInterval:
		return c.appendInterval(dst, v)
	case vertica.KindBoolean:
		return appendBoolean(dst, v)
	case vertica.KindUUID:
		return appendUUID(dst, v)
	default:
		return c.appendBinary(dst, v)
	}
}

// hasShape reports whether v is of the column's type under some reading.
func (c *column) hasShape(v []byte) bool {
	switch {
	case c.typ.Kind.IsNumber():
		return c.number.parse(v, point)
	case c.typ.Kind.HasDate():
		return new(moment).parseDate(v)
	}
	_, err := c.appendValue(nil, v, 0)
	return err == nil
}

// trim drops white space, and the no-break spaces of spreadsheets, around v.
func trim(v []byte) []byte {
	if n := len(v); n > 0 && v[0]-'!' < utf8.RuneSelf-'!' && v[n-1]-'!' < utf8.RuneSelf-'!' {
		return v
	}
	return bytes.TrimSpace(v)
}

// oneOf reports whether v is one of the lower-case ASCII words, in any case.
func oneOf(v []byte, words ...string) bool {
next:
	for _, word := range words {
		if len(word) != len(v) {
			continue
		}
		for i, b := range v {
			if lower(b) != word[i] {
				continue next
			}
		}
		return true
	}
	return false
}

func lower(b byte) byte {
	if b-'A' < 26 {
		return b | 0x20
	}
	return b
}

func isDigit(b byte) bool  { return b-'0' < 10 }
func isLetter(b byte) bool { return lower(b)-'a' < 26 }
func isHex(b byte) bool    { return isDigit(b) || lower(b)-'a' < 6 }
