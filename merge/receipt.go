package merge

import (
	"slices"
	"time"

	"github.com/vtm/vtm/journal"
	"github.com/vtm/vtm/merge/check"
	"github.com/vtm/vtm/vertica"
)

// Receipt says what a run did and what that cost or, if Executed is false, what it would do.
type Receipt struct {
	Command  string          `json:"command"`
	Table    string          `json:"table"`
	Target   vertica.Table   `json:"-"` // zero if the table was not found
	Source   string          `json:"source,omitempty"`
	Key      []string        `json:"key,omitempty"`
	Executed bool            `json:"executed"`
	Outcome  journal.Outcome `json:"outcome"`
	Error    string          `json:"error,omitempty"`
	RunID    string          `json:"run_id,omitempty"` // absent without a journal

	Plan      check.Plan       `json:"plan"`
	Obstacles []check.Obstacle `json:"obstacles,omitempty"`
	// SQL is a plan's transaction, for its first slice.
	SQL []string `json:"sql,omitempty"`

	// Rows counts the slices that this process committed, or that a plan would.
	Rows    journal.Rows `json:"rows"`
	Slices  Slices       `json:"slices"`
	Drained *Drained     `json:"drained,omitempty"`

	// Cost is measured, or for a plan estimated. Where it is nil, CostAbsent may say why.
	Cost       *Cost  `json:"cost,omitempty"`
	Estimated  bool   `json:"cost_is_estimate,omitempty"`
	CostAbsent string `json:"cost_absent,omitempty"`
	// Uncompressed says that the estimate goes by the source's size, as the table has no rows to go by.
	Uncompressed bool `json:"estimate_is_uncompressed,omitempty"`
	// OtherWork says that Cost includes what others did to the table meanwhile.
	OtherWork bool `json:"other_work"`
	// Plain estimates, for a plan, one statement that writes every row whether it changed or not.
	Plain *Cost `json:"plain_statement_estimate,omitempty"`

	Seconds            float64  `json:"seconds"`
	LongestLockSeconds float64  `json:"longest_lock_seconds"`
	Phases             []Phase  `json:"phases"`
	Warnings           []string `json:"warnings,omitempty"`
}

// Slices counts a run's transactions.
type Slices struct {
	Total   int `json:"total"`
	Applied int `json:"applied"`
	Skipped int `json:"skipped"` // another process with the same run id had applied them
}

// Drained is what a drain deleted from its stage table.
type Drained struct {
	Table string `json:"table"`
	Rows  int64  `json:"rows"`
	Cost  *Cost  `json:"cost,omitempty"`
}

// Cost is what a change costs in storage. Bytes, containers and vectors count every copy.
type Cost struct {
	WrittenBytes       int64 `json:"written_bytes"`
	WOSBytes           int64 `json:"wos_bytes,omitempty"` // in memory still, for a moveout to write
	ContainersAdded    int64 `json:"containers_added"`
	DeleteVectorsAdded int64 `json:"delete_vectors_added"`
	DeletedRows        int64 `json:"deleted_rows"`
	RewriteDebtBytes   int64 `json:"rewrite_debt_bytes"` // added
}

// Phase is the time spent in one step, over all slices.
type Phase struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
}

func (r *Receipt) addTime(phase string, took time.Duration) {
	i := slices.IndexFunc(r.Phases, func(p Phase) bool { return p.Name == phase })
	if i < 0 {
		i, r.Phases = len(r.Phases), append(r.Phases, Phase{Name: phase})
	}
	r.Phases[i].Seconds += took.Seconds()
}
