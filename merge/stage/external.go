package stage

import (
	"context"
	"fmt"
	"regexp"

	"github.com/vtm/vtm/merge/refusal"
	"github.com/vtm/vtm/vertica"
)

var (
	quotedText = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	// wholeFormat finds the formats whose files are read whole or not at all. Before FROM, such a word names a column.
	wholeFormat   = regexp.MustCompile(`(?is)\bFROM\b.*\b(PARQUET|ORC)\b|\bICEBERG\b`)
	abortOnError  = regexp.MustCompile(`(?i)\bABORT\s+ON\s+ERROR\b`)
	enforceLength = regexp.MustCompile(`(?i)\bENFORCELENGTH\b`)
)

// losesNothing reports whether an external table's COPY neither skips a bad row nor cuts long text.
func losesNothing(definition string) bool {
	words := quotedText.ReplaceAllString(definition, " ")
	return wholeFormat.MatchString(words) || abortOnError.MatchString(words) && enforceLength.MatchString(words)
}

// checkExternal refuses what a source table cannot do if its rows are in files that Vertica reads at each query.
func (s *Stage) checkExternal(ctx context.Context, table vertica.Table, columns vertica.Columns) error {
	var definition string
	query := fmt.Sprintf("SELECT /*+LABEL(vtm_inspect)*/ COALESCE(MAX(table_definition), '') FROM v_catalog.tables WHERE table_id = %d", table.ID)
	if err := s.session.Conn.QueryRow(ctx, query, &definition); err != nil {
		return fmt.Errorf("reading the definition of %s: %w", table, err)
	}
	switch {
	case definition == "":
	case s.src.Drain:
		return refusal.Errorf("--drain: %s is an external table, whose rows cannot be deleted", table)
	case vertica.HasName(s.src.LatestBy, epochColumn.Name) && !columns.Has(epochColumn.Name):
		return refusal.Errorf("--latest-by: %s is an external table, whose rows have no epoch; order them by one of its columns", table)
	case !losesNothing(definition):
		return refusal.Errorf("--source-table: %s is an external table that skips bad rows or cuts long text without an error; "+
			"create it again with ENFORCELENGTH ABORT ON ERROR at the end of its COPY", table)
	}
	return nil
}
