package input

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// kind is a family of Vertica types that are read alike.
type kind uint8

const (
	kindText kind = iota
	kindInteger
	kindNumeric
	kindFloat
	kindBoolean
	kindDate
	kindTimestamp
	kindTime
	kindInterval
	kindUUID
	kindBinary
)

func (k kind) isNumber() bool { return k == kindInteger || k == kindNumeric || k == kindFloat }
func (k kind) hasDate() bool  { return k == kindDate || k == kindTimestamp }

// column is a field of the file that is loaded, with the limits of its type.
type column struct {
	Column
	field int
	extra bool

	paddedHeading bool

	limits
	order, mark reading
	plainPoint  bool   // see trustsPoint
	sawComma    bool   // the sample has a value such as 1,234
	number      number // reused for each value

	values, bytes int64 // see Tally
}

type limits struct {
	kind        kind
	size        int  // bytes of text or binary; digits of a NUMERIC
	scale       int  // decimals of a NUMERIC, or of seconds
	zoned       bool // TIMETZ and TIMESTAMPTZ
	first, last unit // of an INTERVAL
}

// types holds each type's limits for when its name has no numbers.
var types = map[string]limits{
	"char":           {kind: kindText, size: 1},
	"varchar":        {kind: kindText, size: 80},
	"long varchar":   {kind: kindText, size: 1 << 20},
	"binary":         {kind: kindBinary, size: 1},
	"varbinary":      {kind: kindBinary, size: 80},
	"long varbinary": {kind: kindBinary, size: 1 << 20},
	"int":            {kind: kindInteger},
	"integer":        {kind: kindInteger},
	"numeric":        {kind: kindNumeric, size: 37, scale: 15},
	"float":          {kind: kindFloat},
	"boolean":        {kind: kindBoolean},
	"date":           {kind: kindDate},
	"timestamp":      {kind: kindTimestamp, scale: 6},
	"timestamptz":    {kind: kindTimestamp, scale: 6, zoned: true},
	"time":           {kind: kindTime, scale: 6},
	"timetz":         {kind: kindTime, scale: 6, zoned: true},
	"interval":       {kind: kindInterval, scale: 6, first: day, last: second},
	"uuid":           {kind: kindUUID},
}

var typeNumbers = regexp.MustCompile(`\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)`)

// setType reports whether values of the type can be read.
func (c *column) setType(sqlType string) bool {
	words := strings.Fields(strings.ToLower(typeNumbers.ReplaceAllString(sqlType, " ")))
	l, ok := types[strings.Join(words, " ")]
	if len(words) > 1 && words[0] == "interval" {
		l = types["interval"]
		l.first, l.last = units[words[1]], units[words[len(words)-1]]
		ok = l.first != unit{} && l.last != unit{}
	}
	if m := typeNumbers.FindStringSubmatch(sqlType); m != nil {
		// An absent scale is 0.
		first, _ := strconv.Atoi(m[1])
		scale, _ := strconv.Atoi(m[2])
		if l.kind == kindTimestamp || l.kind == kindTime || l.kind == kindInterval {
			l.scale = min(first, 6)
		} else {
			l.size, l.scale = first, scale
		}
	}
	c.Type, c.limits = sqlType, l
	return ok
}

// appendValue encodes a trimmed value of any type but text.
func (c *column) appendValue(dst, v []byte, line int64) ([]byte, *Error) {
	switch c.kind {
	case kindInteger, kindNumeric, kindFloat:
		return c.appendNumber(dst, v, line)
	case kindDate, kindTimestamp:
		return c.appendDate(dst, v, line)
	case kindTime:
		return c.appendTime(dst, v)
	case kindInterval:
		return c.appendInterval(dst, v)
	case kindBoolean:
		return appendBoolean(dst, v)
	case kindUUID:
		return appendUUID(dst, v)
	default:
		return c.appendBinary(dst, v)
	}
}

// hasShape reports whether v is of the column's type under some reading.
func (c *column) hasShape(v []byte) bool {
	switch {
	case c.kind.isNumber():
		return c.number.parse(v, point)
	case c.kind.hasDate():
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
