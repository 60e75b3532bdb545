package column

import (
	"encoding/hex"
	"time"

	"github.com/vtm/vtm/merge/internal/record"
	"github.com/vtm/vtm/vertica"
)

// Encoder checks and encodes the values of one column. It serves one goroutine.
type Encoder struct {
	Column

	// How the current file is read.
	decoded     bool
	order, mark reading
	plainPoint  bool // see trustsPoint
	sample      sampledNumbers
	versions    versions

	// These are reused for each value.
	number  number
	scratch []byte

	values, bytes int64 // see Tally
	added         int   // the bytes of the latest value, or -1 for NULL
}

// NewEncoder returns a column's encoder. A column that the table lacks gets its type with the survey's help.
func NewEncoder(c *Column, survey *Survey) *Encoder {
	e := &Encoder{Column: *c}
	if c.Extra {
		e.setType(survey.sqlType(c))
		e.versions.possible = e.IsGuessedNumber()
	}
	return e
}

// AppendFitting takes the place of Append for the first fields, as long as they are short and [record.Fitting], or are
// a NULL that the column allows. It appends each after a delimiter, and returns how many there were. It makes no call,
// so that its variables stay in registers.
func AppendFitting(dst []byte, encoders []*Encoder, fields []record.Field, data []byte) ([]byte, int) {
	const short = record.Short
	at := len(dst)
	for i, c := range encoders[:len(fields)] {
		field := &fields[i]
		from, size := int(uint32(field.From)), int(field.To-field.From)
		if size > short || from+short > cap(data) || at+1+short > cap(dst) {
			return dst[:at], i
		}
		room := dst[at : at+1+short : at+1+short]
		room[0] = CopyDelimiter
		switch {
		case field.Kind == record.Fitting:
			c.count(size)
			record.CopyShort(room[1:], data[from:from+short:from+short])
		case field.Kind == record.Null && !c.Key && !c.NotNull:
			c.added = -1
			size = copy(room[1:], CopyNull)
		default:
			return dst[:at], i
		}
		at += 1 + size
	}
	return dst[:at], len(fields)
}

func (c *Encoder) count(size int) {
	c.added = size
	c.values++
	c.bytes += int64(size)
}

// Append encodes a field. The line is remembered if the value settles how others are read.
func (c *Encoder) Append(dst, v []byte, kind record.Kind, line int64) ([]byte, *record.Error) {
	if c.Extra {
		if err := c.checkSpelling(v, kind); err != nil {
			return dst, err.In(c.Name).Showing(string(v)).OfFile()
		}
	}
	plain := kind == record.Fitting
	if !plain && len(v) > 0 && kind > record.Null && c.form == nil {
		// Most values are already as COPY wants them. These checks find those quickly, and may say no to any value.
		switch c.typ.Kind {
		case vertica.KindText:
			plain = len(v) <= c.typ.Size && v[0] != ' ' && v[len(v)-1] != ' ' && textNeeds(v) == 0
		case vertica.KindInteger, vertica.KindNumeric, vertica.KindFloat:
			pointIsDecimal := kind.IsNumber() || c.mark.choice == point && c.mark.used && !c.versions.possible
			plain = kind != record.Float32 && c.isPlainNumber(v, pointIsDecimal)
		case vertica.KindDate:
			plain = len(v) == len(time.DateOnly) && isISODate(v)
		case vertica.KindTimestamp:
			plain = len(v) == len(time.DateTime) && v[10] == ' ' && isISODate(v) && isISOClock(v[11:])
		case vertica.KindBoolean:
			if (string(v) == "true" || string(v) == "false") && len(c.rules.nulls) == 0 {
				plain, v = true, v[:1]
			}
		}
	}
	if !plain || c.isMarker(v) {
		dst, err := c.appendChecked(dst, v, kind, line)
		if err != nil && c.Extra && c.form == nil {
			c.blameGuess(err, v)
		}
		return dst, err
	}
	c.count(len(v))
	return record.AppendShort(dst, v), nil
}

