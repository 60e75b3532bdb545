package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/vtm/vtm/journal"
	"github.com/vtm/vtm/merge"
	"github.com/vtm/vtm/merge/check"
	"github.com/vtm/vtm/vertica"
)

// writeRunMetrics replaces the file at once. Each run overwrites the last, so these are gauges, under other
// names than the exporter's counters.
func writeRunMetrics(path string, r *merge.Receipt) error {
	table := r.Target
	if parts, err := vertica.ParseName(r.Table); table.Name == "" && err == nil { // it was never found
		table.Schema, table.Name = strings.Join(parts[:len(parts)-1], "."), parts[len(parts)-1]
	}
	labels := prometheus.Labels{
		"schema": strings.ToValidUTF8(table.Schema, "?"),
		"table":  strings.ToValidUTF8(cmp.Or(table.Name, r.Table), "?"),
	}
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, by ...string) *prometheus.GaugeVec {
		g := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "vtm_merge_last_run_" + name, Help: help, ConstLabels: labels}, by)
		registry.MustRegister(g)
		return g
	}
	flag := map[bool]float64{true: 1}

	gauge("timestamp_seconds", "When the last merge, update or delete ended.").WithLabelValues().SetToCurrentTime()
	gauge("duration_seconds", "How long it took.").WithLabelValues().Set(r.Seconds)
	gauge("success", "1 if all of it is committed.").WithLabelValues().Set(flag[r.Outcome == journal.Success])
	if r.Command == "merge" && r.CouldBeOptimized() && (r.Plan == check.Optimized || r.Plan == check.NotOptimized) {
		gauge("optimized", "1 if the MERGE had the optimized plan.").WithLabelValues().Set(flag[r.Plan == check.Optimized])
	}
	if r.Outcome != journal.Unknown {
		rows := gauge("rows", "Rows that it committed.", "action")
		rows.WithLabelValues("inserted").Set(float64(r.Rows.Inserted))
		rows.WithLabelValues("updated").Set(float64(r.Rows.Updated))
		rows.WithLabelValues("unchanged").Set(float64(r.Rows.Unchanged))
		rows.WithLabelValues("deleted").Set(float64(r.Rows.Deleted + r.Rows.Missing))
		rows.WithLabelValues("rejected").Set(float64(r.Rows.Rejected))
	}
	if c := r.Cost; c != nil {
		gauge("written_bytes", "Bytes that it wrote to new containers.").WithLabelValues().Set(float64(c.WrittenBytes))
		gauge("avoided_bytes", "Estimate of the bytes that its unchanged rows would have written.").WithLabelValues().Set(float64(c.AvoidedBytes))
		gauge("containers_added", "ROS containers that it added.").WithLabelValues().Set(float64(c.ContainersAdded))
		gauge("delete_vectors_added", "Delete vectors that it added.").WithLabelValues().Set(float64(c.DeleteVectorsAdded))
		gauge("rewrite_debt_bytes", "Estimate of the live bytes that it left for a purge to copy.").WithLabelValues().Set(float64(c.RewriteDebtBytes))
	}
	return prometheus.WriteToTextfile(path, registry)
}

// recordWrongUsage keeps a command line that could not be parsed from leaving an earlier run's success in the
// metrics file. The parser stops at the first fault, so this looks for the flags itself.
func (c *change) recordWrongUsage(args []string) error {
	var path string
	for i, arg := range args {
		if value, found := strings.CutPrefix(arg, "--metrics-file="); found {
			path = value
		} else if arg == "--metrics-file" && i+1 < len(args) {
			path = args[i+1]
		}
	}
	if path == "" || !slices.Contains(args, "--execute") {
		return nil
	}
	table := c.opt.Table
	if at := slices.Index(args, c.name) + 1; table == "" && at < len(args) && !strings.HasPrefix(args[at], "-") {
		table = args[at]
	}
	return writeRunMetrics(path, &merge.Receipt{Command: c.name, Table: table, Outcome: journal.Refused})
}
