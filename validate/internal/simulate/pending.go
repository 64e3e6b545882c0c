package simulate

import (
	"slices"

	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

// TakePending returns the world without the cluster's pods that wait, and those.
func (w World) TakePending() (World, []*live.Pending) {
	taken := w.pending
	w.pending = nil
	return w, taken
}

// Competes reports whether a pod that waits takes room as soon as there is any.
func (w World) Competes(p *live.Pending) bool { return w.wantsRoom(p) }

// Instead tries another version of the object in its place.
func (t *Trial) Instead(o *prepare.Object) *Trial {
	other := &Trial{View: t.View, Object: o, MayRefuse: t.MayRefuse, start: t.start}
	other.run()
	return other
}

// HasAllPods reports whether a workload is known to have created all its pods.
func (t *Trial) HasAllPods() bool {
	isRefused := func(s *prepare.Set) bool { return s.Source.PerNode && s.Query == nil } // and so was not counted
	return t.Ran() && t.Uncreated() == 0 && !slices.ContainsFunc(t.Object.Sets, isRefused)
}

// Uncreated returns how many more pods the workload wants than it has.
func (t *Trial) Uncreated() (pods int) {
	for _, s := range t.Object.Sets {
		pods += t.Wanted(s)
	}
	for _, pod := range t.Own {
		if !pod.Terminating {
			pods--
		}
	}
	return max(pods, 0)
}
