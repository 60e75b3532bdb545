package feed

import (
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

// sparkSnappy writes no bytes for a page of NULLs, as parquet-java does.
type sparkSnappy struct{ compress.Codec }

func (c sparkSnappy) Encode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Encode(dst, src)
}

func TestSnappyPageOfNulls(t *testing.T) {
	file := parquetOf(t, pq.Leaf(pq.FloatType), nil, pq.Compression(sparkSnappy{&pq.Snappy}), pq.DataPageVersion(2))
	runFiles(t, table("v float"), []fileCase{{name: "no bytes", file: file, want: gives("1|NULL")}})
}

// losingSnappy leaves out the last 8 bytes of a page, before its checksum is taken.
type losingSnappy struct{ compress.Codec }

func (c losingSnappy) Encode(dst, src []byte) ([]byte, error) {
	return c.Codec.Encode(dst, src[:len(src)-8])
}

// The library compares a page's values with its header, but not with the marks of its NULLs.
func TestPageWithFewerValuesThanItsRowsNeed(t *testing.T) {
	const oneNull, twoNulls = "\x15\x08\x15\x02\x15\x08", "\x15\x08\x15\x04\x15\x08" // of four rows, in the header
	file := parquetOf(t, pq.Int(64), []any{int64(1), int64(2), int64(3)},
		pq.Compression(losingSnappy{&pq.Snappy}), pq.DataPageVersion(2))
	if !strings.Contains(file, oneNull) {
		t.Fatalf("no header in %q", file)
	}
	_, err := load(t, strings.Replace(file, oneNull, twoNulls, 1), table("v int"), Options{})
	expectRefusal(t, err, "damaged")
}
