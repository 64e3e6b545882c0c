package placement

import (
	"cmp"
	"slices"
	"sort"

	"github.com/hwfit/hwfit/internal/cow"
)

// A loadIndex keeps like nodes in order, from the emptiest.
type loadIndex struct {
	loads     cow.Vec[load]
	ladders   cow.Map[ladderKey, *ladder]
	offLadder posting // the nodes whose load is not known
}

// A ladder is nodes of one slope, by falling height and then by name. A pod
// lowers all their planes alike, so that order holds for every pod.
type ladder struct {
	owner *cow.Owner
	rungs []rung
	nodes [sectionWords]uint64
}

// A ladder has nodes of one section only, which bounds what a write moves or copies.
type ladderKey struct {
	slope
	section int32
}

const (
	sectionWords = 32
	sectionSize  = sectionWords * wordSize
)

type rung struct {
	node   nodeID
	height float32
	isTwin bool // it has the same load as the one before
}

var noLoads [cow.PageSize]load // never written

func (x *loadIndex) load(n nodeID) *load {
	return &cmp.Or(x.loads.Page(int(uint32(n)/wordSize)), &noLoads)[uint32(n)%wordSize]
}

// weigh brings a node's load up to date with its columns.
func (s *state) weigh(n nodeID) {
	now := s.loadOf(n)
	if now.isKnown() && now == *s.load(n) { // as after most updates of a node
		return
	}
	l := s.loads.Edit(s.owner, n)
	if l.isKnown() {
		s.takeOffLadder(n, l)
	} else {
		s.offLadder.Remove(s.owner, n)
	}
	*l = now
	if l.isKnown() {
		s.putOnLadder(n, l)
	} else {
		s.offLadder.Add(s.owner, n)
	}
}

func (s *state) takeOffLadder(n nodeID, l *load) {
	key := ladderKey{l.slope(), n / sectionSize}
	from := s.editLadder(key)
	i := sort.Search(len(from.rungs), func(i int) bool { return from.rungs[i].height <= l.height })
	i += slices.IndexFunc(from.rungs[i:], func(r rung) bool { return r.node == n })
	from.rungs = slices.Delete(from.rungs, i, i+1)
	nodeBits(from.nodes[:]).Remove(n % sectionSize)
	s.markTwin(from.rungs, i)
	if len(from.rungs) == 0 {
		s.ladders.Delete(s.owner, key)
	}
}

func (s *state) putOnLadder(n nodeID, l *load) {
	to := s.editLadder(ladderKey{l.slope(), n / sectionSize})
	i := sort.Search(len(to.rungs), func(i int) bool {
		r := &to.rungs[i]
		return r.height < l.height || r.height == l.height && s.name(r.node) > s.name(n)
	})
	to.rungs = slices.Insert(to.rungs, i, rung{node: n, height: l.height})
	nodeBits(to.nodes[:]).Add(n % sectionSize)
	s.markTwin(to.rungs, i)
	s.markTwin(to.rungs, i+1)
}

func (s *state) editLadder(key ladderKey) *ladder {
	l := s.ladders.Edit(s.owner, key)
	switch old := *l; {
	case old == nil:
		*l = &ladder{owner: s.owner}
	case old.owner != s.owner:
		*l = &ladder{s.owner, slices.Clone(old.rungs), old.nodes}
	}
	return *l
}

// markTwin looks again at a rung, if there is one, that has another before it now.
func (x *loadIndex) markTwin(rungs []rung, i int) {
	if i < len(rungs) {
		r := &rungs[i]
		r.isTwin = i > 0 && r.height == rungs[i-1].height && *x.load(r.node) == *x.load(rungs[i-1].node)
	}
}
