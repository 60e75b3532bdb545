package input

import (
	"bytes"
	"errors"
	"io"
)

const (
	// maxFields is above the widest Vertica table and the widest spreadsheet.
	maxFields = 20_000
	// readSize is the least that the buffer holds, and the most read at once.
	readSize = 64 << 10
	// noSeparator is a byte that UTF-8 never uses.
	noSeparator = 0xFF
)

// scanner splits text into records. Unlike encoding/csv it tells a quoted field
// from a bare one, keeps a CRLF inside quotes, bounds a record and can go back.
type scanner struct {
	in  io.Reader
	err error // from in, due once buf is used up
	buf []byte
	place
	held bool // nothing leaves buf, so that earlier places stay valid

	sep      byte
	stop     [256]bool // the bytes that end a bare field
	noQuotes bool      // a quote is a byte like any other

	// The current record.
	line     int64
	from, to int
	fields   []span
	unquoted []byte
}

// place is a point between two records.
type place struct {
	pos    int   // in buf
	lines  int64 // before pos
	crOnly bool  // the last line ended in a lone CR
}

// span is a field in buf, without its outer quotes.
type span struct {
	from, to        int32
	quoted, doubled bool // doubled: it holds "" for a quote
}

// errShort asks for more input.
var errShort = errors.New("the record goes on")

func newScanner(in io.Reader) *scanner {
	return &scanner{in: in, buf: make([]byte, 0, readSize)}
}

func (s *scanner) setSeparator(sep byte) {
	s.sep, s.stop = sep, [256]bool{'\r': true, '\n': true}
	s.stop[sep] = true
}

// keep makes every place from here on valid until release.
func (s *scanner) keep() place {
	s.held = true
	return s.place
}

func (s *scanner) release() { s.held = false }

// full reports whether as much is held as memory allows.
func (s *scanner) full() bool { return s.pos >= sampleBytes }

// text is the current record as the file has it.
func (s *scanner) text() []byte { return s.buf[s.from:s.to] }

// field returns a field's value, which is valid until the next call.
func (s *scanner) field(i int) (v []byte, quoted bool) {
	f := &s.fields[i]
	v = s.buf[f.from:f.to]
	if f.doubled {
		v = s.undouble(v)
	}
	return v, f.quoted
}

// padded reports whether a field is bare and has a space at either end.
func (s *scanner) padded(i int) bool {
	f := s.fields[i]
	return !f.quoted && f.to > f.from && (s.buf[f.from] == ' ' || s.buf[f.to-1] == ' ')
}

func (s *scanner) undouble(v []byte) []byte {
	out := s.unquoted[:0]
	for i := 0; i < len(v); i++ {
		out = append(out, v[i])
		if v[i] == '"' {
			i++
		}
	}
	s.unquoted = out
	return out
}

// next reads one record. It returns io.EOF after the last.
func (s *scanner) next() error {
	s.line = s.lines + 1
	for {
		atEOF := s.err == io.EOF //nolint:errorlint // source returns it bare, and this runs for each row
		if atEOF && s.pos == len(s.buf) {
			return io.EOF
		}
		err := s.split(atEOF)
		short := err == errShort //nolint:errorlint // never wrapped
		switch {
		case err == nil && s.to-s.from > MaxRecord, short && len(s.buf)-s.pos > MaxRecord+1:
			return refuse("the row is longer than the limit of %d MiB", MaxRecord>>20).
				mend("", "look for a quote that is never closed").at(s.line)
		case !short:
			return err
		case s.err != nil:
			return s.err
		}
		s.fill()
	}
}

