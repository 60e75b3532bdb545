package merge

import (
	"testing"
)

func TestNaNIsUnchanged(t *testing.T) {
	t.Parallel()
	b := newBench(t, "CREATE TABLE $.t (id INT PRIMARY KEY, v FLOAT)").unmeasured()
	b.merge(file("id,v", "1,NaN"), rows{Read: 1, Inserted: 1})
	b.merge(file("id,v", "1,NaN"), rows{Read: 1, Unchanged: 1})
}
