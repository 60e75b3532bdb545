// Package input reads a user's delimited file, checks each value against
// the Vertica type of its column, and encodes the rows for COPY FROM STDIN.
//
// COPY cuts, rounds and skips in silence, so nothing is left for it to decide:
// a value goes out in one plain spelling, or the file is refused with an
// [*Error]. The input is read once, in order, and memory does not grow with it.
package input

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/vtm/vtm/vertica"
)

const (
	// MaxRecord is the most bytes that one row of the file may take.
	MaxRecord = 8 << 20
	// SampleRows is how many rows settle the date order and the decimal mark.
	SampleRows = 10_000
	// BlockSize is the size at which [Reader.Next] ends a block.
	BlockSize = 64 << 10

	// sampleBytes ends the sample early, because it is held in memory.
	sampleBytes = 24 << 20
)

// Column is a column of the target table.
type Column struct {
	Name    string
	Type    string // as in v_catalog.columns.data_type, such as numeric(10,2)
	NotNull bool
}

// Options holds the user's flags. The zero value suits most files.
type Options struct {
	Columns     []string // --columns: the fields of a file that has no header
	Ignore      []string // --ignore-columns: names, or positions such as #3
	Map         []string // --map: each SOURCE=column, as typed
	Extra       []string // --latest-by columns that only the file has
	Mentioned   []string // words of --delete-when: a column of such a name is loaded like one of Extra, if the file has it
	Null        string   // --null: the marker, in place of the empty field
	Encoding    string   // --encoding: a WHATWG name; empty is UTF-8
	DateOrder   string   // --date-order: dmy or mdy
	DecimalMark string   // --decimal-mark: point or comma
	Delimiter   string   // --delimiter: a character, or comma, semicolon, tab or bar
	Trim        bool     // --trim: spaces around text that is not quoted are layout
}

// Detected says how the file is being read. A reading that no value has called
// for is empty, and one that differs between columns is "by column".
type Detected struct {
	Gzip        bool   `json:"gzip"`
	Separator   string `json:"separator,omitempty"`   // empty for a file of one column
	HeaderLine  int64  `json:"header_line,omitempty"` // 0 with Options.Columns
	DateOrder   string `json:"date_order,omitempty"`
	DecimalMark string `json:"decimal_mark,omitempty"`
}

// String is a phrase for the plan.
func (d Detected) String() string {
	parts := []string{"one column", "no header"}
	if d.Separator != "" {
		parts[0] = d.Separator + "-separated"
	}
	if d.HeaderLine > 0 {
		parts[1] = fmt.Sprintf("header on line %d", d.HeaderLine)
	}
	if d.DateOrder != "" {
		parts = append(parts, "dates "+d.DateOrder)
	}
	if d.DecimalMark != "" {
		parts = append(parts, "decimal "+d.DecimalMark)
	}
	if d.Gzip {
		parts = append(parts, "gzip")
	}
	return strings.Join(parts, ", ")
}

// Reader turns a file into blocks of COPY data. It serves one goroutine.
type Reader struct {
	scan    *scanner
	gzip    bool
	decoded bool // --encoding is in use, so U+FFFD stands for an unmapped byte
	null    string
	trim    bool

	headerLine int64
	header     []string  // the file's own names, without unnamed ones at the end
	maxWidth   int       // fields in the header, with those unnamed ones
	width      int       // fields in every row; 0 until the first
	unnamed    []int     // fields that have no name, and so must be empty
	columns    []*column // the fields that are loaded

	rows int64
	err  error
}

// Open finds the file's header, matches it to the target's columns and reads
// the sample. Refused input and wrong options give an [*Error]; any other error
// is one that in returned.
func Open(in io.Reader, target []Column, opt Options) (*Reader, error) {
	set, err := parseOptions(opt)
	if err != nil {
		return nil, err
	}
	src, err := openSource(in, set.encoding)
	if err != nil {
		return nil, err
	}
	r := &Reader{scan: newScanner(src), gzip: src.gzip, decoded: set.encoding != nil, null: opt.Null, trim: opt.Trim}
	if err := r.readHeader(newNames(target, opt), opt.Columns, set.separator); err != nil {
		return nil, err
	}
	if err := r.sample(set); err != nil {
		return nil, err
	}
	return r, nil
}

