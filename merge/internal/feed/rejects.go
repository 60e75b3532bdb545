package feed

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/vtm/vtm/merge/internal/files"
	"github.com/vtm/vtm/merge/internal/record"
)

// rejectsFile is written under a hidden name, and takes its own only when the run is about to commit.
type rejectsFile struct {
	path   string
	temp   *os.File // only its owner can read it
	buffer *bufio.Writer
}

// reject is a line of the file.
type reject struct {
	File   string  `json:"file"`
	Line   int64   `json:"line"`
	Column *string `json:"column"`
	Reason string  `json:"reason"`
	// Row is the row's text or, for Parquet, an object of its loaded columns.
	Row any `json:"row"`
	// RowBase64 has the bytes of a row that is not UTF-8, which JSON cannot hold.
	RowBase64 []byte `json:"row_base64,omitempty"`
}

func checkRejectsPath(path string, inputs []files.File) error {
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return record.Refuse("--rejects: there is no folder %q", filepath.Dir(path))
	}
	target, err := os.Stat(path)
	isTarget := func(f files.File) bool { return files.Same(f, target) }
	if err == nil && slices.ContainsFunc(inputs, isTarget) {
		return record.Refuse("--rejects: %q is one of the input files", path).Advise("name a file outside the input")
	}
	if itself, err := os.Lstat(path); err == nil && !itself.Mode().IsRegular() {
		return record.Refuse("--rejects: %q is not a regular file", path)
	}
	return checkReplaceable(path)
}

// checkReplaceable lets only an earlier file of rejects be replaced. Any other could feed a pipe, or a later job.
func checkReplaceable(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return record.Refuse("--rejects: %v", err)
	}
	defer file.Close()
	var first reject
	err = json.NewDecoder(io.LimitReader(file, 10*record.MaxRow)).Decode(&first)
	if errors.Is(err, io.EOF) || err == nil && first.Reason != "" && first.Row != nil {
		return nil
	}
	return record.Refuse("--rejects: %q exists, and is not a file of rejects", path).Advise("name another file")
}

func createRejects(path string) (*rejectsFile, error) {
	temp, err := os.CreateTemp(filepath.Dir(path), ".vtm-rejects-*")
	if err != nil {
		return nil, record.Refuse("--rejects: %v", err)
	}
	return &rejectsFile{path: path, temp: temp, buffer: bufio.NewWriter(temp)}, nil
}

func (r *rejectsFile) write(bad *Error, p *part, row *record.Row) error {
	text := p.Data[row.From:row.To]
	line := reject{File: cmp.Or(bad.File, "-"), Line: bad.Line, Reason: bad.Cause, Row: string(text)}
	if bad.Column != "" {
		line.Column = &bad.Column
	}
	if !utf8.Valid(text) {
		line.RowBase64 = text
	}
	if !p.source.format.hasLines() {
		line.Row = fieldsOf(p, row)
	}
	encoder := json.NewEncoder(r.buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(line); err != nil {
		return fmt.Errorf("writing --rejects: %w", err)
	}
	return nil
}

func fieldsOf(p *part, row *record.Row) map[string]any {
	fields := map[string]any{}
	for i, c := range p.columns {
		switch v, kind := p.Field(row, i); {
		case c == nil: // it is not loaded
		case kind == record.Null:
			fields[c.Name] = nil
		case kind == record.Bytes || !utf8.Valid(v):
			fields[c.Name] = fmt.Sprintf("0x%x", v)
		default:
			fields[c.Name] = string(v)
		}
	}
	return fields
}

// complete puts the rows on the disk, so that no crash after the COMMIT can lose one.
func (r *rejectsFile) complete() error {
	if err := errors.Join(r.buffer.Flush(), r.temp.Sync(), r.temp.Close()); err != nil {
		return fmt.Errorf("writing --rejects: %w", err)
	}
	return nil
}

// PublishRejects gives the file of rejects its name, once Next has returned io.EOF. A file that is there already stays,
// unless replace is set. Until Close, undo puts all back as it was.
func (f *Feed) PublishRejects(replace bool) (undo func(), err error) {
	r := f.bad.file
	if r == nil {
		return func() {}, nil
	}
	if _, err := os.Lstat(r.path); err == nil && !replace {
		return func() {}, nil
	}
	restore := func() { _ = os.Rename(r.replaced(), r.path) } // there may have been no file
	err = os.Rename(r.path, r.replaced())
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = os.Rename(r.temp.Name(), r.path)
	}
	if err != nil {
		restore()
		return nil, fmt.Errorf("writing --rejects: %w", err)
	}
	// Not every system can sync a folder.
	if folder, err := os.Open(filepath.Dir(r.path)); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
	return func() {
		_ = os.Rename(r.path, r.temp.Name())
		restore()
	}, nil
}

// replaced is where an earlier run's file waits while this run commits.
func (r *rejectsFile) replaced() string { return r.temp.Name() + ".old" }

// discard leaves only a file that was published.
func (r *rejectsFile) discard() {
	_ = r.temp.Close()
	_ = os.Remove(r.temp.Name())
	_ = os.Remove(r.replaced())
}
