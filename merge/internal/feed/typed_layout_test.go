package feed

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	pq "github.com/parquet-go/parquet-go"

	"github.com/vtm/vtm/internal/seeds"
	"github.com/vtm/vtm/merge/input"
	"github.com/vtm/vtm/merge/internal/column"
)

// unfit stands for a value that its column refuses.
const unfit = "\x00unfit"

// typedColumn draws a value for a Parquet file, and the text that must be loaded for it.
type typedColumn struct {
	definition string
	node       pq.Node
	draw       func(*rand.Rand) (value any, text string)
}

var typedColumns = []typedColumn{
	{"a int", pq.Int(64), func(r *rand.Rand) (any, string) {
		n := int64(r.Uint64()) >> (1 + r.IntN(63))
		return n, fmt.Sprint(n)
	}},
	{"b varchar(40)", pq.String(), func(r *rand.Rand) (any, string) {
		text := strings.Repeat(pick(r, "x", "é"), r.IntN(21))
		if r.IntN(200) == 0 {
			text = pick(r, " a", "a ", "a|b")
		}
		return text, text
	}},
	{"c int!", pq.Int(32), func(r *rand.Rand) (any, string) {
		n := r.Int32N(200) - 100
		return n, fmt.Sprint(n)
	}},
	{"d numeric(6,2)", pq.Decimal(2, 9, pq.Int32Type), func(r *rand.Rand) (any, string) {
		if r.IntN(100) == 0 {
			return int32(1e6), unfit
		}
		n := r.Int32N(1e6)
		return n, fmt.Sprintf("%d.%02d", n/100, n%100)
	}},
	{"e date", pq.Date(), func(r *rand.Rand) (any, string) {
		if r.IntN(300) == 0 {
			return int32(-719_163), unfit // in the year 0
		}
		day := r.Int32N(100_000)
		return day, time.Unix(int64(day)*24*3600, 0).UTC().Format(time.DateOnly)
	}},
	{"f boolean", pq.Leaf(pq.BooleanType), func(r *rand.Rand) (any, string) {
		truth := r.IntN(2) == 0
		return truth, fmt.Sprint(truth)[:1]
	}},
	{"g float", pq.Leaf(pq.DoubleType), func(r *rand.Rand) (any, string) {
		f := float64(r.IntN(1000)) / 4
		return f, fmt.Sprint(f)
	}},
	{"h varchar(3)", pq.String(), func(r *rand.Rand) (any, string) {
		if r.IntN(100) == 0 {
			return "long", unfit
		}
		text := pick(r, "", "a", "abc")
		return text, text
	}},
}

// inOrder is a schema whose columns are not sorted by name.
type inOrder struct {
	pq.Group
	order []int
}

func (g inOrder) Fields() (fields []pq.Field) {
	sorted := g.Group.Fields()
	for _, i := range g.order {
		fields = append(fields, sorted[i])
	}
	return fields
}

// writeAnyLayout returns a file of typedColumns in that order, and the texts of its rows in their own order.
func writeAnyLayout(t *testing.T, random *rand.Rand, order []int) (file []byte, texts [][]string) {
	t.Helper()
	group, nulls := pq.Group{}, make([]float64, len(typedColumns))
	for i, c := range typedColumns {
		node := c.node
		if node.Type().Kind() != pq.Boolean && random.IntN(2) == 0 {
			node = pq.Encoded(node, &pq.RLEDictionary)
		}
		if random.IntN(4) > 0 {
			node, nulls[i] = pq.Optional(node), pick(random, 0, 0.01, 0.3, 0.99)
		}
		group[c.definition[:1]] = node
	}
	var out bytes.Buffer
	w := pq.NewWriter(&out, pq.NewSchema("t", inOrder{group, order}), pq.Compression(&pq.Snappy),
		pq.PageBufferSize(64<<random.IntN(8)), pq.MaxRowsPerRowGroup(1+random.Int64N(900)),
		pq.DataPageVersion(1+random.IntN(2)))
	for range random.IntN(1000) {
		row, text := make(pq.Row, len(order)), make([]string, len(order))
		for place, i := range order {
			var value any
			value, text[i] = typedColumns[i].draw(random)
			level := 0
			if group[typedColumns[i].definition[:1]].Optional() {
				level = 1
			}
			row[place] = pq.ValueOf(value).Level(0, level, place)
			if random.Float64() < nulls[i] {
				row[place], text[i] = pq.NullValue().Level(0, 0, place), null
			}
		}
		if _, err := w.WriteRows([]pq.Row{row}); err != nil {
			t.Fatal(err)
		}
		texts = append(texts, text)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), texts
}

