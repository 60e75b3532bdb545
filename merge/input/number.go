package input

import (
	"bytes"
	"math"
	"strconv"

	"github.com/vtm/vtm/vertica"
)

// number is an exact decimal: digits times ten to the power exp.
type number struct {
	negative bool
	digits   []byte // with no zero at either end; none for zero
	exp      int

	marked    bool   // the text has a point or a comma
	only      choice // the decimal mark that the text shows, if it does
	ambiguous choice // the mark in a text such as 1.234 or 1,234
}

func (n *number) wholeDigits() int { return max(len(n.digits)+n.exp, 0) }

func markOf(b byte) choice {
	if b == ',' {
		return comma
	}
	return point
}

// parse reads v, taking mark as the decimal mark if v itself does not show one.
func (n *number) parse(v []byte, mark choice) bool {
	*n = number{digits: n.digits[:0]}
	switch last := len(v) - 1; {
	case last > 0 && v[0] == '(' && v[last] == ')': // as in accounts
		v, n.negative = v[1:last], true
	case last > 0 && v[last] == '-':
		v, n.negative = v[:last], true
	default:
		v, n.negative = cutSign(v)
	}
	scientific := false
	if i := bytes.IndexAny(v, "eE"); i >= 0 {
		power, negative := cutSign(v[i+1:])
		t := cursor{power}
		exp, width := t.digits()
		if width == 0 || width > 6 || !t.done() {
			return false
		}
		if n.exp = exp; negative {
			n.exp = -exp
		}
		v, scientific = v[:i], true
	}

	whole, fraction := v, v[:0]
	if last := bytes.LastIndexAny(v, ".,"); last >= 0 {
		n.marked = true
		found := markOf(v[last])
		decimal := true
		switch {
		case bytes.IndexByte(v, v[last]) < last: // twice, so it groups thousands
			n.only, decimal = point+comma-found, false
		case !scientific && couldGroup(v, last):
			n.ambiguous, decimal = found, found == mark
		default:
			n.only = found
		}
		if decimal {
			whole, fraction = v[:last], v[last+1:]
		}
	}
	if len(whole)+len(fraction) == 0 || !n.addGroups(whole) || !allDigits(fraction) {
		return false
	}
	n.digits = append(n.digits, fraction...)
	n.exp -= len(fraction)

	all := n.digits
	end := len(bytes.TrimRight(all, "0"))
	n.exp += len(all) - end
	n.digits = all[:copy(all, bytes.TrimLeft(all[:end], "0"))]
	if len(n.digits) == 0 {
		n.exp = 0
	}
	return true
}

// cutSign takes off a sign, which typeset text writes as U+2212.
func cutSign(v []byte) (rest []byte, negative bool) {
	if len(v) > 0 && (v[0] == '-' || v[0] == '+') {
		return v[1:], v[0] == '-'
	}
	return bytes.CutPrefix(v, []byte("\u2212"))
}

// couldGroup reports whether the only mark in v, at i, could separate thousands.
func couldGroup(v []byte, i int) bool {
	return len(v)-i == 4 && 1 <= i && i <= 3 && v[0] != '0' && allDigits(v[:i])
}

func allDigits(v []byte) bool {
	for _, b := range v {
		if !isDigit(b) {
			return false
		}
	}
	return true
}

var groupMarks = []string{",", ".", " ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"}

// addGroups takes the digits before the decimal mark. They may be grouped by
// one kind of mark: in threes or, as in India, in twos before the last three.
func (n *number) addGroups(v []byte) bool {
	t := cursor{v}
	_, first := t.digits()
	n.digits = append(n.digits, v[:first]...)
	if t.done() {
		return true
	}
	if first == 0 || first > 3 || v[0] == '0' {
		return false
	}
	for _, mark := range groupMarks {
		middle := 0
		for t.skipText(mark) {
			group := t.rest
			_, width := t.digits()
			n.digits = append(n.digits, group[:width]...)
			if t.done() {
				return width == 3
			}
			if width < max(first, 2) || width > 3 || middle != 0 && width != middle {
				return false
			}
			middle = width
		}
		if middle != 0 {
			break
		}
	}
	return false
}

// observeNumber lets a value of the sample settle the decimal mark, and reports
// whether it is a number.
func (c *column) observeNumber(v []byte, line int64) bool {
	if !c.number.parse(v, point) {
		return false
	}
	if c.number.only != 0 {
		c.mark.accept(c.number.only, line)
	}
	c.sawComma = c.sawComma || c.number.ambiguous == comma
	return true
}

