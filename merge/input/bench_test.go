package input

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"
)

// BenchmarkRead is for profiles: it reads, checks and encodes each format from memory. tools/bench has the baselines.
func BenchmarkRead(b *testing.B) {
	type order struct {
		ID       int64  `parquet:"id"`
		SKU      string `parquet:"sku"`
		Note     string `parquet:"note,dict"`
		Quantity int32  `parquet:"quantity"`
		Cents    int64  `parquet:"price,decimal(2:12)"`
		Due      int32  `parquet:"due,date"`
		Changed  int64  `parquet:"changed,timestamp(microsecond)"`
		Paid     bool   `parquet:"paid"`
	}
	target := table("id int", "sku varchar(20)", "note varchar(80)", "quantity int", "price numeric(12,2)", "due date", "changed timestamp", "paid boolean")
	random, orders := rand.New(rand.NewPCG(1, 2)), make([]order, 300_000)
	csv, jsonl := []byte("id,sku,note,quantity,price,due,changed,paid\n"), []byte{}
	for id := range orders {
		at := time.Unix(1_700_000_000+random.Int64N(1e8), 0).UTC()
		o := order{int64(id), fmt.Sprintf("SKU-%06d", random.IntN(1e6)), pick(random, "", "leave at the door", "second delivery attempt", "fragile, keep upright", "Größe geändert"),
			random.Int32N(100), random.Int64N(500_000), int32(at.Unix() / (24 * 3600)), at.UnixMicro(), id%3 == 0}
		values := []any{o.ID, o.SKU, o.Note, o.Quantity, o.Cents / 100, o.Cents % 100, at.Format(time.DateOnly), at.Format(time.DateTime), o.Paid}
		jsonl = fmt.Appendf(jsonl, `{"id":%d,"sku":%q,"note":%q,"quantity":%d,"price":%d.%02d,"due":%q,"changed":%q,"paid":%t}`+"\n", values...)
		if strings.Contains(o.Note, ",") {
			values[2] = quote(o.Note)
		}
		csv, orders[id] = fmt.Appendf(csv, "%d,%s,%s,%d,%d.%02d,%s,%s,%t\n", values...), o
	}
	for name, file := range map[string]string{"csv": string(csv), "jsonl": string(jsonl), "parquet": parquetRows(b, orders, pq.Compression(&pq.Snappy))} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				if rows := drain(b, []File{Stream(strings.NewReader(file))}, target); rows != int64(len(orders)) {
					b.Fatalf("read %d rows", rows)
				}
			}
		})
	}
}