// asGoRows yields the texts, with whole numbers as such, and with a column named extra at some place.
func asGoRows(random *rand.Rand, target []Column, texts [][]string) File {
	var names []string
	for _, c := range target {
		names = append(names, c.Name)
	}
	extra := random.IntN(len(names) + 1)
	return input.Rows(slices.Insert(names, extra, "extra"), func(yield func([]any, error) bool) {
		for _, row := range texts {
			values := make([]any, len(row))
			for i, text := range row {
				if n, err := strconv.ParseInt(text, 10, 64); err == nil {
					values[i] = n
				} else if text != null {
					values[i] = text
				}
			}
			if !yield(slices.Insert(values, extra, any("ignored")), nil) {
				return
			}
		}
	})
}

// Pages, dictionaries, NULLs, ignored columns and the order of columns change neither the rows nor their tallies, nor
// which rows are set aside.
func TestRandomTypedLayouts(t *testing.T) {
	t.Parallel()
	var target []Column
	var usualOrder []int
	for i, c := range typedColumns {
		target, usualOrder = append(target, table(c.definition)...), append(usualOrder, i)
	}
	notNull := slices.IndexFunc(target, func(c Column) bool { return c.NotNull })
	seeds.Play(t, 40, func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		first, firstTexts := writeAnyLayout(t, random, usualOrder)
		second, secondTexts := writeAnyLayout(t, random, random.Perm(len(usualOrder)))
		files := []File{
			input.Stream(bytes.NewReader(first)), input.Stream(bytes.NewReader(second)),
			asGoRows(random, target, firstTexts),
		}
		var want [][]string
		bad := 0
		for n, texts := range [][][]string{firstTexts, secondTexts, firstTexts} {
			for i, row := range texts {
				if row[notNull] == null || slices.Contains(row, unfit) {
					bad++
				} else {
					want = append(want, append([]string{fmt.Sprint(n*RowsPerFile + i + 1)}, row...))
				}
			}
		}
		opt := Options{
			Ignore: []string{"extra"}, Rejects: filepath.Join(t.TempDir(), "bad"), MaxRejects: new(int64(bad)),
		}
		feed, data, err := encodeFiles(t, files, target, opt, Run{})
		if err != nil {
			t.Fatal(err)
		}
		if got := decode(t, data); !slices.EqualFunc(want, got, slices.Equal) {
			t.Fatalf("rows (-want +got):\n%s", cmp.Diff(want, got))
		}
		if diff := cmp.Diff(talliesOf(want, target), feed.Tallies()); diff != "" {
			t.Fatalf("tallies (-want +got):\n%s", diff)
		}
		rejects, err := os.ReadFile(opt.Rejects)
		if lines := bytes.Count(rejects, []byte("\n")); err != nil || lines != bad {
			t.Fatalf("%d rows are set aside, and %d are bad: %v", lines, bad, err)
		}
	})
}

func talliesOf(rows [][]string, target []Column) []column.Tally {
	tallies := make([]column.Tally, len(target))
	for i, c := range target {
		tally := &tallies[i]
		tally.Sized = strings.HasPrefix(c.Type, "varchar")
		for _, row := range rows {
			if v := row[1+i]; v != null {
				tally.Values++
				if tally.Sized {
					tally.Bytes += int64(len(v))
				}
			}
		}
	}
	return tallies
}
