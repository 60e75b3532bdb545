// Package govalues spells rows of Go values, as the readers of files spell theirs.
package govalues

import (
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/vtm/vtm/merge/internal/column"
	"github.com/vtm/vtm/merge/internal/record"
	"github.com/vtm/vtm/merge/internal/spell"
	"github.com/vtm/vtm/vertica"
)

// Speller adds rows to batches.
type Speller struct {
	columns []*column.Column // nil for one that is ignored
	fields  []field
	row     int64
}

// field is what a column needs of its values.
type field struct {
	typ vertica.Type
	// Values up to these lengths need no check.
	integerFits, booleanFits, timeFits int
	err                                error // why the latest value has no spelling
}

// New matches the names of a row's values to columns.
func New(headings []string, names *column.Names) (*Speller, error) {
	if i := slices.Index(headings, ""); i >= 0 {
		return nil, record.Refuse("this column has no name").In(column.Position(i))
	}
	columns, err := names.Bind(headings)
	if err != nil {
		return nil, err
	}
	s := &Speller{columns: columns, fields: make([]field, len(columns))}
	for i, c := range columns {
		if c == nil {
			continue
		}
		f := &s.fields[i]
		f.typ = vertica.ParseType(c.Type)
		f.integerFits = c.TakesAsIs(vertica.KindNumeric, 0)
		f.booleanFits = c.TakesAsIs(vertica.KindBoolean, 0)
		if f.typ.Kind.HasDate() {
			f.timeFits = c.TakesAsIs(f.typ.Kind, 0)
		}
	}
	return s, nil
}

// Columns returns the column of each value, or nil for one that is not loaded.
func (s *Speller) Columns() []*column.Column { return s.columns }

// Add spells a row. What it refuses is a mistake in the program, and not a bad row.
func (s *Speller) Add(b *record.Batch, values []any) error {
	s.row++
	if len(values) != len(s.columns) {
		return record.Refuse("the row has %d values for %d columns", len(values), len(s.columns)).At(s.row)
	}
	first, data := len(b.Fields), b.Data
	b.Fields = slices.Grow(b.Fields, len(values))[:first+len(values)]
	fields := b.Fields[first:]
	for i, value := range values {
		start, kind := len(data), record.Null
		if s.columns[i] != nil {
			data, kind = s.fields[i].append(data, value)
		}
		if kind == record.Absent {
			return record.Refuse("%v", s.fields[i].err).At(s.row).In(s.columns[i].Name)
		}
		fields[i] = record.Field{From: int32(start), To: int32(len(data)), Kind: kind}
	}
	if len(data)-len(b.Data) > record.MaxRow {
		return record.TooLong(s.row)
	}
	b.Data = data
	b.Rows = append(b.Rows, record.Row{Line: s.row, First: int32(first), Width: int32(len(values))})
	return nil
}

// append returns the kind Absent for a value that has no spelling. The usual types and their pointers have cases of
// their own, because with reflection rows are slower than a CSV file.
func (f *field) append(dst []byte, value any) ([]byte, record.Kind) {
	switch v := value.(type) {
	case nil:
	case string:
		return append(dst, v...), record.String
	case int:
		return f.appendInt(dst, int64(v))
	case int64:
		return f.appendInt(dst, v)
	case float64:
		return spell.Float(dst, v, 64), record.Float
	case bool:
		return f.appendBool(dst, v)
	case *string:
		if v != nil {
			return append(dst, *v...), record.String
		}
	case *int64:
		if v != nil {
			return f.appendInt(dst, *v)
		}
	case *float64:
		if v != nil {
			return spell.Float(dst, *v, 64), record.Float
		}
	case *bool:
		if v != nil {
			return f.appendBool(dst, *v)
		}
	case time.Time:
		return f.appendTime(dst, v)
	case *time.Time:
		if v != nil {
			return f.appendTime(dst, *v)
		}
	case time.Duration:
		return append(spell.Decimal(dst, int64(v), 9), " seconds"...), record.String
	case *time.Duration:
		if v != nil {
			return f.append(dst, *v)
		}
	case driver.Valuer:
		if held := reflect.ValueOf(v); held.Kind() != reflect.Pointer || !held.IsNil() {
			return f.appendValuer(dst, v)
		}
	default:
		return f.appendByKind(dst, reflect.ValueOf(value))
	}
	return dst, record.Null
}