// Columns lists what each row holds after its line number: the file's columns
// that are loaded, in the file's order and the target's spelling. A column of
// Options.Extra has a type that puts its values in order.
func (r *Reader) Columns() []Column {
	out := make([]Column, len(r.columns))
	for i, c := range r.columns {
		out[i] = c.Column
	}
	return out
}

// Rows is the number of rows that Next has handed out.
func (r *Reader) Rows() int64 { return r.rows }

// Detected says how the rows so far were read.
func (r *Reader) Detected() Detected {
	d := Detected{Gzip: r.gzip, HeaderLine: r.headerLine}
	if r.maxWidth > 1 {
		d.Separator = separatorName(r.scan.sep)
	}
	d.DateOrder = r.describe(func(c *column) reading { return c.order })
	d.DecimalMark = r.describe(func(c *column) reading { return c.mark })
	return d
}

// Next appends about BlockSize bytes of whole rows to dst, encoded for
// [CopyOptions]. Each row starts with its line number in the file, so blocks
// may be loaded in any order. Next never returns rows with an error; after the
// last row the error is io.EOF. After any other, earlier blocks must be thrown
// away: a late row can show that they were misread.
func (r *Reader) Next(dst []byte) ([]byte, error) {
	start, rows := len(dst), int64(0)
	for r.err == nil && len(dst)-start < BlockSize {
		if r.err = r.nextRow(); r.err == nil {
			dst, r.err = r.appendRow(dst)
			rows++
		}
	}
	if r.err != nil && (rows == 0 || !errors.Is(r.err, io.EOF)) {
		return dst[:start], r.err
	}
	r.rows += rows
	return dst, nil
}

func (r *Reader) appendRow(dst []byte) ([]byte, error) {
	s := r.scan
	dst = strconv.AppendInt(dst, s.line, 10)
	for _, c := range r.columns {
		dst = append(dst, copyDelimiter)
		v, null := r.value(c)
		var err *Error
		switch {
		case null && c.NotNull:
			err = refuse("there is no value, and the column is NOT NULL")
		case null:
			dst = append(dst, copyNull...)
		case c.typ.Kind == vertica.KindText:
			dst, err = c.appendText(dst, v, r.decoded)
		default:
			dst, err = c.appendValue(dst, v, s.line)
		}
		if err != nil {
			return dst, r.locate(err, c, v)
		}
		if !null {
			c.tally(v)
		}
	}
	return append(dst, '\n'), nil
}

// value returns the column's field in the current row, and whether it is NULL.
func (r *Reader) value(c *column) (v []byte, null bool) {
	v, quoted := r.scan.field(c.field)
	if c.typ.Kind == vertica.KindText {
		if r.trim && !quoted {
			v = trim(v)
		}
		return v, !quoted && string(v) == r.null
	}
	v = trim(v)
	return v, len(v) == 0 || string(v) == r.null
}

// locate completes a value's refusal with the place where it stands.
func (r *Reader) locate(err *Error, c *column, v []byte) *Error {
	if bad := checkText(v, r.decoded); bad != nil {
		err = bad
	} else if c.typ.Kind != vertica.KindText && looksNull(v) {
		err = refuse("this is not a value of type %s", c.Type).mend("--null", "if it stands for NULL, say so with --null")
	}
	err.Line, err.Column, err.Value = r.scan.line, c.Name, shorten(string(v))
	return err
}

func looksNull(v []byte) bool {
	return oneOf(v, "null", `\n`, "na", "n/a", "#n/a", "nan", "nat", "none", "nil", "(null)", "-")
}
