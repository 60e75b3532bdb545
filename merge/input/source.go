package input

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
)

const byteOrderMark = "\uFEFF"

// source is the file's text, unpacked and decoded.
type source struct {
	raw  watched
	text *bufio.Reader
	gzip bool
}

// watched keeps its reader's failure, to tell it from damage in what was read.
type watched struct {
	in  io.Reader
	err error
}

func (w *watched) Read(p []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	n, err := w.in.Read(p)
	w.err = err
	return n, err
}

func openSource(in io.Reader, enc encoding.Encoding) (*source, error) {
	s := &source{raw: watched{in: in}}
	// A failed Peek is seen again by the next Read, because watched repeats it.
	packed := bufio.NewReaderSize(&s.raw, 32<<10)
	var text io.Reader = packed
	if magic, _ := packed.Peek(2); string(magic) == "\x1f\x8b" {
		s.gzip = true
		z, err := gzip.NewReader(packed)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, s.explain(err)
		}
		text = z
	}
	if enc != nil {
		text = enc.NewDecoder().Reader(text)
	}
	s.text = bufio.NewReader(&watched{in: text})
	if start, _ := s.text.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = s.text.Discard(len(byteOrderMark)) // cannot fail after the Peek
	}
	return s, nil
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.text.Read(p)
	if err != nil {
		err = s.explain(err)
	}
	return n, err
}

func (s *source) explain(err error) error {
	switch {
	case s.raw.err != nil && !errors.Is(s.raw.err, io.EOF):
		return s.raw.err
	case errors.Is(err, io.EOF):
		return io.EOF
	case !s.gzip:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return refuse("the gzip data is cut off").mend("", "copy or export the file again")
	}
	return refuse("the gzip data is damaged (%v)", err).mend("", "copy or export the file again")
}
