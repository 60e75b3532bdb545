package column

import (
	"encoding/binary"
	"time"

	"github.com/vtm/vtm/merge/input/record"
	"github.com/vtm/vtm/vertica"
)

// Most values are already as COPY wants them. The checks here find those quickly, and may say no to any value.

// isPlain reports whether a value that is not empty surely fits, and needs no change.
func (c *Encoder) isPlain(v []byte, kind record.Kind) bool {
	switch c.typ.Kind {
	case vertica.KindText:
		return len(v) <= c.typ.Size && v[0] != ' ' && v[len(v)-1] != ' ' && isPlainText(v)
	case vertica.KindInteger, vertica.KindNumeric, vertica.KindFloat:
		return kind != record.Float32 && c.isPlainNumber(v, kind.IsNumber() || c.mark.choice == point && c.mark.used)
	case vertica.KindDate:
		return len(v) == len(time.DateOnly) && isISODate(v)
	case vertica.KindTimestamp:
		return len(v) == len(time.DateTime) && v[10] == ' ' && isISODate(v) && isISOClock(v[11:])
	}
	return false
}

// isPlainText reports whether v is only ASCII that needs no quotes.
func isPlainText(v []byte) bool {
	var needs uint8
	for ; len(v) >= 4; v = v[4:] {
		needs |= textBytes[v[0]] | textBytes[v[1]] | textBytes[v[2]] | textBytes[v[3]]
	}
	for _, b := range v {
		needs |= textBytes[b]
	}
	return needs == 0
}

func (c *Encoder) isPlainNumber(v []byte, pointIsDecimal bool) bool {
	if v[0] == '-' {
		// Left to the full path, -0 loses its sign where the type has none.
		if v = v[1:]; len(v) == 0 || v[0] == '0' {
			return false
		}
	}
	whole := 0
	for whole < len(v) && isDigit(v[whole]) {
		whole++
	}
	decimals := 0
	if whole < len(v) {
		decimals = len(v) - whole - 1
		if v[whole] != '.' || !pointIsDecimal || decimals == 0 || !allDigits(v[whole+1:]) {
			return false
		}
	}
	switch {
	case whole == 0:
		return false
	case c.typ.Kind == vertica.KindNumeric:
		return whole <= c.typ.Size-c.typ.Scale && decimals <= c.typ.Scale
	case c.typ.Kind == vertica.KindFloat:
		return whole+decimals <= floatDigits
	}
	return whole <= 18 && decimals == 0
}

// digitsAt compares 8 bytes at once with a shape such as 00:00:00, in which 0 stands for any digit, and returns
// the digits' values. Each byte of slack is 0x7F less the most that its digit may be, or 0x7F where there is no digit.
func digitsAt(v []byte, shape, slack uint64) (digits uint64, ok bool) {
	digits = binary.LittleEndian.Uint64(v) ^ shape
	return digits, (digits|(digits+slack))&0x8080808080808080 == 0
}

// pair reads the two digits that start at a byte of digitsAt's result.
func pair(digits uint64, at int) byte { return byte(digits>>(8*at))*10 + byte(digits>>(8*at+8)) }

var monthDays = [100]byte{1: 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// isISODate reports whether v starts with a date such as 2024-03-31 that exists. It leaves February 29 to the full path.
func isISODate(v []byte) bool {
	digits, ok := digitsAt(v[2:], 0x30302d30302d3030, 0x76767f76767f7676) // 00-00-00
	return ok && v[0]-'1' < 9 && isDigit(v[1]) && pair(digits, 6)-1 < monthDays[pair(digits, 3)]
}

// isISOClock reports whether v starts with a time such as 14:30:00.
func isISOClock(v []byte) bool {
	digits, ok := digitsAt(v, 0x30303a30303a3030, 0x767a7f767a7f7676) // 00:00:00, with no tens above 5
	return ok && pair(digits, 0) < 24
}

// appendISO is the fast path for 2024-03-31T14:30:00.25Z and its shorter forms in a timestamp.
func (c *Encoder) appendISO(dst, v []byte) ([]byte, bool) {
	const day, whole = len(time.DateOnly), len(time.DateTime)
	if c.typ.Kind != vertica.KindTimestamp || len(v) < whole || v[day] != ' ' && v[day] != 'T' || !isISODate(v) || !isISOClock(v[day+1:]) {
		return dst, false
	}
	start := len(dst)
	dst = appendShort(dst, v[:whole])
	dst[start+day] = ' '
	t := cursor{v[whole:]}
	fraction := t.fraction()
	if len(fraction) > 0 {
		dst = append(append(dst, '.'), fraction...)
	}
	if t.skip('Z') && c.typ.Zoned {
		dst = append(dst, "+00:00"...)
	}
	return dst, t.done() && len(fraction) <= c.typ.Scale
}

// appendShort is append without its call, for a short value that has more bytes after it.
func appendShort(dst, v []byte) []byte {
	const size = 32
	if n := len(dst); len(v) <= size && cap(v) >= size && cap(dst)-n >= size {
		moved := [size]byte(v[:size])
		*(*[size]byte)(dst[n : n+size]) = moved
		return dst[:n+len(v)]
	}
	return append(dst, v...)
}
