package collector

import "github.com/vtm/vtm/tm/diagnose"

var (
	findingsOpen = storageFamily.gauge("vtm_findings", "Open findings, as `vtm status` lists them.", "kind")
	findingOpen  = storageFamily.gauge("vtm_finding", "1 for each open finding of an exported table, or of the whole database (no schema or table).",
		perTable("kind", "severity", "cause")...)
)

func writeFindings(w *writer, r *Result) {
	snapshot := r.Evidence.Snapshot
	if snapshot == nil {
		return
	}
	// A count of none from an account that sees no table would read as health.
	if snapshot.Cluster.SeesAll {
		counts := map[string]float64{}
		for _, f := range r.Findings {
			counts[f.Kind]++
		}
		w.family(findingsOpen, func(add addFunc) {
			for _, kind := range diagnose.Kinds {
				if kind != diagnose.WOSFilling || snapshot.Cluster.HasWOS {
					add(counts[kind], kind)
				}
			}
		})
	}
	exported := map[int64]bool{0: true}
	for _, t := range r.Tables {
		exported[t.ID] = true
	}
	w.family(findingOpen, func(add addFunc) {
		for _, f := range r.Findings {
			if exported[f.TableID] {
				add(1, f.Schema, f.Table, f.Kind, f.Severity, f.Cause)
			}
		}
	})
}
