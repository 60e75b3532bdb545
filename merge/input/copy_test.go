package input

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/vtm/vtm/sim/simtest"
	"github.com/vtm/vtm/vertica"
)

// TestThroughCopy loads awkward values of each type with the real driver, and
// has the server compare them with SQL literals.
func TestThroughCopy(t *testing.T) {
	texts := map[string]string{}
	for _, v := range []string{
		"", " ", " a ", "\t", "NULL", "null", `\N`, `\`, `\\`, `C:\new`, `\.`, "|", "a|", `"`, `""`, `"a"`, "'", "a,b",
		"\n", "a\n\nb", "\r", "a\r", "a\r\n", "\\\n", "\x01", "\x01\x02\x03", "é😀", "\uFEFF", strings.Repeat("é", 10),
	} {
		texts[v] = vertica.QuoteLiteral(v)
	}
	db := simtest.New(t)
	tables := 0
	for sqlType, values := range map[string]map[string]string{
		"varchar(20)":         texts,
		"long varchar(70000)": {strings.Repeat("|", 70000): vertica.QuoteLiteral(strings.Repeat("|", 70000))},
		"char(3)":             {"a|b": "'a|b'"},
		"int":                 {"9223372036854775807": "9223372036854775807", "-9 223 372 036 854 775 807": "-9223372036854775807", "1e3": "1000"},
		"numeric(38,18)":      {"12345678901234567890.123456789012345678": "12345678901234567890.123456789012345678", "-1e-18": "-0.000000000000000001"},
		"float": {
			"0.1": "'0.1'::FLOAT", "-1.5E+10": "-15000000000", "0.30000000000000004": "'0.30000000000000004'::FLOAT",
			"1.7976931348623157e308": "'1.7976931348623157e308'::FLOAT", "-inf": "'-Infinity'::FLOAT",
		},
		"boolean":                {"Yes": "TRUE", "off": "FALSE"},
		"date":                   {"29/02/2024": "DATE '2024-02-29'", "01/02/2024": "DATE '2024-02-01'", "0001-01-01": "DATE '0001-01-01'", "31 Dec 9999": "DATE '9999-12-31'"},
		"timestamp":              {"Dec 31, 1969 11:59:59.999999 PM": "TIMESTAMP '1969-12-31 23:59:59.999999'", "2024-03-05T00:00Z": "TIMESTAMP '2024-03-05 00:00:00'"},
		"timestamptz(3)":         {"2024-03-05T01:00:00.125+0530": "TIMESTAMPTZ '2024-03-04 19:30:00.125+00'"},
		"time":                   {"12:00:00.000001 AM": "TIME '00:00:00.000001'"},
		"timetz":                 {"9:05-0330": "TIMETZ '09:05:00-03:30'"},
		"interval":               {"1 02:00:00.000001": "INTERVAL '93600.000001 seconds'", "P40D": "INTERVAL '40 days'", "1.5 hours ago": "INTERVAL '-90 minutes'"},
		"interval year to month": {"1-2": "INTERVAL '1 year 2 months' YEAR TO MONTH"},
		"uuid":                   {"{6BBF074474B446B9BB0553905D4538E7}": "'6bbf0744-74b4-46b9-bb05-53905d4538e7'::UUID"},
		"varbinary(4)":           {`\x005c7C0a`: "HEX_TO_BINARY('0x005c7c0a')"},
	} {
		tables++
		name := fmt.Sprintf("copied_%d", tables)
		t.Run(sqlType, func(t *testing.T) {
			table := vertica.QuoteName(db.Schema, name)
			db.Exec(fmt.Sprintf("CREATE TABLE %s (line INT, id INT, a %s, z %[2]s)", table, sqlType))
			// The type is the catalog's, as vtm merge has it.
			listed := db.Rows(fmt.Sprintf("SELECT data_type FROM v_catalog.columns WHERE table_schema = %s AND table_name = '%s' AND column_name = 'a'",
				vertica.QuoteLiteral(db.Schema), name))[0][0]
			target := []Column{{Name: "id", Type: "int"}, {Name: "a", Type: listed}, {Name: "z", Type: listed}}

			// Each value stands in the middle of a row, and at its end.
			file := "id,a,z\n0,,\n"
			checks := []string{"line = 2 AND a IS NULL AND z IS NULL"}
			for v, literal := range values {
				checks = append(checks, fmt.Sprintf("line = %d AND a = %s AND z = %[2]s", strings.Count(file, "\n")+1, literal))
				file += fmt.Sprintf("%d,%s,%[2]s\n", len(checks)-1, quote(v))
			}
			_, data, err := encode(t, strings.NewReader(file), target, Options{})
			if err != nil {
				t.Fatal(err)
			}
			conn := db.Connect(vertica.Options{Write: true})
			statement := fmt.Sprintf("COPY %s (line, id, a%s, z%[2]s) FROM STDIN %s NO COMMIT", table, target[1].CopyFormat(), CopyOptions)
			if err := conn.Copy(t.Context(), statement, bytes.NewReader(data)); err != nil {
				t.Fatal(err)
			}
			if _, err := conn.Exec(t.Context(), "COMMIT"); err != nil {
				t.Fatal(err)
			}

			if got := db.Int("SELECT COUNT(*) FROM " + table); got != int64(len(checks)) {
				t.Errorf("loaded %d rows, want %d", got, len(checks))
			}
			for id, check := range checks {
				row := fmt.Sprintf(" FROM %s WHERE id = %d", table, id)
				if db.Int("SELECT COUNT(*)"+row+" AND "+check) != 1 {
					t.Errorf("want %.200q, got %.200q", check, db.Rows("SELECT line, a, z"+row))
				}
			}
		})
	}
}
