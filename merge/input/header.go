package input

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/vtm/vtm/vertica"
)

// maxTitleRows is how many rows that hold text may stand above the header.
const maxTitleRows = 100

// candidate is a row, split by the separator that suits it best.
type candidate struct {
	start, end place
	sep        byte
	headings   []string
	filled     int // headings that are not empty
	known      int // headings that name a column
}

// readHeader settles the separator and the columns, and leaves the scanner
// before the first row of data.
func (r *Reader) readHeader(n *names, given []string, sep byte) error {
	s := r.scan
	s.keep()
	if declared := s.declaredSeparator(); sep == 0 {
		sep = declared
	}
	seps := separators
	if sep != 0 {
		seps = string(rune(sep))
	}
	var err error
	if len(given) > 0 {
		err = r.useColumns(n, given, seps)
	} else {
		err = r.useHeader(n, seps)
	}
	// With one column that is not text, a comma is part of a number or a date.
	if err == nil && sep == 0 && r.maxWidth == 1 && r.hasTyped() {
		s.setSeparator(noSeparator)
	}
	return err
}

// declaredSeparator reads the line "sep=;" that files for Excel may start with.
func (s *scanner) declaredSeparator() byte {
	start := s.place
	s.setSeparator(noSeparator)
	if s.next() == nil {
		if v, _ := s.field(0); len(v) > 4 && oneOf(v[:4], "sep=") && len(bytes.Trim(v[5:], separators+" ")) == 0 {
			if sep := parseSeparator(string(v[4:5])); sep != 0 {
				return sep
			}
		}
	}
	s.place = start
	return 0
}

func (r *Reader) useHeader(n *names, seps string) error {
	s := r.scan
	top := s.place
	header, err := r.findHeader(n, seps)
	if err != nil {
		return err
	}
	r.headerLine = header.start.lines + 1
	if err := r.bind(n, header.headings); err != nil {
		return err.at(r.headerLine)
	}
	s.setSeparator(header.sep)
	// What stands above the header is dropped, so it must not be data.
	for s.place = top; s.pos < header.start.pos; {
		if s.next() != nil {
			if err := s.skipLine(); err != nil {
				return err
			}
		} else if r.looksLikeData() {
			return refuse("this row looks like data, but stands above the header on line %d", r.headerLine).
				mend("", "move the header up, or remove the row").at(s.line).showing(string(s.text()))
		}
	}
	s.place = header.start
	if err := s.next(); err != nil {
		return err
	}
	for _, c := range r.columns {
		c.paddedHeading = s.padded(c.field)
	}
	return nil
}

// findHeader takes the first row that names two columns. Failing that it takes
// the first that names one, which may be a mere title: "Price" above a list.
func (r *Reader) findHeader(n *names, seps string) (candidate, error) {
	s := r.scan
	var widest, single candidate
	var malformed error
	for rows := 0; rows <= maxTitleRows && !s.full(); {
		row, err := s.bestSplit(n, seps)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			// A title may have a misplaced quote.
			if refused, ok := errors.AsType[*Error](err); !ok || !refused.badQuote {
				return row, err
			}
			if malformed == nil && rows == 0 {
				malformed = err
			}
			if err := s.skipLine(); err != nil {
				return row, err
			}
			rows++
			continue
		}
		if row.known > 1 {
			return row, nil
		}
		if row.known == 1 && (single.known == 0 || single.filled == 1 && row.filled > 1) {
			single = row
		}
		if row.filled > 0 {
			rows++
		}
		if row.filled > widest.filled {
			widest = row
		}
	}
	if single.known > 0 {
		return single, nil
	}
	if err := r.notText(); err != nil {
		return widest, err
	}
	if malformed != nil {
		return widest, malformed
	}
	if widest.headings == nil {
		return widest, refuse("the file is empty: it has no header")
	}
	return widest, refuse("found no header: this row has %s, and the table has %s", list(widest.headings), n.targetList()).
		mend("--columns", "name the fields of a file that has no header with --columns, or another separator with --delimiter").
		at(widest.start.lines + 1)
}

