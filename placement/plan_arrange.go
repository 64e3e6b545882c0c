package placement

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Packing is a hard problem. The search for one takes only so many steps, each
// counted once for every 64 nodes that the pods could use, and takes on only so many pods.
const (
	searchBudget = 1000
	searchPods   = 64
)

// An arranger looks for any way to place pods, where the scheduler's way fails.
type arranger struct {
	budget int
	gaveUp bool

	stepCost int
	seen     map[string]bool
}

// groups fills each domain in turn with as many groups as it can.
func (a *arranger) groups(s *state, g *Group, bound groupBound, scheduled groupLayout) groupLayout {
	already := map[string]int{}
	for _, name := range scheduled.domains {
		already[name]++
	}
	// The search takes one domain at a time, so it proves nothing if they affect each other.
	domains := s.domainsFor(g)
	linked := len(domains) > 1 && g.Count > 1 && slices.ContainsFunc(g.Sets, PodSet.reachesOtherNodes)
	mayTakeAnother := func(d domain) bool {
		groups := already[d.name] + 1
		return groups <= g.perDomain() && bound.allows(s, d, groups) &&
			s.mayHold(times(g.Sets, groups), s.stored(d.nodes).bits, linked)
	}
	if !s.mayHold(times(g.Sets, scheduled.groups+1), nil, false) || !slices.ContainsFunc(domains, mayTakeAnother) {
		return scheduled
	}
	a.gaveUp = linked
	placed := groupLayout{layout: make(layout, len(g.Sets))}
	for _, d := range domains {
		if !bound.allows(s, d, 1) {
			continue
		}
		// Bisect, but start next to what the scheduler managed, which is usually the most.
		var best layout
		fits, most := 0, min(g.Count-placed.groups, g.perDomain())
		for try := min(already[d.name]+1, most); fits < most; {
			if l := a.arrange(s, times(g.Sets, try), s.stored(d.nodes).bits); l != nil {
				best, fits = l, try
			} else {
				most = try - 1
			}
			try = (fits + most + 1) / 2
			if most == already[d.name] {
				try = most
			}
		}
		if fits > 0 {
			placed.add(best, fits, d.name)
			s = s.withAll(g.Sets, best)
		}
	}
	return placed
}

func times(sets []PodSet, groups int) []PodSet {
	scaled := slices.Clone(sets)
	for i := range scaled {
		scaled[i].Count *= groups
	}
	return scaled
}

// arrange places all the pods within some nodes, or returns nil.
func (a *arranger) arrange(s *state, sets []PodSet, within nodeBits) layout {
	if !s.mayHold(sets, within, false) {
		return nil
	}
	// Greedy passes settle most cases, at any size: in the given order, and with
	// the pods that are hardest to place first; spread out, and packed.
	given, pods := make([]int, len(sets)), 0
	rooms, usable := make([]int64, len(sets)), make(nodeBits, s.words())
	for i, set := range sets {
		given[i] = i
		pods += set.Count
		room, nodes := s.roomFor(set.Query, within)
		rooms[i] = room
		usable.Or(nodes)
	}
	hardest := slices.Clone(given)
	slices.SortStableFunc(hardest, func(i, j int) int { return cmp.Compare(rooms[i], rooms[j]) })
	orders := [][]int{given, hardest}
	if slices.ContainsFunc(sets, func(set PodSet) bool { return s.mayUseDevices(set.Query) }) {
		// On one node, a pod can take the very device that a later one needs. The search does not see that.
		orders = append(orders, slices.Clone(given))
		slices.Reverse(orders[2])
	}
	for _, order := range orders {
		for _, pack := range []bool{false, true} {
			if l := s.placeGreedily(sets, order, pack, within); l != nil {
				return l
			}
		}
	}
	if pods > searchPods {
		a.gaveUp = true
		return nil
	}
	a.seen, a.stepCost = map[string]bool{}, 1+usable.Len()/wordSize
	return a.search(s, slices.Clone(sets), hardest, make(layout, len(sets)), within)
}

func (s *state) placeGreedily(sets []PodSet, order []int, pack bool, within nodeBits) layout {
	l := make(layout, len(sets))
	for _, i := range order {
		q := sets[i].Query
		if pack {
			q = q.packed()
		}
		l[i] = s.place(q, sets[i].Count, within)
		if len(l[i]) < sets[i].Count {
			return nil
		}
		s = s.with(q, l[i])
	}
	return l
}

// packed returns the query with a liking for nodes that are full, above all of
// the scarce resources.
func (q *Query) packed() *Query {
	packed := *q
	packed.packing = evenWeights()
	for _, need := range q.demand.others {
		packed.packing = append(packed.packing, amount{need.name, maxWeight})
	}
	return &packed
}

// search tries each feasible node for each next pod, depth first. The counts of
// left are the pods that l has yet to place.
func (a *arranger) search(s *state, left []PodSet, order []int, l layout, within nodeBits) layout {
	if !slices.ContainsFunc(left, func(set PodSet) bool { return set.Count > 0 }) {
		return l
	}
	key := l.key()
	if a.seen[key] {
		return nil
	}
	a.seen[key] = true
	a.budget -= a.stepCost
	if a.budget < 0 {
		a.gaveUp = true
		return nil
	}
	if !s.mayHold(left, within, false) {
		return nil
	}
	for _, i := range order {
		if left[i].Count == 0 {
			continue
		}
		left[i].Count--
		for n := range s.feasibleWithin(left[i].Query, within).All() {
			l[i] = append(l[i], n)
			found := a.search(s.with(left[i].Query, []nodeID{n}), left, order, l, within)
			if found != nil || a.budget < 0 {
				return found
			}
			l[i] = l[i][:len(l[i])-1]
		}
		left[i].Count++
		if !slices.ContainsFunc(left, PodSet.dependsOnOrder) {
			break
		}
	}
	return nil
}

// key is the same for layouts that differ only in the order of their pods.
func (l layout) key() string {
	sorted := make(layout, len(l))
	for i, nodes := range l {
		sorted[i] = slices.Sorted(slices.Values(nodes))
	}
	return fmt.Sprint(sorted)
}

// dependsOnOrder reports whether another pod can open a node to one of the set.
func (set PodSet) dependsOnOrder() bool {
	return slices.ContainsFunc(set.Query.podTerms, func(t podTerm) bool { return t.attracts() }) ||
		slices.ContainsFunc(set.Query.spread, func(c spreadConstraint) bool { return c.hard })
}

// reachesOtherNodes reports whether a pod on one node can open or close another.
func (set PodSet) reachesOtherNodes() bool {
	repelsWidely := func(t podTerm) bool { return t.repels() && t.topologyKey != corev1.LabelHostname }
	return set.dependsOnOrder() || slices.ContainsFunc(set.Query.podTerms, repelsWidely)
}
