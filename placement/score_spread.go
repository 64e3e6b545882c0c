package placement

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/selector"
)

// softSpread holds the counts behind the spread score.
type softSpread struct {
	terms  []spreadTerm
	scored nodeBits // the other nodes score 0
}

// A spreadTerm is one soft constraint.
type spreadTerm struct {
	trait
	maxSkew int64

	// The more domains have a feasible node, the more one pod weighs.
	feasible *tally // nodes by domain
	domains  int64
	weight   float64
}

// weighSpread counts for the pod's soft constraints or, if it has none of
// either kind, for the scheduler's default ones.
func (e *evaluation) weighSpread() (s softSpread) {
	add := func(key string, maxSkew int64, keyless pairID) *tally {
		t := e.newTally(key)
		// A host name stands for its node, even if two nodes have the same.
		t.perNode = t.perNode && keyless == 0 || key == corev1.LabelHostname
		t.keyless = keyless
		s.terms = append(s.terms, spreadTerm{trait: e.traitOf(t), maxSkew: maxSkew, feasible: e.newTally(key)})
		return t
	}
	for i := range e.q.spread {
		if c := &e.q.spread[i]; !c.hard {
			if s.scored == nil {
				s.scored = e.withSpreadKeys(false)
			}
			e.countReplicas(c.selector, e.included(c, s.scored), add(c.topologyKey, c.maxSkew, 0))
		}
	}
	if len(e.q.spread) > 0 {
		return s
	}
	if siblings := e.siblings(); len(siblings) > 0 {
		const hostSkew, zoneSkew = 3, 5
		// Here a node may lack a key, and "no zone" is then the same as an empty one.
		host := add(corev1.LabelHostname, hostSkew, 0)
		zone := add(corev1.LabelTopologyZone, zoneSkew, e.labels.ID(pair{key: corev1.LabelTopologyZone}))
		s.scored = e.all
		e.countReplicas(siblings, e.selected, host, zone)
	}
	return s
}

// siblings returns the selector for default spreading: those of the pod's
// controller and of every service that selects it, together.
func (e *evaluation) siblings() selector.Selector {
	s := e.q.replicas
	if s == nil && e.q.controller.Name != "" {
		s = e.controllers.At(controllerKey{e.q.namespace, e.q.controller})
	}
	for _, name := range e.servicesByPod.candidates(nil, e.q.namespace, e.q.labels) {
		if service := e.services.At(objectKey{e.q.namespace, name}); service.Matches(e.q.labels) {
			s = slices.Concat(s, service)
		}
	}
	return s
}

// offer notes that a node has become feasible or, with -1, no longer is.
func (s *softSpread) offer(n nodeID, sign int64) {
	for i := range s.terms {
		if s.scored.Has(n) {
			s.terms[i].offer(n, sign)
		}
	}
}

// withdraw notes that no node is feasible.
func (s *softSpread) withdraw() {
	for i := range s.terms {
		s.terms[i].feasible.clear()
		s.terms[i].domains = 0
	}
}

// offerClass is offer for a class that has just joined or left the running.
func (s *softSpread) offerClass(c *class) {
	sign := int64(1)
	if !c.running {
		sign = -1
	}
	for i := range s.terms {
		switch t := &s.terms[i]; {
		case !s.scored.Has(c.sample):
		case !t.byCount || t.tally.perNode:
			t.offer(c.sample, sign*int64(c.size))
		default:
			for n := range c.unscored.All() {
				t.offer(n, sign)
			}
			for _, m := range c.members {
				t.offer(m.node, sign)
			}
		}
	}
}

// offer adds so many feasible nodes that are like n.
func (t *spreadTerm) offer(n nodeID, nodes int64) {
	d := t.tally.domain(n)
	if t.tally.key == corev1.LabelHostname || t.tally.perNode && d != 0 {
		t.domains += nodes
		return
	}
	d = cmp.Or(d, t.tally.keyless)
	before := t.feasible.counts[d]
	t.feasible.addTo(d, nodes)
	t.domains += min(before+nodes, 1) - min(before, 1)
}

func (s *softSpread) weighDomains() {
	for i := range s.terms {
		s.terms[i].weight = math.Log(float64(s.terms[i].domains + 2))
	}
}

// crowding returns a node's raw spread score.
func (s *softSpread) crowding(n nodeID) int64 {
	if s.scored == nil || !s.scored.Has(n) {
		return unscored
	}
	var sum float64
	for i := range s.terms {
		t := &s.terms[i]
		if d := t.tally.domain(n); d != 0 {
			sum += float64(t.tally.counts[d])*t.weight + float64(t.maxSkew-1)
		}
	}
	return int64(math.Round(sum))
}
