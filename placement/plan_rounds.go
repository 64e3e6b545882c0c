package placement

import "slices"

// A rotation places some sets in order, again and again. Each set's placer
// follows the pods of all, so no round starts afresh, and nor does the next
// domain. It does not follow pods that are to be placed singly.
type rotation struct {
	sets     []PodSet
	isMobile bool      // place is called more than once
	placers  []*placer // or nil, before the first pods

	// The pods that the placers have counted since their marks, and those of them in whole rounds.
	counted, kept layout
}

// place returns up to so many whole rounds within some nodes. The state must
// have the pods that the rotation returned before, and no other new ones.
func (r *rotation) place(s *state, most int, within nodeBits) (l layout, rounds int) {
	// Only the columns and the usages of this fork change. The placers count the rest
	// themselves, and read no load of a node that has taken a pod.
	f := s.fork()
	for _, set := range r.sets {
		f.reserveColumns(&set.Query.demand)
	}
	r.enter(f, within)
	for i, p := range r.placers {
		p.podsLeft = most * r.sets[i].Count
	}
	r.counted, r.kept = make(layout, len(r.sets)), make(layout, len(r.sets))
	for rounds < most && r.round(f) {
		rounds++
	}
	for i, set := range r.sets {
		r.kept[i] = r.counted[i][:rounds*set.Count]
	}
	return r.kept, rounds
}

// enter points the placers at some nodes of a state.
func (r *rotation) enter(f *state, within nodeBits) {
	if r.placers == nil {
		queries := make([]*Query, len(r.sets))
		for i, set := range r.sets {
			queries[i] = set.Query
		}
		for _, q := range queries {
			e := f.begin(q, queries...)
			e.isMobile = r.isMobile
			r.placers = append(r.placers, e.newPlacer(within))
		}
		return
	}
	for _, p := range r.placers {
		p.recount(r.counted, r.kept)
		p.restart(f)
		p.newPlacer(within)
	}
}

func (r *rotation) round(f *state) (whole bool) {
	for i, set := range r.sets {
		for range set.Count {
			n := r.placers[i].choose()
			if n == 0 {
				return false
			}
			r.placers[i].podsLeft--
			r.counted[i] = append(r.counted[i], n)
			f.hold(n, &set.Query.demand, 1)
			r.placers[i].takeDevices(n)
			for _, p := range r.placers {
				p.observe(i, n)
			}
		}
	}
	return true
}

// end gives back the placers' memory. The rotation can then start afresh.
func (r *rotation) end() {
	for _, p := range r.placers {
		p.end()
	}
	r.placers = nil
}

// fill places up to so many whole groups within some nodes, in rounds where it can.
func (r *rotation) fill(s *state, most int, within nodeBits) (placed layout, groups int) {
	// In rounds every set follows every pod, which pays only for a few sets.
	const fewSets = 16
	isSingle := func(set PodSet) bool { return set.Query.nominatedNode != "" || s.placesSingly(set.Query) }
	all := groupLayout{layout: make(layout, len(r.sets))}
	for all.groups < most {
		if len(r.sets) <= fewSets && !slices.ContainsFunc(r.sets, isSingle) {
			l, rounds := r.place(s, most-all.groups, within)
			all.add(l, rounds, "")
			break
		}
		l := s.placeInOrder(r.sets, within)
		if !l.isWhole(r.sets) {
			break
		}
		r.end() // its counts would lack these pods
		all.add(l, 1, "")
		if all.groups < most {
			s = s.withAll(r.sets, l) // this may bind what they share, and so let the rest go in rounds
		}
	}
	return all.layout, all.groups
}
