package input

import (
	"errors"
	"io"

	"github.com/vtm/vtm/vertica"
)

// choice is one of the two ways to read a date such as 01/02/2024, or a number
// such as 1.234. Zero is neither.
type choice uint8

const (
	dayFirst choice = iota + 1
	monthFirst
	point
	comma
)

func (c choice) String() string {
	return [...]string{"", "day first", "month first", "point", "comma"}[c]
}

// reading is a column's choice, and what settled it.
type reading struct {
	choice
	line int64 // of the value that settled it; 0 for a flag
	used bool  // some value of this column was read by it
}

// accept reports whether a value that allows only the given choice agrees with
// the reading. The first such value settles it.
func (r *reading) accept(only choice, line int64) bool {
	if r.choice == 0 {
		r.choice, r.line = only, line
	}
	r.used = true
	return r.choice == only
}

// contradiction is the refusal of a value that accept turned down.
func (r *reading) contradiction(what string, only choice, flag string) *Error {
	if r.line == 0 {
		return refuse("its %s is %s, but %s says %s", what, only, flag, r.choice).mend(flag, "check "+flag)
	}
	return refuse("its %s is %s, but line %d was read as %s", what, only, r.line, r.choice).
		mend(flag, "write all values one way, or set "+flag+" if the earlier ones were misread")
}

// sample reads ahead to settle each column's readings and the types of the
// extra columns, and goes back. A malformed row among them is refused at once.
func (r *Reader) sample(set settings) error {
	s := r.scan
	start := s.keep()
	surveys := make([]survey, len(r.columns))
	paddings := make([]padding, len(r.columns))
	for _, c := range r.columns {
		c.order.choice, c.mark.choice = set.order, set.mark
	}
	for range SampleRows {
		if err := r.nextRow(); errors.Is(err, io.EOF) || errors.Is(err, errFull) {
			break
		} else if err != nil {
			return err
		}
		for i, c := range r.columns {
			v, null := r.value(c)
			if c.paddedHeading && !null && !r.trim {
				paddings[i].add(s, c, v)
			}
			switch {
			case null:
			case c.extra:
				surveys[i].add(c, trim(v), r.null, s.line)
			case c.typ.Kind.IsNumber():
				c.observeNumber(v, s.line)
			case c.typ.Kind.HasDate():
				c.observeDate(v, s.line)
			}
		}
	}
	s.place = start
	s.release()

	for i, c := range r.columns {
		if c.extra {
			c.setType(surveys[i].sqlType())
			if !c.typ.Kind.IsNumber() {
				c.mark = reading{}
			}
		}
		if p := paddings[i]; c.typ.Kind == vertica.KindText && p.padded > p.tight {
			return p.first
		}
	}
	r.share(func(c *column) *reading { return &c.order })
	agreed := r.share(func(c *column) *reading { return &c.mark })
	for _, c := range r.columns {
		c.plainPoint = agreed && c.trustsPoint(s.sep)
	}
	return nil
}

// padding counts the values under a heading that has spaces around it. If most
// have them too, as in "1, Ann", they may be layout. Text is not trimmed unasked,
// and a key with a space more would match no row.
type padding struct {
	padded, tight int
	first         *Error
}

func (p *padding) add(s *scanner, c *column, v []byte) {
	if !s.padded(c.field) {
		p.tight++
		return
	}
	if p.padded++; p.first == nil {
		p.first = refuse("the heading and most values have spaces around them, which could be layout or text").
			mend("--trim", "pass --trim to drop them or, to keep them as text, remove those around the heading").at(s.line).showing(string(v))
		p.first.Column = c.Name
	}
}

// share gives columns that settled nothing the reading of the others, if those agree.
func (r *Reader) share(of func(*column) *reading) (agreed bool) {
	var common reading
	for _, c := range r.columns {
		switch own := of(c); {
		case own.choice == 0:
		case common.choice == 0:
			common = reading{choice: own.choice, line: own.line}
		case common.choice != own.choice:
			return false
		}
	}
	for _, c := range r.columns {
		if own := of(c); own.choice == 0 {
			*own = common
		}
	}
	return true
}

// trustsPoint reports whether 1.234 is a decimal number when nothing else in
// the file settles it. Where the comma is the decimal mark, spreadsheets
// separate with semicolons or tabs, never with commas or bars.
func (c *column) trustsPoint(sep byte) bool {
	switch {
	case c.typ.Kind != vertica.KindFloat && c.typ.Scale == 0, sep == ';', c.sawComma:
		return false
	case sep == ',', sep == '|':
		return true
	}
	return c.typ.Kind == vertica.KindNumeric && c.typ.Scale == 3
}

// describe names the reading that the columns have used.
func (r *Reader) describe(of func(*column) reading) string {
	var found choice
	for _, c := range r.columns {
		if own := of(c); own.used {
			if found != 0 && found != own.choice {
				return "by column"
			}
			found = own.choice
		}
	}
	return found.String()
}
