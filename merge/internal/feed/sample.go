package feed

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/vtm/vtm/merge/internal/column"
	"github.com/vtm/vtm/merge/internal/record"
)

const (
	// sampleRows is how many rows settle a file's date order and decimal mark, and the feed's columns.
	sampleRows = 10_000
	// sampleBytes ends the sample early, because it is held in memory.
	sampleBytes = 24 << 20
)

// sample reads ahead, to the end of the next file or of all, and returns the parts that hold the sample.
func (f *Feed) sample(oneFile bool) ([]*part, error) {
	rows, size := 0, 0
	for i := 0; ; i++ {
		if i == len(f.ahead) {
			if err := f.receive(); errors.Is(err, errEnd) {
				return f.ahead, nil
			} else if err != nil {
				return nil, err
			}
		}
		p := f.ahead[i]
		rows += len(p.Rows)
		size += p.Size()
		if p.last { // many small files would each hold a batch that is nearly empty
			size += cap(p.Data) - len(p.Data)
		}
		if rows >= sampleRows || size >= sampleBytes || oneFile && p.last {
			return f.ahead[:i+1], nil
		}
	}
}

// sampled is a field of the sample, in the column of that index.
type sampled struct {
	index int
	value []byte
	kind  record.Kind
	line  int64
}

// values yields the sample's fields in the wanted columns.
func (f *Feed) values(sample []*part, wanted func(index int) bool) iter.Seq[sampled] {
	return func(yield func(sampled) bool) {
		left := sampleRows
		for _, p := range sample {
			rows := p.Rows[:min(left, len(p.Rows))]
			left -= len(rows)
			for index, from := range f.origins(p) {
				if !wanted(index) {
					continue
				}
				for i := range rows {
					v, kind := from.value(p, &rows[i])
					if rows[i].Bad == nil && !yield(sampled{index, v, kind, rows[i].Line}) {
						return
					}
				}
			}
		}
	}
}

// chooseColumns takes the columns of the first file. JSON lines each have their own, so there it takes all that the
// sample has.
func (f *Feed) chooseColumns(names *column.Names) error {
	sample, err := f.sample(false)
	if err != nil {
		return err
	}
	anyRows, anyJSON := false, false
	for _, p := range sample {
		isJSON := p.source.format == formatJSONL
		if isJSON && len(p.Rows) > 0 || len(f.loaded) == 0 && (!isJSON || len(f.opt.Columns) > 0) {
			f.loaded = append(f.loaded, f.notLoaded(p)...)
		}
		anyJSON = anyJSON || isJSON
		anyRows = anyRows || len(p.Rows) > 0 || !isJSON
	}
	if len(f.loaded) == 0 && !anyRows {
		return record.Refuse("the input is empty, so it has no columns").
			Advise("if a feed of no rows is normal, name its keys with --columns")
	}
	if err := names.Check(f.loaded); err != nil {
		return cmp.Or(firstBad(sample), err)
	}
	if err := f.settleAbsent(names, anyJSON); err != nil {
		return err
	}
	surveys := make([]column.Survey, len(f.loaded))
	for v := range f.values(sample, func(i int) bool { return f.loaded[i].Extra }) {
		surveys[v.index].Add(f.loaded[v.index], v.value, v.kind)
	}
	for i, c := range f.loaded {
		f.encoders = append(f.encoders, column.NewEncoder(c, &surveys[i]))
	}
	return nil
}

// firstBad returns the refusal of the very first row, which explains why JSON lines have given no columns.
func firstBad(sample []*part) error {
	if p := sample[0]; p.source.format == formatJSONL && len(p.Rows) > 0 && p.Rows[0].Bad != nil {
		return p.source.name(p.Rows[0].Bad)
	}
	return nil
}

// notLoaded returns a part's columns that the feed lacks.
func (f *Feed) notLoaded(p *part) []*column.Column {
	all := slices.Clone(p.columns)
	for _, folder := range p.source.folders {
		if !slices.Contains(all, folder.column) {
			all = append(all, folder.column)
		}
	}
	return slices.DeleteFunc(all, func(c *column.Column) bool { return c == nil || slices.Contains(f.loaded, c) })
}

// startFile settles the date order and the decimal mark. Each file has its own, as if it were merged alone.
func (f *Feed) startFile(src *source) error {
	f.sources = append(f.sources, src)
	sample, err := f.sample(true)
	if err != nil {
		return err
	}
	for _, c := range f.encoders {
		c.StartFile(src.decoded)
	}
	for v := range f.values(sample, func(i int) bool { return !f.encoders[i].IsText() }) {
		f.encoders[v.index].Observe(v.value, v.kind, v.line)
	}
	column.Settle(f.encoders, src.markHint)
	return nil
}
