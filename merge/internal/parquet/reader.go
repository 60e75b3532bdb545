// Package parquet reads the flat columns of a Parquet file, and spells each value exactly.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/vtm/vtm/merge/internal/column"
	"github.com/vtm/vtm/merge/internal/record"
)

// Rows are spelled a column at a time: as many as hold valuesAtOnce values, but at least fewestRows.
const valuesAtOnce, fewestRows = 4096, 32

// Reader reads one file, with one or two pages of each loaded column in memory.
type Reader struct {
	file    *pq.File
	columns []*column.Column
	fields  []*field
	// memory is the most that one page and the dictionary of each column take.
	memory int64
	atOnce int // rows

	group int   // the next row group
	left  int64 // rows in the current one
	row   int64
}

// Open reads the file's footer, matches its columns, and checks the size of every page.
func Open(in io.ReaderAt, size int64, names *column.Names) (r *Reader, err error) {
	defer explain(&err)
	if err := checkFooter(in, size); err != nil {
		return nil, err
	}
	r = &Reader{}
	r.file, err = pq.OpenFile(in, size, pq.SkipPageIndex(true), pq.SkipBloomFilters(true), withEmptySnappy)
	if err != nil {
		return nil, err
	}
	var headings []string
	for _, c := range r.file.Root().Columns() {
		headings = append(headings, c.Name())
	}
	bound, refused := names.Bind(headings)
	if refused != nil {
		return nil, refused
	}
	isGroup := func(e format.SchemaElement) bool { return !e.Type.Valid || e.NumChildren.V > 0 }
	leaves := slices.DeleteFunc(slices.Clone(r.file.Metadata().Schema[1:]), isGroup)
	for i, c := range r.file.Root().Columns() {
		if c.Name() == "" && bound[i] == nil && !names.Ignores(i) {
			return nil, record.Refuse("this column has no name").In(column.Position(i)).
				Advise("load it with --map '" + column.Position(i) + "=column', " +
					"or leave it out with --ignore-columns '" + column.Position(i) + "'")
		}
		if bound[i] == nil {
			continue
		}
		if !c.Leaf() || c.Repeated() {
			return nil, record.Refuse("this is a list, a map or a struct, which cannot be loaded").In(c.Name()).
				Advise("leave it out with --ignore-columns, or let Vertica read the file as an external table")
		}
		element := &leaves[c.Index()]
		f := &field{
			name:   bound[i].Name,
			leaf:   c.Index(),
			sized:  element.Type.V >= format.ByteArray,
			julian: r.hasJulianDates(element.Type.V),
		}
		f.spell, refused = newSpeller(element, bound[i])
		if refused != nil {
			return nil, refused.In(c.Name())
		}
		f.text = f.spell.text
		r.columns = append(r.columns, bound[i])
		r.fields = append(r.fields, f)
	}
	r.atOnce = max(fewestRows, valuesAtOnce/max(1, len(r.fields)))
	shared := newScratch(r.atOnce)
	for _, f := range r.fields {
		f.scratch = shared
	}
	return r, r.checkPages(in)
}

// hasJulianDates reports whether the writer counted days before October 1582 in the Julian calendar.
func (r *Reader) hasJulianDates(physical format.Type) bool {
	version, _ := r.file.Lookup("org.apache.spark.version")
	_, dates := r.file.Lookup("org.apache.spark.legacyDateTime")
	_, int96 := r.file.Lookup("org.apache.spark.legacyINT96")
	hive, _ := r.file.Lookup("writer.date.proleptic")
	int96 = int96 || strings.HasPrefix(version, "3.0.") // which changed the calendar of the other types only
	return dates || int96 && physical == format.Int96 || strings.HasPrefix(version, "2.") || hive == "false"
}

// explain makes a refusal of what the library says about damaged input, which at times is a panic.
func explain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	//nolint:errorlint // a wrapped io.EOF is damage
	if *err != nil && *err != io.EOF && !errors.As(*err, new(*record.Error)) && !errors.As(*err, new(*fs.PathError)) {
		*err = record.Refuse("the Parquet data is damaged or cannot be read: %.300q", (*err).Error()).
			Advise("copy or export the file again")
	}
}

// Columns returns the column of each field.
func (r *Reader) Columns() []*column.Column { return r.columns }

// Describe names the format.
func (r *Reader) Describe() []string { return []string{"Parquet"} }

// SkippedLines is 0, because the format has no lines.
func (r *Reader) SkippedLines() int64 { return 0 }

// Read adds rows to b until it is full. With the last rows it returns io.EOF.
func (r *Reader) Read(b *record.Batch) (err error) {
	defer explain(&err)
	for !b.Full() {
		for r.left == 0 {
			if !r.nextGroup() {
				return io.EOF
			}
		}
		rows := int(min(r.left, int64(r.atOnce)))
		for _, f := range r.fields {
			if err := f.fill(); err != nil {
				return fmt.Errorf("column %s: %w", f.name, err)
			}
			rows = min(rows, f.rows)
		}
		if rows, err = r.fitting(rows); err != nil {
			return err
		}
		r.add(b, rows)
	}
	return nil
}

func (r *Reader) nextGroup() bool {
	groups := r.file.RowGroups()
	for _, f := range r.fields {
		var pages pq.Pages
		if r.group < len(groups) {
			pages = groups[r.group].ColumnChunks()[f.leaf].Pages()
		}
		if pages != nil && 2*r.memory <= maxPages {
			pages = readAhead(pages)
		}
		f.start(pages)
	}
	if r.group == len(groups) {
		return false
	}
	r.left = groups[r.group].NumRows()
	r.group++
	return true
}

// fitting returns a count of the next rows that fit a batch. A dictionary can make a small page into large rows.
func (r *Reader) fitting(rows int) (int, error) {
	for ; ; rows /= 2 {
		size := 0
		for _, f := range r.fields {
			if f.sized {
				size += f.size(rows)
			}
		}
		if rows == 1 && size > record.MaxRow {
			return 0, record.TooLong(r.row + 1)
		}
		if rows == 1 || size <= record.BatchSize {
			return rows, nil
		}
	}
}

// add spells the next rows into the batch, a column at a time.
func (r *Reader) add(b *record.Batch, count int) {
	width, firstRow, firstField := len(r.fields), len(b.Rows), len(b.Fields)
	b.Rows = slices.Grow(b.Rows, count)[:firstRow+count]
	b.Fields = slices.Grow(b.Fields, count*width)[:firstField+count*width]
	rows := b.Rows[firstRow:]
	for i := range rows {
		r.row++
		rows[i] = record.Row{Line: r.row, First: int32(firstField + i*width), Width: int32(width)}
	}
	r.left -= int64(count)
	for n, f := range r.fields {
		b.Data = f.add(b.Data, rows, b.Fields[firstField+n:], width)
	}
}
