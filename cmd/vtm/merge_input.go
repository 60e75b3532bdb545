package main

import (
	"context"
	"io"
	"os"

	"github.com/alecthomas/kingpin/v2"

	"github.com/vtm/vtm/merge/input"
)

// addInputFlags adds the flags that say how to read a file.
func addInputFlags(cmd *kingpin.CmdClause, format *input.Options) {
	cmd.Flag("columns", "The fields of a file that has no header.").PlaceHolder("COLUMNS").SetValue((*nameList)(&format.Columns))
	cmd.Flag("delimiter", "The file's separator. The header settles comma, semicolon, tab and bar.").PlaceHolder("CHAR").StringVar(&format.Delimiter)
	cmd.Flag("trim", "Drop the spaces around text that is not in quotes, as in `1, Ann`.").BoolVar(&format.Trim)
	cmd.Flag("null", "The text that stands for NULL, in place of an empty field.").PlaceHolder("TEXT").StringVar(&format.Null)
	cmd.Flag("encoding", "The file's encoding if it is not UTF-8, such as windows-1252.").PlaceHolder("NAME").StringVar(&format.Encoding)
	cmd.Flag("date-order", "dmy or mdy, where the file's dates do not settle it.").PlaceHolder("ORDER").StringVar(&format.DateOrder)
	cmd.Flag("decimal-mark", "point or comma, where the file's numbers do not settle it.").PlaceHolder("MARK").StringVar(&format.DecimalMark)
}

// openInput gives up when ctx ends, because opening a named pipe waits for its writer.
func (a *app) openInput(ctx context.Context, path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(a.stdin), nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, refusef("--file: %s is a directory", path)
	}
	var file *os.File
	opened := make(chan error, 1)
	go func() {
		var err error
		file, err = os.Open(path)
		opened <- err
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-opened:
		if err != nil {
			return nil, refusef("--file: %w", err)
		}
		return file, nil
	}
}
