package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/vtm/vtm/internal/refusal"
	"github.com/vtm/vtm/internal/render"
	"github.com/vtm/vtm/jobs"
	"github.com/vtm/vtm/journal"
	"github.com/vtm/vtm/tm"
)

func addChanges(a *app) {
	addChange(a, jobs.Merge, "Upsert a file, a table or a query into a table, writing only the rows that changed.",
		"vtm merge public.price --file price.csv",
		"vtm merge price --file price.csv.gz --keep-last --execute",
		`vtm merge orders --file feed.csv --latest-by lsn --delete-when "op = 'D'" --execute`,
		`vtm merge sales --source-table stage.sales --delete-missing --scope "day = '2026-03-30'" --execute`,
		"vtm merge price --source-table stage.price --latest-by epoch,id --drain --execute",
		"vtm merge price --file big.csv.gz --streams 4 --slices 16 --then auto --execute")
	addChange(a, jobs.Update, "Change rows in place, skipping those that already hold the new value.",
		`vtm update price --set 'amount = ROUND(amount * 1.1, 2)' --where "region = 'eu'"`,
		"vtm update events --set 'version = version + 1' --slices 64 --run-id bump-7 --execute")
	addChange(a, jobs.Delete, "Delete rows, or drop whole partitions.",
		`vtm delete clicks --where "day < '2024-01-01'"`,
		"vtm delete clicks --partitions 2023-01-01..2023-12-31 --execute",
		"vtm delete customer --where 'id = 4711' --then purge --wait-for-ahm 10m --require-purged --execute")
}

// changeCommand is merge, update or delete, with the values of its flags.
type changeCommand struct {
	*jobs.Change
	showSQL bool
}

func addChange(a *app, command jobs.Command, help string, examples ...string) {
	c := &changeCommand{Change: jobs.NewChange(command)}
	name := string(command)
	keys := c.Keys()
	cmd := a.command(name, help, func(ctx context.Context) error { return c.run(ctx, a) }, examples...)
	cmd.Arg("table", "The table to change, written as in SQL.").Required().StringVar(&c.Options.Table)
	addFlags(cmd, keys)
	cmd.Flag("show-sql", "Print the plan's statements whole.").BoolVar(&c.showSQL)
	a.headings[name] = headingsOf(keys)
	a.onWrongUsage[name] = c.recordWrongUsage
}

// changeResult is the output of a change.
type changeResult struct {
	*jobs.Result
	Resume string `json:"resume,omitempty"`
}

// run makes the change and reports it.
func (c *changeCommand) run(ctx context.Context, a *app) error {
	delayFirstCollection()
	display := render.NewProgress(a.stderr, c.Options.Execute)
	idGiven := c.Options.RunID != ""
	c.Options.Progress, c.Options.Notify = display.Show, display.Say
	if c.Options.Execute && c.Options.Slices > 1 {
		// A kill leaves no time to say this later.
		c.Options.Starting = func(runID string) { display.SayHowToResume(resumeCommand(runID, idGiven)) }
	}
	env, err := a.environment(display.ShowMaintenance)
	if err != nil {
		return refusal.Mark(c.Refuse(cmp.Or(c.Check(), err)).Err)
	}
	result := changeResult{Result: c.Run(ctx, env)}
	display.Clear()

	if failure, ok := errors.AsType[*jobs.MaintenanceError](result.Err); ok && result.Maintenance != nil {
		failure.Err = a.failureOf(result.Maintenance)
	}
	err = withCode(exitCodes[result.Overall()], result.Err)
	switch result.Outcome {
	case journal.Refused, journal.Failed:
		return err
	case journal.Success:
		if err != nil && (result.Maintenance == nil || !result.Maintenance.Replaced) {
			result.Resume = c.maintainCommand(a, result.Table)
			if result.Unfinished {
				result.Resume = resumeCommand(result.RunID, idGiven)
			}
			err = fmt.Errorf("%w\nWhen the cause is gone, this finishes the work: %s", err, result.Resume)
		}
	case journal.Partial, journal.Unknown:
		if result.Unsettled {
			break
		}
		if result.RunID != "" {
			result.Resume = resumeCommand(result.RunID, idGiven)
		}
		err = fmt.Errorf("%w\n%s", err, result.advice())
	}
	text := func(w io.Writer) { render.Change(w, result.Result, c.showSQL) }
	return cmp.Or(a.print(result, text), err)
}

// environment is what a change needs of the configuration and of the process.
func (a *app) environment(progress func(tm.Event)) (jobs.Environment, error) {
	cfg, connection, err := a.target()
	if err != nil {
		return jobs.Environment{}, err
	}
	return jobs.Environment{
		Connection: connection, Thresholds: cfg.Thresholds, Stdin: a.stdin, MaintenanceProgress: progress,
	}, nil
}

// recordWrongUsage keeps a command line that could not be parsed from leaving an earlier run's success in the
// metrics file. The parser stops at the first fault, so this looks for the flags itself.
func (c *changeCommand) recordWrongUsage(args []string) (err error) {
	if paths := flagValues(args, "metrics-file"); len(paths) > 0 {
		c.MetricsFile = paths[len(paths)-1]
	}
	at := slices.Index(args, string(c.Command)) + 1
	if c.Options.Table == "" && at < len(args) && !strings.HasPrefix(args[at], "-") {
		c.Options.Table = args[at]
	}
	c.Options.Execute = slices.Contains(args, "--execute")
	c.Options.Notify = func(warning string) { err = errors.New(warning) }
	c.Refuse(errors.New("wrong usage"))
	return err
}

// advice says where a run that stopped part way, or lost its COMMIT's reply, has left the table.
func (r changeResult) advice() string {
	s := r.Slices
	switch {
	case r.Outcome == journal.Partial:
		return fmt.Sprintf("%d of %d slices are committed. To resume: %s", s.Applied+s.Skipped, s.Total, r.Resume)
	case r.Resume != "":
		return "The outcome is unknown. This applies only what is not committed yet: " + r.Resume
	}
	return "The outcome is unknown: the table is wholly old or wholly new. Look at it before you run this again."
}
