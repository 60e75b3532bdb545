package feed

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/vtm/vtm/merge/input"
	"github.com/vtm/vtm/merge/internal/column"
	"github.com/vtm/vtm/merge/internal/files"
	"github.com/vtm/vtm/merge/internal/record"
)

// batchesAhead is how far the files are read ahead of the rows that are encoded.
const batchesAhead = 6

// part is a batch of rows with what is known of their file. Each file has at least one.
type part struct {
	record.Batch
	source  *source
	columns []*column.Column // of each field
	last    bool             // of its file
	about   []string         // how the file was read; only in the last
}

// reading splits the files into rows on a goroutine of its own, so that a second core can check and encode them.
type reading struct {
	opt   input.Options
	set   settings
	names *column.Names

	parts chan *part // closed at the end
	err   error      // look at it once parts is closed
	spare chan *part
	done  chan struct{} // closed when nothing is read any more
}

func (r *reading) run(ctx context.Context, inputs []files.File) {
	defer close(r.done)
	defer close(r.parts)
	for i, file := range inputs {
		src := &source{index: i, path: file.Path()}
		if err := r.readFile(ctx, file, src, i == len(inputs)-1); err != nil {
			r.err = src.name(err)
			return
		}
	}
	r.err = r.names.Unmet()
}

func (r *reading) readFile(ctx context.Context, file files.File, src *source, isLast bool) (err error) {
	in, goRows := files.Opened(file)
	if goRows != nil {
		return r.readRows(ctx, goRows, src)
	}
	if in == nil {
		opened, err := os.Open(file.Path())
		if err != nil {
			return record.Refuse("the file cannot be opened: %v", errors.Unwrap(err))
		}
		defer opened.Close()
		defer context.AfterFunc(ctx, func() { opened.Close() })() // to end a read of a silent pipe
		in = opened
	}
	// A change explains whatever else went wrong.
	defer func() { err = cmp.Or(files.CheckUnchanged(file, in), err) }()
	t, err := openText(in, r.set.encoding)
	if err != nil {
		return err
	}
	defer t.close()
	if err := files.CheckPacked(file); err != nil {
		return err
	}
	reader, err := r.openFormat(file, in, t, src)
	if err != nil {
		return err
	}
	if src.folders, err = folderValues(file, r.names, src.format == formatParquet); err != nil {
		return err
	}
	if isLast && src.format != formatJSONL { // no more names can come
		if err := r.names.Unmet(); err != nil {
			return err
		}
	}
	var data, fields, rows int // of the part before, so that a new one need not grow
	for last := false; !last; {
		p := r.newPart(src)
		p.Data = slices.Grow(p.Data, data)
		p.Fields = slices.Grow(p.Fields, fields)
		p.Rows = slices.Grow(p.Rows, rows)
		err := reader.Read(&p.Batch)
		data, fields, rows = len(p.Data), len(p.Fields), len(p.Rows)
		last = err == io.EOF //nolint:errorlint // a wrapped io.EOF is a failure
		if err != nil && !last {
			return err
		}
		p.columns, p.last = reader.Columns(), last
		if last {
			src.skipped = reader.SkippedLines()
			p.about = slices.DeleteFunc(append(reader.Describe(), t.packing), func(s string) bool { return s == "" })
			if err := files.CheckUnchanged(file, in); err != nil {
				return err
			}
		}
		if err := r.send(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) send(ctx context.Context, p *part) error {
	select {
	case r.parts <- p:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *reading) newPart(src *source) *part {
	select {
	case p := <-r.spare:
		p.Reset()
		p.source, p.last = src, false
		return p
	default:
		return &part{source: src}
	}
}

// recycle offers a part's memory for a later one.
func (r *reading) recycle(p *part) {
	select {
	case r.spare <- p:
	default:
	}
}
