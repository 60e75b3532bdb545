package merge

import (
	"testing"

	"github.com/vtm/vtm/journal"
)

func TestDebeziumsPlaceholderIsRefusedInEachType(t *testing.T) {
	t.Parallel()
	b := newBench(t, "CREATE TABLE $.t (id INT PRIMARY KEY, body LONG VARCHAR, image VARBINARY(99))")
	b.ends(journal.Refused, `in column "body"`)(b.try(Source{Query: "SELECT 1 AS id, '__debezium_unavailable_value' AS body"}))
	file := parts(t, "id,body,image\n1,text,X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==\n")
	file.Format.Parse = []string{"image=base64"}
	b.ends(journal.Refused, `line 2 has __debezium_unavailable_value in column "image"`)(b.try(file))
	b.holds("t")
}