func (f *field) appendValuer(dst []byte, v driver.Valuer) ([]byte, record.Kind) {
	plain, err := v.Value()
	if _, again := plain.(driver.Valuer); again {
		err = fmt.Errorf("the method Value of %T returns another Valuer", v)
	}
	if err != nil {
		f.err = err
		return dst, record.Absent
	}
	return f.append(dst, plain)
}

// appendByKind serves the other sizes, named types, and their pointers.
func (f *field) appendByKind(dst []byte, given reflect.Value) ([]byte, record.Kind) {
	v := reflect.Indirect(given)
	switch v.Kind() {
	case reflect.Invalid:
		return dst, record.Null
	case reflect.String:
		return append(dst, v.String()...), record.String
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return f.appendInt(dst, v.Int())
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return strconv.AppendUint(dst, v.Uint(), 10), record.Number
	case reflect.Float32:
		return spell.Float(dst, v.Float(), 32), record.Float32
	case reflect.Float64:
		return spell.Float(dst, v.Float(), 64), record.Float
	case reflect.Bool:
		return f.appendBool(dst, v.Bool())
	case reflect.Pointer, reflect.Interface:
		return f.append(dst, v.Interface())
	case reflect.Slice:
		if v.IsNil() {
			return dst, record.Null
		}
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return append(dst, v.Bytes()...), record.Bytes
		}
	default:
	}
	f.err = fmt.Errorf("a value of type %s cannot be loaded; yield it as a string", given.Type())
	return dst, record.Absent
}

func (f *field) appendInt(dst []byte, n int64) ([]byte, record.Kind) {
	text := spell.Int(dst, n)
	if len(text)-len(dst) <= f.integerFits {
		return text, record.Fitting
	}
	return text, record.Number
}

func (f *field) appendBool(dst []byte, truth bool) ([]byte, record.Kind) {
	text := strconv.AppendBool(dst, truth)
	if f.booleanFits > 0 {
		return text[:len(dst)+len("t")], record.Fitting
	}
	return text, record.String
}

func (f *field) appendTime(dst []byte, t time.Time) ([]byte, record.Kind) {
	const (
		daySeconds = 24 * 3600
		// These are the starts of the years 1000 and 9999.
		firstUsual, lastUsual = -30_610_224_000, 253_370_764_800
	)
	_, offset := t.Zone()
	seconds, nanos := t.Unix(), int64(t.Nanosecond())
	var text []byte
	switch {
	case f.typ.Kind == vertica.KindDate && (seconds+int64(offset))%daySeconds == 0 && nanos == 0:
		text = spell.Date(dst, (seconds+int64(offset))/daySeconds)
	case f.typ.Kind == vertica.KindTime:
		return t.AppendFormat(dst, "15:04:05.999999999Z07:00"), record.String
	case f.typ.Kind == vertica.KindTimestamp && f.typ.Zoned:
		text = append(spell.Timestamp(dst, seconds, nanos), "+00:00"...)
	case f.typ.Kind == vertica.KindTimestamp && offset == 0:
		text = spell.Timestamp(dst, seconds, nanos)
	default:
		return t.AppendFormat(dst, time.RFC3339Nano), record.String
	}
	size := len(text) - len(dst)
	if f.typ.Zoned {
		size -= len("+00:00")
	}
	if size <= f.timeFits && firstUsual < seconds && seconds < lastUsual {
		return text, record.Fitting
	}
	return text, record.String
}
