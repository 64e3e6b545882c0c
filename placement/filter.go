package placement

import "slices"

// Feasible returns every node that passes the scheduler's filters. See also
// [Cluster.NotEvaluated].
func (c *Cluster) Feasible(q *Query) NodeSet {
	s := c.borrow()
	defer c.giveBack(s)
	e := s.begin(q)
	defer e.end()
	e.filter(nil)
	if e.settled() {
		return NodeSet{}
	}
	return s.nodeSet(e.feasible)
}

func (s *state) feasibleWithin(q *Query, within nodeBits) nodeBits {
	e := s.begin(q)
	defer e.end()
	e.filter(within)
	return e.feasible.Clone()
}

// An evaluation is one query against one state. It owns scratch memory, so
// nothing that it hands out may be kept past end.
type evaluation struct {
	progress

	// The rest keeps its memory from one query to the next.
	upcoming   []*Query // whose pods are about to be placed, which may include q
	countRules []countRule
	placer     *placer
	arena      []uint64
	tallies    []*tally
	members    []member
	positions  []int32 // by node, in its class
}

// progress is the question, and what has been found so far.
type progress struct {
	*state
	q *Query

	all      nodeBits // the nodes that are present
	feasible nodeBits // those that no filter has rejected so far
	selected nodeBits // those that pass the node selector and node affinity
	suitable nodeBits // those that pass every filter that ignores other pods
	tainted  nodeBits // those with a taint that keeps the pod off
	fewNodes []nodeID // the feasible ones, if the question is about so few that counting pods should heed it
	isMobile bool     // it may restart on other nodes
	inUse    int      // of the tallies

	explaining bool
	causes     []Cause
	offers     []offer

	wants              *deviceWants // nil for a pod that has no use for devices
	stopsBeforeDevices bool         // to learn which nodes the scheduler would try them on
	stoppedByError     bool
}

func (s *state) begin(q *Query, upcoming ...*Query) *evaluation {
	e, _ := s.evaluations.Get().(*evaluation)
	if e == nil {
		e = &evaluation{placer: new(placer)}
	}
	e.state, e.q = s, q.orNothing()
	e.upcoming = append(e.upcoming, upcoming...)
	e.all = s.present.AddTo(e.newSet())
	e.feasible = e.copyOf(e.all)
	return e
}

// restart undoes the filters, and moves on to a state with the same nodes. It keeps the counts of pods.
func (e *evaluation) restart(s *state) {
	e.state, e.feasible = s, e.copyOf(e.all)
	e.offers, e.wants, e.stoppedByError = nil, nil, false
	e.members = e.members[:0]
}

func (e *evaluation) end() {
	for _, t := range e.tallies[:e.inUse] {
		t.reset()
	}
	e.placer.reset()
	pool := e.evaluations
	clear(e.upcoming)
	e.progress = progress{}
	e.upcoming, e.countRules = e.upcoming[:0], e.countRules[:0]
	e.arena, e.members = e.arena[:0], e.members[:0]
	pool.Put(e)
}

// newSet returns an empty set of nodes.
func (e *evaluation) newSet() nodeBits {
	b := e.scratch()
	clear(b)
	return b
}

func (e *evaluation) copyOf(b nodeBits) nodeBits {
	c := e.scratch()
	copy(c, b)
	return c
}

// scratch returns the memory for a set of nodes, as it was last used.
func (e *evaluation) scratch() nodeBits {
	const firstSets, mostWords = 16, 1 << 17
	size := e.words()
	if cap(e.arena)-len(e.arena) < size {
		e.arena = make([]uint64, 0, max(firstSets*size, min(2*cap(e.arena), mostWords)))
	}
	start := len(e.arena)
	e.arena = e.arena[:start+size]
	return e.arena[start : start+size : start+size]
}

// others returns the nodes that b lacks, in b's memory.
func (e *evaluation) others(b nodeBits) nodeBits {
	b.Invert(e.all)
	return b
}

// reject takes the result of a filter, for Feasible and Explain alike, so that
// they cannot disagree. It calls describe only for an explanation.
func (e *evaluation) reject(nodes nodeBits, describe func() Cause) {
	e.feasible.AndNot(nodes)
	if e.explaining && nodes.First() != 0 {
		cause := describe()
		cause.Rejected, cause.Left = e.nodeSet(nodes), e.nodeSet(e.feasible)
		e.causes = append(e.causes, cause)
	}
}

// require is reject for a filter that takes the failing nodes out of a set. Nodes
// that are out already need no look, unless every reason is wanted.
func (e *evaluation) require(keep func(nodeBits), describe func() Cause) {
	if !e.explaining {
		keep(e.feasible)
		return
	}
	passing := e.copyOf(e.all)
	keep(passing)
	e.reject(e.others(passing), describe)
}

// settled reports whether the remaining filters can be skipped.
func (e *evaluation) settled() bool { return !e.explaining && e.feasible.First() == 0 }

// filter runs every filter, on the nodes within a set if it is not nil.
func (e *evaluation) filter(within nodeBits) {
	e.filterUpToCounts(within)
	for i := range e.countRules {
		e.filterByCount(&e.countRules[i])
	}
}

// filterUpToCounts runs the other filters, and prepares the count rules.
func (e *evaluation) filterUpToCounts(within nodeBits) {
	e.filterLocally(within)
	e.countPods()
}

// filterLocally runs the filters that look at no other node.
func (e *evaluation) filterLocally(within nodeBits) {
	e.filterByNode()
	if within != nil {
		e.feasible.And(within)
	}
	e.filterResources()
	e.filterDevices(within)
	e.filterPorts()
	e.filterExclusiveClaims()
	const few = 256
	if within != nil && !e.isMobile && e.feasible.Len() <= few {
		e.fewNodes = slices.Collect(e.feasible.All())
	}
}

// filterByNode runs the filters that no pod's coming or going affects.
func (e *evaluation) filterByNode() {
	e.findDeviceClaims()
	e.filterName()
	e.filterSelectors()
	e.filterTaints()
	if e.q.nodeName == "" { // a pod that names its node meets only the kubelet
		e.filterFeatures()
		e.filterVolumes()
	}
	e.suitable = e.copyOf(e.feasible)
}

// countPods prepares the rules that depend on the pods of a whole domain.
func (e *evaluation) countPods() {
	if e.q.nodeName != "" || e.settled() {
		return
	}
	e.countAffinity()
	e.countAntiAffinity()
	e.countRunningAntiAffinity()
	e.countSpread()
}
