package spell

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func TestSpellingEqualsTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range int64(daySeconds) {
		for _, n := range []int64{
			i, -i, i * 10_000, 1e8 - i, i * 1e8, 1e16 - i, math.MinInt64 + i, math.MaxInt64 - i,
			int64(random.Uint64()) >> random.IntN(63),
		} {
			if got := string(Int([]byte("|"), n)); got != "|"+strconv.FormatInt(n, 10) {
				t.Fatalf("%d gives %s", n, got)
			}
		}
		for _, f := range []float64{
			float64(i), float64(i) / 100, float64(i+1) / 7, float64(random.Int64N(2e15)) / 1e4,
		} {
			if got := string(Float([]byte("0"), f, 64)); got != "0"+strconv.FormatFloat(f, 'f', -1, 64) {
				t.Fatalf("%v gives %s", f, got)
			}
		}
		seconds, nanos := (random.Int64N(200_000)-100_000)*daySeconds+i, i%3*(random.Int64N(4e9)-2e9)
		want := time.Unix(seconds, nanos).UTC().Format("2006-01-02 15:04:05.999999999")
		if got := string(Timestamp(nil, seconds, nanos)); got != want {
			t.Fatalf("%s gives %s", want, got)
		}
	}
}

func TestDecimalsOfEveryLengthAndScale(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for scale := range 21 {
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
		for power := int64(1); power < 1e18; power *= 10 {
			for _, n := range []int64{power - 1, power, -power, power + random.Int64N(9*power)} {
				want := "|" + new(big.Rat).SetFrac(big.NewInt(n), unit).FloatString(scale)
				if got := string(Decimal([]byte("|"), n, scale)); got != want {
					t.Fatalf("%s gives %s", want, got)
				}
			}
		}
	}
}

func TestEveryDayOfThreeCenturies(t *testing.T) {
	for day := time.Date(1850, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() < 2150; day = day.AddDate(0, 0, 1) {
		want := "|" + day.Format(time.DateOnly)
		if got := string(Date([]byte("|"), day.Unix()/daySeconds)); got != want {
			t.Fatalf("%s gives %s", want, got)
		}
	}
}
