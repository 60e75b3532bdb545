package feed

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vtm/vtm/internal/seeds"
	"github.com/vtm/vtm/internal/term"
)

func TestDateOrder(t *testing.T) {
	runFiles(t, table("a date", "b date", "c date"), []fileCase{
		{
			name: "a later row settles it",
			file: "a\n01/02/2024\n13/02/2024\n",
			want: gives("2|2024-02-01", "3|2024-02-13"),
		},
		{name: "month first", file: "a\n01/02/2024\n02/13/2024\n", want: gives("2|2024-01-02", "3|2024-02-13")},
		{
			name: "another column settles it",
			file: "a,b\n01/02/2024,13/02/2024\n",
			want: gives("2|2024-02-01|2024-02-13"),
		},
		{name: "ISO settles nothing", file: "a\n2024-02-13\n01/02/2024\n", want: refused("line 3", "--date-order")},
		{
			name: "each column its own",
			file: "a,b\n13/02/2024,02/13/2024\n1/2/2024,1/2/2024\n",
			want: gives("2|2024-02-13|2024-02-13", "3|2024-02-01|2024-01-02"),
		},
		{
			name: "columns that disagree settle no third",
			file: "a,b,c\n13/02/2024,02/13/2024,1/2/2024\n",
			want: refused(`column "c"`, "--date-order"),
		},
		{
			name: "conflict",
			file: "a\n13/02/2024\n02/13/2024\n",
			want: refused("line 3", "month first, but line 2 was read as day first"),
		},
		{
			name: "flag",
			file: "a\n01/02/2024\n2024-03-04\n",
			opt:  Options{DateOrder: "MDY"},
			want: gives("2|2024-01-02", "3|2024-03-04"),
		},
		{
			name: "against the flag",
			file: "a\n13/02/2024\n",
			opt:  Options{DateOrder: "mdy"},
			want: refused("--date-order says month first"),
		},
	})
}

func TestDecimalMark(t *testing.T) {
	runFiles(t, table("n int", "a numeric(10,3)", "b float", "c numeric(10,2)"), []fileCase{
		{name: "plain file", file: "a,b\n1.234,2.500\n", want: gives("2|1.234|25e-1")},
		{name: "more decimals than the column has", file: "n,c\n1,15.000\n", want: refused("line 2", "--decimal-mark")},
		{name: "no format writes both", file: "n,b\n1,15.000\n2,900\n", want: refused("line 2", "--decimal-mark")},
		{name: "the shortest digits", file: "n,b\n1,2.125\n2,900\n", want: gives("2|1|2125e-3", "3|2|900")},
		{name: "bar file", file: "n|b\n1|2.125\n", want: refused("line 2", "--decimal-mark")},
		{name: "bar file, three decimals declared", file: "n|a\n1|15.000\n", want: gives("2|1|15")},
		{name: "but not always written", file: "n|a\n1|1.234\n2|900\n", want: refused("line 2", "--decimal-mark")},
		{name: "a database's export", file: "n|c\n1|15.000\n", opt: Options{Dialect: "vertica"}, want: gives("2|1|15")},
		{name: "tab file, three decimals declared", file: "n\ta\n1\t2.125\n", want: gives("2|1|2.125")},
		{name: "tab file", file: "n\tc\n1\t2.100\n", want: refused("--decimal-mark")},
		{name: "point in a semicolon file", file: "n;a\n1;1.234\n", want: refused("line 2", "--decimal-mark")},
		{name: "comma in a semicolon file", file: "n;a\n1;1,234\n", want: refused("line 2", "--decimal-mark")},
		{name: "a later row settles it", file: "n;a\n1;1.234\n2;0,5\n", want: gives("2|1|1234", "3|2|0.5")},
		{name: "another column settles it", file: "n;a\n1.234;0,5\n", want: gives("2|1234|0.5")},
		{name: "thousands settle it", file: "n,a\n\"1,000,000\",\"1,234\"\n", want: gives("2|1000000|1234")},
		{name: "values outrank the separator", file: "a,c\n1.234,\"0,5\"\n", want: gives("2|1234|0.5")},
		{
			name: "columns that disagree settle no third",
			file: "a,b,c\n1.234,0.5,\"0,5\"\n",
			want: refused(`column "a"`, "--decimal-mark"),
		},
		{name: "both alone", file: "n,a\n1,1.234\n2,\"1,234\"\n", want: refused("line 2", "--decimal-mark")},
		{name: "conflict", file: "n;a\n1;0,5\n2;0.5\n", want: refused("line 3", "point, but line 2 was read as comma")},
		{name: "flag", file: "n;a\n1.234;1,234\n", opt: Options{DecimalMark: ","}, want: gives("2|1234|1.234")},
		{
			name: "against the flag",
			file: "a\n1.5\n",
			opt:  Options{DecimalMark: "comma"},
			want: refused("--decimal-mark says comma"),
		},
	})
}

// TestRandomThousands holds that whole numbers whose thousands a point divides are never taken for decimals, unless
// the column keeps three decimals and all of them could have been written with just those.
func TestRandomThousands(t *testing.T) {
	seeds.Play(t, 100, func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		sep := pick(random, ",", ";", "\t", "|")
		sqlType := pick(random, "int", "numeric(12,1)", "numeric(12,2)", "numeric(12,3)", "numeric(14,4)", "float")
		amounts := []string{pick(random, "1.200", "15.000"), pick(random, "2.500", "1.234", "1.000.000")}
		if !slices.Contains([]string{"int", "numeric(12,1)", "numeric(12,2)"}, sqlType) || random.IntN(2) == 0 {
			amounts = append(amounts, "900")
		}
		random.Shuffle(len(amounts), func(i, j int) { amounts[i], amounts[j] = amounts[j], amounts[i] })
		file := "id" + sep + "eur\n1" + sep + strings.Join(amounts, "\n1"+sep) + "\n"
		rows, err := load(t, file, table("id int", "eur "+sqlType), Options{})
		if err != nil {
			expectRefusal(t, err, "--decimal-mark")
		}
		for i, row := range rows {
			if exact(t, row[2]) != strings.ReplaceAll(amounts[i], ".", "") {
				t.Fatalf("%s: %q gives %q", sqlType, file, rows)
			}
		}
	})
}

