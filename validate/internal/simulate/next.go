package simulate

import (
	"slices"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/workload"
)

// A Surge is a placed pod set whose rollout stops no pod until a new one runs,
// and so needs room for one more. It holds little, as a run keeps it to the end.
type Surge struct {
	Set   int
	Query *placement.Query
	Pods  int
}

// Surges reports whether a set is to be a [Surge] once it is placed.
func (t *Trial) Surges(s *prepare.Set) bool {
	rollout := s.Source.Rollout
	return rollout != nil && rollout.MaxUnavailable == 0 && s.Query != nil && t.Wanted(s) > 0
}

// Meets returns the cluster as the new pods of a set find it: with the old ones, if none stops before they run.
func (t *Trial) Meets(s *prepare.Set) *placement.Cluster {
	if t.Surges(s) && !t.MakesNoPod {
		return t.start.Cluster
	}
	return t.Before.Cluster
}

// Anew returns the trial in which the pods of a workload that makes none were
// all deleted, or nil if each would simply come back to its node.
func (t *Trial) Anew() *Trial {
	returns := func(s *prepare.Set) bool {
		if s.Query == nil {
			return false
		}
		feasible := t.Before.Cluster.Feasible(s.Query)
		isClosed := func(node string) bool { return !feasible.Has(node) }
		return t.Before.admits(s, t.Wanted(s)) && !slices.ContainsFunc(t.Placed(s), isClosed)
	}
	if !slices.ContainsFunc(t.Object.Sets, func(s *prepare.Set) bool { return !returns(s) }) {
		return nil
	}
	anew := &Trial{View: t.View, Object: t.Object, Before: t.Before}
	anew.placeAll()
	return anew
}

// Completes reports whether a stalled rolling update would go through with other limits.
func (t *Trial) Completes(stall Stall, limits workload.Rollout) bool {
	again := &Trial{View: t.View, Object: t.Object, isRetry: true}
	world := t.withdraw(stall.World)
	courses, _ := again.sortOwn(OwnPods(t.View, t.Object, world))
	if courses == nil {
		return false
	}
	c := courses[stall.Set]
	c.world = &world
	c.keep()
	c.roll(limits)
	return c.isComplete()
}
