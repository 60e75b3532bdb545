package duck

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The parser lets none of these through. This is the second line of defence.
func TestNoFileAndNoSettingIsReachable(t *testing.T) {
	db, err := Open(1)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	file := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(file, []byte("a\n1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for sql, want := range map[string]string{
		"FROM read_csv(" + Quote(file) + ")":    "disabled by configuration",
		"COPY (SELECT 1) TO " + Quote(file):     "disabled by configuration",
		"ATTACH " + Quote(file+".db") + " AS d": "disabled by configuration",
		"SET enable_external_access = true":     "locked",
	} {
		if err := db.Exec(sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", sql, err, want)
		}
	}
}
