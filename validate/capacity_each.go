package validate

import (
	"github.com/hwfit/hwfit/validate/internal/run"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// CapacityEach is [Checker.Capacity] for each workload among documents, alone. Profiles, policies
// and runtimes among them apply to the rest, as in [Checker.CheckEach]. The result has no placements,
// and its findings are those of the documents that have no pods to place, such as malformed ones.
func (c *Checker) CapacityEach(docs ...Document) ([]Capacity, Result) {
	r := run.New(c.store.View(), docs)
	r.Pools = nil
	var all []Capacity
	out := c.collect(r, func(judge run.Judge) {
		start := simulate.Start(r.View)
		for i := range docs {
			if o := r.Prepare(i); o.IsPlaceable() {
				sets, _ := capacity(r.View, state.ObjectOf(&docs[i])) // it is placeable
				all = append(all, sets...)
			} else {
				judge(r.Try(o, start), false)
			}
		}
	})
	out.Placements = nil
	out.Coverage.Workloads = 0
	for i := range all {
		if i == 0 || all[i].Object != all[i-1].Object {
			out.Coverage.Workloads++
		}
	}
	return all, out
}
