package simulate

import (
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

// A Surge is a placed pod set whose rollout stops no pod until a new one runs,
// and so needs room for one more. It holds little, as a run keeps it to the end.
type Surge struct {
	Set   int
	Query *placement.Query
	Pods  int
}

func (t *Trial) surges(s *prepare.Set) bool {
	rollout := s.Source.Rollout
	return rollout != nil && rollout.MaxUnavailable == 0 && t.Wanted(s) > 0
}

// Surges returns those of a workload whose pods all have a node, with none evicted for it.
func (t *Trial) Surges() (surges []Surge) {
	if !t.Ran() || !t.View.HasNodes() || len(t.Failures)+len(t.Plan.Victims) > 0 {
		return nil
	}
	for _, s := range t.Object.Sets {
		if t.surges(s) {
			surges = append(surges, Surge{s.Index, s.Query, t.Wanted(s)})
		}
	}
	return surges
}
