package feed

import (
	"bytes"
	"math"
	"math/big"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/vtm/vtm/merge/internal/record"
)

// parquetOf writes a file whose only column, v, has these values and then a NULL.
func parquetOf(t testing.TB, node pq.Node, values []any, options ...pq.WriterOption) string {
	t.Helper()
	var file bytes.Buffer
	w := pq.NewWriter(&file, append(options, pq.NewSchema("t", pq.Group{"v": pq.Optional(node)}))...)
	var rows []pq.Row
	for _, v := range values {
		rows = append(rows, pq.Row{pq.ValueOf(v).Level(0, 1, 0)})
	}
	if _, err := w.WriteRows(append(rows, pq.Row{pq.NullValue().Level(0, 0, 0)})); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func parquetRows[T any](t testing.TB, rows []T, options ...pq.WriterOption) string {
	t.Helper()
	var file bytes.Buffer
	if err := pq.Write(&file, rows, options...); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestParquetValues(t *testing.T) {
	wide := pq.Decimal(2, 38, pq.FixedLenByteArrayType(16))
	sixteenBytes := pq.Leaf(pq.FixedLenByteArrayType(16))
	tooLong := strings.Repeat("a", record.MaxRow+1)
	minusOne := [16]byte(bytes.Repeat([]byte{0xff}, 16))
	for _, c := range []struct {
		node    pq.Node
		value   any
		sqlType string
		want    outcome
	}{
		{pq.Decimal(3, 9, pq.Int32Type), int32(1234), "numeric(9,3)", gives("1.234")},
		{pq.Decimal(3, 9, pq.Int32Type), int32(1000), "int", gives("1")},
		{pq.Decimal(3, 18, pq.Int64Type), int64(-5), "numeric(9,2)", refused(`"-0.005"`, "would be rounded")},
		{wide, minusOne, "numeric(38,2)", gives("-0.01")},
		{wide, [16]byte{7: 1}, "numeric(38,2)", gives("184467440737095516.16")},
		{wide, [16]byte{8: 0x80}, "numeric(38,2)", gives("92233720368547758.08")},
		{wide, [16]byte{0: 0xff}, "numeric(38,2)", gives("-13292279957849158729038070602803445.76")},
		{pq.Uint(32), int32(-1), "int", gives("4294967295")},
		{pq.Uint(64), int64(-1), "numeric(20)", gives("18446744073709551615")},
		{pq.Uint(64), int64(-1), "int", refused("out of range")},
		{pq.Int(64), int64(math.MinInt64), "int", refused("out of range")},
		{pq.Int(64), int64(90), "interval second", refused("no unit")},
		{pq.TimeAdjusted(pq.Microsecond, false), int64(90e6), "interval", gives("90000000 usec")},
		{pq.UUID(), [16]byte{0: 0x20}, "binary(16)", gives("0x20000000000000000000000000000000")},
		{pq.Leaf(pq.DoubleType), 0.1, "numeric(3,1)", gives("0.1")},
		{pq.Leaf(pq.DoubleType), float64(1 << 62), "int", gives("4611686018427387904")},
		{pq.Leaf(pq.DoubleType), math.Inf(-1), "float", gives("-Infinity")},
		{pq.Leaf(pq.DoubleType), math.NaN(), "int", refused("not a number")},
		{pq.Leaf(pq.FloatType), float32(1.1), "float", gives("1.100000023841858")},
		{pq.Leaf(pq.FloatType), float32(1.1), "numeric(3,1)", gives("1.1")},
		{pq.Leaf(pq.BooleanType), true, "boolean", gives("t")},
		{pq.Date(), int32(-1), "date", gives("1969-12-31")},
		{pq.Date(), int32(-25568), "date", gives("1899-12-31")},
		{pq.Date(), int32(39968), "date", gives("2079-06-06")},
		{pq.Leaf(pq.BooleanType), false, "boolean", gives("f")},
		{pq.Leaf(pq.BooleanType), false, "varchar(5)", gives("false")},
		{pq.Date(), int32(math.MaxInt32), "date", refused("cannot be read")},
		{pq.Timestamp(pq.Nanosecond), int64(-1000), "timestamptz", gives("1969-12-31 23:59:59.999999+00:00")},
		{pq.Timestamp(pq.Nanosecond), int64(1), "timestamp", refused("would be rounded", "--round v")},
		{pq.TimestampAdjusted(pq.Millisecond, false), int64(1500), "timestamptz", gives("1970-01-01 00:00:01.5")},
		{pq.Leaf(pq.Int96Type), deprecated.Int96{1000, 0, 5373484}, "timestamp", gives("9999-12-31 00:00:00.000001")},
		{pq.Time(pq.Microsecond), int64(3600e6), "time", gives("01:00:00")},
		{pq.Time(pq.Microsecond), int64(25 * 3600e6), "time", refused("cannot be read")},
		{pq.UUID(), [16]byte{0: 0x20, 15: 0xab}, "varchar(36)", gives("20000000-0000-0000-0000-0000000000ab")},
		{sixteenBytes, [16]byte{0: 0x20}, "uuid", gives("20000000-0000-0000-0000-000000000000")},
		{pq.Leaf(pq.ByteArrayType), []byte(" \xff"), "varbinary(2)", gives("0x20ff")},
		{pq.Leaf(pq.ByteArrayType), []byte("é"), "varchar(2)", gives("é")},
		{pq.Leaf(pq.ByteArrayType), []byte("\xff"), "varchar(2)", refused("not UTF-8 text")},
		{pq.String(), "", "varchar(2)", gives("")},
		{pq.String(), tooLong, "long varchar(32000000)", refused("row 1", "limit of 8 MiB")},
	} {
		t.Run(c.node.Type().String()+"/"+c.sqlType, func(t *testing.T) {
			rows, err := load(t, parquetOf(t, c.node, []any{c.value}, pq.SkipPageBounds("v")), table("v "+c.sqlType),
				Options{})
			want := c.want.after("1|")
			want.rows = append(want.rows, "2|NULL")
			expect(t, rows, err, want)
		})
	}
}

// A value that its type in the file spares the checks must get what they would give. A --null marker forces them.
func TestParquetTypesProveOnlyWhatTheChecksAllow(t *testing.T) {
	t.Parallel()
	numbers := []string{"int", "numeric(18,0)", "numeric(5,2)", "numeric(2,2)", "numeric(4,3)", "numeric(3,1)", "float"}
	moments := []string{
		"date", "timestamp", "timestamp(0)", "timestamp(3)", "timestamptz", "timestamptz(0)", "timestamptz(2)",
	}
	counts := []int64{
		0, math.MinInt64, math.MaxInt64, -719163, -719162, 2932896, 2932897, -25568, -25567, 39968, 39969,
		-62135596800001, 253402300800000,
	}
	for n := int64(1); n < 1e18; n *= 10 {
		counts = append(counts, n, n-1, -n, 1-n)
	}
	// Numbers have several spellings.
	value := func(row []string) string {
		if exact, ok := new(big.Rat).SetString(row[1]); ok {
			return row[0] + " " + exact.String()
		}
		return row[0] + " " + row[1]
	}
	for node, types := range map[pq.Node][]string{
		pq.Int(64):                      numbers,
		pq.Uint(64):                     numbers,
		pq.Decimal(2, 18, pq.Int64Type): numbers,
		pq.Date():                       moments,
		pq.Timestamp(pq.Millisecond):    moments,
		pq.Timestamp(pq.Nanosecond):     moments,
		pq.TimestampAdjusted(pq.Microsecond, false): moments,
	} {
		var values []any
		for _, n := range counts {
			values = append(values, n)
			if node.Type().Kind() == pq.Int32 {
				values[len(values)-1] = int32(n)
			}
		}
		file := parquetOf(t, node, values)
		for _, sqlType := range types {
			var got [2][]string
			for i, markers := range [][]string{nil, {"none"}} {
				opt := Options{
					Null:       markers,
					Rejects:    filepath.Join(t.TempDir(), "bad"),
					MaxRejects: new(int64(len(values))),
				}
				rows, err := loadFor(t, file, table("v "+sqlType), opt, Run{Plan: true})
				if err != nil {
					t.Fatal(err)
				}
				for _, row := range rows {
					got[i] = append(got[i], value(row))
				}
			}
			if diff := cmp.Diff(got[1], got[0]); diff != "" || len(got[0]) < 2 && sqlType == types[0] {
				t.Errorf("%s into %s gives %d rows (-checked +spared):\n%s", node.Type(), sqlType, len(got[0]), diff)
			}
		}
	}
}

func TestParquetTextIsSparedOnlyIfPlain(t *testing.T) {
	for _, c := range []struct {
		values  []any
		refusal string
	}{
		{values: []any{"a", "", " b", "c ", "é"}},
		{values: []any{"a", "|", "\"\n"}},
		{values: []any{"a", "abcd"}, refusal: "too long"},
		{values: []any{"a", "\x00"}, refusal: "NUL"},
		{values: []any{"a\xc3", "\xa9"}, refusal: "not UTF-8"}, // though the page as a whole is
	} {
		for _, node := range []pq.Node{pq.String(), pq.Encoded(pq.String(), &pq.RLEDictionary)} {
			rows, err := load(t, parquetOf(t, node, c.values), table("v varchar(3)"), Options{})
			if c.refusal != "" {
				expectRefusal(t, err, c.refusal)
				continue
			}
			var got []any
			for _, row := range rows {
				got = append(got, row[1])
			}
			if err != nil || !slices.Equal(got, append(c.values, null)) {
				t.Errorf("%q gives %q, %v", c.values, got, err)
			}
		}
	}
}

func TestParquetFiles(t *testing.T) {
	type order struct {
		Tags []string `parquet:"tags,list"`
		ID   int64    `parquet:"ID"`
		Seq  int64    `parquet:"seq"`
		Op   string   `parquet:"op"`
	}
	file := parquetRows(t, []order{{[]string{"a", "b"}, 1, 10, "U"}, {nil, 2, 9, "D"}}, pq.MaxRowsPerRowGroup(1))
	feed := Run{Extra: []string{"seq"}, DeleteWhen: "op = 'D'"}
	lz4 := []byte(parquetOf(t, pq.String(), []any{strings.Repeat("a", 999)}, pq.Compression(&pq.Lz4Raw)))
	at := bytes.Index(lz4, []byte("a\x01\x00"))
	lz4[at+1], lz4[at+2] = 0xff, 0xff
	var unnamed bytes.Buffer
	err := pq.NewWriter(&unnamed, pq.NewSchema("t", pq.Group{"": pq.Int(64), "id": pq.Int(64)})).Close()
	if err != nil {
		t.Fatal(err)
	}
	noTags := Options{Ignore: []string{"tags"}}
	overwritten := file[:4] + strings.Repeat("\xff", 200) + file[204:]
	julian := pq.KeyValueMetadata("org.apache.spark.version", "2.4.8")
	spark30 := pq.KeyValueMetadata("org.apache.spark.version", "3.0.3")
	runFiles(t, table("id int", "tags varchar(9)", "v date"), []fileCase{
		{name: "a change feed", file: file, opt: noTags, run: feed, want: gives("1|1|10|U", "2|2|9|D")},
		{
			name: "nested",
			file: file,
			opt:  Options{Ignore: []string{"seq", "op"}},
			want: refused(`column "tags"`, "--ignore-columns"),
		},
		{name: "a column with no name", file: unnamed.String(), want: refused(`column "#1"`, "no name")},
		{name: "and ignored", file: unnamed.String(), opt: Options{Ignore: []string{"#1"}}},
		{name: "cut off", file: file[:len(file)-1], opt: noTags, run: feed, want: refused("cut off")},
		{name: "damaged", file: overwritten, opt: noTags, run: feed, want: refused("damaged")},
		{name: "a damaged LZ4 page", file: string(lz4), want: refused("damaged")},
		{
			name: "packed", file: gzipped(t, file), opt: noTags, run: feed,
			want: refused("cannot come through a pipe, gzip or zstd"),
		},
		{
			name: "a flag for text",
			file: file,
			opt:  Options{SkipRows: 1},
			want: refused("--skip-rows means nothing for Parquet"),
		},
		{
			name: "not Parquet",
			file: "id\n1\n",
			opt:  Options{Format: "parquet"},
			want: refused("does not start as Parquet"),
		},
		{
			name: "a late date from Spark 2",
			file: parquetOf(t, pq.Date(), []any{int32(0)}, julian),
			want: gives("1|1970-01-01", "2|NULL"),
		},
		{
			name: "an early one",
			file: parquetOf(t, pq.Date(), []any{int32(-300_000)}, julian),
			want: refused(`row 1, column "v"`, "Julian"),
		},
		{
			name: "an early date from Spark 3.0",
			file: parquetOf(t, pq.Date(), []any{int32(-300_000)}, spark30),
			want: gives("1|1148-08-18", "2|NULL"),
		},
		{
			name: "its INT96",
			file: parquetOf(t, pq.Leaf(pq.Int96Type), []any{deprecated.Int96{0, 0, 2_086_308}}, spark30),
			want: refused("Julian"),
		},
		{
			name: "a footer past the limit",
			file: "PAR1\x15\x00\x00\x00\x00\x00\x00\x02PAR1",
			want: refused("limit of 16 MiB"),
		},
	})
}

func TestParquetPagePastTheLimit(t *testing.T) {
	file := parquetOf(t, pq.String(), []any{"abcdef"})
	// A page's header starts with its type and its unpacked size, which becomes 256 MiB.
	if file[4] != 0x15 || file[6] != 0x15 || file[7] >= 0x80 {
		t.Fatalf("the page starts with %q", file[4:8])
	}
	file = file[:7] + "\x80\x80\x80\x80\x02" + file[8:]
	_, err := load(t, file, table("v varchar(9)"), Options{})
	expectRefusal(t, err, "row group 1", "limit of 128 MiB")
}

// Values that need no check are joined in one step with the NULLs that follow them.
func TestNullKeyAfterAValueThatNeedsNoCheck(t *testing.T) {
	type row struct {
		N  int64  `parquet:"n"`
		ID *int64 `parquet:"id"`
	}
	file := parquetRows(t, slices.Replace(slices.Repeat([]row{{1, new(int64(1))}}, 100), 50, 51, row{N: 1}))
	_, err := load(t, file, table("n int", "id int*"), Options{})
	expectRefusal(t, err, `row 51, column "id"`, "key column")
}
