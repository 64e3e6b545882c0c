package placement

import "slices"

// A class is nodes that differ, for one query, only in their resources. Every
// other filter and score is worked out once for the class, from its sample, so
// placing one more pod visits the classes and not the nodes.
type class struct {
	sample  nodeID
	size    int
	raw     raw
	fixed   int64 // the scores that are not scaled
	running bool  // it passed the moving rules when last asked
	score   int32 // all but the resource scores, for the pod being placed

	// Each node is in one of these. The unscored are as they were before the
	// first pod, and are scanned for each pod unless scoring them all costs less.
	unscored nodeBits // or nil
	members  []member // a heap
	effort   int      // of the last scan, in tries
}

// A member is a node with its resource score.
type member struct {
	node  nodeID
	score int32
}

// before orders nodes by score, then by name.
func (p *placer) before(a, b *member) bool {
	if a.score != b.score {
		return a.score > b.score
	}
	return p.name(a.node) < p.name(b.node)
}

// challenge returns the best node of a class, with its whole score, if that is
// before top. Otherwise it returns top.
func (p *placer) challenge(top member, c *class) member {
	top.score -= c.score
	if c.unscored != nil && p.podsLeft > c.scansPerScoring() {
		p.scoreMembers(c)
	}
	if len(c.members) > 0 && p.before(&c.members[0], &top) {
		top = c.members[0]
	}
	if c.unscored != nil {
		top = p.scan(c, top)
	}
	top.score += c.score
	return top
}

// scansPerScoring returns how many scans cost as much as scoring all the nodes.
func (c *class) scansPerScoring() int {
	const triesPerMember, leastEffort = 2, 64
	return c.size * triesPerMember / max(c.effort, leastEffort)
}

// scoreMembers moves the unscored nodes to the heap.
func (p *placer) scoreMembers(c *class) {
	start := len(p.members)
	p.members = append(p.members, c.members...)
	for n := range c.unscored.All() {
		p.positions[n] = int32(len(p.members) - start)
		p.members = append(p.members, member{n, p.resources.score(n)})
	}
	c.members, c.unscored = slices.Clip(p.members[start:]), nil
	for i := len(c.members)/2 - 1; i >= 0; i-- {
		p.siftDown(c.members, i)
	}
}

// remove takes a node out of its class, and drops the class with its last node.
func (p *placer) remove(n nodeID) {
	c := p.classOf(n)
	if c.running {
		p.spread.offer(n, -1)
	}
	c.size--
	switch {
	case c.size == 0:
		last := len(p.classes) - 1
		*c = p.classes[last]
		p.classes = p.classes[:last]
		return
	case c.unscored != nil && c.unscored.Has(n):
		c.unscored.Remove(n)
	default:
		p.removeMember(c, int(p.positions[n]))
	}
	if len(c.members) > 0 {
		c.sample = c.members[0].node
	} else if n == c.sample {
		c.sample = c.unscored.First()
	}
}

func (p *placer) removeMember(c *class, i int) {
	last := len(c.members) - 1
	p.swap(c.members, i, last)
	c.members = c.members[:last]
	if i < last {
		p.siftDown(c.members, i)
		p.siftUp(c.members, i)
	}
}

// insert scores a node and puts it in the class that it now belongs in.
func (p *placer) insert(n nodeID) {
	c := p.classOf(n)
	if c.running {
		p.spread.offer(n, 1)
	}
	p.resources.turnTo(int(n) / wordSize) // afresh, as writing to a page can move it
	last := len(c.members)
	c.members = append(c.members, member{n, p.resources.score(n)})
	p.positions[n] = int32(last)
	p.siftUp(c.members, last)
	c.size++
}

func (p *placer) swap(heap []member, i, j int) {
	heap[i], heap[j] = heap[j], heap[i]
	p.positions[heap[i].node], p.positions[heap[j].node] = int32(i), int32(j)
}

func (p *placer) siftUp(heap []member, i int) {
	for ; i > 0 && p.before(&heap[i], &heap[(i-1)/2]); i = (i - 1) / 2 {
		p.swap(heap, i, (i-1)/2)
	}
}

func (p *placer) siftDown(heap []member, i int) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && p.before(&heap[child+1], &heap[child]) {
			child++
		}
		if !p.before(&heap[child], &heap[i]) {
			return
		}
		p.swap(heap, i, child)
	}
}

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

// peers returns at least those among some nodes that are the same as n in the trait.
func (e *evaluation) peers(t trait, n nodeID, among nodeBits) nodeBits {
	if t.tally == nil {
		if t.set.Has(n) {
			return e.copyOf(t.set)
		}
		return e.others(e.copyOf(t.set))
	}
	switch d := t.tally.domain(n); {
	case d == 0:
		return e.others(t.tally.nodes.AddTo(e.newSet()))
	case t.byCount && among.Len() < len(t.tally.touched):
		peers := e.newSet()
		for m := range among.All() {
			if t.same(n, m) {
				peers.Add(m)
			}
		}
		return peers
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
		part := p.peers(traits[0], n, nodes)
		part.And(nodes)
		nodes.AndNot(part)
		p.partition(part, traits[1:])
	}
}

func (p *placer) newClass(sample nodeID) *class {
	p.classes = append(p.classes, class{
		sample: sample,
		raw:    raw{taints: p.discouraged.at(sample), preferred: p.preferred.at(sample)},
		fixed:  imageScore(p.withImages.at(sample), len(p.q.images)) + p.withVolumes.at(sample),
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
