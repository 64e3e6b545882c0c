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

// An Assignment is what one pod set is admitted with.
type Assignment struct {
	Count   int
	Flavors []*Flavor // one for each group of resources that it uses
	Domains []Domain  // if a topology decides where its pods go

	usage  usage
	placer *offer // the flavor with that topology
}

// An attempt is one pass over the flavors, for some counts of the pod sets.
type attempt struct {
	ledger  *Ledger
	queue   *queue
	request *Request
	nodes   *Nodes
	held    *Held // if set, only this quota is there to be had
	from    []int // by pod set and group, the first flavor to try

	sets    []Assignment
	usage   usage   // of the sets so far
	short   []*cell // those that have room only after preemption
	failed  bool
	next    []int // from, for the next cycle
	misfits []Misfit
}

// assignFlavors takes the pod sets in order. Those of a group get their flavors together.
func (a *attempt) assignFlavors() {
	sets := a.request.Sets
	for first := range sets {
		members := a.request.groupLedBy(first)
		if len(members) > 0 && !a.assignGroup(members) {
			a.failed = true
			clear(a.next[first*len(a.queue.groups):])
			return
		}
	}
}

// groupLedBy returns the pod sets that go with one, or none if that is not the first of them.
func (r *Request) groupLedBy(first int) (members []int) {
	name := r.Sets[first].topology.group
	if name == "" {
		return []int{first}
	}
	for i := range r.Sets {
		if r.Sets[i].topology.group == name {
			members = append(members, i)
		}
	}
	if members[0] != first {
		return nil
	}
	return members
}

// wanted returns the quota that all the pods of a set ask for.
func (a *attempt) wanted(set int) amounts {
	each, count := a.request.Sets[set].quota, a.sets[set].Count
	all := make(amounts, 0, len(each)+1)
	for _, one := range each {
		all = append(all, amount{one.name, times(one.value, count)})
	}
	if a.queue.covers(corev1.ResourcePods) {
		all = all.plus(corev1.ResourcePods, int64(count))
	}
	return all
}

func (a *attempt) assignGroup(members []int) bool {
	total := a.wanted(members[0])
	for _, set := range members[1:] {
		for _, more := range a.wanted(set) {
			total = total.plus(more.name, more.value)
		}
	}
	if !a.isCovered(members[0], total) {
		return false
	}
	for i := range a.queue.groups {
		g := &a.queue.groups[i]
		if !slices.ContainsFunc(g.covered, total.has) {
			continue
		}
		chosen := a.chooseFlavor(members, i, total)
		if chosen == nil {
			return false
		}
		for _, set := range members {
			a.give(set, chosen)
		}
	}
	return true
}

func (a *attempt) isCovered(set int, total amounts) bool {
	before := len(a.misfits)
	for _, wanted := range total {
		if wanted.value > 0 && !a.queue.covers(wanted.name) && !a.ledger.settings().ignoresUncovered() {
			a.misfits = append(a.misfits, Misfit{Set: set, Cause: Uncovered, wanted: wanted})
		}
	}
	return len(a.misfits) == before
}

// chooseFlavor returns the flavor that some pod sets get in one group of resources, or nil.
func (a *attempt) chooseFlavor(members []int, group int, total amounts) *offer {
	g, position := &a.queue.groups[group], members[0]*len(a.queue.groups)+group
	var chosen *offer
	var best fit
	before := len(a.misfits)
	for i := a.from[position]; i < len(g.offers); i++ {
		o := &g.offers[i]
		a.next[position] = (i + 1) % len(g.offers)
		if slices.ContainsFunc(members, func(set int) bool { return !a.suits(set, g, o) }) {
			continue
		}
		f := a.fitOf(members[0], o, total)
		isEnough := a.queue.settlesFor(f)
		if isEnough || a.queue.prefers(f, best) {
			chosen, best = o, f
		}
		if isEnough {
			break
		}
	}
	if best.mode == fits {
		a.misfits = a.misfits[:before]
	} else if chosen != nil {
		a.noteShort(chosen, total)
	}
	return chosen
}

func (a *attempt) noteShort(o *offer, total amounts) {
	for _, c := range o.cells {
		if total.has(c.resource) && !a.ledger.hasRoom(c, add(a.usage.get(c.slot), total.get(c.resource))) {
			a.short = append(a.short, c)
		}
	}
}

// give assigns a flavor to a pod set, for those of its resources that the set asks for.
func (a *attempt) give(set int, o *offer) {
	s, wanted := &a.sets[set], a.wanted(set)
	// A leader that asks for nothing still follows its workers.
	takes := len(wanted) == 0 && o.levels != nil
	for _, c := range o.cells {
		if i := wanted.index(c.resource); i >= 0 {
			s.usage = append(s.usage, use{c.slot, wanted[i].value})
			a.usage = a.usage.plus(c.slot, wanted[i].value)
			takes = true
		}
	}
	if takes {
		s.Flavors = append(s.Flavors, o.Flavor)
	}
}

// suits reports whether a pod set may have a flavor, quota aside.
func (a *attempt) suits(set int, g *group, o *offer) bool {
	t := a.request.Sets[set].Template
	m := Misfit{Set: set, Flavor: o.Flavor, Cause: t.topologyMisfit(a.queue, g, o), levels: o.levels}
	if m.Cause == noCause && len(t.untolerated(o.Flavor)) > 0 {
		m.Cause = Tainted
	}
	if m.Cause == noCause && t.conflict(o.Flavor) != "" {
		m.Cause = Unselected
	}
	if m.Cause != noCause {
		a.misfits = append(a.misfits, m)
	}
	return m.Cause == noCause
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
func (a *attempt) fitOf(set int, o *offer, total amounts) fit {
	worst := fit{mode: fits}
	for _, c := range o.cells {
		i := total.index(c.resource)
		if i < 0 {
			continue
		}
		value := add(a.usage.get(c.slot), total[i].value)
		f := a.fitOfCell(c, value)
		if f.mode < fits {
			m := Misfit{Set: set, Flavor: o.Flavor, Cause: InUse, cell: c, wanted: amount{c.resource, value}}
			if value > c.most {
				m.Cause = TooLarge
			}
			a.misfits = append(a.misfits, m)
		}
		if a.queue.prefers(worst, f) {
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