// bestSplit reads the next row with each separator, and keeps the reading that
// names most columns or else has most fields.
func (s *scanner) bestSplit(n *names, seps string) (candidate, error) {
	start := s.place
	var best candidate
	var failed error
	for _, sep := range []byte(seps) {
		s.place = start
		s.setSeparator(sep)
		if err := s.next(); err != nil {
			if failed == nil {
				failed = err
			}
			continue
		}
		row := candidate{start: start, end: s.place, sep: sep, headings: make([]string, len(s.fields))}
		for i := range row.headings {
			v, _ := s.field(i)
			row.headings[i] = string(trim(v[:min(len(v), maxHeading)]))
			if row.headings[i] != "" {
				row.filled++
			}
		}
		row.known = n.count(row.headings)
		if row.known > best.known || row.known == best.known && len(row.headings) > len(best.headings) {
			best = row
		}
	}
	if best.headings == nil {
		s.place = start
		return best, failed
	}
	s.place = best.end
	return best, nil
}

// maxHeading is far above the 128 bytes of a Vertica name.
const maxHeading = 1024

// notText explains a file in which no header can be found because it is not text.
func (r *Reader) notText() *Error {
	start := r.scan.buf
	for magic, format := range map[string]string{
		"PK\x03\x04": "a zip archive or a workbook", "\xd0\xcf\x11\xe0": "an Excel workbook", "PAR1": "Parquet",
		"BZh": "packed with bzip2", "\x28\xb5\x2f\xfd": "packed with zstd", "\xfd7zXZ": "packed with xz",
	} {
		if bytes.HasPrefix(start, []byte(magic)) {
			return refuse("the file is %s", format).mend("", "give delimited text, plain or gzip")
		}
	}
	return checkText(start[:r.scan.pos], r.decoded)
}

// looksLikeData reports whether the current row would load: it has the header's
// width, and either its typed fields have their types' shapes or, with only
// text to go by, no field is empty.
func (r *Reader) looksLikeData() bool {
	if n := len(r.scan.fields); n < len(r.header) || n > r.maxWidth {
		return false
	}
	typed, filled := 0, 0
	for _, c := range r.columns {
		v, null := r.value(c)
		if null || len(v) == 0 {
			continue
		}
		filled++
		if c.typ.Kind != vertica.KindText {
			if !c.hasShape(v) {
				return false
			}
			typed++
		}
	}
	return typed > 0 && (filled > 1 || len(r.columns) == 1) || filled > 1 && filled == len(r.columns)
}

// useColumns serves a file with no header: the separator is the one that gives
// its first row as many fields as --columns names.
func (r *Reader) useColumns(n *names, given []string, seps string) error {
	headings := make([]string, len(given))
	for i, name := range given {
		headings[i] = strings.TrimSpace(name)
	}
	if err := r.bind(n, headings); err != nil {
		err.Cause = "in --columns, " + err.Cause
		return err
	}
	s := r.scan
	start := s.place
	// If none fits, the closest leads to the plainest refusal of that row.
	best, most := seps[0], 0
	var fits []string
	for _, sep := range []byte(seps) {
		s.place = start
		s.setSeparator(sep)
		err := s.next()
		for err == nil && len(bytes.Trim(s.text(), seps+" ")) == 0 && !s.full() {
			err = s.next()
		}
		switch width := len(s.fields); {
		case err != nil || len(given) == 1:
		case width == len(given):
			best, most = sep, maxFields
			fits = append(fits, separatorName(sep))
		case width > most:
			best, most = sep, width
		}
	}
	if len(fits) > 1 {
		return refuse("the separator could be %s", strings.Join(fits, " or ")).
			mend("--delimiter", "name it with --delimiter").at(s.line)
	}
	s.place = start
	s.setSeparator(best)
	return nil
}
