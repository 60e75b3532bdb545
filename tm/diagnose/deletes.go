package diagnose

import (
	"fmt"

	"github.com/vtm/vtm/internal/term"
	"github.com/vtm/vtm/storage"
)

// RowsInView returns the table's rows or, while a down node hides some, those
// of the copy that shows most. noun says which, for a sentence.
func RowsInView(t *storage.Table) (rows storage.Rows, noun string) {
	if t.Rows != nil {
		return *t.Rows, "rows"
	}
	for _, p := range t.Projections {
		if p.Super && p.UpToDate && p.Rows.Live+p.Rows.Deleted > rows.Live+rows.Deleted {
			rows = p.Rows
		}
	}
	return rows, "rows in view"
}

func MostVectors(p *storage.Projection) int64 { return p.Most.Vectors }

func (d *Diagnosis) TooManyDead(t *storage.Table) bool {
	rows, _ := RowsInView(t)
	return rows.DeadShare() >= d.Limits.DeadShare
}

func (d *Diagnosis) TooManyVectors(t *storage.Table) bool {
	p := Worst(t, MostVectors)
	return p != nil && p.Most.Vectors > d.Limits.DeleteVectors
}

func (d *Diagnosis) deadRows(t *storage.Table) *Finding {
	if !d.TooManyDead(t) {
		return nil
	}
	rows, noun := RowsInView(t)
	f := &Finding{
		Kind: DeadRows, Severity: Warning, weight: rows.DeadShare() * float64(t.Bytes),
		Evidence: fmt.Sprintf("%s of the %s are dead (%s of %s), and %s of those can be purged now.",
			term.Percent(rows.DeadShare()), noun, term.Count(rows.Deleted), term.Count(rows.Live+rows.Deleted), term.Count(rows.Purgeable)),
		Cause: "purgeable",
		Explanation: fmt.Sprintf("Updates and deletes leave the old rows in place, and queries read past them. A full purge would rewrite about %s to free about %s.",
			term.Size(t.PurgeRewrite), term.Size(t.Reclaimable)),
		Fix: d.maintain(t, "--execute"),
	}
	if d.Held(t.Usage) {
		f.Fix = d.purgeLater(t)
		if rows.PurgeableShare() < d.Limits.DeadShare {
			f.Cause = "held"
			f.Explanation = "Updates and deletes leave the old rows in place, and queries read past them. A purge cannot drop them until the AHM has passed them."
		}
	}
	return f
}

func (d *Diagnosis) deleteVectors(t *storage.Table) *Finding {
	if !d.TooManyVectors(t) {
		return nil
	}
	p := Worst(t, MostVectors)
	f := &Finding{
		Kind: DeleteVectors, Severity: Warning, weight: float64(p.Most.Vectors),
		Evidence: fmt.Sprintf("Projection %s has %s on one node, and more than %s is too many.",
			p.Name, term.Plural(p.Most.Vectors, "delete vector"), term.Count(d.Limits.DeleteVectors)),
		Cause:       "small_deletes",
		Explanation: "Each UPDATE, DELETE or MERGE adds a vector to every container that it touches. Vectors slow queries and recovery, and count towards pushback. Change rows in fewer, larger statements.",
		Fix:         d.maintain(t, "--execute"),
	}
	if d.Held(p.Usage) {
		f.Fix = d.purgeLater(t)
	}
	return f
}
