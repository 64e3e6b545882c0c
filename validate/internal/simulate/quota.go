package simulate

import (
	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/workload"
)

// Quota is what the quotas of its namespace do to a pod set.
type Quota struct {
	Admitted   int
	Shortfalls []admission.Shortfall // the tightest first
	// InAll is the pods of a Job from first to last, if it is for those that [admission.PodObjects] has no room.
	InAll int
}

// chargeObject returns the ledger after the object itself is created, and records the quotas that have no room for it.
func (t *Trial) chargeObject(l *admission.Ledger) *admission.Ledger {
	in := t.Object.Input
	isApplied := in.Err == nil && !in.Replaced && len(t.Object.Faults.Errors) == 0
	if !isApplied || in.ID.Namespace == "" || !t.View.HasQuota(in.ID.Namespace) {
		return l
	}
	next := l.Clone()
	t.Refusals, t.MayRefuse = next.Create(in.ID.Namespace, t.objects())
	if len(t.Refusals) > 0 {
		return l
	}
	return next
}

// checkQuota lets the sets of each stage share the quotas. A set that lasts
// through several stages is judged in the first.
func (t *Trial) checkQuota() []Quota {
	sets := t.Object.Sets
	quotas, done := make([]Quota, len(sets)), make([]bool, len(sets))
	for _, stage := range t.Object.Workload.Stages {
		ledger := t.Before.Quota.Clone()
		for _, i := range stage {
			if sets[i].Query == nil {
				continue
			}
			admitted, shortfalls := ledger.Check(sets[i].Pod, t.Wanted(sets[i]))
			ledger.Charge(sets[i].Pod, admitted)
			if !done[i] {
				quotas[i] = Quota{Admitted: admitted, Shortfalls: shortfalls}
				done[i] = true
			}
		}
	}
	return quotas
}

// shortfall returns the entry of a quota that has no room for n units, or nil.
func (t *Trial) shortfall(unit workload.Group, n int) *admission.Shortfall {
	ledger := t.Before.Quota.Clone()
	for _, i := range t.concurrent(setsOf(unit)) {
		other := t.Object.Sets[i]
		ledger.Charge(other.Pod, len(t.Placed(other)))
	}
	for _, m := range unit.Members {
		pod := t.Object.Sets[m.Set].Pod
		if _, short := ledger.Check(pod, n*m.Count); len(short) > 0 {
			return &short[0]
		}
		ledger.Charge(pod, n*m.Count)
	}
	return nil
}
