package column

import (
	"encoding/binary"
	"math"
	"math/bits"
	"time"
	"unicode/utf8"

	"github.com/vtm/vtm/merge/internal/record"
	"github.com/vtm/vtm/vertica"
)

// TakesAsIs returns the length up to which a value surely fits, if it is valid and in COPY's spelling for that kind of
// type. A number has exactly so many decimals. Typed formats mark such values [record.Fitting], which spares them the
// checks.
func (c *Column) TakesAsIs(kind vertica.Kind, decimals int) (length int) {
	fraction := func(decimals int) int { return decimals + min(decimals, 1) }
	switch t := c.typ; {
	case c.form != nil, c.Extra, len(c.rules.nulls) > 0:
	case kind == vertica.KindNumeric && t.Kind == vertica.KindInteger && decimals == 0:
		return safeDigits
	case kind != t.Kind:
	case kind == vertica.KindNumeric && decimals <= t.Scale:
		return t.Size - t.Scale + fraction(decimals)
	case kind == vertica.KindText && !c.rules.trim:
		return t.Size
	case kind == vertica.KindBoolean:
		return len("t")
	case kind == vertica.KindDate:
		return len(time.DateOnly)
	case kind == vertica.KindTimestamp:
		return len(time.DateTime) + fraction(t.Scale)
	}
	return 0
}

// safeDigits is how many digits an INTEGER always holds.
const safeDigits = 18

// IsPlainText reports whether texts are all in COPY's spelling. They lie end to end in data, between the offsets.
func IsPlainText(data []byte, offsets []uint32) bool {
	needs := textNeeds(data)
	if needs != 0 && (needs != needsCheck || record.CheckText(data, false) != nil) {
		return false
	}
	// No space may start or end a text, and no character may be split between two.
	for _, at := range offsets {
		if at > 0 && data[at-1] == ' ' || int(at) < len(data) && (data[at] == ' ' || !utf8.RuneStart(data[at])) {
			return false
		}
	}
	return true
}

// textNeeds returns what the bytes of v call for.
func textNeeds(v []byte) (needs uint8) {
	for ; len(v) >= 4; v = v[4:] {
		needs |= textBytes[v[0]] | textBytes[v[1]] | textBytes[v[2]] | textBytes[v[3]]
	}
	for _, b := range v {
		needs |= textBytes[b]
	}
	return needs
}

func (c *Encoder) isPlainNumber(v []byte, pointIsDecimal bool) bool {
	if v[0] == '-' {
		v = v[1:]
		// Left to the full path, -0 loses its sign where the type has none.
		if len(v) == 0 || v[0] == '0' {
			return false
		}
	}
	whole, decimals := len(v), 0
	if others := nonDigits(v); others != 0 {
		whole = bits.TrailingZeros32(others)
		decimals = len(v) - whole - 1
		if others&(others-1) != 0 || decimals <= 0 || v[whole] != '.' || !pointIsDecimal {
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
	return whole <= safeDigits && decimals == 0
}

// nonDigits has a bit for each byte of v that is no digit, or all bits if v is too long. It looks at 8 bytes at once,
// because a loop whose length changes with each value costs more in wrong branches than in work.
func nonDigits(v []byte) (found uint32) {
	const most = 24
	if len(v) > most {
		return math.MaxUint32
	} else if cap(v) < most {
		v = append(make([]byte, 0, most), v...)
	}
	for at := 0; at < len(v); at += 8 {
		digits := binary.LittleEndian.Uint64(v[at:at+8]) ^ 0x3030303030303030
		high := (digits | (digits&0x7f7f7f7f7f7f7f7f + 0x7676767676767676)) & 0x8080808080808080
		found |= uint32(high*0x0002040810204081>>56) << at
	}
	return found & (1<<len(v) - 1)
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

// isISODate reports whether v starts with a date such as 2024-03-31 that exists. It leaves February 29 to the full
// path.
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
	if c.typ.Kind != vertica.KindTimestamp || len(v) < whole || v[day] != ' ' && v[day] != 'T' || !isISODate(v) ||
		!isISOClock(v[day+1:]) {
		return dst, false
	}
	start := len(dst)
	dst = record.AppendShort(dst, v[:whole])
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
