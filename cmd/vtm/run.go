package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vtm/vtm/journal"
	"github.com/vtm/vtm/merge"
	"github.com/vtm/vtm/merge/apply"
	"github.com/vtm/vtm/merge/expr"
	"github.com/vtm/vtm/vertica"
)

// A job's run id is the run's, a slash, and so many digits of a digest.
const jobDigits = 16

// night is one run of a job file.
type night struct {
	path     string
	parallel int
	execute  bool
	id       string
	idGiven  bool

	jobs []*job
	// writes and reads hold the ids of each job's tables, as far as its flags name them.
	writes, reads map[*job][]int64
}

func addRun(a *app) {
	var n night
	cmd := a.command("run", "Run the merges, updates and deletes of a YAML job file.", func(ctx context.Context) error { return n.run(ctx, a) },
		"vtm run nightly.yml", `vtm run nightly.yml --parallel 4 --run-id "night-$(date +%F)" --execute`)
	cmd.Arg("file", "The job file. Its keys are the flags of merge, update and delete.").Required().StringVar(&n.path)
	cmd.Flag("execute", "Run the jobs. Without this, only plan them.").BoolVar(&n.execute)
	cmd.Flag("parallel", "How many jobs may run at a time. Two on one table never do.").Default("1").IntVar(&n.parallel)
	cmd.Flag("run-id", "A name for this night. Run again under it, the command does only what is not done.").
		PlaceHolder("ID").IsSetByUser(&n.idGiven).StringVar(&n.id)
}

func (n *night) run(ctx context.Context, a *app) (err error) {
	switch most := apply.MaxRunID - 1 - jobDigits; {
	case n.parallel < 1:
		return refusef("--parallel must be at least 1")
	case n.idGiven && n.id == "" || len(n.id) > most:
		return refusef("--run-id must have from 1 to %d bytes", most)
	}
	if n.jobs, err = readJobs(n.path); err != nil {
		return withCode(exitRefused, err)
	}
	if err := n.prepare(ctx, a); err != nil {
		return err
	}
	report := runReport{RunID: n.id, Executed: n.execute}
	if n.execute && n.id != "" {
		report.Resume = resumeCommand(n.id, n.idGiven)
		newChangeDisplay(a.stderr, false).say("if this run stops, resume it with: " + report.Resume)
	}
	report.Jobs = n.schedule(ctx, a)
	err = report.conclude()
	return cmp.Or(a.print(report, report.write), err)
}

// prepare finds each job's tables and its place in the journal. A table that is missing fails only its own job, later.
func (n *night) prepare(ctx context.Context, a *app) error {
	_, connection, err := a.target()
	if err != nil {
		return err
	}
	conn, err := vertica.Connect(ctx, connection, vertica.Options{Label: "vtm run"})
	if err != nil {
		return err
	}
	defer conn.Close()
	n.writes, n.reads = map[*job][]int64{}, map[*job][]int64{}
	targets := map[*job]vertica.Table{}
	for _, j := range n.jobs {
		for i, name := range append([]string{j.change.opt.Table}, j.given["source-table"]...) {
			table, err := conn.ResolveTable(ctx, name)
			switch drains := j.change.cmd.GetFlag("drain"); {
			case conn.Broken() || vertica.IsServerError(err):
				return err
			case err != nil:
			case i == 0:
				targets[j], n.writes[j] = table, []int64{table.ID}
			case drains.Model().String() == "true":
				n.writes[j] = append(n.writes[j], table.ID)
			default:
				n.reads[j] = []int64{table.ID}
			}
		}
		j.change.opt.Execute = n.execute
	}
	return n.assignIDs(ctx, conn, targets)
}

// assignIDs names each job by what it does, and not by its place, so that jobs may be added or moved between attempts.
func (n *night) assignIDs(ctx context.Context, conn *vertica.Conn, targets map[*job]vertica.Table) error {
	log, err := journal.Journal{}.Open(ctx, conn)
	switch {
	case errors.Is(err, journal.ErrMissing) && n.idGiven:
		return refusef("--run-id needs the journal to record what is done, and %w; `vtm init --execute` creates it and prints its grants", err)
	case errors.Is(err, journal.ErrUnusable):
		return withCode(exitRefused, err)
	case errors.Is(err, journal.ErrMissing), err == nil && !n.execute && !n.idGiven:
		return nil
	case err != nil:
		return err
	}
	n.id = cmp.Or(n.id, journal.NewID())
	complete, err := log.Runs(ctx, conn, n.id+"/")
	if err != nil {
		return err
	}
	seen := map[string]int{}
	for _, j := range n.jobs {
		c, what := j.change, j.identity(targets[j])
		seen[what]++
		c.opt.RunID = fmt.Sprintf("%s/%.*x", n.id, jobDigits/2, sha256.Sum256(fmt.Appendf(nil, "%s %d", what, seen[what])))
		if complete[c.opt.RunID] && c.name == "merge" && !slices.ContainsFunc(j.paths["file"], exists) {
			c.make = doneBefore(targets[j])
		}
		delete(complete, c.opt.RunID)
	}
	for id, done := range complete {
		if !done && len(id) == len(n.id)+1+jobDigits {
			return refusef("the job with run id %q stopped part way, and the file no longer has it as it was; put it back, so that it can be finished", id)
		}
	}
	return nil
}

