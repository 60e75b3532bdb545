package main

import (
	"context"

	"github.com/vtm/vtm/tm"
	"github.com/vtm/vtm/vertica"
)

// topOfText is as much as a person reads. JSON is whole unless --top says otherwise.
const topOfText = 20

type statusFlags struct {
	tables []string
	top    int
	topSet bool
}

func addStatus(a *app) {
	var flags statusFlags
	cmd := a.command("status", "Show storage health and findings, worst first. It only reads.",
		func(ctx context.Context) error { return status(ctx, a, flags) },
		"vtm status",
		"vtm status sales.orders  # with its projections, nodes and partitions",
		"vtm status --output json | jq '.findings[] | select(.severity == \"critical\")'")
	cmd.Arg("table", "Tables to look at, written as in SQL. Without any, all.").StringsVar(&flags.tables)
	cmd.Flag("top", "Show only the N worst tables, findings and partitions; 0 shows all. The default is 20 for text, and all for JSON.").
		PlaceHolder("N").IsSetByUser(&flags.topSet).IntVar(&flags.top)
}

func status(ctx context.Context, a *app, flags statusFlags) error {
	if flags.top < 0 {
		return refusef("--top must be 0 or more")
	}
	if !flags.topSet && a.output == "text" {
		flags.top = topOfText
	}
	cfg, connection, err := a.target()
	if err != nil {
		return err
	}
	conn, err := vertica.Connect(ctx, connection, vertica.Options{Label: "vtm status"})
	if err != nil {
		return err
	}
	defer conn.Close()
	s, err := tm.ReadStatus(ctx, conn, flags.tables, cfg.Thresholds, flags.top)
	if err != nil {
		return refusedTable(err)
	}
	here := cfg.Destination(a.targetName)
	here.Address, here.Database = conn.Addr(), s.Database
	for i := range s.Findings {
		s.Findings[i].Fix = s.Findings[i].Fix.On(here)
	}
	return a.print(s, s.WriteText)
}
