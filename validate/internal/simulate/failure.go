package simulate

import (
	"slices"

	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/workload"
)

// A Failure is some pod sets that stand or fall together, and are not all placed.
type Failure struct {
	Sets      []int
	Group     *workload.Group // nil for one set of independent pods
	Empty     Plan            // the workload on nodes without other pods
	FitsEmpty bool            // there, these sets are placed, or might be
}

// IsBoundless reports whether a workload has filled a large cluster and wants more
// pods than any rule could let in. To place them again would tell nothing new.
func (t *Trial) IsBoundless() bool {
	const many = 1000
	return t.Plan.Placed() >= many && int64(slices.Max(t.Plan.Wanted)) > t.View.Fleet.Slots
}

func (t *Trial) findFailures() (failures []*Failure) {
	empty := t.Plan
	if t.Before.Cluster.PodCount() > 0 && !t.IsBoundless() {
		d := t.draft(t.Before.Cluster.Bare())
		d.vacant = true
		empty = t.Place(d)
	}
	seen := make([]bool, len(t.Object.Sets))
	for i := range t.Object.Sets {
		if seen[i] || !t.Plan.isShort(i) {
			continue
		}
		f := &Failure{Sets: []int{i}, Group: t.groupOf(i), Empty: empty}
		if f.Group != nil {
			f.Sets = slices.DeleteFunc(setsOf(*f.Group), func(set int) bool { return t.Plan.Wanted[set] == 0 })
		}
		f.FitsEmpty = empty.Reorderable || !slices.ContainsFunc(f.Sets, empty.isShort)
		for _, j := range f.Sets {
			seen[j] = true
		}
		failures = append(failures, f)
	}
	return failures
}

// FailureOf returns the failure of a set, or nil.
func (t *Trial) FailureOf(s *prepare.Set) *Failure {
	for _, f := range t.Failures {
		if slices.Contains(f.Sets, s.Index) {
			return f
		}
	}
	return nil
}
