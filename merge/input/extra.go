package input

import "fmt"

// survey counts the shapes of an extra column's values, to choose its type.
type survey struct {
	values, numbers, dates, clocks int
	zoned, fractional              bool
	whole, scale                   int // most digits before and after the mark
	shortest, longest              int
}

func (s *survey) add(c *column, v []byte, null string, line int64) {
	if len(v) == 0 || string(v) == null {
		return
	}
	if s.values++; s.values == 1 || len(v) < s.shortest {
		s.shortest = len(v)
	}
	s.longest = max(s.longest, len(v))
	var m moment
	switch {
	case c.observeNumber(v, line):
		s.numbers++
		s.fractional = s.fractional || c.number.marked || c.number.exp < 0
		s.whole, s.scale = max(s.whole, c.number.wholeDigits()), max(s.scale, -c.number.exp)
	case m.parseDate(v):
		s.dates++
		c.observeDate(v, line)
	case m.parseClock(v):
		s.clocks++
	default:
		// Dates in a spelling that is not read must not be ordered as text.
		if resemblesDate(v) {
			s.dates++
		}
	}
	s.zoned = s.zoned || m.zoned
}

// sqlType is text only where text order cannot be a mistake for another. Among
// numbers or dates, a stray word is refused when its row is reached.
func (s *survey) sqlType() string {
	const codeWidth = 6 // codes of one width, such as hex ids, are at times all digits
	zone := ""
	if s.zoned {
		zone = "tz"
	}
	switch {
	case s.dates > 0:
		return "timestamp" + zone
	case s.clocks > 0:
		return "time" + zone
	case s.numbers < s.values && (s.numbers == 0 || s.shortest == s.longest && s.shortest >= codeWidth):
		return fmt.Sprintf("varchar(%d)", min(max(256, 2*s.longest), 65000))
	case s.fractional || s.whole > 18:
		// Later rows get the digits that the sample leaves over, half on each side.
		spare := max(38-s.whole-s.scale, 0)
		return fmt.Sprintf("numeric(%d,%d)", min(s.whole+s.scale+spare, 1024), min(s.scale+spare/2, 1024))
	}
	return "int"
}
