package placement

import "cmp"

// A tally counts pods by the domain of a topology.
type tally struct {
	key string
	topology
	// Where each node is a domain of its own, as with host names, the node's
	// number serves as the domain's.
	perNode bool
	// The domain that takes the pods of nodes without the key, if any.
	keyless int32

	counts  []int64 // by domain
	touched []int32 // the domains whose count may not be zero

	on nodeBits // the nodes whose pods count, or nil for all
	// If not nil, the only nodes whose counts will be read. Where each is a domain, only their pods need be counted.
	readOn []nodeID

	// What a pod of each upcoming query adds to its domain, once it is placed.
	// It is empty if none adds anything.
	deltas []int64
}

// Pods to count are those that run on some nodes, or else those of an upcoming query.
type countable struct {
	nodes    counts
	id       int32 // of their cohort or template
	upcoming int   // 1 for the first query
}

func (e *evaluation) newTally(key string) *tally {
	if e.inUse == len(e.tallies) {
		e.tallies = append(e.tallies, new(tally))
	}
	t := e.tallies[e.inUse]
	e.inUse++
	t.key, t.topology, t.readOn = key, e.topologies.At(key), e.fewNodes
	t.perNode = e.labels.byKey.At(key).Len() == t.size
	if size := max(e.nodes.Bound(), e.labels.Bound()); len(t.counts) < size {
		t.counts = make([]int64, size+size/8)
	}
	return t
}

// newWholeTally is for a rule whose answer on one node depends on the counts of all domains.
func (e *evaluation) newWholeTally(key string) *tally {
	t := e.newTally(key)
	t.readOn = nil
	return t
}

// clear costs as much as the counting did, however many domains there are.
func (t *tally) clear() {
	for _, d := range t.touched {
		t.counts[d] = 0
	}
	t.touched = t.touched[:0]
}

func (t *tally) reset() {
	t.clear()
	*t = tally{counts: t.counts, touched: t.touched, deltas: t.deltas[:0]}
}

// tallyFor returns the tally of a key, and adds it to the list if it is new.
func (e *evaluation) tallyFor(list *[]*tally, key string) *tally {
	for _, t := range *list {
		if t.key == key {
			return t
		}
	}
	t := e.newTally(key)
	*list = append(*list, t)
	return t
}

// domain returns a node's domain, or 0 if it lacks the key.
func (t *tally) domain(n nodeID) int32 {
	d := t.domains.At(n)
	if t.perNode && d != 0 {
		return n
	}
	return d
}

// add counts pods on a node.
func (t *tally) add(n nodeID, pods int64) {
	if d := cmp.Or(t.domain(n), t.keyless); d != 0 && pods != 0 && (t.on == nil || t.on.Has(n)) {
		t.addTo(d, pods)
	}
}

func (t *tally) addTo(domain int32, more int64) {
	if t.counts[domain] == 0 {
		t.touched = append(t.touched, domain)
	}
	t.counts[domain] += more
}

func (t *tally) addAll(pods countable, weight int64) {
	if t.readOn != nil && t.perNode && t.keyless == 0 && len(t.readOn) < pods.nodes.Len() {
		for _, n := range t.readOn {
			t.add(n, int64(pods.nodes.At(n))*weight)
		}
	} else {
		for n, count := range pods.nodes.All() {
			t.add(n, int64(count)*weight)
		}
	}
	if pods.upcoming > 0 {
		t.deltas = append(t.deltas, make([]int64, max(pods.upcoming-len(t.deltas), 0))...)
		t.deltas[pods.upcoming-1] += weight
	}
}

// moves reports whether placing the upcoming pods changes the counts.
func (t *tally) moves() bool { return len(t.deltas) > 0 }

// placed counts a pod of an upcoming query, and reports whether that changed anything.
func (t *tally) placed(query int, n nodeID) bool {
	if query >= len(t.deltas) {
		return false
	}
	before := t.at(n)
	t.add(n, t.deltas[query])
	return t.at(n) != before
}

// at returns the count of a node's domain, or 0 if it has none.
func (t *tally) at(n nodeID) int64 { return t.counts[t.domain(n)] }

// nodesByCount returns the nodes that have the key and whose domain's count
// passes a test. Most domains hold no pod that counts, so it visits only the rest.
func (e *evaluation) nodesByCount(t *tally, passes func(pods int64) bool) nodeBits {
	nodes, emptyPasses := e.newSet(), passes(0)
	for _, d := range t.touched {
		switch {
		case passes(t.counts[d]) == emptyPasses:
		case t.perNode:
			nodes.Add(d)
		default:
			e.labels.Row(d).Value.AddTo(nodes)
		}
	}
	if emptyPasses {
		nodes.Invert(t.nodes.AddTo(e.newSet()))
	}
	return nodes
}
