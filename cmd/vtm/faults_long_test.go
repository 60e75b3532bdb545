//go:build e2e

package main

import "testing"

func TestEachFaultInEachCommand(t *testing.T) {
	tryFaults(t, func(f, v, p int) bool { return p == (f+v)%len(victims[v].points) })
}
