package input

import (
	"math"
	"math/bits"
	"strconv"
)

// unit is a length of time in months or in microseconds. Vertica keeps the two
// in separate types, and would turn a month into 30 days.
type unit struct {
	size   uint64
	months bool
}

var (
	year   = unit{12, true}
	month  = unit{1, true}
	week   = unit{size: 7 * 24 * 3600e6}
	day    = unit{size: 24 * 3600e6}
	hour   = unit{size: 3600e6}
	minute = unit{size: 60e6}
	second = unit{size: 1e6}
)

// units has no "m", which could be minutes or months.
var units = func() map[string]unit {
	all := map[string]unit{"y": year, "w": week, "d": day, "h": hour, "s": second, "ms": {size: 1e3}, "us": {size: 1}}
	for name, u := range map[string]unit{
		"year": year, "yr": year, "month": month, "mon": month, "week": week, "day": day, "hour": hour, "hr": hour,
		"minute": minute, "min": minute, "second": second, "sec": second,
		"millisecond": {size: 1e3}, "msec": {size: 1e3}, "microsecond": {size: 1}, "usec": {size: 1},
	} {
		all[name], all[name+"s"] = u, u
	}
	return all
}()

// interval adds up the parts of a value, in the units of its column.
type interval struct {
	months                   bool
	total                    uint64
	mixed, inexact, overflow bool
}

// quantity is a number with no sign.
type quantity struct {
	whole    uint64
	fraction []byte
}

func (t *cursor) quantity() (q quantity, ok bool) {
	start := t.rest
	_, width := t.digits()
	if width > 19 {
		q.whole = math.MaxUint64
	} else {
		for _, b := range start[:width] {
			q.whole = q.whole*10 + uint64(b-'0')
		}
	}
	if t.peek() == '.' { // a comma could group thousands
		q.fraction = t.fraction()
	}
	return q, width > 0
}

func (iv *interval) add(q quantity, u unit) {
	if u.months != iv.months {
		iv.mixed = iv.mixed || q.whole != 0 || len(q.fraction) != 0
		return
	}
	// Horner's rule from the last digit: a remainder at any step is one in the end.
	var part uint64
	for i := len(q.fraction) - 1; i >= 0; i-- {
		part += uint64(q.fraction[i]-'0') * u.size
		iv.inexact = iv.inexact || part%10 != 0
		part /= 10
	}
	high, low := bits.Mul64(q.whole, u.size)
	if high != 0 || low > math.MaxInt64 || iv.total+low > math.MaxInt64 {
		iv.overflow = true
		return
	}
	iv.total += low + part
	iv.overflow = iv.overflow || iv.total > math.MaxInt64
}

// appendInterval sends one quantity with its unit, which reads the same under
// every qualifier and every rule for signs.
func (c *column) appendInterval(dst, v []byte) ([]byte, *Error) {
	v, negative := cutSign(v)
	t := cursor{v}
	iv := interval{months: c.last.months}
	var ok bool
	if t.skip('P') {
		ok = iv.readISO(&t)
	} else if ok = iv.readParts(&t, c.first, c.last); !negative {
		negative = t.skipWord("ago")
	}
	step := c.last.size
	if c.last == second {
		step = uint64(math.Pow10(6 - c.typ.Scale))
	}
	example, name := "3 days 04:05:06", " usec"
	if iv.months {
		example, name = "1 year 2 months", " months"
	}
	switch {
	case !ok || !t.done():
		return dst, refuse("this cannot be read as %s", c.Type).mend("", "write it with units and at most one sign, as in "+example)
	case iv.mixed:
		return dst, refuse("months have no fixed number of days, so %s cannot hold this", c.Type).mend("", "write it as in "+example)
	case iv.overflow:
		return dst, refuse("it is out of range for %s", c.Type)
	case iv.inexact || iv.total%step != 0:
		return dst, refuse("it would be rounded to fit %s", c.Type).mend("", "round it in the file")
	}
	if negative && iv.total != 0 {
		dst = append(dst, '-')
	}
	return append(strconv.AppendUint(dst, iv.total, 10), name...), nil
}

// readParts reads "1 day 2 hours", "1 02:03:04", "1-2" and their kin. A bare
// number needs a column of one unit.
func (iv *interval) readParts(t *cursor, first, last unit) bool {
	for parts := 0; ; parts++ {
		q, ok := t.quantity()
		if !ok {
			return parts > 0
		}
		if t.peek() == ':' {
			return iv.readClock(t, q, first == minute && parts == 0)
		}
		if parts == 0 && iv.months && t.skip('-') {
			months, ok := t.quantity()
			iv.add(q, year)
			iv.add(months, month)
			return ok && months.whole < 12
		}
		t.spaces()
		u, named := t.unit()
		switch {
		case named:
		case parts > 0:
			return false
		case t.done() && (first == last || q.whole == 0 && len(q.fraction) == 0):
			u = last
		case isDigit(t.peek()):
			hours, _ := t.quantity()
			iv.add(q, day)
			return t.peek() == ':' && iv.readClock(t, hours, false)
		default:
			return false
		}
		iv.add(q, u)
		t.skip(',')
		t.spaces()
	}
}

func (t *cursor) unit() (unit, bool) {
	var name [len("microseconds")]byte
	ahead := *t
	word := ahead.word()
	if len(word) > len(name) {
		return unit{}, false
	}
	for i, b := range word {
		name[i] = lower(b)
	}
	u, ok := units[string(name[:len(word)])]
	if ok {
		*t = ahead
	}
	return u, ok
}

// readClock reads the rest of h:mm:ss or h:mm, or of m:ss where the column
// starts at minutes.
func (iv *interval) readClock(t *cursor, lead quantity, fromMinutes bool) bool {
	parts := [3]quantity{lead}
	n := 1
	for ; n < len(parts) && t.skip(':'); n++ {
		q, ok := t.quantity()
		if !ok || q.whole > 59 || len(parts[n-1].fraction) > 0 {
			return false
		}
		parts[n] = q
	}
	if n == 2 && fromMinutes {
		parts = [3]quantity{{}, parts[0], parts[1]}
	}
	iv.add(parts[0], hour)
	iv.add(parts[1], minute)
	iv.add(parts[2], second)
	t.spaces()
	return len(parts[1].fraction) == 0 // 1:30.5 could be minutes and seconds
}

// readISO reads an ISO 8601 duration after its P.
func (iv *interval) readISO(t *cursor) bool {
	letters, sizes := "YMWD", []unit{year, month, week, day}
	for inTime := false; ; {
		if !inTime && t.skip('T') {
			inTime, letters, sizes = true, "HMS", []unit{hour, minute, second}
		}
		q, ok := t.quantity()
		for ok && letters != "" && !t.skip(letters[0]) {
			letters, sizes = letters[1:], sizes[1:]
		}
		if !ok || letters == "" {
			return false
		}
		iv.add(q, sizes[0])
		if letters, sizes = letters[1:], sizes[1:]; t.done() {
			return true
		}
	}
}
