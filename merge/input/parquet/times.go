package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	pq "github.com/parquet-go/parquet-go"
)

const (
	daySeconds = 24 * 3600
	// julianEpoch is the number of 1970-01-01 among Julian days.
	julianEpoch = 2_440_588
)

func timestamps(unit time.Duration, utc bool) func([]byte, *pq.Value) []byte {
	perSecond := int64(time.Second / unit)
	return func(dst []byte, v *pq.Value) []byte {
		n := v.Int64()
		return appendTimestamp(dst, time.Unix(n/perSecond, n%perSecond*int64(unit)), utc)
	}
}

// appendInt96 reads nanoseconds and a Julian day, which Spark and Hive write in UTC.
func appendInt96(dst []byte, v *pq.Value) []byte {
	b := v.ByteArray()
	day := int64(int32(binary.LittleEndian.Uint32(b[8:]))) - julianEpoch
	return appendTimestamp(dst, time.Unix(day*daySeconds, int64(binary.LittleEndian.Uint64(b))), true)
}

func times(unit time.Duration, utc bool) func([]byte, *pq.Value) []byte {
	return func(dst []byte, v *pq.Value) []byte {
		n := integer(v)
		if n < 0 || n >= int64(24*time.Hour/unit) {
			return fmt.Appendf(dst, "%d times %s after midnight", n, unit) // which is no time of day, and is refused
		}
		return appendClock(dst, time.Unix(0, n*int64(unit)).UTC(), utc)
	}
}

func appendInterval(dst []byte, v *pq.Value) []byte {
	b, order := v.ByteArray(), binary.LittleEndian
	return fmt.Appendf(dst, "%d months %d days %d ms", order.Uint32(b), order.Uint32(b[4:]), order.Uint32(b[8:]))
}

func appendTimestamp(dst []byte, t time.Time, utc bool) []byte {
	t = t.UTC()
	return appendClock(append(appendDate(dst, t), ' '), t, utc)
}

// appendDate and appendClock are several times faster than time.AppendFormat.
func appendDate(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	if year < 0 || year > 9999 {
		return t.AppendFormat(dst, time.DateOnly)
	}
	return append(dst, tens(year/100), ones(year/100), tens(year%100), ones(year), '-', tens(int(month)), ones(int(month)), '-', tens(day), ones(day))
}

func appendClock(dst []byte, t time.Time, utc bool) []byte {
	hour, minute, second := t.Clock()
	dst = append(dst, tens(hour), ones(hour), ':', tens(minute), ones(minute), ':', tens(second), ones(second))
	if nanos := t.Nanosecond(); nanos != 0 {
		point := len(dst)
		dst = bytes.TrimRight(strconv.AppendInt(dst, 1e9+int64(nanos), 10), "0")
		dst[point] = '.'
	}
	if utc {
		dst = append(dst, 'Z')
	}
	return dst
}

func tens(n int) byte { return '0' + byte(uint(n)/10) }
func ones(n int) byte { return '0' + byte(uint(n)%10) }
