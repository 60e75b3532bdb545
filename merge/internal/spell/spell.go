// Package spell writes typed values as the text that package column checks, and that COPY reads.
// It runs for every value of a feed, so it is quicker than strconv and time for the usual ones.
package spell

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// zeros is "00000000". Added to eight digits, it gives their characters.
const zeros = 0x3030303030303030

// fourDigits has a byte for each digit of a number. The first digit is in the lowest byte.
var fourDigits = func() (digits [1e4]uint32) {
	for n := 1; n < len(digits); n++ {
		digits[n] = digits[n/10]>>8 | uint32(n%10)<<24
	}
	return digits
}()

// eightDigits is the same for a number below 10^8.
func eightDigits(n uint32) uint64 { return uint64(fourDigits[n/1e4]) | uint64(fourDigits[n%1e4])<<32 }

// appendFirst appends the first few of eight characters.
func appendFirst(dst []byte, characters uint64, count int) []byte {
	return binary.LittleEndian.AppendUint64(dst, characters)[:len(dst)+count]
}

// Int appends a whole number.
func Int(dst []byte, n int64) []byte {
	if uint64(n) >= 1e8 {
		return longInt(dst, n)
	}
	digits := eightDigits(uint32(n))
	unused := bits.TrailingZeros64(digits|1<<56) / 8
	return appendFirst(dst, (digits|zeros)>>(8*unused), 8-unused)
}

func longInt(dst []byte, n int64) []byte {
	switch {
	case n == math.MinInt64:
		return strconv.AppendInt(dst, n, 10)
	case n < 0:
		return Int(append(dst, '-'), -n)
	}
	return appendFirst(Int(dst, n/1e8), eightDigits(uint32(n%1e8))|zeros, 8)
}

// Decimal appends a whole number, with its last digits as that many decimals.
func Decimal(dst []byte, n int64, scale int) []byte {
	if uint64(n) >= 1e8 || scale < 1 || scale > 7 {
		return MovePoint(Int(dst, n), len(dst), scale)
	}
	digits, whole := eightDigits(uint32(n)), 8-scale
	unused := min(bits.TrailingZeros64(digits)/8, whole-1)
	digits |= zeros
	dst = appendFirst(dst, digits>>(8*unused), whole-unused)
	return appendFirst(dst, '.'|digits>>(8*whole)<<8, 1+scale)
}

// MovePoint gives the whole number at text[start:] that many decimals.
func MovePoint(text []byte, start, scale int) []byte {
	if scale == 0 {
		return text
	}
	if text[start] == '-' {
		start++
	}
	if short := scale + 1 - (len(text) - start); short > 0 {
		text = slices.Insert(text, start, bytes.Repeat([]byte{'0'}, short)...)
	}
	text = append(text, 0)
	point := len(text) - 1 - scale
	for i := len(text) - 1; i > point; i-- {
		text[i] = text[i-1]
	}
	text[point] = '.'
	return text
}

// Float appends the shortest digits that give a float of that size back, but every digit of a whole number that an
// INTEGER could hold.
func Float(dst []byte, f float64, bitSize int) []byte {
	// Most floats are amounts. A decimal of at most 15 digits that gives the float back is its shortest.
	if n := int64(f*1e4 + 0.5); bitSize == 64 && 0 < f && f < 1e11 && float64(n)/1e4 == f {
		decimals := fourDigits[n%1e4]
		dst = Int(dst, n/1e4)
		if decimals == 0 {
			return dst
		}
		return appendFirst(dst, '.'|(uint64(decimals)|zeros)<<8, 5-bits.LeadingZeros32(decimals)/8)
	}
	switch size := math.Abs(f); {
	case size >= 1<<24 && size < 1e19 && f == math.Trunc(f):
		if f < 0 {
			dst = append(dst, '-')
		}
		return strconv.AppendUint(dst, uint64(size), 10)
	case size == 0, size >= 1e-6 && size < 1e19:
		return strconv.AppendFloat(dst, f, 'f', -1, bitSize)
	}
	return strconv.AppendFloat(dst, f, 'e', -1, bitSize)
}
