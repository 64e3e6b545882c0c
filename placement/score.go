package placement

import "math"

const maxScore = 100

// The weights of the scheduler's default profile. The other scores weigh 1.
const (
	taintWeight        = 3
	nodeAffinityWeight = 2
	spreadWeight       = 2
	podAffinityWeight  = 2
	deviceWeight       = 2
)

// weightedSets give each node the weights of the sets that it is in.
type weightedSets []weightedSet

type weightedSet struct {
	nodes  nodeBits
	weight int64
}

func (sets weightedSets) at(n nodeID) (sum int64) {
	for _, s := range sets {
		if s.nodes.Has(n) {
			sum += s.weight
		}
	}
	return sum
}

// raw is a node's scores before they are scaled against those of the other nodes.
type raw struct {
	taints, preferred, podAffinity int64
	spread                         int64 // unscored if the node lacks a key
}

const unscored = -1

// A scale is the range of each raw score over the feasible nodes.
type scale struct{ low, high raw }

func newScale() scale {
	return scale{low: raw{podAffinity: math.MaxInt64, spread: math.MaxInt64}, high: raw{podAffinity: math.MinInt64}}
}

func (s *scale) include(r raw) {
	s.high.taints = max(s.high.taints, r.taints)
	s.high.preferred = max(s.high.preferred, r.preferred)
	s.low.podAffinity = min(s.low.podAffinity, r.podAffinity)
	s.high.podAffinity = max(s.high.podAffinity, r.podAffinity)
	if r.spread != unscored {
		s.low.spread, s.high.spread = min(s.low.spread, r.spread), max(s.high.spread, r.spread)
	}
}

// score returns the weighted sum of the scaled scores, less what is the same
// for every node.
func (s *scale) score(r raw) (sum int64) {
	if s.high.taints > 0 {
		sum -= taintWeight * (maxScore * r.taints / s.high.taints)
	}
	if s.high.preferred > 0 {
		sum += nodeAffinityWeight * (maxScore * r.preferred / s.high.preferred)
	}
	if span := s.high.podAffinity - s.low.podAffinity; span > 0 {
		sum += podAffinityWeight * int64(maxScore*(float64(r.podAffinity-s.low.podAffinity)/float64(span)))
	}
	switch {
	case r.spread == unscored:
	case s.high.spread == 0:
		sum += spreadWeight * maxScore
	default:
		sum += spreadWeight * (maxScore * (s.high.spread + s.low.spread - r.spread) / s.high.spread)
	}
	return sum
}
