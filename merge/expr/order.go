package expr

import (
	"fmt"
	"strings"
)

// Natural turns text into other text whose byte order is the order that a person would read into it: v9 before
// v10, and the log position 0/9FFFFFF before 0/10000000. It pads each number with zeros. Letters count as digits in
// what looks hexadecimal, and in a long code such as a ULID.
func Natural(x string) string {
	const width = 40
	pad := func(digit string) string {
		return fmt.Sprintf(`REGEXP_REPLACE(REGEXP_REPLACE(%s, '(%s+)', '%s\1'), '0*(%[2]s{%[4]d})', '\1')`, x, digit, strings.Repeat("0", width), width)
	}
	const code = `^([0-9A-Za-z]{16,}|(0x)?[-:/.0-9A-Fa-f]*[0-9][-:/.0-9A-Fa-f]*)$`
	return fmt.Sprintf("CASE WHEN REGEXP_LIKE(%s, '%s') THEN %s ELSE %s END", x, code, pad("[0-9A-Za-z]"), pad("[0-9]"))
}
