package input

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"time"
)

// drain reads a file as vtm merge does, through one buffer, and returns its rows.
func drain(t testing.TB, in io.Reader, target []Column) int64 {
	t.Helper()
	r, err := Open(in, target, Options{})
	var block []byte
	for err == nil {
		block, err = r.Next(block[:0])
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return r.Rows()
}

const benchRows = 500_000

var orders = table("id int", "sku varchar(20)", "note varchar(80)", "quantity int", "price numeric(12,2)", "due date", "changed timestamp", "paid boolean")

func ordersFile() []byte {
	random := rand.New(rand.NewPCG(1, 2))
	notes := []string{"", "leave at the door", "second delivery attempt", `"fragile, keep upright"`, "Größe geändert"}
	file := []byte("id,sku,note,quantity,price,due,changed,paid\n")
	for id := range benchRows {
		at := time.Unix(1_700_000_000+random.Int64N(1e8), 0).UTC()
		file = fmt.Appendf(file, "%d,SKU-%06d,%s,%d,%d.%02d,%s,%s,%t\n", id, random.IntN(1e6), notes[random.IntN(len(notes))],
			random.IntN(100), random.IntN(5000), random.IntN(100), at.Format(time.DateOnly), at.Format(time.DateTime), id%3 == 0)
	}
	return file
}

// BenchmarkRead sets reading, checking and encoding a file beside only
// splitting it with encoding/csv, at its default and at its fastest.
func BenchmarkRead(b *testing.B) {
	file := ordersFile()
	b.Run("delimited", func(b *testing.B) {
		b.SetBytes(int64(len(file)))
		b.ReportAllocs()
		for b.Loop() {
			if rows := drain(b, bytes.NewReader(file), orders); rows != benchRows {
				b.Fatalf("read %d rows", rows)
			}
		}
	})
	for _, reuse := range []bool{false, true} {
		b.Run(fmt.Sprintf("csv,ReuseRecord=%t", reuse), func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			b.ReportAllocs()
			for b.Loop() {
				r := csv.NewReader(bytes.NewReader(file))
				r.ReuseRecord = reuse
				var err error
				for err == nil {
					_, err = r.Read()
				}
				if !errors.Is(err, io.EOF) {
					b.Fatal(err)
				}
			}
		})
	}
}
