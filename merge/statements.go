package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vtm/vtm/vertica"
)

// directRows is where a write counts as large. At a kilobyte a row it is the 100 MB above which the manual
// advises against the WOS.
const directRows = 100_000

// hint labels a statement that writes so many rows.
func hint(label string, hasWOS bool, rows int64) string {
	if hasWOS && rows >= directRows {
		return "/*+DIRECT, LABEL(" + label + ")*/"
	}
	return "/*+LABEL(" + label + ")*/"
}

// definition is a staging table's columns, then onCommit, then its order and segmentation.
func definition(cs, key vertica.Columns, onCommit string) string {
	return fmt.Sprintf("(%s)%s\nORDER BY %s SEGMENTED BY HASH(%s) ALL NODES",
		strings.Join(cs.Each(func(c vertica.Column) string { return c.SQL() + " " + c.Type.SQL }), ", "),
		onCommit, key.List(""), key[:min(len(key), 32)].List(""))
}

// statements writes the SQL of an upsert. Rows pass through three tables.
type statements struct {
	*layout
	target   *vertica.Definition
	keepLast bool
	hasWOS   bool
	// useMerge is false where UPDATE stands in for MERGE.
	useMerge bool

	raw     string // every row of the source, with the source's types
	winners string // one row for each key, with the target's types
	changed string // the winners of one slice that differ from the target's row
}

func (s *statements) createRaw() string {
	return "CREATE LOCAL TEMPORARY TABLE " + s.raw + " " + definition(s.staged(), s.key, " ON COMMIT PRESERVE ROWS")
}

func (s *statements) createWinners() string {
	cs := slices.Concat(s.carried, vertica.Columns{s.copies})
	return "CREATE LOCAL TEMPORARY TABLE " + s.winners + " " + definition(cs, s.key, " ON COMMIT PRESERVE ROWS")
}

// createChanged makes a table that each slice's COMMIT empties for the next.
func (s *statements) createChanged() string {
	return "CREATE LOCAL TEMPORARY TABLE " + s.changed + " " + definition(s.written(), s.key, " ON COMMIT DELETE ROWS")
}

// written returns the columns of the changed table. The optimized plan needs every one of the target's.
func (s *statements) written() vertica.Columns {
	if s.useMerge {
		return s.target.Columns
	}
	return s.carried
}

// fillRaw copies a table or a query in one statement, and so from one snapshot.
func (s *statements) fillRaw(from string) string {
	read := s.source
	if s.epoch.Name != "" {
		read = slices.Concat(read, vertica.Columns{epochColumn})
	}
	return fmt.Sprintf("INSERT /*+LABEL(vtm_stage)*/ INTO %s (%s)\nSELECT %s FROM %s s", s.raw, s.staged().List(""), read.List("s."), from)
}

// typed is the raw rows with the target's types, under which two keys that differed as text can be one.
func (s *statements) typed() string {
	cells := s.carried.Each(func(c vertica.Column) string { return s.converted(c) + " AS " + c.SQL() })
	return "(SELECT " + strings.Join(slices.Concat(cells, s.extras().Of("")), ", ") + " FROM " + s.raw + ") typed"
}

// newestFirst is the window that ranks a key's rows. NULL counts as oldest.
func (s *statements) newestFirst() string {
	order := s.order.Each(func(c vertica.Column) string { return c.SQL() + " DESC NULLS LAST" })
	if s.keepLast {
		order = append(order, s.line.SQL()+" DESC")
	}
	if len(order) == 0 {
		order = s.key[:1].Of("") // all tie
	}
	return "(PARTITION BY " + s.key.List("") + " ORDER BY " + strings.Join(order, ", ") + ")"
}

func (s *statements) fillWinners(rows int64) string {
	return fmt.Sprintf(`INSERT %s INTO %s (%[3]s, %[4]s)
SELECT %[3]s, %[4]s FROM (
  SELECT %[3]s, COUNT(*) OVER (PARTITION BY %[5]s) AS %[4]s, ROW_NUMBER() OVER %[6]s AS %[7]s
  FROM %[8]s
) ranked WHERE %[7]s = 1`, hint("vtm_dedupe", s.hasWOS, rows), s.winners,
		s.carried.List(""), s.copies.SQL(), s.key.List(""), s.newestFirst(), s.place.SQL(), s.typed())
}

// conflicts finds keys whose first place is shared by rows that differ, with the first lines of two versions.
func (s *statements) conflicts() string {
	line := "0"
	if s.line.Name != "" {
		line = s.line.SQL()
	}
	return fmt.Sprintf(`SELECT /*+LABEL(vtm_conflicts)*/ %[1]s, MIN(%[7]s), MAX(%[7]s) FROM (
  SELECT %[2]s, MIN(%[7]s) AS %[7]s FROM (
    SELECT %[2]s, %[8]s AS %[7]s, RANK() OVER %[4]s AS %[5]s FROM %[6]s
  ) ranked WHERE %[5]s = 1 GROUP BY %[2]s
) versions GROUP BY %[3]s HAVING COUNT(*) > 1 ORDER BY %[3]s LIMIT %[9]d`,
		s.key.List(""), s.carried.List(""), s.key.List(""), s.newestFirst(), s.place.SQL(), s.typed(),
		s.helper("vtm_first").SQL(), line, examples)
}

