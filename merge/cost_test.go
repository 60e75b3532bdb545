package merge

import (
	"testing"

	"github.com/vtm/vtm/merge/apply"
	"github.com/vtm/vtm/sim"
)

func TestPlanForAnEmptyTableHasACost(t *testing.T) {
	t.Parallel()
	for eon, copies := range map[bool]int64{false: 2, true: 1} {
		b := simBench(t, sim.Options{Eon: eon}, "CREATE TABLE $.t (k INT PRIMARY KEY, v VARCHAR(50))")
		src := Source{Query: "SELECT n AS k, 'ab' AS v FROM " + numbers(100)}
		b.opt.Execute = false
		if r := b.ok(b.tryUpdate("", "v = 'x'")); r.Cost == nil || *r.Cost != (apply.Cost{}) {
			t.Errorf("update: cost %+v (%s)", r.Cost, r.CostAbsent)
		}
		plan := b.ok(b.try(src))
		b.opt.Execute = true
		want := apply.Cost{WrittenBytes: 100 * (8 + 2) * copies, ContainersAdded: b.ok(b.try(src)).Cost.ContainersAdded}
		if plan.Cost == nil || *plan.Cost != want || !plan.Estimated || !plan.Uncompressed {
			t.Errorf("cost %+v (%s), want %+v", plan.Cost, plan.CostAbsent, want)
		}
	}
}
