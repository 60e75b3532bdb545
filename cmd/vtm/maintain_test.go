package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/vtm/vtm/sim"
	"github.com/vtm/vtm/sim/faults"
	"github.com/vtm/vtm/sim/simtest"
)

// The second of two purges meets the fault.
func TestMaintainExitCodesUnderFaults(t *testing.T) {
	for name, c := range map[string]struct {
		fault faults.Fault
		code  int
		says  string
	}{
		"Ctrl-C":              {faults.Stall, exitPartial, "1 of 2 actions done, 1 cancelled"},
		"the reply is lost":   {faults.LoseReply, exitDone, "the table shows the work done"},
		"the request is lost": {faults.DropRequest, exitUnknown, "may still be running"},
	} {
		t.Run(name, func(t *testing.T) {
			db := simtest.Sim(t, sim.Options{Nodes: 1})
			for _, table := range []string{"a", "b"} {
				db.Exec("CREATE TABLE "+table+" (id INT)", "INSERT INTO "+table+" VALUES (1), (2)", "DELETE FROM "+table+" WHERE id = 1")
			}
			db.Server.AdvanceAHM()
			proxy := faults.New(t, db.Server.Addr())
			started := make(chan *os.Process, 1)
			proxy.Inject(faults.Rule{Match: "^SELECT PURGE", Nth: 2, Fault: c.fault, Before: func(string) {
				if c.fault == faults.Stall {
					if err := (<-started).Signal(os.Interrupt); err != nil {
						t.Error(err)
					}
				}
			}})

			var stdout, stderr strings.Builder
			cmd := exec.CommandContext(t.Context(), "vtm", "maintain", "--execute")
			cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "VTM_DSN="+proxy.DSN(db.DSN)), &stdout, &stderr
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			started <- cmd.Process
			err := cmd.Wait()
			if cmd.ProcessState.ExitCode() != c.code || !strings.Contains(stdout.String(), c.says) {
				t.Errorf("got %v, want exit code %d and %q:\n%s\n%s", err, c.code, c.says, &stdout, &stderr)
			}
		})
	}
}