// identity is the table, and the rows that the job is about.
func (j *job) identity(target vertica.Table) string {
	parts := []string{j.change.name, strings.ToLower(target.String()), fmt.Sprintf("%q", j.given["file"])}
	for _, flag := range []string{"source-table", "source-query", "scope", "set", "where", "partitions"} {
		parts = append(parts, fmt.Sprintf("%q", expr.Canonical(strings.Join(j.given[flag], "\n,"))))
	}
	return strings.Join(parts, " ")
}

// doneBefore stands in for a finished merge whose files have been moved away, or whose source table may have moved
// on. Files that are still there are read, so that new rows under an old run id are refused, and not passed over.
func doneBefore(target vertica.Table) func(context.Context, *app, vertica.Config, merge.Options) (*merge.Receipt, error) {
	return func(_ context.Context, _ *app, _ vertica.Config, opt merge.Options) (*merge.Receipt, error) {
		return apply.Repeated("merge", target, opt), nil
	}
}

func exists(pattern string) bool {
	matches, _ := filepath.Glob(pattern)
	_, err := os.Stat(pattern)
	return len(matches) > 0 || err == nil
}

// schedule starts each job as soon as there is room, and all earlier jobs that it must wait for have ended.
func (n *night) schedule(ctx context.Context, a *app) []*jobReport {
	reports, ended := map[*job]*jobReport{}, make(chan *jobReport)
	waiting, running := slices.Clone(n.jobs), 0
	for len(waiting) > 0 || running > 0 {
		next := slices.IndexFunc(waiting, func(j *job) bool {
			earlier := n.jobs[:slices.Index(n.jobs, j)]
			return !slices.ContainsFunc(earlier, func(e *job) bool { return reports[e] == nil && n.mustFollow(j, e) })
		})
		if next < 0 || running == n.parallel {
			report := <-ended
			reports[report.job], running = report, running-1
			continue
		}
		j := waiting[next]
		waiting = slices.Delete(waiting, next, next+1)
		switch failed := slices.IndexFunc(j.after, func(e *job) bool { return reports[e].err != nil }); {
		case ctx.Err() != nil:
			reports[j] = j.notRun(errors.New("the run was interrupted"))
		case failed >= 0:
			reports[j] = j.notRun(fmt.Errorf("it comes after %s, which is not done", j.after[failed].name))
		default:
			running++
			go func() { ended <- j.run(ctx, a) }()
		}
	}
	inOrder := make([]*jobReport, len(n.jobs))
	for i, j := range n.jobs {
		inOrder[i] = reports[j]
	}
	return inOrder
}

func (n *night) mustFollow(j, earlier *job) bool {
	share := func(a, b []int64) bool {
		return slices.ContainsFunc(a, func(id int64) bool { return slices.Contains(b, id) })
	}
	return slices.Contains(j.after, earlier) || share(n.writes[earlier], slices.Concat(n.writes[j], n.reads[j])) || share(n.reads[earlier], n.writes[j])
}

func (j *job) run(ctx context.Context, a *app) *jobReport {
	display := &changeDisplay{w: a.stderr, prefix: j.name + ": "}
	result, err := j.change.carryOut(ctx, a, display)
	report := &jobReport{job: j, err: err, Name: j.name, Outcome: string(result.Outcome), ExitCode: exitCode(err), Receipt: &result}
	if err != nil {
		report.Error = err.Error()
	}
	if report.ExitCode == exitPartial {
		report.Outcome = string(journal.Partial) // also where only its maintenance failed
	}
	if j.change.opt.Execute {
		display.say(report.result())
	}
	return report
}

func (j *job) notRun(why error) *jobReport {
	return &jobReport{job: j, err: why, Name: j.name, Outcome: notRun, Error: why.Error(), ExitCode: exitFailed}
}
