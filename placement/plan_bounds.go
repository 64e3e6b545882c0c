package placement

import (
	"iter"
	"math"
	"slices"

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
		if !helped && s.isGreedy(q, within) && len(s.place(q, set.Count, within)) < set.Count {
			return false
		}
		usable.Or(nodes)
	}
	return s.timesOver(s.totalsOf(sets), usable.All()) > 0 && s.haveDevices(usable, sets)
}

// A total is how much of a resource some sets request in all.
type total struct {
	amount
	unit int64 // every request is a multiple of it, so a node's remainder is of no use
}

func (s *state) totalsOf(sets []PodSet) (totals []total) {
	for _, set := range sets {
		for need := range set.Query.demand.all() {
			if set.Count == 0 || set.Query.waives(need.name) || s.isServed(set.Query, need.name) {
				continue
			}
			i := slices.IndexFunc(totals, func(t total) bool { return t.name == need.name })
			if i < 0 {
				i, totals = len(totals), append(totals, total{amount: amount{name: need.name}})
			}
			t := &totals[i]
			t.value = quantity.Add(t.value, quantity.Mul(need.value, int64(set.Count)))
			t.unit = gcd(t.unit, need.value)
		}
	}
	return totals
}

// timesOver returns how many times some nodes together have the totals free.
func (s *state) timesOver(totals []total, nodes iter.Seq[nodeID]) int64 {
	times := int64(math.MaxInt64)
	for _, t := range totals {
		col, free := s.column(t.name), int64(0)
		for n := range nodes {
			free = quantity.Add(free, max(col.free.At(n), 0)/t.unit*t.unit)
		}
		if free < math.MaxInt64 { // else it is too much to count
			times = min(times, free/t.value)
		}
	}
	return times
}

// A groupBound tells at a glance that a domain is too small for some groups. Filtering
// for each domain would cost a pass over all nodes, and there may be thousands of them.
type groupBound struct {
	usable nodeBits
	totals []total
}

func (s *state) boundOf(g *Group) groupBound {
	b := groupBound{usable: make(nodeBits, s.words()), totals: s.totalsOf(g.Sets)}
	for _, set := range g.Sets {
		b.usable.Or(s.openTo(set.Query, nil))
	}
	return b
}

// allows reports false if a domain cannot take so many groups. The state may have gained pods.
func (b groupBound) allows(s *state, d domain, groups int) bool {
	return s.timesOver(b.totals, d.nodes.Among(b.usable)) >= int64(groups)
}

// filterForGood runs the filters that more pods can only tighten.
func (e *evaluation) filterForGood(within nodeBits) {
	e.filterUpToCounts(within)
	for i := range e.countRules {
		if r := &e.countRules[i]; r.repels() {
			e.filterByCount(r)
		}
	}
}

// openTo returns the nodes that pass those filters.
func (s *state) openTo(q *Query, within nodeBits) nodeBits {
	e := s.begin(q)
	defer e.end()
	e.filterForGood(within)
	return e.feasible.Clone()
}

// roomFor is openTo, and also returns how many pods of the query the nodes have room for.
func (s *state) roomFor(q *Query, within nodeBits) (pods int64, nodes nodeBits) {
	e := s.begin(q)
	defer e.end()
	e.filterForGood(within)
	return e.boundByDevices(e.totalRoom()), e.feasible.Clone()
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
func (s *state) isGreedy(q *Query, within nodeBits) bool {
	if s.placesSingly(q) {
		return false
	}
	e := s.begin(q, q)
	defer e.end()
	e.filterUpToCounts(within)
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
