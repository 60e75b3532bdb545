package stage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/vtm/vtm/merge/expr"
	"github.com/vtm/vtm/merge/input"
	"github.com/vtm/vtm/vertica"
)

// loadFile streams the file into the raw table. The reader has checked each value against the target's type.
func (s *Stage) loadFile(ctx context.Context) (err error) {
	l, file := s.Layout, &sharedFile{reader: s.reader, sent: s.tracker.Staged}
	if s.src.Streams > 1 && s.execute {
		table := s.nameStagingTable()
		defer s.dropStagingTable(ctx, table)
		err = s.loadStreams(ctx, file)
	} else if err = s.session.Exec(ctx, l.Design.Temporary(l.raw, l.staged(), true)); err == nil {
		err = s.copy(ctx, s.session.Conn, file)
	}
	if err != nil {
		return err
	}
	s.Description = "a file: " + s.reader.Detected().String()
	if err := s.confirmLoad(ctx, s.reader); err != nil {
		return err
	}
	return s.keepWinners(ctx, s.reader.Rows())
}

// figure is an aggregate over the staged rows, and what the file says that it must be.
type figure struct {
	sql, what string
	want      int64
}

// confirmLoad compares the staged rows with the file. COPY returns no count, skips some rows without a word,
// and could take NULL for text, or empty text for NULL.
func (s *Stage) confirmLoad(ctx context.Context, reader *input.Reader) error {
	figures := []figure{{"COUNT(*)", "rows", reader.Rows()}}
	loaded := reader.Columns()
	for i, tally := range reader.Tallies() {
		c := vertica.Column{Name: loaded[i].Name}
		figures = append(figures, figure{"COUNT(" + c.SQL() + ")", "values other than NULL in column " + c.String(), tally.Values})
		if tally.Sized {
			figures = append(figures, figure{"SUM(OCTET_LENGTH(" + c.SQL() + "))", "bytes in column " + c.String(), tally.Bytes})
		}
	}
	for some := range slices.Chunk(figures, 1600) { // the longest select list of older releases
		cells, got, dest := make([]string, len(some)), make([]int64, len(some)), make([]any, len(some))
		for i, f := range some {
			cells[i], dest[i] = f.sql, &got[i]
		}
		if err := s.session.Conn.QueryRow(ctx, "SELECT /*+LABEL(vtm_staged)*/ "+strings.Join(cells, ", ")+" FROM "+s.Layout.raw, dest...); err != nil {
			return fmt.Errorf("counting the staged rows: %w", err)
		}
		for i, f := range some {
			if got[i] != f.want {
				return fmt.Errorf("the server's COPY read the file otherwise than it was sent: it staged %d of the file's %d %s", got[i], f.want, f.what)
			}
		}
	}
	return nil
}

// openFile reads the header and the sample, and returns the columns that are loaded. It gives up when ctx ends, even
// on a pipe that stays silent.
func (s *Stage) openFile(ctx context.Context, table *vertica.Definition, key vertica.Columns) (vertica.Columns, error) {
	var target []input.Column
	for _, c := range table.Columns {
		// Only the server can tell which rows delete their key, and so need no values.
		target = append(target, input.Column{Name: c.Name, Type: c.Type.SQL, NotNull: c.NotNull && !key.Has(c.Name) && s.src.DeleteWhen == ""})
	}
	format := s.src.Format
	format.Extra, format.Mentioned = slices.DeleteFunc(slices.Clone(s.src.LatestBy), table.Columns.Has), expr.Names(s.src.DeleteWhen)

	var reader *input.Reader
	opened := make(chan error, 1)
	go func() {
		var err error
		reader, err = input.Open(s.src.File, target, format)
		opened <- err
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-opened:
		if err != nil {
			return nil, err
		}
	}
	var columns vertica.Columns
	for _, c := range reader.Columns() {
		columns = append(columns, vertica.Column{Name: c.Name, Type: vertica.ParseType(c.Type)})
	}
	s.reader = reader
	return columns, nil
}

// copy runs one COPY, which takes blocks of the file until there are none.
func (s *Stage) copy(ctx context.Context, conn *vertica.Conn, file *sharedFile) error {
	fields := s.Layout.staged().Each(func(c vertica.Column) string { return c.SQL() + input.Column{Type: c.Type.SQL}.CopyFormat() })
	options := input.CopyOptions
	if s.session.HasWOS {
		options += " DIRECT"
	}
	// COPY takes no label before release 11.
	sql := fmt.Sprintf("COPY %s (%s) FROM STDIN %s NO COMMIT", s.Layout.raw, strings.Join(fields, ", "), options)
	if err := conn.Copy(ctx, sql, &stream{ctx: ctx, file: file}); err != nil {
		return fmt.Errorf("loading the file: %w", err)
	}
	return nil
}

// sharedFile deals blocks of whole rows to whichever stream is ready for one.
type sharedFile struct {
	mu     sync.Mutex
	reader *input.Reader
	sent   func(rows int64)
}

// stream is one COPY's share of a file.
type stream struct {
	ctx         context.Context
	file        *sharedFile
	block, rest []byte
}

func (s *stream) Read(p []byte) (int, error) {
	if len(s.rest) == 0 {
		if err := s.nextBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.rest)
	s.rest = s.rest[n:]
	return n, nil
}

func (s *stream) nextBlock() (err error) {
	s.file.mu.Lock()
	defer s.file.mu.Unlock()
	s.block, err = s.file.reader.Next(s.block[:0])
	s.rest = s.block
	if s.ctx.Err() == nil { // a read that blocked can outlive the run
		s.file.sent(s.file.reader.Rows())
	}
	return err
}
