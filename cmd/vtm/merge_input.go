package main

import (
	"fmt"
	"strconv"

	"github.com/alecthomas/kingpin/v2"

	"github.com/vtm/vtm/merge"
	"github.com/vtm/vtm/merge/input"
)

// addInputFlags adds the flags that say how to read files.
func addInputFlags(cmd *kingpin.CmdClause, format *input.Options) {
	cmd.Flag("format", "csv, jsonl or parquet. The default follows from each file's name and first bytes.").PlaceHolder("NAME").StringVar(&format.Format)
	cmd.Flag("dialect", "The program that wrote the text: csv, postgres, mysql, vertica, hive, spark, or report for vsql, psql, sqlcmd and SQL*Plus.").
		PlaceHolder("NAME").StringVar(&format.Dialect)
	cmd.Flag("columns", "The fields of a file that has no header, or the keys of JSON Lines.").PlaceHolder("COLUMNS").SetValue((*nameList)(&format.Columns))
	cmd.Flag("skip-rows", "Skip this many lines at the top of each file.").PlaceHolder("N").Int64Var(&format.SkipRows)
	cmd.Flag("delimiter", `The file's separator, such as ~, \t or \x01. The usual ones are found from the header.`).PlaceHolder("CHAR").StringVar(&format.Delimiter)
	cmd.Flag("trim", "Drop the spaces around text that is not in quotes, as in `1, Ann`.").BoolVar(&format.Trim)
	cmd.Flag("null", "Text that stands for NULL, in place of an empty field. Repeatable.").PlaceHolder("TEXT").StringsVar(&format.Null)
	cmd.Flag("absent-is-null", "A key that a JSON line lacks is NULL. Without this, such a line is refused.").BoolVar(&format.AbsentIsNull)
	cmd.Flag("encoding", "The file's encoding if it is not UTF-8, such as windows-1252.").PlaceHolder("NAME").StringVar(&format.Encoding)
	cmd.Flag("date-order", "dmy or mdy, if the file's dates do not show whether the day or the month is first.").PlaceHolder("ORDER").StringVar(&format.DateOrder)
	cmd.Flag("decimal-mark", "point or comma, if the file's numbers do not show which of them marks the decimals.").PlaceHolder("MARK").StringVar(&format.DecimalMark)
	cmd.Flag("parse", "How a column is written: a pattern such as %d-%b-%y, epoch-s, epoch-ms, epoch-us, epoch-ns, epoch-days, hex or base64. Repeatable.").
		PlaceHolder("column=FORM").StringsVar(&format.Parse)
	cmd.Flag("round", "Columns that may be rounded to the table's precision, with halves away from zero.").PlaceHolder("COLUMNS").SetValue((*nameList)(&format.Round))
	cmd.Flag("expect-rows", "Refuse the input unless all its files together have this many data rows.").PlaceHolder("N").SetValue(optionalCount{&format.ExpectRows})
	cmd.Flag("rejects", "Write bad rows to this file, as JSON Lines, and merge the others. It needs --max-rejects.").PlaceHolder("PATH").StringVar(&format.Rejects)
	cmd.Flag("max-rejects", "The most rows that may be rejected. With one more, nothing changes.").PlaceHolder("N").SetValue(optionalCount{&format.MaxRejects})
}

// optionalCount is a flag whose zero differs from its absence.
type optionalCount struct{ value **int64 }

func (c optionalCount) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return fmt.Errorf("%q is not a number of rows", text)
	}
	*c.value = &n
	return nil
}

func (c optionalCount) String() string {
	if *c.value == nil {
		return ""
	}
	return strconv.FormatInt(**c.value, 10)
}

// findFiles gives the source the files that the values of --file stand for.
func (a *app) findFiles(src *merge.Source, paths []string, notify func(string)) (err error) {
	if src.Files, err = input.Find(paths, a.stdin); err != nil {
		return withCode(exitRefused, err)
	}
	if src.KeepLast && !input.InNameOrder(paths) {
		notify("the files are read in the order of their names, and not in that of the --file flags; --keep-last follows the names")
	}
	return nil
}
