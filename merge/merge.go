// Package merge changes a table in bulk: upserts from a file, a table or a query, and updates in place.
//
// Both take the same course. All that can be done without the table's lock comes first: inspecting, staging
// and every statement that commits. Then each slice is one transaction: lock, count, write, journal, COMMIT.
// A change that is not sliced is a change of one slice.
package merge

import (
	"cmp"
	"context"
	"io"
	"regexp"
	"time"

	"github.com/vtm/vtm/journal"
	"github.com/vtm/vtm/merge/input"
	"github.com/vtm/vtm/vertica"
)

const (
	// MaxSlices and MaxStreams are the limits of Options.Slices and Source.Streams.
	MaxSlices  = 4096
	MaxStreams = 64
	// DefaultLockTimeout is Vertica's own default.
	DefaultLockTimeout = 5 * time.Minute
)

// Options are those that merges and updates share.
type Options struct {
	Table   string   // as written in SQL
	Key     []string // in place of the table's key constraint
	Execute bool     // without it the run only plans

	Slices      int    // zero is one
	RunID       string // slices that are committed under it are skipped
	LockTimeout time.Duration
	LockRetries int           // for each slice of a sliced run
	MaxPause    time.Duration // before each slice, while the database is unwell

	Journal journal.Journal

	// Any of these may be nil.
	Progress func(Progress)
	Notify   func(string)       // gets warnings, and the reasons for waiting
	Starting func(runID string) // is called before the first lock
}

// Progress says how far a run is.
type Progress struct {
	Phase              string
	Slices, SlicesDone int
	// Rows is the rows staged so far, and from the first lock on the rows dealt with. TotalRows is 0 if unknown.
	Rows, TotalRows int64
}

// Source is what Merge upserts. It has one of File, Table and Query.
type Source struct {
	File  io.Reader
	Table string
	Query string

	// Format says how to read File. Its Ignore serves tables and queries too, and its Extra is set by Merge.
	Format        input.Options
	Streams       int    // zero is one
	StagingSchema string // for the table that the streams load; the target's by default

	LatestBy         []string
	KeepLast         bool
	Drain            bool
	RequireOptimized bool
}

// Merge upserts a source into a table. It always returns a receipt, whose Outcome says what an error left behind.
func Merge(ctx context.Context, cfg vertica.Config, opt Options, src Source) (*Receipt, error) {
	return newRun("merge", cfg, opt).do(ctx, &upsert{src: src})
}

// Update sets columns of the rows that meet a condition, or of all rows if where is empty. Each item of set is
// "column = expression". It always returns a receipt, whose Outcome says what an error left behind.
func Update(ctx context.Context, cfg vertica.Config, opt Options, set []string, where string) (*Receipt, error) {
	return newRun("update", cfg, opt).do(ctx, &update{setText: set, where: where})
}

func (o Options) withDefaults() Options {
	o.Slices = cmp.Or(o.Slices, 1)
	o.LockTimeout = cmp.Or(o.LockTimeout, DefaultLockTimeout)
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	if o.Notify == nil {
		o.Notify = func(string) {}
	}
	return o
}

var runIDForm = regexp.MustCompile(`^\PC*$`)

func (o Options) validate() error {
	if _, err := vertica.ParseName(o.Table); err != nil {
		return refuse("%w", err)
	}
	switch {
	case o.Slices < 1 || o.Slices > MaxSlices:
		return refuse("--slices must be from 1 to %d", MaxSlices)
	case len(o.RunID) > 128 || !runIDForm.MatchString(o.RunID):
		return refuse("--run-id must be at most 128 bytes of printable text")
	case o.LockTimeout < 0, o.LockRetries < 0, o.MaxPause < 0:
		return refuse("--lock-timeout, --lock-retries and --max-pause cannot be negative")
	}
	return nil
}

func (s Source) validate() error {
	sources := 0
	for _, given := range []bool{s.File != nil, s.Table != "", s.Query != ""} {
		if given {
			sources++
		}
	}
	f := s.Format
	switch {
	case sources != 1:
		return refuse("give one source: --file, --source-table or --source-query")
	case s.Streams < 0 || s.Streams > MaxStreams:
		return refuse("--streams must be from 1 to %d", MaxStreams)
	case s.Drain && s.Table == "":
		return refuse("--drain needs --source-table")
	case s.File != nil:
		return f.Validate()
	case s.KeepLast:
		return refuse("--keep-last needs --file, as the rows of a table or a query have no order; use --latest-by")
	case s.Streams > 1:
		return refuse("--streams needs --file: a table or a query is staged inside Vertica, on every node")
	case len(f.Columns) > 0 || f.Trim || f.Null+f.Encoding+f.DateOrder+f.DecimalMark+f.Delimiter != "":
		return refuse("--columns, --trim, --null, --encoding, --date-order, --decimal-mark and --delimiter need --file")
	}
	return nil
}
