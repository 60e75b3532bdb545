package parquet

import (
	"slices"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/vtm/vtm/merge/internal/column"
)

// values are those of a page or a dictionary, without the NULLs. They are read from the library's own arrays,
// because to make a pq.Value of each costs more than to spell it.
type values struct {
	// Numbers are in one of these. A float counts as its bits.
	wide     []int64
	narrow   []int32
	booleans []byte // eight in each

	data    []byte
	offsets []uint32 // of each value in data, and of their end; nil if all have one size
	size    int
	plain   bool // see column.IsPlainText
}

func (v *values) load(page pq.Page, text bool) {
	all := page.Data()
	*v = values{}
	switch all.Kind() {
	case encoding.Int64, encoding.Double:
		data, _ := all.Data()
		asIntegers := encoding.Int64ValuesFromBytes(data)
		v.wide = asIntegers.Int64()
	case encoding.Int32, encoding.Float:
		data, _ := all.Data()
		asIntegers := encoding.Int32ValuesFromBytes(data)
		v.narrow = asIntegers.Int32()
	case encoding.Boolean:
		v.booleans = all.Boolean()
	case encoding.ByteArray:
		v.data, v.offsets = all.ByteArray()
		v.plain = text && column.IsPlainText(v.data, v.offsets)
	case encoding.FixedLenByteArray:
		v.data, v.size = all.FixedLenByteArray()
	case encoding.Int96:
		v.data, _ = all.Data()
		v.size = 12
	default: // a page of nothing but NULLs
	}
	// A damaged page may have fewer values than it says. What lies after them must not pass for more.
	v.wide, v.narrow = slices.Clip(v.wide), slices.Clip(v.narrow)
	v.data, v.offsets = slices.Clip(v.data), slices.Clip(v.offsets)
}

func (v *values) number(i int) int64 {
	switch {
	case v.wide != nil:
		return v.wide[i]
	case v.narrow != nil:
		return int64(v.narrow[i])
	}
	return int64(v.booleans[i>>3] >> (i & 7) & 1)
}

func (v *values) bytes(i int) []byte {
	if v.offsets != nil {
		return v.data[v.offsets[i]:v.offsets[i+1]]
	}
	return v.data[i*v.size : (i+1)*v.size]
}
