package feed

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/vtm/vtm/merge/internal/column"
	"github.com/vtm/vtm/merge/internal/record"
	"github.com/vtm/vtm/merge/internal/spell"
)

// origin is where a file has a column's value: in a field, or in the name of a folder.
type origin struct {
	field  int // or noField
	folder folderValue
	inTurn int // how many columns, from this one on, are in fields that follow each other
}

const noField = math.MaxInt

func (o *origin) value(p *part, row *record.Row) ([]byte, record.Kind) {
	if o.field == noField {
		return o.folder.value, o.folder.kind
	}
	return p.Field(row, o.field)
}

// origins has one for each loaded column. A value in the file comes before one in its path.
func (f *Feed) origins(p *part) []origin {
	at := make(map[*column.Column]origin, len(f.loaded))
	for _, folder := range p.source.folders {
		at[folder.column] = origin{field: noField, folder: folder}
	}
	for field, c := range p.columns {
		at[c] = origin{field: field}
	}
	out := make([]origin, len(f.loaded))
	for i, c := range slices.Backward(f.loaded) {
		from, found := at[c]
		if !found {
			from.field = noField
		}
		from.inTurn = 1
		if i+1 < len(out) && out[i+1].field-1 == from.field {
			from.inTurn += out[i+1].inTurn
		}
		out[i] = from
	}
	return out
}

// encodePart appends the rows of the first part ahead.
func (f *Feed) encodePart(dst []byte) ([]byte, error) {
	p := f.ahead[0]
	isNew := len(f.sources) == p.source.index
	if isNew {
		if err := f.startFile(p.source); err != nil {
			return dst, err
		}
	}
	if isNew || p.source.format == formatJSONL {
		f.current = f.origins(p)
		if err := f.sameColumns(p); err != nil {
			return dst, p.source.name(err)
		}
	}
	first := int64(p.source.index) << lineBits
	for i := range p.Rows {
		row, start := &p.Rows[i], len(dst)
		err := row.Bad
		if err == nil {
			dst = spell.Int(dst, first|row.Line)
			dst, err = f.appendRow(dst, p, row)
			if err == nil {
				f.rows++
				continue
			}
		}
		dst = dst[:start]
		if f.isHeader(p, row) {
			return dst, p.source.name(record.OtherHeader(row.Line, p.Data[row.From:row.To]))
		}
		if err := f.bad.add(err.At(row.Line), p, row); err != nil {
			return dst, err
		}
	}
	if p.last && p.source.index == 0 {
		f.about = append(p.about, column.Readings(f.encoders)...) //nolint:gocritic // the part gives up its slice
	}
	f.ahead = slices.Delete(f.ahead, 0, 1)
	f.reading.recycle(p)
	return dst, nil
}

// isHeader reports whether a bad row has two names of columns, and not only where text belongs. The reader has let
// it pass because it has other names too.
func (f *Feed) isHeader(p *part, row *record.Row) bool {
	if p.source.format != formatDelimited {
		return false
	}
	isName := func(field int) bool {
		v, _ := p.Field(row, field)
		v = column.Trim(bytes.TrimPrefix(v, []byte("\uFEFF")))
		return len(v) > 0 && v[0]-'0' > 9 && f.reading.names.Knows(string(v))
	}
	for i, c := range p.columns {
		if c == nil || c.IsText() || !isName(i) {
			continue
		}
		for other := range int(row.Width) {
			if other != i && isName(other) {
				return true
			}
		}
	}
	return false
}

// sameColumns refuses a file that would write other columns than the first does.
func (f *Feed) sameColumns(p *part) *Error {
	more := f.notLoaded(p)
	if p.source.format == formatJSONL {
		if len(more) == 0 || len(p.Rows) == 0 {
			return nil
		}
		err := record.Refuse("the first rows of the input lack this key, so their stored values could be meant to " +
			"stay or to become NULL").In(more[0].Name)
		if field := slices.Index(p.columns, more[0]); field >= 0 {
			first := slices.IndexFunc(p.Rows, func(row record.Row) bool { return int(row.Width) > field })
			err.Line = p.Rows[max(0, first)].Line
		}
		return err.Advise("if they are deletes, name all keys with --columns. If the writer leaves out just the keys " +
			"that are null, also pass --absent-is-null")
	}
	const fix = "merge files with other columns in a run of their own, or leave the column out of all " +
		"with --ignore-columns"
	if len(more) > 0 {
		return record.Refuse("this file has the column, and %s lacks it", record.Path(f.files[0].Path())).
			In(more[0].Name).Advise(fix)
	}
	for i, from := range f.current {
		if from.field == noField && from.folder.column == nil {
			return record.Refuse("this file lacks the column, and others have it").In(f.loaded[i].Name).Advise(fix)
		}
	}
	return nil
}

func (f *Feed) appendRow(dst []byte, p *part, row *record.Row) ([]byte, *Error) {
	absent := -1
	data := p.Data[row.From:]
	fields := p.Fields[row.First : row.First+row.Width]
	origins := f.current[:len(f.encoders)]
	for i := 0; i < len(origins); i++ {
		// This is origin.value, with the row's slices taken once.
		var v []byte
		var kind record.Kind
		if from := &origins[i]; uint(from.field) < uint(len(fields)) {
			field := &fields[from.field]
			if field.Kind == record.Fitting {
				var done int
				following := fields[from.field:min(from.field+from.inTurn, len(fields))]
				dst, done = column.AppendFitting(dst, f.encoders[i:], following, data)
				if done > 0 {
					i += done - 1
					continue
				}
			}
			v, kind = data[field.From:field.To], field.Kind
		} else {
			v, kind = from.folder.value, from.folder.kind
		}
		dst = append(dst, column.CopyDelimiter)
		c := f.encoders[i]
		var err *Error
		switch {
		case kind != record.Absent || f.absence[i] == meansNull:
			dst, err = c.Append(dst, v, kind, row.Line)
		case f.absence[i] == onlyInDeletes:
			dst, err = c.Append(dst, v, kind, row.Line)
			if absent < 0 {
				absent = i
			}
		default:
			err = f.Absent(int64(p.source.index)<<lineBits, i)
		}
		if err != nil {
			for _, done := range f.encoders[:i] {
				done.Undo()
			}
			return dst, err
		}
	}
	if absent >= 0 {
		dst = strconv.AppendInt(append(dst, column.CopyDelimiter), int64(absent), 10)
	} else if f.marksAbsent {
		dst = append(append(dst, column.CopyDelimiter), column.CopyNull...)
	}
	return append(dst, '\n'), nil
}
