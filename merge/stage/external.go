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
	// losesNoRow finds the formats whose files are read whole or not at all, and the option that makes the others so.
	losesNoRow = regexp.MustCompile(`(?i)\b(PARQUET|ORC|ICEBERG|ABORT\s+ON\s+ERROR)\b`)
)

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
	case !losesNoRow.MatchString(quotedText.ReplaceAllString(definition, " ")):
		return refusal.Errorf("--source-table: %s is an external table that skips bad rows without an error; "+
			"create it again with ENFORCELENGTH ABORT ON ERROR at the end of its COPY", table)
	}
	return nil
}
