package tm

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/vtm/vtm/internal/term"
	"github.com/vtm/vtm/tm/diagnose"
)

var (
	rowHeadings      = []string{">LIVE ROWS", ">DEAD ROWS", ">DEAD", ">PURGEABLE", ">SIZE"}
	crowdingHeadings = []string{">CONTAINERS", ">VECTORS", ">PUSHBACK"}
	estimateHeadings = []string{">DEAD SIZE", ">RECLAIMABLE", ">REWRITE DEBT"}
)

// WriteText prints the status for a person.
func (s *Status) WriteText(w io.Writer) {
	say(w, "%s: Vertica %s, %s mode, %s. Epoch %d, AHM %d.", s.Database, s.Version, s.Mode, term.Plural(int64(s.Nodes), "node"), s.CurrentEpoch, s.AHMEpoch)
	say(w, "%s in view, holding %s. Dead rows take about %s, and a purge could free about %s now.",
		term.Plural(int64(s.TableCount), "table"), term.Size(s.total.Bytes), term.Size(s.total.DeadBytes), term.Size(s.total.Reclaimable))
	for _, text := range s.Warnings {
		say(w, "Warning: %s", text)
	}
	if len(s.Tables) > 0 {
		fmt.Fprintln(w)
		table := term.NewTable(slices.Concat([]string{"TABLE"}, rowHeadings, crowdingHeadings, estimateHeadings, []string{"FINDINGS"})...)
		for _, t := range s.Tables {
			table.Row(slices.Concat([]string{t.name}, t.rowCells(), t.cells(s.Limit), t.estimateCells(), []string{strings.Join(t.Findings, ", ")})...)
		}
		table.Write(w, "")
		more(w, "", s.TableCount-len(s.Tables), "table")
		say(w, "Containers and vectors are those of the fullest projection and node. Dead size, reclaimable and rewrite debt are estimates.")
	}
	for _, t := range s.Tables {
		if t.Projections != nil {
			t.writeDetails(w, s.Limit)
		}
	}
	fmt.Fprintln(w)
	s.writeFindings(w)
}

// say prints one line, in which no name from the database can do harm.
func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, term.Safe(fmt.Sprintf(format, args...)))
}

func more(w io.Writer, indent string, n int, noun string) {
	if n > 0 {
		say(w, "%s... and %s; --top 0 shows all.", indent, term.Plural(int64(n), "more "+noun))
	}
}

func (f Figures) rowCells() []string {
	if f.RowFigures == nil {
		return []string{"?", "?", "?", "?", term.Size(f.UsedBytes)}
	}
	return []string{term.Count(f.LiveRows), term.Count(f.DeletedRows), term.Percent(f.DeadShare), term.Percent(f.PurgeableShare), term.Size(f.UsedBytes)}
}

func (f Figures) estimateCells() []string {
	return []string{term.Size(f.DeadBytes), term.Size(f.ReclaimableBytes), term.Size(f.RewriteDebtBytes)}
}

func (c Crowding) cells(limit int64) []string {
	if c.PushbackRatio == nil {
		return []string{term.Count(c.MostContainers), term.Count(c.MostDeleteVectors), "?"}
	}
	return []string{fmt.Sprintf("%d/%d", c.MostContainers, limit), term.Count(c.MostDeleteVectors), term.Percent(*c.PushbackRatio)}
}

func (t TableStatus) writeDetails(w io.Writer, limit int64) {
	const indent = "  "
	fmt.Fprintln(w)
	if len(t.Projections) == 0 {
		say(w, "%s has no projection: it was never loaded.", t.name)
		return
	}
	if t.WOSBytes != nil && *t.WOSBytes > 0 {
		say(w, "%s, with %s in the WOS", t.name, term.Size(*t.WOSBytes))
	} else {
		say(w, "%s", t.name)
	}
	table := term.NewTable(slices.Concat([]string{"PROJECTION"}, rowHeadings, crowdingHeadings, estimateHeadings, []string{""})...)
	for _, p := range t.Projections {
		var traits []string
		if !p.Segmented {
			traits = append(traits, "unsegmented")
		}
		if !p.UpToDate {
			traits = append(traits, "out of date")
		}
		table.Row(slices.Concat([]string{p.Projection}, p.rowCells(), p.cells(limit), p.estimateCells(), []string{strings.Join(traits, ", ")})...)
	}
	table.Write(w, indent)

	fmt.Fprintln(w)
	table = term.NewTable("NODE", ">SIZE", ">ALL CONTAINERS", ">ALL VECTORS")
	for _, n := range t.Nodes {
		table.Row(n.Node, term.Size(n.UsedBytes), term.Count(n.Containers), term.Count(n.DeleteVectors))
	}
	table.Write(w, indent)

	if len(t.Partitions) == 0 {
		return
	}
	fmt.Fprintln(w)
	table = term.NewTable(slices.Concat([]string{"PARTITION"}, rowHeadings, []string{">ALL CONTAINERS", ">ALL VECTORS"}, estimateHeadings)...)
	for _, p := range t.Partitions {
		key := "(no key)"
		if p.Key != nil {
			key = *p.Key
		}
		if p.Keys > 1 {
			key += fmt.Sprintf(" and %d more", p.Keys-1)
		}
		table.Row(slices.Concat([]string{key}, p.rowCells(), []string{term.Count(p.Containers), term.Count(p.DeleteVectors)}, p.estimateCells())...)
	}
	table.Write(w, indent)
	more(w, indent, t.PartitionCount-len(t.Partitions), "partition")
}

func (s *Status) writeFindings(w io.Writer) {
	switch {
	case s.FindingCount == 0 && s.Complete:
		say(w, "No findings.")
		return
	case s.FindingCount == 0:
		say(w, "Nothing was found, but not everything could be checked. See the warnings above.")
		return
	}
	var counts []string
	for _, severity := range diagnose.Severities {
		if n := s.open[severity]; n > 0 {
			counts = append(counts, term.Count(n)+" "+severity)
		}
	}
	say(w, "%s: %s.", term.Plural(int64(s.FindingCount), "finding"), strings.Join(counts, ", "))
	for _, f := range s.Findings {
		fmt.Fprintln(w)
		say(w, "%s  %s  %s", strings.ToUpper(f.Severity), f.Kind, f.Subject)
		say(w, "  Evidence: %s", f.Evidence)
		say(w, "  Cause:    %s", f.Explanation)
		say(w, "  Fix:      %s", f.Fix)
	}
	more(w, "", s.FindingCount-len(s.Findings), "finding")
}