func TestRowsAfterTheSample(t *testing.T) {
	target := table("d date", "n numeric(10,3)")
	for _, c := range []struct {
		name, early, late string
		want              outcome
	}{
		{"date contradicts", "13/02/2024;1", "02/13/2024;1", refused("line 10002", "line 2 was read as day first")},
		{"number contradicts", "2024-01-01;1,5", "2024-01-01;1.5", refused("line 10002", "line 2 was read as comma")},
		{"settled too late", "01/02/2024;1", "13/02/2024;1", refused("line 2", "--date-order")},
		{"ambiguous", "2024-01-01;1", "2024-01-01;1.234", refused("line 10002", "--decimal-mark")},
		{"clear by itself", "2024-01-01;1", "13/02/2024;1,5", gives("10002|2024-02-13|1.5")},
	} {
		t.Run(c.name, func(t *testing.T) {
			rows, err := load(t, "d;n\n"+strings.Repeat(c.early+"\n", sampleRows)+c.late, target, Options{})
			expect(t, rows[max(len(rows)-1, 0):], err, c.want)
		})
	}
	rows, err := load(t, "d\n"+strings.Repeat("01/02/2024\n\n", sampleRows-1)+"13/02/2024", target, Options{})
	expect(t, rows[:min(len(rows), 1)], err, gives("2|2024-02-01"))
}

func TestExtraColumnTypes(t *testing.T) {
	for texts, want := range map[string]outcome{
		"9;10;":                               gives("int"),
		";":                                   gives("int"),
		"9.5;10":                              gives("numeric(38,18)"),
		"12345678901234567890":                gives("numeric(38,9)"),
		"2024-01-02;13/01/2024 9:00":          gives("timestamp"),
		"2024-01-02T09:00:00+02:00":           gives("timestamptz"),
		"9:00;10:00":                          gives("time"),
		"a;b":                                 gives("varchar(256)"),
		"00000019;0000001A":                   gives("varchar(256)"),
		"9;10;unknown;unknown;unknown":        refused(`line 4, column "seq"`, "not a number"),
		"01/02/2024;01/03/2024":               refused("--date-order"),
		"1/2/24":                              refused("four digits"),
		"Mar-24;Apr-24":                       gives("varchar(256)"),
		"1E5;200":                             gives("varchar(256)"),
		"1e+5;200":                            gives("int"),
		strings.Repeat("200;", 10000) + "1E5": refused("line 10002", "hexadecimal"),
		"mysql-bin.000009:1000":               gives("varchar(256)"),
		"00000025:00000dec:0003":              gives("varchar(256)"),
		"1.90;1.10;2":                         gives("numeric(38,19)"),
		"1.0;2.25;3.5":                        gives("numeric(38,19)"),
		"45000.5;45000.25":                    gives("numeric(38,17)"),
		"1.9;1.11":                            refused("line 3", "could be a version"),
		"10012023;10012024":                   gives("int"),
		"1.8;1.9;1.10":                        refused("line 4", "could be a version", "--parse seq=number"),
		strings.Repeat("1;", 10000) + "1.5":   refused("line 10002", "would be rounded"),
	} {
		t.Run(term.Excerpt(texts), func(t *testing.T) {
			file := "id,SEQ\n1," + strings.ReplaceAll(texts, ";", "\n1,")
			r, _, err := encode(t, strings.NewReader(file), items, Options{}, Run{Extra: []string{"seq", "ID"}})
			var got [][]string
			if err == nil {
				got = [][]string{{r.Columns()[1].Type}}
			}
			expect(t, got, err, want)
		})
	}
	_, _, err := encode(t, strings.NewReader("id\n1\n"), items, Options{}, Run{Extra: []string{"seq"}})
	expectRefusal(t, err, "--latest-by", `"seq"`)
}

func TestDescribe(t *testing.T) {
	target := table("d date", "e date", "n float")
	for file, want := range map[string]string{
		"n\n1\n":                         "one column, header on line 1",
		"d,n\n2024-01-02,1.5\n":          "comma-separated, header on line 1, decimal point",
		"d\te\n13/01/2024\t01/13/2024\n": "tab-separated, header on line 1, dates by column",
		gzipped(t, "x\nd;n\n13.01.2024;1,5\n"): "semicolon-separated, header on line 2, gzip, dates day first, " +
			"decimal comma",
	} {
		r, _, err := encode(t, strings.NewReader(file), target, Options{}, Run{})
		if err != nil {
			t.Fatal(err)
		}
		if got := r.Describe(); got != "a file: "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSampleOfLongRowsIsAsLargeAsTheManualSays(t *testing.T) {
	t.Parallel()
	type row struct {
		A string `parquet:"a,dict"`
		V string `parquet:"v"`
	}
	const length = 10_000
	rows := slices.Repeat([]row{{strings.Repeat("a", length), "1"}}, 2*sampleBytes/length)
	rows[sampleBytes/(length+100)].V = "1.5"
	file := strings.NewReader(parquetRows(t, rows))
	feed, _, err := encode(t, file, table("a varchar(10000)"), Options{}, Run{Extra: []string{"v"}})
	if err != nil || feed.Rows() != int64(len(rows)) {
		t.Errorf("a fraction near the end of the sample did not settle the type: %v", err)
	}
}