// split parses the record at pos and, if it is whole, moves past it.
func (s *scanner) split(atEOF bool) error {
	buf, i := s.buf, s.pos
	fields, stop := s.fields[:0], &s.stop
	lines := int64(1)
	for {
		if open := s.skipSpaces(i); open < len(buf) && buf[open] == '"' && !s.noQuotes {
			f, closed := s.quotedField(open)
			if !closed {
				if atEOF {
					return s.badQuote("a quote is opened and never closed", open)
				}
				return errShort
			}
			lines += s.countLines(buf[f.from:f.to])
			if i = s.skipSpaces(int(f.to) + 1); i < len(buf) && !s.stop[buf[i]] {
				return s.badQuote("text follows a closing quote", open)
			}
			fields = append(fields, f)
		} else {
			from := i
			for uint(i) < uint(len(buf)) && !stop[buf[i]] {
				i++
			}
			fields = append(fields, span{from: int32(from), to: int32(i)})
		}
		if i == len(buf) || buf[i] != s.sep {
			break
		}
		if len(fields) == maxFields {
			return refuse("the row has more than the limit of %d fields", maxFields).at(s.line)
		}
		i++
	}

	s.fields = fields
	rest := buf[i:]
	if !atEOF && (len(rest) == 0 || len(rest) == 1 && rest[0] == '\r') {
		return errShort
	}
	s.from, s.to = s.pos, i
	if len(rest) > 1 && rest[0] == '\r' && rest[1] == '\n' {
		s.place = place{pos: i + 2, lines: s.lines + lines}
	} else {
		s.place = place{pos: min(i+1, len(buf)), lines: s.lines + lines, crOnly: len(rest) > 0 && rest[0] == '\r'}
	}
	return nil
}

func (s *scanner) skipSpaces(i int) int {
	for i < len(s.buf) && s.buf[i] == ' ' && s.sep != ' ' {
		i++
	}
	return i
}

func (s *scanner) quotedField(open int) (f span, closed bool) {
	f = span{from: int32(open + 1), quoted: true}
	for i := open + 1; ; i += 2 {
		n := bytes.IndexByte(s.buf[i:], '"')
		if n < 0 {
			return f, false
		}
		if i += n; i+1 == len(s.buf) || s.buf[i+1] != '"' {
			f.to = int32(i)
			return f, true
		}
		f.doubled = true
	}
}

// countLines counts the line ends inside quotes, as an editor would.
func (s *scanner) countLines(v []byte) int64 {
	n := bytes.Count(v, []byte{'\n'})
	if s.crOnly {
		n += bytes.Count(v, []byte{'\r'}) - bytes.Count(v, []byte("\r\n"))
	}
	return int64(n)
}

func (s *scanner) badQuote(cause string, open int) error {
	err := &Error{Cause: cause, Fix: `inside a quoted value, write a quote twice ("")`, badQuote: true}
	return err.at(s.line).showing(string(s.buf[open:min(open+100, len(s.buf))]))
}

// skipLine moves past a line whose quotes cannot be made sense of.
func (s *scanner) skipLine() error {
	s.noQuotes = true
	defer func() { s.noQuotes = false }()
	return s.next()
}

// fill reads as much again as the unfinished record has, so that splitting it
// anew after each fill costs linear time in all. It stops at the record limit.
func (s *scanner) fill() {
	pending := len(s.buf) - s.pos
	want := min(max(pending, 1), MaxRecord+2-pending)
	if !s.held {
		rest := s.buf[s.pos:]
		if cap(s.buf) > MaxRecord+2*readSize {
			s.buf = make([]byte, 0, MaxRecord+2*readSize) // the sample's room is no longer needed
		}
		s.buf, s.pos = append(s.buf[:0], rest...), 0
	}
	end := len(s.buf) + want
	if end > cap(s.buf) {
		// Few, large steps leave little garbage, and the last is the most ever needed.
		most := MaxRecord + 2*readSize
		if s.held {
			most += sampleBytes
		}
		size := 8 * cap(s.buf)
		if size > most/2 {
			size = most
		}
		s.buf = append(make([]byte, 0, max(size, end)), s.buf...)
	}
	for len(s.buf) < end && s.err == nil {
		var n int
		n, s.err = s.in.Read(s.buf[len(s.buf):min(len(s.buf)+readSize, cap(s.buf))])
		s.buf = s.buf[:len(s.buf)+n]
	}
}
