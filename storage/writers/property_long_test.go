//go:build e2e

package writers_test

import "testing"

func TestNothingGoesToTheWrongWriterInLongHistories(t *testing.T) { playAll(t, 24, 80) }
