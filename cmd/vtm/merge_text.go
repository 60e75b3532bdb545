package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/vtm/vtm/internal/term"
	"github.com/vtm/vtm/journal"
	"github.com/vtm/vtm/merge"
	"github.com/vtm/vtm/merge/check"
)

// write prints a plan or a receipt for a person.
func (r changeResult) write(w io.Writer) {
	r.writeChange(w)
	if r.Maintenance != nil {
		fmt.Fprintln(w)
		r.Maintenance.WriteText(w)
	}
}

func (r changeResult) writeChange(w io.Writer) {
	line := func(format string, args ...any) { fmt.Fprintln(w, term.Safe(fmt.Sprintf(format, args...))) }
	if r.Slices.Skipped == r.Slices.Total {
		line("Run %s has already been applied to %s. Nothing was changed.", r.RunID, r.Table)
		return
	}
	line("%s", r.headline())
	if r.Source != "" {
		line("  Source  %s", r.Source)
	}
	if len(r.Key) > 0 {
		line("  Key     %s", strings.Join(r.Key, ", "))
	}
	if r.Command == "merge" {
		line("  Plan    %s", map[check.Plan]string{check.Optimized: "optimized MERGE", check.UnknownPlan: "unknown",
			check.NotOptimized: "not optimized, so UPDATE and INSERT do the job"}[r.Plan])
	}
	for _, o := range r.Obstacles {
		line("          because %s", o.Reason)
		if o.Mend != "" {
			line("          to mend that, you could run: %s", o.Mend)
		}
	}
	line("  Rows    %s", r.rowsText())
	r.writeSlices(line)
	if d := r.Drained; d != nil {
		line("  Drain   %s deleted from %s%s", term.Plural(d.Rows, "row"), d.Table, drainCostText(d.Cost))
	}
	if r.Then != "" && !r.Executed {
		line("  Then    maintenance: %s", r.Then)
	}
	if r.Executed {
		var phases []string
		for _, p := range r.Phases {
			phases = append(phases, p.Name+" "+secondsText(p.Seconds))
		}
		line("  Time    %s: %s", secondsText(r.Seconds), strings.Join(phases, ", "))
		line("  Lock    held for at most %s", secondsText(r.LongestLockSeconds))
	}
	r.writeCost(w, line)
	if r.Executed {
		return
	}
	if len(r.SQL) > 0 {
		line("")
		line("%s", map[bool]string{false: "SQL:", true: "SQL, for one slice:"}[r.Slices.Total > 1])
	}
	for _, sql := range r.SQL {
		fmt.Fprintf(w, "  %s;\n", strings.ReplaceAll(term.SafeLines(sql), "\n", "\n    "))
	}
	line("")
	line("Nothing was changed. Add --execute to run it.")
}

func (r changeResult) headline() string {
	what := map[string]string{"merge": "merge into ", "update": "update of "}[r.Command] + r.Table
	switch {
	case !r.Executed:
		return "Plan for the " + what
	case r.Outcome == journal.Partial:
		return "The " + what + " stopped part way."
	case r.Outcome == journal.Unknown:
		return "The outcome of the " + what + " is unknown. Only what is known to be committed is counted here."
	}
	return "The " + what + " is committed."
}

func (r changeResult) rowsText() string {
	n := term.Count
	rows := r.Rows
	switch {
	case r.Command == "update" && r.Executed:
		return fmt.Sprintf("%s matched: %s updated, %s unchanged", n(rows.Read), n(rows.Updated), n(rows.Unchanged))
	case r.Command == "update":
		return fmt.Sprintf("%s matched: %s to update, %s unchanged", n(rows.Read), n(rows.Updated), n(rows.Unchanged))
	case r.Executed:
		return fmt.Sprintf("%s read: %s inserted, %s updated, %s unchanged, %s",
			n(rows.Read), n(rows.Inserted), n(rows.Updated), n(rows.Unchanged), term.Plural(rows.Duplicates, "duplicate"))
	}
	return fmt.Sprintf("%s read: %s new, %s changed, %s unchanged, %s",
		n(rows.Read), n(rows.Inserted), n(rows.Updated), n(rows.Unchanged), term.Plural(rows.Duplicates, "duplicate"))
}

func (r changeResult) writeSlices(line func(string, ...any)) {
	s := r.Slices
	switch {
	case s.Total == 1:
	case r.Executed:
		line("  Slices  %d of %d applied now, %d done already, under run id %s", s.Applied, s.Total, s.Skipped, r.RunID)
	default:
		line("  Slices  %d to apply, %d done already. The lock is released between them, at a price: each adds", s.Total-s.Skipped, s.Skipped)
		line("          its own containers and delete vectors, and the change is not atomic across slices.")
	}
}

func (r changeResult) writeCost(w io.Writer, line func(string, ...any)) {
	if r.Cost == nil {
		if r.CostAbsent != "" {
			line("  Cost    not %s: %s", map[bool]string{true: "measured", false: "estimated"}[r.Executed], r.CostAbsent)
		}
		return
	}
	table := term.NewTable(map[bool]string{true: "COST", false: "ESTIMATED COST"}[r.Executed],
		">WRITTEN", ">CONTAINERS", ">DELETED ROWS", ">DELETE VECTORS", ">REWRITE DEBT")
	row := func(name string, c *merge.Cost) {
		table.Row(name, term.Size(c.WrittenBytes), term.Count(c.ContainersAdded), term.Count(c.DeletedRows),
			term.Count(c.DeleteVectorsAdded), term.Size(c.RewriteDebtBytes))
	}
	row("this "+r.Command, r.Cost)
	if r.Plain != nil {
		row("a plain "+strings.ToUpper(r.Command)+" of every row", r.Plain)
	}
	line("")
	table.Write(w, "  ")
	if r.Cost.WOSBytes > 0 {
		line("  A further %s is in the WOS, for a moveout to write.", term.Size(r.Cost.WOSBytes))
	}
	if r.Uncompressed {
		line("  No stored rows show how well the table compresses, so these are the source's bytes, in each copy.")
	}
	if r.OtherWork {
		line("  Other work touched the table meanwhile, and these figures include it.")
	}
}

func drainCostText(c *merge.Cost) string {
	if c == nil {
		return ""
	}
	return fmt.Sprintf(", which cost it %s and %s of rewrite debt", term.Plural(c.DeleteVectorsAdded, "delete vector"), term.Size(c.RewriteDebtBytes))
}

func secondsText(seconds float64) string {
	return term.Duration(time.Duration(seconds * float64(time.Second)))
}
