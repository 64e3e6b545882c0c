package kueue

import (
	"cmp"
	"hash/fnv"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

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
	held    *Held        // if set, only this quota is there to be had
	from    []int        // by pod set and group, the first flavor to try
	only    []Assignment // if set, the flavors that each pod set is held to

	sets             []Assignment
	usage            usage   // of the sets so far
	short            []*cell // those that have room only after preemption
	needsVictims     bool
	failed           bool
	isCut            bool  // see [attempt.stopAfter]
	lacksOnlyDomains bool  // it has quota, and would have domains if other workloads left
	next             []int // from, for the next cycle
	misfits          []Misfit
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
		if slices.ContainsFunc(members, a.isIgnored) {
			a.stopAfter(members)
			return
		}
	}
}

// isIgnored reports whether a pod set asks for something, and yet for nothing that takes quota.
func (a *attempt) isIgnored(set int) bool {
	return len(a.sets[set].usage) == 0 && len(a.request.Sets[set].quota) > 0
}

// stopAfter follows Kueue, which assigns nothing after such a pod set, not even domains.
// The API server then refuses the admission if it lacks a pod set.
func (a *attempt) stopAfter(members []int) {
	a.isCut = true
	for later := members[0] + 1; later < len(a.sets); later++ {
		a.failed = a.failed || len(a.request.groupLedBy(later)) > 0
	}
	if a.failed {
		set := members[slices.IndexFunc(members, a.isIgnored)]
		a.misfits = append(a.misfits, Misfit{Set: set, Cause: Uncovered, wanted: a.wanted(set)[0], stops: true})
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
	end := a.from[position]
	for end < len(g.offers) {
		o := &g.offers[end]
		end++
		a.next[position] = end % len(g.offers)
		isRuledOut := a.only != nil && !slices.Contains(a.only[members[0]].Flavors, o.Flavor)
		if isRuledOut || a.unsuited(members, g, o).Cause != noCause {
			continue
		}
		f := a.fitOf(o, total)
		isEnough := a.queue.settlesFor(f)
		if isEnough || a.queue.prefers(f, best) {
			chosen, best = o, f
		}
		if isEnough {
			break
		}
	}
	if chosen == nil || a.noteShort(chosen, total) {
		for i := a.from[position]; i < end; i++ {
			a.noteMisfits(members, g, &g.offers[i], total)
		}
	}
	if chosen == nil {
		return nil
	}
	if len(members) > 1 && !a.wanted(members[0]).has(firstByHash(g.covered, total)) {
		a.next[position] = 0
	}
	// A queue that ranks borrowing below preemption can take a flavor to fit though a resource of it is short.
	a.needsVictims = a.needsVictims || best.mode < fits
	return chosen
}

// firstByHash returns the resource under which Kueue looks up how far a group of
// pod sets has come. It looks in the first of them, and starts afresh if that lacks it.
func firstByHash(covered []corev1.ResourceName, total amounts) corev1.ResourceName {
	hashOf := func(name corev1.ResourceName) uint64 {
		hash := fnv.New64a()
		hash.Write([]byte(name))
		return hash.Sum64()
	}
	wanted := slices.DeleteFunc(slices.Clone(covered), func(name corev1.ResourceName) bool { return !total.has(name) })
	return slices.MinFunc(wanted, func(a, b corev1.ResourceName) int { return cmp.Compare(hashOf(a), hashOf(b)) })
}

// noteShort reports whether some resource of a flavor has too little room.
func (a *attempt) noteShort(o *offer, total amounts) (isShort bool) {
	for _, c := range o.cells {
		if value, isWanted := a.wantedOf(c, total); isWanted && !a.hasRoom(c, value) {
			a.short, isShort = append(a.short, c), true
		}
	}
	return isShort
}

// hasRoom takes quota that is held to be there.
func (a *attempt) hasRoom(c *cell, value int64) bool {
	return a.held != nil || a.ledger.hasRoom(c, value)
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
