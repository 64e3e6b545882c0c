package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/quantity"
)

// mayHold reports false if the sets cannot all be placed within some nodes, in
// any order or packing. True proves nothing. With moreOutside, more such pods
// may be placed outside those nodes.
func (s *state) mayHold(sets []PodSet, within nodeBits, moreOutside bool) bool {
	usable := make(nodeBits, s.words())
	for i, set := range sets {
		if set.Count == 0 {
			continue
		}
		q := set.Query
		room, nodes := s.roomFor(q, within)
		if room < int64(set.Count) {
			return false
		}
		helps := func(other PodSet) bool { return other.Count > 0 && s.helps(other.Query, q) }
		helped := set.dependsOnOrder() &&
			(slices.ContainsFunc(slices.Concat(sets[:i], sets[i+1:]), helps) || moreOutside && helps(set))
		if !helped && s.isGreedy(q) && len(s.place(q, set.Count, within)) < set.Count {
			return false
		}
		usable.Or(nodes)
	}
	return s.haveTotals(usable, sets)
}

// haveTotals reports whether some nodes together have all that the sets request.
func (s *state) haveTotals(nodes nodeBits, sets []PodSet) bool {
	// Every request is a multiple of the unit, so a node's remainder is of no use.
	totals, units := map[corev1.ResourceName]int64{}, map[corev1.ResourceName]int64{}
	for _, set := range sets {
		for need := range set.Query.demand.all() {
			if set.Count > 0 && !set.Query.waives(need.name) {
				totals[need.name] = quantity.Add(totals[need.name], quantity.Mul(need.value, int64(set.Count)))
				units[need.name] = gcd(units[need.name], need.value)
			}
		}
	}
	for name, unit := range units {
		col, free := s.column(name), int64(0)
		for n := range nodes.All() {
			free = quantity.Add(free, max(col.free.At(n), 0)/unit*unit)
		}
		if free < totals[name] {
			return false
		}
	}
	return true
}

// roomFor returns the nodes that pass every filter that more pods can only
// tighten, and how many pods of the query they have room for.
func (s *state) roomFor(q *Query, within nodeBits) (pods int64, nodes nodeBits) {
	e := s.begin(q)
	defer e.end()
	e.filterUpToCounts(within)
	for i := range e.countRules {
		if r := &e.countRules[i]; r.repels() {
			e.filterByCount(r)
		}
	}
	return e.totalRoom(), slices.Clone(e.feasible)
}

// helps reports whether a pod of one query can open a node to a pod of q.
func (s *state) helps(helper, q *Query) bool {
	return slices.ContainsFunc(q.podTerms, func(t podTerm) bool {
		return t.attracts() && s.termMatches(&t, incoming, helper.namespace, helper.labels)
	}) || slices.ContainsFunc(q.spread, func(c spreadConstraint) bool {
		return c.hard && helper.namespace == q.namespace && c.selector.Matches(helper.labels)
	})
}

// isGreedy reports whether as many of the query's pods fit whichever feasible
// node each one takes. That holds under one spread constraint, or
// anti-affinity in one topology.
func (s *state) isGreedy(q *Query) bool {
	e := s.begin(q, q)
	defer e.end()
	e.filterUpToCounts(nil)
	moving := slices.DeleteFunc(e.countRules, func(r countRule) bool { return !r.moves() })
	return len(moving) == 1 && moving[0].kind == Spread ||
		!slices.ContainsFunc(moving, func(r countRule) bool { return !r.repels() || r.key != moving[0].key })
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
