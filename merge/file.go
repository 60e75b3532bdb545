package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/vtm/vtm/merge/input"
	"github.com/vtm/vtm/vertica"
)

// stageFile streams the file into the raw table. The reader has checked each value against the target's type.
func (u *upsert) stageFile(ctx context.Context, key vertica.Columns) error {
	reader, err := u.openFile(ctx, key)
	if err != nil {
		return err
	}
	var source vertica.Columns
	for _, c := range reader.Columns() {
		source = append(source, vertica.Column{Name: c.Name, Type: vertica.ParseType(c.Type)})
	}
	if err := u.buildLayout(key, source, false); err != nil {
		return err
	}
	if err := u.exec(ctx, u.sql.createWinners()); err != nil {
		return err
	}
	file := &sharedFile{reader: reader, sent: u.staged}
	if u.src.Streams > 1 && u.opt.Execute {
		table := u.nameStagingTable()
		defer u.dropStagingTable(ctx, table)
		err = u.loadStreams(ctx, file)
	} else if err = u.exec(ctx, u.sql.createRaw()); err == nil {
		err = u.load(ctx, u.conn, file)
	}
	if err != nil {
		return err
	}
	u.receipt.Source = "a file: " + reader.Detected().String()

	if err := u.confirmLoad(ctx, reader); err != nil {
		return err
	}
	return u.dedupe(ctx, reader.Rows())
}

// figure is an aggregate over the staged rows, and what the file says that it must be.
type figure struct {
	sql, what string
	want      int64
}

// confirmLoad holds the staged rows against the file. COPY returns no count, skips some rows without a word,
// and could take NULL for text, or empty text for NULL.
func (u *upsert) confirmLoad(ctx context.Context, reader *input.Reader) error {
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
		if err := u.conn.QueryRow(ctx, "SELECT /*+LABEL(vtm_staged)*/ "+strings.Join(cells, ", ")+" FROM "+u.sql.raw, dest...); err != nil {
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

// openFile reads the header and the sample. It gives up when ctx ends, even on a pipe that stays silent.
func (u *upsert) openFile(ctx context.Context, key vertica.Columns) (*input.Reader, error) {
	var target []input.Column
	for _, c := range u.target.Columns {
		target = append(target, input.Column{Name: c.Name, Type: c.Type.SQL, NotNull: c.NotNull && !key.Has(c.Name)})
	}
	format := u.src.Format
	format.Extra = slices.DeleteFunc(slices.Clone(u.src.LatestBy), u.target.Columns.Has)

	var reader *input.Reader
	opened := make(chan error, 1)
	go func() {
		var err error
		reader, err = input.Open(u.src.File, target, format)
		opened <- err
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-opened:
		return reader, err
	}
}

// load runs one COPY, which takes blocks of the file until there are none.
func (u *upsert) load(ctx context.Context, conn *vertica.Conn, file *sharedFile) error {
	fields := u.sql.staged().Each(func(c vertica.Column) string { return c.SQL() + input.Column{Type: c.Type.SQL}.CopyFormat() })
	// COPY takes no label before release 11.
	sql := fmt.Sprintf("COPY %s (%s) FROM STDIN %s NO COMMIT", u.sql.raw, strings.Join(fields, ", "), input.CopyOptions)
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
