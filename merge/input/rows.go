package input

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/vtm/vtm/vertica"
)

// errFull ends a sample that has used up its memory.
var errFull = errors.New("the sample is full")

// nextRow moves the scanner to the next row of data and checks its shape.
func (r *Reader) nextRow() error {
	s := r.scan
	for {
		if s.held && s.full() {
			return errFull
		}
		if err := s.next(); err != nil {
			return err
		}
		if r.emptyRow() {
			continue
		}
		if r.repeatsHeader() {
			// Files that were joined end to end. A name cannot be a number or a date.
			if r.hasTyped() {
				continue
			}
			return refuse("this row repeats the header, and could also be data").
				mend("", "remove it, or load the file with no header line").at(s.line)
		}
		return r.checkWidth()
	}
}

// hasTyped reports whether some column cannot hold arbitrary text.
func (r *Reader) hasTyped() bool {
	return slices.ContainsFunc(r.columns, func(c *column) bool { return c.typ.Kind != vertica.KindText && !c.extra })
}

// emptyRow reports whether the row is only separators and spaces. Quotes make
// an empty string a value, unless the writer quoted every field of every type.
func (r *Reader) emptyRow() bool {
	s := r.scan
	quotes := 0
	for i := range s.fields {
		v, quoted := s.field(i)
		if len(trim(v)) > 0 || quoted && len(v) > 0 {
			return false
		}
		if quoted {
			quotes++
		}
	}
	if quotes > 0 {
		return quotes == len(s.fields) && r.hasTyped()
	}
	// In a file of one text column, spaces are the value.
	first, _ := s.field(0)
	return len(first) == 0 || r.maxWidth > 1 || r.trim || r.hasTyped()
}

func (r *Reader) repeatsHeader() bool {
	s := r.scan
	if len(s.fields) < len(r.header) || len(r.header) == 1 && !r.hasTyped() {
		return false
	}
	for i, name := range r.header {
		v, _ := s.field(i)
		v = trim(bytes.TrimPrefix(v, []byte(byteOrderMark)))
		if len(v) != len(name) || !strings.EqualFold(string(v), name) {
			return false
		}
	}
	return true
}

// checkWidth refuses even an empty field too many: it is what a stray separator
// leaves in a row whose last value is NULL. Rows may leave out the header's
// unnamed last columns, if all of them do.
func (r *Reader) checkWidth() error {
	s := r.scan
	n := len(s.fields)
	if r.width == 0 {
		r.width = min(max(n, len(r.header)), r.maxWidth)
	}
	if n != r.width {
		text := s.text()
		err := checkText(text, r.decoded)
		switch {
		case err != nil:
		case n < r.width:
			err = refuse("too few fields: %d, where %d are expected", n, r.width)
		default:
			err = refuse("too many fields: %d, where %d are expected", n, r.width).
				mend("", "a value that holds a "+separatorName(s.sep)+" needs double quotes around it")
		}
		return err.at(s.line).showing(string(text))
	}
	for _, i := range r.unnamed {
		if i >= n {
			break
		}
		if v, _ := s.field(i); len(trim(v)) > 0 {
			err := refuse("the header gives this column no name").
				mend("--ignore-columns", "name it, or leave it out with --ignore-columns '"+position(i)+"'")
			err.Column = position(i)
			return err.at(s.line).showing(string(v))
		}
	}
	return nil
}
