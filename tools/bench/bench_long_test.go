//go:build e2e

package main

import (
	"testing"
)

func TestLaterPollsFetchLittle(t *testing.T) {
	// It has as many containers for each projection as the full fleet.
	s := shape{400, 16, 80_000}
	fleet, poll := watchFleet(t, s)
	fleet.change()
	asked := poll()
	if asked.rows < s.projections() || 20*asked.rows > s.containers {
		t.Errorf("a poll of %s fetched %d rows", s, asked.rows)
	}
	if fresh := s.commitsEach(); asked.writersRows < fresh || asked.writersRows > 2*fresh {
		t.Errorf("with %d new commits of %d, the writers took %d rows", fresh, requestRounds*fresh, asked.writersRows)
	}
	tenth, poll := watchFleet(t, s.tenth())
	tenth.change()
	if onTenth := poll(); asked.statements != onTenth.statements {
		t.Errorf("a poll sent %d statements, and %d on a tenth of the fleet", asked.statements, onTenth.statements)
	}
}

func TestOutageFetchesOnlyWhatChanged(t *testing.T) {
	s := shape{100, 4, 20_000}
	fleet, poll := watchFleet(t, s)
	fleet.down = 2
	if rows := poll().rows; 20*rows > s.containers {
		t.Errorf("a node went down, and the poll fetched %d rows", rows)
	}
	// What the node gets by recovery is counted on its return.
	fleet.change()
	fleet.down = 0
	if rows := poll().rows; 20*rows > s.containers {
		t.Errorf("a node came back, and the poll fetched %d rows", rows)
	}
}
