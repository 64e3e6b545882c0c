package simulate

import (
	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/state"
	"github.com/hwfit/hwfit/workload"
)

// Quota is what the quotas of its namespace do to a pod set.
type Quota struct {
	Admitted   int
	Shortfalls []admission.Shortfall // the tightest first
}

// create charges an object itself to the quotas, as on counts of objects, and returns those that refuse it.
func create(view *state.View, o *prepare.Object, l *admission.Ledger) (*admission.Ledger, []admission.Shortfall) {
	namespace := o.Input.ID.Namespace
	isApplied := o.Input.Err == nil && !o.Input.Replaced && len(o.Faults.Errors) == 0
	if !isApplied || namespace == "" || !view.HasQuota(namespace) {
		return l, nil
	}
	next := l.Clone()
	if refused, _ := next.Create(namespace, (&Trial{View: view, Object: o}).objects()); len(refused) > 0 {
		return l, refused
	}
	return next, nil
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
				quotas[i] = Quota{admitted, shortfalls}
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
