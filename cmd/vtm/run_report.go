package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/vtm/vtm/internal/term"
	"github.com/vtm/vtm/journal"
)

// runReport is the output of `vtm run`.
type runReport struct {
	RunID    string          `json:"run_id,omitempty"`
	Executed bool            `json:"executed"`
	Outcome  journal.Outcome `json:"outcome"`
	Resume   string          `json:"resume,omitempty"`
	Jobs     []*jobReport    `json:"jobs"`
}

// notRun is the outcome of a job that was never started.
const notRun = "not_run"

type jobReport struct {
	Name     string        `json:"name"`
	Outcome  string        `json:"outcome"`
	ExitCode int           `json:"exit_code"`
	Error    string        `json:"error,omitempty"`
	Receipt  *changeResult `json:"receipt,omitempty"`

	job *job
	err error
}

func (j *jobReport) changed() bool {
	r := j.Receipt
	return r != nil && r.Executed && (j.ExitCode == exitPartial || r.Rows.Written()+r.Rows.Removed() > 0 || r.Drained != nil && r.Drained.Rows > 0)
}

// conclude sets the outcome, and returns an error with the run's exit code and the reason of each job that is not done.
func (r *runReport) conclude() error {
	some := func(is func(*jobReport) bool) bool { return slices.ContainsFunc(r.Jobs, is) }
	var reasons []error
	for _, j := range r.Jobs {
		if j.err != nil {
			reasons = append(reasons, fmt.Errorf("job %s, on line %d: %w", j.Name, j.job.line, j.err))
		}
	}
	switch {
	case reasons == nil:
		r.Outcome, r.Resume = journal.Success, ""
		return nil
	case some(func(j *jobReport) bool { return j.ExitCode == exitUnknown }):
		r.Outcome = journal.Unknown
	case some((*jobReport).changed):
		r.Outcome = journal.Partial
	case some(func(j *jobReport) bool { return j.Outcome == string(journal.Refused) }) && !some(func(j *jobReport) bool { return j.Outcome == string(journal.Failed) }):
		r.Outcome = journal.Refused
	default:
		r.Outcome = journal.Failed
	}
	summary := fmt.Errorf("not done: %d of %s", len(reasons), term.Plural(int64(len(r.Jobs)), "job"))
	return withCode(exitCodes[r.Outcome], errors.Join(append([]error{summary}, reasons...)...))
}

func (j *jobReport) result() string {
	switch {
	case j.Outcome == notRun:
		return "not run"
	case j.err != nil:
		return j.Outcome
	case j.Receipt.Repeated():
		return "done before"
	case j.Receipt.Executed:
		return "done"
	}
	return "planned"
}

func (r runReport) write(w io.Writer) {
	table := term.NewTable("JOB", "COMMAND", "RESULT", ">READ", ">INSERTED", ">UPDATED", ">DELETED", ">UNCHANGED", ">WRITTEN", ">TIME")
	var notes []string
	for _, j := range r.Jobs {
		cells := []string{j.Name, j.job.change.name, j.result(), "", "", "", "", "", "", ""}
		if c := j.Receipt; c != nil && (j.err == nil || j.changed()) && !c.Repeated() {
			for i, n := range []int64{c.Rows.Read, c.Rows.Inserted, c.Rows.Updated, c.Rows.Deleted + c.Rows.Missing, c.Rows.Unchanged} {
				cells[3+i] = term.Count(n)
			}
			if cells[9] = secondsText(c.Seconds); c.Cost != nil {
				cells[8] = term.Size(c.Cost.WrittenBytes)
			}
			for _, note := range c.notes() {
				notes = append(notes, j.Name+": "+note)
			}
		}
		table.Row(cells...)
	}
	table.Write(w, "")
	switch {
	case !r.Executed:
		notes = append(notes, "Nothing was changed, and WRITTEN is an estimate. Each job was planned on the tables as they are now. Add --execute to run them.")
	case r.Resume != "":
		notes = append(notes, "This does only what is not done: "+r.Resume)
	}
	for _, note := range notes {
		fmt.Fprintf(w, "\n%s\n", term.Safe(note))
	}
}

// notes returns what the table of jobs has no column for, and must not hide.
func (r changeResult) notes() (notes []string) {
	if r.Rows.Rejected > 0 {
		notes = append(notes, term.Plural(r.Rows.Rejected, "row")+" rejected.")
	}
	if len(r.Partitions) > 0 && !r.Executed {
		notes = append(notes, "This drops "+term.Plural(int64(len(r.Partitions)), "partition")+", and cannot be undone.")
	}
	if p := r.Pushback; p != nil && p.Advice != "" {
		notes = append(notes, fmt.Sprintf("This would take the table to %s of its limit of containers. %s", term.Percent(p.After), p.Advice))
	}
	for _, a := range r.Advice {
		if a.Command != "" {
			a.Text += " " + a.Command
		}
		notes = append(notes, a.Text)
	}
	return notes
}
