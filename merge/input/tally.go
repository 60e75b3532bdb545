package input

import (
	"strings"

	"github.com/vtm/vtm/vertica"
)

// Tally is what the rows handed out so far hold in one column. A server that
// read NULL, an empty value or an escape otherwise than meant holds another.
type Tally struct {
	Values int64 // that are not NULL
	// Bytes is their length, if Sized: in text and binary types that are not padded.
	Bytes int64
	Sized bool
}

// Tallies has one for each of [Reader.Columns].
func (r *Reader) Tallies() []Tally {
	out := make([]Tally, len(r.columns))
	for i, c := range r.columns {
		out[i].Values = c.values
		if strings.Contains(strings.ToLower(c.Type), "var") {
			out[i].Bytes, out[i].Sized = c.bytes, true
		}
	}
	return out
}

// tally counts a value as the file spells it.
func (c *column) tally(v []byte) {
	c.values++
	if c.typ.Kind == vertica.KindBinary {
		c.bytes += int64(len(v)/2 - 1)
	} else {
		c.bytes += int64(len(v))
	}
}