func (c *column) appendNumber(dst, v []byte, line int64) ([]byte, *Error) {
	if c.isPlain(v) {
		return append(dst, v...), nil
	}
	n := &c.number
	mark := c.mark.choice
	if mark == 0 {
		mark = point
	}
	if !n.parse(v, mark) {
		if c.typ.Kind == vertica.KindFloat {
			return appendNotFinite(dst, v)
		}
		return dst, notNumber()
	}
	switch {
	case n.only != 0 && !c.mark.accept(n.only, line):
		return dst, c.mark.contradiction("decimal mark", n.only, "--decimal-mark")
	case n.ambiguous == 0:
	case c.mark.choice != 0 || n.ambiguous == point && c.plainPoint:
		c.mark.accept(mark, line)
	default:
		return dst, refuse("the %s could mark decimals or thousands, and the first rows do not settle it", n.ambiguous).
			mend("--decimal-mark", "pass --decimal-mark point or --decimal-mark comma")
	}
	if c.typ.Kind == vertica.KindFloat {
		return n.appendFloat(dst)
	}

	if -n.exp > c.typ.Scale {
		return dst, refuse("it would be rounded: %s keeps %d decimals", c.Type, c.typ.Scale).
			mend("", "round it in the file, or change the column's type")
	}
	// Vertica keeps the lowest int64 for NULL, so the range is symmetric.
	const maxInt = "9223372036854775807"
	most := c.typ.Size - c.typ.Scale
	if c.typ.Kind == vertica.KindInteger {
		most = len(maxInt)
	}
	if whole := n.wholeDigits(); whole > most || c.typ.Kind == vertica.KindInteger && whole == most && string(n.digits) > maxInt {
		return dst, refuse("it is out of range for %s", c.Type)
	}
	return n.appendDecimal(dst), nil
}

func notNumber() *Error {
	return refuse("this is not a number").mend("", "write it as in -1234.5, with no unit or currency")
}

// isPlain is the fast path: v is already as COPY wants it, and surely fits.
func (c *column) isPlain(v []byte) bool {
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
		if v[whole] != '.' || c.mark.choice != point || !c.mark.used || decimals == 0 || !allDigits(v[whole+1:]) {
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

func (n *number) appendDecimal(dst []byte) []byte {
	if n.negative && len(n.digits) > 0 {
		dst = append(dst, '-')
	}
	whole := min(n.wholeDigits(), len(n.digits))
	if dst = append(dst, n.digits[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	if n.exp >= 0 {
		return appendZeros(dst, n.exp)
	}
	dst = appendZeros(append(dst, '.'), -n.exp-len(n.digits))
	return append(dst, n.digits[whole:]...)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

// floatDigits is how many digits a FLOAT always gives back.
const floatDigits = 15

// appendFloat takes a number if the nearest FLOAT, printed to as many digits,
// is that number again. So 0.1 passes, and 9007199254740993 does not.
func (n *number) appendFloat(dst []byte) ([]byte, *Error) {
	if n.negative {
		dst = append(dst, '-')
	}
	if len(n.digits) == 0 {
		return append(dst, '0'), nil
	}
	start := len(dst)
	dst = strconv.AppendInt(append(append(dst, n.digits...), 'e'), int64(n.exp), 10)
	if len(n.digits) <= floatDigits && -290 < n.exp && n.exp < 290 {
		return dst, nil
	}
	f, err := strconv.ParseFloat(string(dst[start:]), 64)
	if err != nil || f == 0 || math.IsInf(f, 0) {
		return dst, refuse("it is out of range for float")
	}
	for _, decimals := range [...]int{-1, len(n.digits) - 1} {
		dst = strconv.AppendFloat(dst[:start], f, 'e', decimals, 64)
		mantissa := dst[start : start+bytes.IndexByte(dst[start:], 'e')]
		if mantissa[0] == n.digits[0] && bytes.Equal(mantissa[min(2, len(mantissa)):], n.digits[1:]) {
			return strconv.AppendFloat(dst[:start], f, 'e', -1, 64), nil
		}
	}
	return dst, refuse("it would be rounded: the nearest float is %v", f).
		mend("", "round it in the file, or use a NUMERIC column")
}

func appendNotFinite(dst, v []byte) ([]byte, *Error) {
	word, negative := cutSign(v)
	switch {
	case oneOf(word, "nan"):
		return append(dst, "NaN"...), nil
	case !oneOf(word, "inf", "infinity"):
		return dst, notNumber()
	case negative:
		dst = append(dst, '-')
	}
	return append(dst, "Infinity"...), nil
}