func (c *Encoder) appendChecked(dst, v []byte, kind record.Kind, line int64) ([]byte, *record.Error) {
	v, null := c.Value(v, kind)
	if null {
		c.added = -1
		switch {
		case c.Key:
			return dst, record.Refuse("there is no value: NULL matches no row, and this is a key column").In(c.Name)
		case c.NotNull:
			return dst, record.Refuse("there is no value, and the column is NOT NULL").In(c.Name)
		}
		return append(dst, CopyNull...), nil
	}
	c.added = len(v)
	dst, err := c.appendValue(dst, v, kind, line)
	if err != nil {
		return dst, c.explain(err, v, kind)
	}
	c.values++
	c.bytes += int64(c.added)
	return dst, nil
}

// Undo takes the latest value out of the tally, because another value of its row was refused.
func (c *Encoder) Undo() {
	if c.added >= 0 {
		c.values--
		c.bytes -= int64(c.added)
	}
}

func (c *Encoder) appendValue(dst, v []byte, kind record.Kind, line int64) ([]byte, *record.Error) {
	if c.form != nil {
		return c.appendParsed(dst, v, kind)
	}
	switch c.typ.Kind {
	case vertica.KindText:
		return c.appendText(dst, v)
	case vertica.KindFloat:
		if kind == record.Float || kind == record.Float32 {
			return appendBinaryFloat(dst, v, kind)
		}
		return c.appendNumber(dst, v, kind, line)
	case vertica.KindInteger, vertica.KindNumeric:
		return c.appendNumber(dst, v, kind, line)
	case vertica.KindDate, vertica.KindTimestamp:
		return c.appendDate(dst, v, line)
	case vertica.KindTime:
		return c.appendTime(dst, v)
	case vertica.KindInterval:
		return c.appendInterval(dst, v)
	case vertica.KindBoolean:
		return appendBoolean(dst, v)
	case vertica.KindUUID:
		if kind == record.Bytes && len(v) == 16 {
			c.scratch = hex.AppendEncode(c.scratch[:0], v)
			v = c.scratch
		}
		return appendUUID(dst, v)
	default:
		if kind == record.Bytes {
			return c.appendBytes(dst, v)
		}
		return c.appendBinary(dst, v)
	}
}

// explain gives a value's refusal its likeliest cause.
func (c *Encoder) explain(err *record.Error, v []byte, kind record.Kind) *record.Error {
	bad := record.CheckText(v, c.decoded)
	switch {
	case kind == record.Bytes:
		if bad != nil && c.IsText() {
			err = record.Refuse("these bytes are not UTF-8 text").Advise("load them into a VARBINARY column")
		}
	case bad != nil:
		err = bad
	case c.IsText() || kind.IsNumber():
	case kind == record.Nested:
		err = record.Refuse("a JSON object or array can go only into a text column, and this is %s", c.Type)
	case string(v) == `\N`:
		err = record.Refuse("this is not a value of type %s", c.Type).
			Advise(`name the program that wrote the file with --dialect postgres, mysql or hive or, ` +
				`for other files, pass --null '\N'`)
	case resemblesNull(v):
		err = record.Refuse("this is not a value of type %s", c.Type).
			Advise("if it stands for NULL in every column, say so with --null, " +
				"and add --null '' if empty text is NULL too")
	}
	return err.In(c.Name).Showing(string(v))
}

// resemblesNull reports whether some program writes v for NULL.
func resemblesNull(v []byte) bool {
	return oneOf(v, "null", "na", "n/a", "#n/a", "nan", "nat", "none", "nil", "(null)", "-", `\n`,
		"0000-00-00", "0000-00-00 00:00:00")
}

// rounded refuses a value that is finer than its column. A rounded key could be another row's, so --round is no advice
// for it.
func (c *Encoder) rounded(format string, args ...any) *record.Error {
	err := record.Refuse("it would be rounded: "+format, args...)
	if c.Key {
		return err.Advise("correct it in the file, or change the column's type")
	}
	return err.Advise("allow that with --round " + c.Name + ", or change the column's type")
}

// Tally is what the rows so far hold in one column. A server that
// read NULL, an empty value or an escape otherwise than meant holds another.
type Tally struct {
	Values int64 // that are not NULL
	// Bytes is their length, if Sized: in text and binary types that are not padded.
	Bytes int64
	Sized bool
}

// Tally counts the values that were encoded.
func (c *Encoder) Tally() Tally {
	if (c.IsText() || c.typ.Kind == vertica.KindBinary) && !c.typ.Padded {
		return Tally{Values: c.values, Bytes: c.bytes, Sized: true}
	}
	return Tally{Values: c.values}
}
