package input

import (
	"time"

	"github.com/vtm/vtm/vertica"
)

// only returns the order that the date's own numbers force, or 0.
func (m *moment) only() choice {
	switch {
	case !m.unordered || m.shortYear:
	case m.day > 12 && m.month <= 12:
		return dayFirst
	case m.month > 12 && m.day <= 12:
		return monthFirst
	}
	return 0
}

// observeDate lets a value of the sample settle the date order.
func (c *column) observeDate(v []byte, line int64) {
	var m moment
	if m.parseDate(v) && m.only() != 0 {
		c.order.accept(m.only(), line)
	}
}

func (c *column) appendDate(dst, v []byte, line int64) ([]byte, *Error) {
	if c.isPlainDate(v) {
		return append(dst, v...), nil
	}
	var m moment
	if !m.parseDate(v) {
		if c.typ.Kind == vertica.KindTimestamp && oneOf(v, "infinity", "-infinity") {
			return append(dst, "-infinity"[len("-infinity")-len(v):]...), nil
		}
		example := "2024-03-31"
		if c.typ.Kind == vertica.KindTimestamp {
			example += " 14:30:00"
		}
		return dst, c.unreadable(example)
	}
	if m.shortYear {
		return dst, refuse("a year of two digits leaves the century open").mend("", "write the year with four digits")
	}
	if err := c.orderDate(&m, line); err != nil {
		return dst, err
	}
	if m.year < 1 || m.month < 1 || m.month > 12 || m.day < 1 || m.day > 28 && m.midnight().Day() != m.day {
		return dst, refuse("there is no such date")
	}
	if m.weekday != 0 && int(m.midnight().Weekday()) != m.weekday-1 {
		return dst, refuse("that date is a %s", m.midnight().Weekday())
	}
	dst = append2(append2(dst, m.year/100), m.year%100)
	dst = append2(append(dst, '-'), m.month)
	dst = append2(append(dst, '-'), m.day)
	if c.typ.Kind == vertica.KindTimestamp {
		return c.appendClock(append(dst, ' '), &m)
	}
	if m.hour != 0 || m.minute != 0 || m.second != 0 || len(m.fraction) != 0 {
		return dst, refuse("the time of day would be cut: the column is a date").
			mend("", "remove the time, or use a TIMESTAMP column")
	}
	return dst, c.checkOffset(&m)
}

// isPlainDate is the fast path: v is 2024-03-31 for a date or 2024-03-31 14:30:00
// for a timestamp, and exists. February 29 takes the full path.
func (c *column) isPlainDate(v []byte) bool {
	if c.typ.Kind == vertica.KindTimestamp {
		if len(v) != len(time.DateTime) || v[10] != ' ' || v[13] != ':' || v[16] != ':' ||
			twoDigits(v[11], v[12]) > 23 || twoDigits(v[14], v[15]) > 59 || twoDigits(v[17], v[18]) > 59 {
			return false
		}
		v = v[:len(time.DateOnly)]
	}
	if len(v) != len(time.DateOnly) || v[4] != '-' || v[7] != '-' {
		return false
	}
	century, month, day := twoDigits(v[0], v[1]), twoDigits(v[5], v[6]), twoDigits(v[8], v[9])
	return century > 0 && century < 100 && twoDigits(v[2], v[3]) < 100 && month <= 12 && day > 0 && day <= monthDays[month]
}

var monthDays = [...]byte{1: 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// twoDigits returns 100 for anything else.
func twoDigits(a, b byte) byte {
	if !isDigit(a) || !isDigit(b) {
		return 100
	}
	return (a-'0')*10 + b - '0'
}

func (c *column) unreadable(example string) *Error {
	if c.typ.Zoned {
		example += "+01:00"
	}
	return refuse("this cannot be read as %s", c.Type).mend("", "write it as in "+example)
}

func (m *moment) midnight() time.Time {
	return time.Date(m.year, time.Month(m.month), m.day, 0, 0, 0, 0, time.UTC)
}

// orderDate puts the day and the month of a date such as 01/02/2024 in their places.
func (c *column) orderDate(m *moment, line int64) *Error {
	switch only := m.only(); {
	case !m.unordered || m.day == m.month:
		return nil
	case only != 0:
		if !c.order.accept(only, line) {
			return c.order.contradiction("order", only, "--date-order")
		}
	case m.day > 12 || m.day == 0 || m.month == 0:
		return nil // no date in either order
	case c.order.choice == 0:
		return refuse("the day or the month could be first, and the first rows do not settle it").
			mend("--date-order", "pass --date-order dmy or --date-order mdy")
	}
	c.order.used = true
	if c.order.choice == monthFirst {
		m.day, m.month = m.month, m.day
	}
	return nil
}

func (c *column) appendTime(dst, v []byte) ([]byte, *Error) {
	var m moment
	if !m.parseClock(v) {
		return dst, c.unreadable("14:30:00")
	}
	return c.appendClock(dst, &m)
}

func (c *column) appendClock(dst []byte, m *moment) ([]byte, *Error) {
	if m.hour > 23 || m.minute > 59 || m.second > 59 {
		return dst, refuse("there is no such time of day")
	}
	if len(m.fraction) > c.typ.Scale {
		return dst, c.secondsRounded()
	}
	dst = append2(dst, m.hour)
	dst = append2(append(dst, ':'), m.minute)
	dst = append2(append(dst, ':'), m.second)
	if len(m.fraction) > 0 {
		dst = append(append(dst, '.'), m.fraction...)
	}
	if !c.typ.Zoned || !m.zoned {
		return dst, c.checkOffset(m)
	}
	sign, offset := byte('+'), m.offset
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = append2(append(dst, sign), offset/60)
	return append2(append(dst, ':'), offset%60), nil
}

func (c *column) secondsRounded() *Error {
	return refuse("it would be rounded: %s keeps %d decimals of a second", c.Type, c.typ.Scale).mend("", "round it in the file")
}

// checkOffset lets UTC into a column that has no zone: no hour is lost with it.
func (c *column) checkOffset(m *moment) *Error {
	if m.offset == 0 {
		return nil
	}
	return refuse("the offset from UTC would be dropped: %s has no time zone", c.Type).
		mend("", "write it in UTC or with no offset, or use a column with a time zone")
}

func append2(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }
