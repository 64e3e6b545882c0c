package simulate

import (
	"slices"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/live"
)

// Unscaled is how far a running workload gets towards the minimum of its new autoscaler.
type Unscaled struct{ Added, Wanted int }

// scale gives a workload that is not among the objects the pods that its autoscaler adds.
func (t *Trial) scale(a *live.Autoscaler) {
	pods := t.View.Live.PodsOf(a.Target)
	wanted := a.Bound(pods.Active) - pods.Active
	if wanted <= 0 || len(pods.Samples) == 0 {
		return
	}
	w, sample := t.start.fork(), pods.Samples[0]
	added := w.copyPod(sample, wanted)
	isAdmitted := len(added) == min(wanted, mostCopies)
	w.growForPending()
	added = slices.DeleteFunc(added, func(pod placement.Pod) bool {
		return slices.ContainsFunc(w.pending, func(p *live.Pending) bool {
			return p.Namespace == pod.Namespace && p.Name == pod.Name && w.wantsRoom(p)
		})
	})
	t.start = w
	if len(added) < min(wanted, mostCopies) && (!isAdmitted || !w.MayGetNode(sample)) {
		t.Unscaled = &Unscaled{len(added), wanted}
	}
}