// digest sums a hash of each winner, in two halves that cannot overflow. The order of rows does not matter.
func (s *statements) digest() string {
	return fmt.Sprintf("SELECT /*+LABEL(vtm_digest)*/ COUNT(*), SUM(h %% 1000000007), SUM(h %% 998244353) FROM (SELECT %s AS h FROM %s) hashes",
		hash(append(s.carried.Of(""), s.copies.SQL())), s.winners)
}

func (s *statements) keysMatch() string {
	return strings.Join(s.key.Each(func(c vertica.Column) string { return "t." + c.SQL() + " = s." + c.SQL() }), " AND ")
}

func (s *statements) in(p part) string { return p.condition(s.key.Of("s.")) }

// heldTwice finds staged keys of which the target has several rows. The MERGE would fail on them, or fold them into one.
func (s *statements) heldTwice(p part) string {
	return fmt.Sprintf(`SELECT /*+LABEL(vtm_held_twice)*/ %[1]s FROM %[2]s t
WHERE EXISTS (SELECT 1 FROM %[3]s s%[4]s)
GROUP BY %[1]s HAVING COUNT(*) > 1 ORDER BY %[1]s LIMIT %[5]d`, s.key.List("t."), s.target.SQL(), s.winners, where(s.keysMatch(), s.in(p)), examples)
}

// unchanged is true where the target's row already has the winner's values.
func (s *statements) unchanged() string {
	if len(s.values) == 0 {
		return "TRUE"
	}
	return strings.Join(s.values.Each(func(c vertica.Column) string { return same("t."+c.SQL(), "s."+c.SQL(), c.Type) }), " AND ")
}

// outdated is true where the target's row is newer than the winner. It is never NULL.
func (s *statements) outdated() string {
	if len(s.guard) == 0 {
		return "FALSE"
	}
	var b strings.Builder
	for _, c := range s.guard {
		fmt.Fprintf(&b, " WHEN NOT %s THEN COALESCE(s.%[2]s < t.%[2]s, s.%[2]s IS NULL)", same("s."+c.SQL(), "t."+c.SQL(), c.Type), c.SQL())
	}
	return "CASE" + b.String() + " ELSE FALSE END"
}

// classify counts the source's rows and keys by what would become of them.
func (s *statements) classify(p part) string {
	return fmt.Sprintf(`SELECT /*+LABEL(vtm_split)*/ verdict, COUNT(*), SUM(copies) FROM (
SELECT s.%s AS copies, CASE WHEN t.%s IS NULL THEN 'new' WHEN %s THEN 'outdated' WHEN %s THEN 'unchanged' ELSE 'changed' END AS verdict
FROM %s s LEFT JOIN %s t ON %s%s
) verdicts GROUP BY verdict`, s.copies.SQL(), s.key[0].SQL(), s.outdated(), s.unchanged(), s.winners, s.target.SQL(), s.keysMatch(), where(s.in(p)))
}

// widen fills the changed table, with the target's own values in the columns that the source lacks.
func (s *statements) widen(p part, rows int64) string {
	cells := s.written().Each(func(c vertica.Column) string {
		if s.carried.Has(c.Name) {
			return "s." + c.SQL()
		}
		return "t." + c.SQL()
	})
	current := ""
	if len(s.guard) > 0 {
		current = "NOT " + s.outdated()
	}
	return fmt.Sprintf("INSERT %s INTO %s (%s)\nSELECT %s\nFROM %s s JOIN %s t ON %s%s", hint("vtm_widen", s.hasWOS, rows), s.changed,
		s.written().List(""), strings.Join(cells, ", "), s.winners, s.target.SQL(), s.keysMatch(), where(s.in(p), "NOT ("+s.unchanged()+")", current))
}

// replace writes the changed rows. Its MERGE meets the manual's conditions for the optimized plan: both
// clauses, no filter, and every column from the same source value in each. No row reaches its INSERT.
func (s *statements) replace(rows int64) string {
	assign := func(cs vertica.Columns) string {
		return strings.Join(cs.Each(func(c vertica.Column) string { return c.SQL() + " = s." + c.SQL() }), ", ")
	}
	if !s.useMerge {
		return fmt.Sprintf("UPDATE %s %s AS t SET %s\nFROM %s s WHERE %s",
			hint("vtm_update", s.hasWOS, rows), s.target.SQL(), assign(s.values), s.changed, s.keysMatch())
	}
	all := s.target.Columns
	return fmt.Sprintf("MERGE %s INTO %s t USING %s s ON %s\nWHEN MATCHED THEN UPDATE SET %s\nWHEN NOT MATCHED THEN INSERT (%s) VALUES (%s)",
		hint("vtm_merge", s.hasWOS, rows), s.target.SQL(), s.changed, s.keysMatch(), assign(all), all.List(""), all.List("s."))
}

// insert names only the source's columns, so that the others get their defaults. NOT EXISTS would make the
// target the inner input, which a hash join holds in memory; an outer join can be turned round.
func (s *statements) insert(p part, rows int64) string {
	return fmt.Sprintf("INSERT %s INTO %s (%s)\nSELECT %s\nFROM %s s LEFT JOIN %[2]s t ON %[6]s%[7]s", hint("vtm_insert", s.hasWOS, rows), s.target.SQL(),
		s.carried.List(""), s.carried.List("s."), s.winners, s.keysMatch(), where(s.in(p), "t."+s.key[0].SQL()+" IS NULL"))
}
