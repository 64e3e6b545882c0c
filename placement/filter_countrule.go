package placement

// A countRule admits the nodes whose domain holds a number of pods in a range.
// Required pod affinity, anti-affinity and hard spread are all such rules.
type countRule struct {
	*tally
	kind  Kind
	index int // of the query's term or constraint

	least, most int64
	needsKey    bool // else a node without the key passes

	skew skew // for spread, where most moves with the emptiest domain
}

func (r *countRule) repels() bool { return r.kind == PodAntiAffinity || r.kind == RunningAntiAffinity }

func (r *countRule) admitsCount(pods int64) bool { return r.least <= pods && pods <= r.most }

func (r *countRule) admits(n nodeID) bool {
	if d := r.domain(n); d != 0 {
		return r.admitsCount(r.counts[d])
	}
	return !r.needsKey
}

// countPlaced counts a pod of an upcoming query under each rule.
func countPlaced(rules []*countRule, query int, n nodeID) {
	for _, r := range rules {
		switch {
		case !r.placed(query, n):
		case r.kind == Spread:
			r.raiseFloor(r.at(n))
		case r.kind == PodAffinity && r.least == 0:
			for _, r := range rules {
				if r.kind == PodAffinity {
					r.least = 1 // only the first pod may go where none matches
				}
			}
		}
	}
}

func (e *evaluation) filterByCount(r *countRule) {
	e.reject(e.barredBy(r), func() Cause { return e.describeCountRule(r) })
}

// barredBy returns all the nodes that a rule does not admit.
func (e *evaluation) barredBy(r *countRule) nodeBits {
	rejected := e.nodesByCount(r.tally, func(pods int64) bool { return !r.admitsCount(pods) })
	if r.needsKey {
		rejected.Or(e.others(r.nodes.AddTo(e.newSet())))
	}
	return rejected
}

func (e *evaluation) describeCountRule(r *countRule) Cause {
	cause := Cause{Kind: r.kind, Key: r.key, index: r.index}
	switch r.kind {
	case Spread:
		cause.Rule, cause.Path = e.q.spread[r.index].describe(r.index)
	case RunningAntiAffinity:
		cause.Rule, cause.Path = "anti-affinity of running pods on "+r.key, "metadata.labels"
	default:
		cause.Rule, cause.Path = e.q.podTerms[r.index].describe()
	}
	return cause
}
