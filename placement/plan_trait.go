package placement

import "slices"

// A trait is one way in which nodes can differ: by being in a set, or by their
// part in a tally.
type trait struct {
	set   nodeBits
	tally *tally
	// Whether the count of a node's domain tells nodes apart, or the domain
	// itself. Counts make fewer classes, but all the nodes of a domain then change
	// class with each pod, so they suit many small domains.
	byCount bool
}

// traitOf returns the trait of a tally.
func (e *evaluation) traitOf(t *tally) trait {
	domains := e.labels.byKey.At(t.key).Len()
	return trait{tally: t, byCount: t.perNode || t.keyless == 0 && domains*domains > t.size}
}

// same reports whether two nodes are alike in the trait.
func (t trait) same(a, b nodeID) bool {
	if t.tally == nil {
		return t.set.Has(a) == t.set.Has(b)
	}
	da, db := t.tally.domain(a), t.tally.domain(b)
	return da == db || t.byCount && da != 0 && db != 0 && t.tally.counts[da] == t.tally.counts[db]
}

// peers returns the nodes that are the same as n in the trait.
func (e *evaluation) peers(t trait, n nodeID) nodeBits {
	if t.tally == nil {
		if t.set.Has(n) {
			return e.copyOf(t.set)
		}
		return e.others(e.copyOf(t.set))
	}
	switch d := t.tally.domain(n); {
	case d == 0:
		return e.others(t.tally.nodes.AddTo(e.newSet()))
	case t.byCount:
		want := t.tally.counts[d]
		return e.nodesByCount(t.tally, func(pods int64) bool { return pods == want })
	default:
		return e.labels.Row(d).Value.AddTo(e.newSet())
	}
}

// partition divides nodes, which it uses up, into classes by each trait in turn.
func (p *placer) partition(nodes nodeBits, traits []trait) {
	for n := nodes.First(); n != 0; n = nodes.First() {
		if len(traits) == 0 {
			c := p.newClass(n)
			c.unscored, c.size = nodes, nodes.Len()
			return
		}
		part := p.peers(traits[0], n)
		part.And(nodes)
		nodes.AndNot(part)
		p.partition(part, traits[1:])
	}
}

func (p *placer) newClass(sample nodeID) *class {
	p.classes = append(p.classes, class{
		sample: sample,
		raw:    raw{taints: p.discouraged.at(sample), preferred: p.preferred.at(sample)},
		images: imageScore(p.withImages.at(sample), len(p.q.images)),
	})
	return &p.classes[len(p.classes)-1]
}

// classOf returns the class that a node belongs in, and makes it if need be.
func (p *placer) classOf(n nodeID) *class {
	for i := range p.classes {
		if !slices.ContainsFunc(p.traits, func(t trait) bool { return !t.same(n, p.classes[i].sample) }) {
			return &p.classes[i]
		}
	}
	return p.newClass(n)
}
