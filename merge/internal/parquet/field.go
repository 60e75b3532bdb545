package parquet

import (
	"slices"

	"github.com/vtm/vtm/merge/internal/record"
)

// field is a column of the file that is loaded.
type field struct {
	name   string
	leaf   int
	spell  speller
	sized  bool // its values have any length
	julian bool // its early dates are in another calendar

	cursor
	scratch *scratch
}

// scratch is the memory of one call of add. All fields share it.
type scratch struct {
	numbers []int64
	ends    []int32        // the start of the first value that was spelled, and the end of each
	placed  []record.Field // a NULL, and then each value
}

func newScratch(rows int) *scratch {
	s := &scratch{numbers: make([]int64, rows), ends: make([]int32, 1+rows), placed: make([]record.Field, 1+rows)}
	s.placed[0].Kind = record.Null
	return s
}

// add appends the column's values in the rows to data. Their fields lie width apart. Each step has a loop of its own,
// whose few variables stay in the processor's registers as long as it is not inlined.
func (f *field) add(data []byte, rows []record.Row, fields []record.Field, width int) []byte {
	count := f.present(len(rows))
	ends := f.scratch.ends[:1+count]
	ends[0] = int32(len(data))
	oddYears := f.spell.dated
	switch {
	case count == 0:
	case f.spell.number != nil:
		numbers := f.numbers(f.scratch.numbers[:count])
		data = spellNumbers(data, ends[1:], numbers, f.spell.number)
		oddYears = oddYears && !allBelow(numbers, f.spell.usual)
	case f.spell.bytes == nil && f.adjoining():
		data = f.copyAdjoining(data, ends[1:])
	default:
		data = f.spellBytes(data, ends[1:])
	}
	if count == len(rows) {
		f.place(fields, width, ends)
	} else {
		f.placeAmongNulls(fields, width, ends, f.levels[:len(rows)])
	}
	if oddYears {
		f.checkYears(data, rows, fields, width)
	}
	f.skip(len(rows), count)
	return data
}

func allBelow(numbers []int64, limit uint64) bool {
	return !slices.ContainsFunc(numbers, func(n int64) bool { return uint64(n) >= limit })
}

//go:noinline
func spellNumbers(data []byte, ends []int32, numbers []int64, spell func([]byte, int64) []byte) []byte {
	for i, n := range numbers {
		data = spell(data, n)
		ends[i] = int32(len(data))
	}
	return data
}

func (f *field) copyAdjoining(data []byte, ends []int32) []byte {
	offsets := f.own.offsets[f.next:][:1+len(ends)]
	moved := int32(len(data)) - int32(offsets[0])
	for i, end := range offsets[1:] {
		ends[i] = int32(end) + moved
	}
	return append(data, f.own.data[offsets[0]:offsets[len(ends)]]...)
}

func (f *field) spellBytes(data []byte, ends []int32) []byte {
	for i := range ends {
		if v := f.bytes(i); f.spell.bytes == nil {
			data = record.AppendShort(data, v)
		} else {
			data = f.spell.bytes(data, v)
		}
		ends[i] = int32(len(data))
	}
	return data
}

// place gives each field its value, and calls it Fitting if its length allows.
//
//go:noinline
func (f *field) place(fields []record.Field, width int, ends []int32) {
	fits, checked := f.spell.fits, f.spell.kind
	if f.spell.text && !f.from.plain {
		fits = 0
	}
	from, at := ends[0], 0
	for _, to := range ends[1:] {
		field := &fields[at]
		*field = record.Field{From: from, To: to, Kind: record.Fitting}
		if to == from || int(to-from) > fits {
			field.Kind = checked
		}
		from, at = to, at+width
	}
}

func (f *field) placeAmongNulls(fields []record.Field, width int, ends []int32, levels []byte) {
	placed := f.scratch.placed
	f.place(placed[1:], 1, ends)
	last := 0
	for row, level := range levels {
		// A level is 0 or 1, so this takes the NULL or the next value. A branch would often be guessed wrong.
		last += int(level)
		fields[row*width] = placed[last*int(level)]
	}
}

// checkYears leaves the dates whose year may be out of range to the full checks.
func (f *field) checkYears(data []byte, rows []record.Row, fields []record.Field, width int) {
	for i := range rows {
		field := &fields[i*width]
		if field.Kind == record.Null {
			continue
		}
		date := data[field.From:field.To]
		early := date[0] < '2' && string(date) < gregorianStart
		if early && f.julian {
			rows[i].Bad = record.Refuse("the file's writer used the Julian calendar before 1582-10-15, " +
				"so this date is some days off").
				In(f.name).Showing(string(date)).
				Advise("write the file with Spark 3.1 or later, and its rebase mode CORRECTED")
		}
		if early || date[4] != '-' {
			field.Kind = f.spell.kind
		}
	}
}
