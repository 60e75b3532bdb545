//go:build e2e

package collector_test

import (
	"flag"
	"testing"
)

var historySeeds = flag.Uint64("histories", 3, "further random histories for each kind of server")

func TestMoreRandomHistories(t *testing.T) { randomHistories(t, 1, 1+*historySeeds) }

func TestCostOfMoreWorkloads(t *testing.T) {
	costAtAnyPollInterval(t, "enterprise/partitioned trickle", "enterprise/growing updates",
		"eon/trickle", "eon/growing updates", "local segments/trickle", "wos/trickle")
}
