package kueue

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/selector"
	"github.com/hwfit/hwfit/placement"
)

// A mode says what it takes for some quota to be had. Later ones are better.
type mode byte

const (
	noFit     mode = iota
	noVictims      // it could be had by preemption, but no workload may be evicted
	preempts       // from the same queue
	reclaims       // from other queues only
	fits
)

// A fit is how a request fits a flavor.
type fit struct {
	mode   mode
	height int // of the subtree that it borrows from
}

// prefers reports whether a queue likes one fit better than another.
func (q *queue) prefers(a, b fit) bool {
	byMode, byHeight := cmp.Compare(a.mode, b.mode), cmp.Compare(b.height, a.height)
	switch {
	case min(a.mode, b.mode) <= noVictims && byMode != 0, a.mode == noFit:
		return byMode > 0
	case q.Spec.Fungibility.Preference == preemptFirst:
		return cmp.Or(byHeight, byMode) > 0
	}
	return cmp.Or(byMode, byHeight) > 0
}

// settlesFor reports whether a queue tries no more flavors after one with this fit.
func (q *queue) settlesFor(f fit) bool {
	policy := &q.Spec.Fungibility
	switch {
	case f.mode <= noVictims:
		return false
	case f.mode < fits && cmp.Or(policy.WhenCanPreempt, tryNextFlavor) == tryNextFlavor:
		return false
	}
	return f.height == 0 || policy.WhenCanBorrow != tryNextFlavor
}

// unsuited returns why one of some pod sets may not have a flavor, quota aside. It has no cause if all may.
func (a *attempt) unsuited(members []int, g *group, o *offer) Misfit {
	for _, set := range members {
		t := a.request.Sets[set].Template
		cause := t.topologyMisfit(a.queue, g, o)
		if cause == noCause && len(t.untolerated(o.Flavor)) > 0 {
			cause = Tainted
		}
		if cause == noCause && t.conflict(o.Flavor) != "" {
			cause = Unselected
		}
		if cause != noCause {
			return Misfit{Set: set, Flavor: o.Flavor, Cause: cause, levels: o.levels}
		}
	}
	return Misfit{}
}

// noteMisfits records why some pod sets cannot have a flavor as things are.
func (a *attempt) noteMisfits(members []int, g *group, o *offer, total amounts) {
	if m := a.unsuited(members, g, o); m.Cause != noCause {
		a.misfits = append(a.misfits, m)
		return
	}
	for _, c := range o.cells {
		value, isWanted := a.wantedOf(c, total)
		if !isWanted || a.hasRoom(c, value) {
			continue
		}
		m := Misfit{Set: members[0], Flavor: o.Flavor, Cause: InUse, cell: c, wanted: amount{c.resource, value}}
		m.isShared = a.usage.get(c.slot) > 0
		if value > c.most {
			m.Cause = TooLarge
		}
		a.misfits = append(a.misfits, m)
	}
}

// wantedOf returns what a total asks of a cell, together with the pod sets before it.
func (a *attempt) wantedOf(c *cell, total amounts) (value int64, isWanted bool) {
	i := total.index(c.resource)
	if i < 0 {
		return 0, false
	}
	return add(a.usage.get(c.slot), total[i].value), true
}

// untolerated returns the taints that a flavor lists, and neither it nor the pod tolerates.
func (t *Template) untolerated(f *Flavor) (taints []corev1.Taint) {
	for _, taint := range f.NodeTaints {
		if keepsOut(taint, t.pod.Spec.Tolerations, f.Tolerations) {
			taints = append(taints, taint)
		}
	}
	return taints
}

func keepsOut(taint corev1.Taint, own, added []corev1.Toleration) bool {
	isHard := taint.Effect == corev1.TaintEffectNoSchedule || taint.Effect == corev1.TaintEffectNoExecute
	return isHard && !placement.Tolerates(own, taint) && !placement.Tolerates(added, taint)
}

// conflict returns a key on which the pod asks for other nodes than a flavor's,
// or "". What the pod requires of keys that the flavor lacks does not count.
func (t *Template) conflict(f *Flavor) (key string) {
	for own, value := range t.pod.Spec.NodeSelector {
		if label, ok := f.NodeLabels[own]; ok && label != value && (key == "" || own < key) {
			key = own
		}
	}
	if key != "" {
		return key
	}
	for _, term := range t.affinity {
		unmet := slices.IndexFunc(term, func(r selector.Requirement) bool {
			label, ok := f.NodeLabels[r.Key]
			return ok && !r.OnName && r.Accepts(label) == r.Negate
		})
		if unmet < 0 {
			return ""
		}
		key = cmp.Or(key, term[unmet].Key)
	}
	return key
}

// fitOf returns the worst fit among the resources of a flavor.
func (a *attempt) fitOf(o *offer, total amounts) fit {
	worst := fit{mode: fits}
	for _, c := range o.cells {
		value, isWanted := a.wantedOf(c, total)
		if !isWanted || worst.mode == noFit {
			continue
		}
		if f := a.fitOfCell(c, value); a.queue.prefers(worst, f) {
			worst = f
		}
	}
	return worst
}

func (a *attempt) fitOfCell(c *cell, value int64) fit {
	l := a.ledger
	switch {
	case a.held != nil && value <= a.held.left.get(c.slot):
		return fit{mode: fits}
	case a.held != nil, value > c.most:
		return fit{mode: noFit}
	}
	height, belowRoot := l.borrowing(c, value)
	switch {
	case l.hasRoom(c, value):
		return fit{fits, height}
	case value > c.nominal && !belowRoot && !l.preemptsToBorrow(a.queue):
		return fit{mode: noFit}
	case !a.queue.mayPreempt():
		return fit{noVictims, height}
	}
	p := a.newPreemption([]*cell{c}, usage{{c.slot, value}})
	victims := p.findVictims()
	if len(victims) == 0 {
		return fit{noVictims, height}
	}
	height, _ = p.ledger.borrowing(c, value)
	if slices.ContainsFunc(victims, func(v candidate) bool { return v.queue == a.queue }) {
		return fit{preempts, height}
	}
	return fit{reclaims, height}
}
