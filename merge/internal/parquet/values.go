package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/vtm/vtm/merge/internal/column"
	"github.com/vtm/vtm/merge/internal/record"
	"github.com/vtm/vtm/merge/internal/spell"
	"github.com/vtm/vtm/vertica"
)

// speller writes a column's values as the text that the type checks read.
type speller struct {
	kind record.Kind
	// It has one of these, by the type in the file, or neither for bytes that stay as they are.
	number func(dst []byte, n int64) []byte
	bytes  func(dst, b []byte) []byte
	fits   int    // values up to this length need no check
	text   bool   // but only if their page has plain text
	dated  bool   // values start with a date
	usual  uint64 // numbers from 0 up to this are dates whose year needs no check
}

// olderTypes gives the logical type for the annotations that came before it.
var olderTypes = map[deprecated.ConvertedType]format.LogicalTypeValue{
	deprecated.UTF8: &format.StringType{}, deprecated.Enum: &format.StringType{}, deprecated.Json: &format.StringType{},
	deprecated.Date:            &format.DateType{},
	deprecated.TimeMillis:      &format.TimeType{IsAdjustedToUTC: true, Unit: pq.Millisecond.TimeUnit()},
	deprecated.TimeMicros:      &format.TimeType{IsAdjustedToUTC: true, Unit: pq.Microsecond.TimeUnit()},
	deprecated.TimestampMillis: &format.TimestampType{IsAdjustedToUTC: true, Unit: pq.Millisecond.TimeUnit()},
	deprecated.TimestampMicros: &format.TimestampType{IsAdjustedToUTC: true, Unit: pq.Microsecond.TimeUnit()},
	deprecated.Uint8:           &format.IntType{}, deprecated.Uint16: &format.IntType{},
	deprecated.Uint32: &format.IntType{}, deprecated.Uint64: &format.IntType{},
}

func newSpeller(e *format.SchemaElement, to *column.Column) (speller, *record.Error) {
	logical := e.LogicalType.Value
	switch older := e.ConvertedType; {
	case logical != nil || !older.Valid:
	case older.V == deprecated.Decimal:
		logical = &format.DecimalType{Scale: e.Scale.V}
	case older.V == deprecated.Interval:
		return speller{kind: record.String, bytes: appendInterval}, nil
	default:
		logical = olderTypes[older.V]
	}
	if e.Type.V == format.Int96 {
		return timestamps(to, true, 0), nil
	}
	isInteger := e.Type.V == format.Int32 || e.Type.V == format.Int64
	switch logical.(type) {
	case nil, *format.IntType, *format.DecimalType:
		if isInteger && vertica.ParseType(to.Type).Kind == vertica.KindInterval {
			return speller{}, record.Refuse("the file has a number with no unit, and the table has %s", to.Type).
				Advise("write it as text, such as 90 seconds")
		}
	}
	switch t := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return speller{
			kind: record.String,
			text: true,
			fits: to.TakesAsIs(vertica.KindText, 0),
		}, nil
	case *format.UUIDType:
		if !to.IsBinary() {
			return speller{kind: record.String, bytes: appendUUID}, nil
		}
	case *format.Float16Type:
		return speller{kind: record.Float32, bytes: appendFloat16}, nil
	case *format.DecimalType:
		if t.Scale < 0 || t.Scale > 1024 {
			return speller{}, record.Refuse("a decimal of scale %d cannot be loaded", t.Scale)
		}
		return decimals(to, isInteger, int(t.Scale)), nil
	case *format.DateType:
		return speller{
			kind:   record.String,
			dated:  true,
			fits:   to.TakesAsIs(vertica.KindDate, 0),
			usual:  usualCounts(24 * time.Hour),
			number: spell.Date,
		}, nil
	case *format.TimestampType:
		return timestamps(to, t.IsAdjustedToUTC, t.Unit.Value.Duration()), nil
	case *format.TimeType:
		return speller{kind: record.String, number: times(t.Unit.Value.Duration(), t.IsAdjustedToUTC)}, nil
	case *format.IntType:
		if !t.IsSigned {
			return speller{
				kind:   record.Number,
				number: unsigned(e.Type.V),
				fits:   to.TakesAsIs(vertica.KindNumeric, 0),
			}, nil
		}
	}
	return physicalSpeller(e.Type.V, to), nil
}

// physicalSpeller is for a column whose logical type, if it has one, changes nothing.
func physicalSpeller(physical format.Type, to *column.Column) speller {
	switch physical {
	case format.Int32, format.Int64:
		return decimals(to, true, 0)
	case format.Boolean:
		if to.TakesAsIs(vertica.KindBoolean, 0) > 0 {
			return speller{
				kind:   record.String,
				fits:   1,
				number: func(dst []byte, n int64) []byte { return append(dst, "ft"[n&1]) },
			}
		}
		return speller{
			kind:   record.String,
			number: func(dst []byte, n int64) []byte { return strconv.AppendBool(dst, n != 0) },
		}
	case format.Float:
		return speller{kind: record.Float32, number: func(dst []byte, bits int64) []byte {
			return spell.Float(dst, float64(math.Float32frombits(uint32(bits))), 32)
		}}
	case format.Double:
		return speller{kind: record.Float, number: func(dst []byte, bits int64) []byte {
			return spell.Float(dst, math.Float64frombits(uint64(bits)), 64)
		}}
	default:
		return speller{kind: record.Bytes}
	}
}

func unsigned(physical format.Type) func([]byte, int64) []byte {
	if physical == format.Int32 {
		return func(dst []byte, n int64) []byte { return spell.Int(dst, int64(uint32(n))) }
	}
	return func(dst []byte, n int64) []byte { return strconv.AppendUint(dst, uint64(n), 10) }
}

func appendUUID(dst, id []byte) []byte {
	for i, b := range id {
		if i == 4 || i == 6 || i == 8 || i == 10 {
			dst = append(dst, '-')
		}
		dst = hex.AppendEncode(dst, []byte{b})
	}
	return dst
}

func appendFloat16(dst, b []byte) []byte {
	bits := binary.LittleEndian.Uint16(b)
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		f = math.Inf(1)
	case exponent == 0x1f:
		f = math.NaN()
	}
	return spell.Float(dst, math.Copysign(f, float64(int16(bits))), 32)
}

// decimals spells whole numbers, with their point moved left. Those that are bytes have any width, in two's complement.
func decimals(to *column.Column, isInteger bool, scale int) speller {
	s := speller{kind: record.Number, fits: to.TakesAsIs(vertica.KindNumeric, scale)}
	var wide, modulus big.Int
	switch {
	case isInteger && scale == 0:
		s.number = spell.Int
	case isInteger:
		s.number = func(dst []byte, n int64) []byte { return spell.Decimal(dst, n, scale) }
	default:
		s.bytes = func(dst, b []byte) []byte {
			if n, fits := narrow(b); fits {
				return spell.Decimal(dst, n, scale)
			}
			wide.SetBytes(b)
			if int8(b[0]) < 0 {
				wide.Sub(&wide, modulus.Lsh(modulus.SetInt64(1), uint(8*len(b))))
			}
			return spell.MovePoint(wide.Append(dst, 10), len(dst), scale)
		}
	}
	return s
}

// narrow reads a big-endian number, if it fits 64 bits.
func narrow(b []byte) (n int64, fits bool) {
	if len(b) > 0 && int8(b[0]) < 0 {
		n = -1
	}
	for _, digit := range b {
		if n<<8>>8 != n {
			return 0, false
		}
		n = n<<8 | int64(digit)
	}
	return n, true
}
