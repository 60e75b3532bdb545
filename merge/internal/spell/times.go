package spell

import (
	"math/bits"
	"time"
)

const (
	daySeconds = 24 * 3600
	// From 1901 to 2099 the calendar repeats every four years. firstDay is 1901-01-01, in days since 1970.
	firstYear, firstDay = 1901, -25_202
	usualDays           = 72_684
)

// fourYears has for each day the characters -MM-DD and, in the highest byte, the years that have passed.
var fourYears = func() (days [4*365 + 1]uint64) {
	const dashes = 0x30302d30302d // -00-00
	for i := range days {
		year, month, day := time.Unix(int64(firstDay+i)*daySeconds, 0).UTC().Date()
		days[i] = twoDigits(uint32(month))<<8 | twoDigits(uint32(day))<<32 | dashes | uint64(year-firstYear)<<56
	}
	return days
}()

func twoDigits(n uint32) uint64 { return uint64(fourDigits[n] >> 16) }

// Date appends a count of days since 1970.
func Date(dst []byte, day int64) []byte {
	if uint64(day-firstDay) >= usualDays {
		return time.Unix(day*daySeconds, 0).UTC().AppendFormat(dst, time.DateOnly)
	}
	const cycle = uint32(len(fourYears))
	days := uint32(day - firstDay)
	date := fourYears[days%cycle]
	year := firstYear + 4*(days/cycle) + uint32(date>>56)
	dst = appendFirst(dst, uint64(fourDigits[year])|zeros, len("2006"))
	return appendFirst(dst, date, len("-01-02"))
}

// Timestamp appends seconds since 1970, and nanoseconds. Either may be negative, and the second above 10^9.
func Timestamp(dst []byte, seconds, nanos int64) []byte {
	if uint64(nanos) >= 1e9 {
		t := time.Unix(seconds, nanos)
		seconds, nanos = t.Unix(), int64(t.Nanosecond())
	}
	day, second := seconds/daySeconds, seconds%daySeconds
	if second < 0 {
		day, second = day-1, second+daySeconds
	}
	return Clock(append(Date(dst, day), ' '), second, nanos)
}

// Clock appends a time of day, from the seconds since midnight.
func Clock(dst []byte, seconds, nanos int64) []byte {
	const colons = 0x30303a30303a3030 // 00:00:00
	s := uint32(seconds)
	dst = appendFirst(dst, twoDigits(s/3600)|twoDigits(s/60%60)<<24|twoDigits(s%60)<<48|colons, 8)
	if nanos == 0 {
		return dst
	}
	rest := eightDigits(uint32(nanos % 1e8))
	dst = append(dst, '.', '0'+byte(nanos/1e8))
	return appendFirst(dst, rest|zeros, 8-bits.LeadingZeros64(rest)/8)
}
