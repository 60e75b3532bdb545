package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/vtm/vtm/merge/internal/column"
	"github.com/vtm/vtm/merge/internal/record"
	"github.com/vtm/vtm/merge/internal/spell"
	"github.com/vtm/vtm/vertica"
)

const (
	// julianEpoch is the number of 1970-01-01 among Julian days.
	julianEpoch    = 2_440_588
	gregorianStart = "1582-10-15"
)

// usualCounts is about 290 years in that unit. From 1970 on, those have four digits and one calendar.
func usualCounts(unit time.Duration) uint64 { return uint64(math.MaxInt64 / unit) }

// timestamps spells counts of the unit since 1970. With no unit it spells INT96, which has nanoseconds and a Julian
// day.
func timestamps(to *column.Column, utc bool, unit time.Duration) speller {
	s := speller{kind: record.String, dated: true, fits: to.TakesAsIs(vertica.KindTimestamp, 0)}
	if unit != 0 {
		s.usual = usualCounts(unit)
	}
	zone := ""
	switch {
	case utc && s.fits == 0:
		zone = "Z"
	case utc && vertica.ParseType(to.Type).Zoned:
		zone = "+00:00"
		s.fits += len(zone)
	}
	stamp := func(dst []byte, seconds, nanos int64) []byte {
		if zone == "" {
			return spell.Timestamp(dst, seconds, nanos)
		}
		return append(spell.Timestamp(dst, seconds, nanos), zone...)
	}
	switch unit { // to divide by a constant is many times faster
	case time.Millisecond:
		s.number = func(dst []byte, n int64) []byte { return stamp(dst, n/1e3, n%1e3*1e6) }
	case time.Microsecond:
		s.number = func(dst []byte, n int64) []byte { return stamp(dst, n/1e6, n%1e6*1e3) }
	case time.Nanosecond:
		s.number = func(dst []byte, n int64) []byte { return stamp(dst, n/1e9, n%1e9) }
	default:
		s.bytes = func(dst, b []byte) []byte {
			day := int64(int32(binary.LittleEndian.Uint32(b[8:]))) - julianEpoch
			return stamp(dst, day*24*3600, int64(binary.LittleEndian.Uint64(b)))
		}
	}
	return s
}

func times(unit time.Duration, utc bool) func([]byte, int64) []byte {
	zone := ""
	if utc {
		zone = "Z"
	}
	return func(dst []byte, n int64) []byte {
		if n < 0 || n >= int64(24*time.Hour/unit) {
			return fmt.Appendf(dst, "%d times %s after midnight", n, unit) // which is no time of day, and is refused
		}
		n *= int64(unit)
		return append(spell.Clock(dst, n/1e9, n%1e9), zone...)
	}
}

func appendInterval(dst, b []byte) []byte {
	order := binary.LittleEndian
	return fmt.Appendf(dst, "%d months %d days %d ms", order.Uint32(b), order.Uint32(b[4:]), order.Uint32(b[8:]))
}
