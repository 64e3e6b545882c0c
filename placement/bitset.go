package placement

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/hwfit/hwfit/internal/cow"
)

// A nodeID is a node's row in the index. 0 is no node.
type nodeID = int32

const wordSize = cow.PageSize

// A bitset is a set of nodes, with a bit for each. The operands of its methods
// are as long as the receiver.
type bitset []uint64

func (b bitset) has(n nodeID) bool { return b[uint32(n)/wordSize]>>(uint32(n)%wordSize)&1 != 0 }
func (b bitset) add(n nodeID)      { b[uint32(n)/wordSize] |= 1 << (uint32(n) % wordSize) }
func (b bitset) remove(n nodeID)   { b[uint32(n)/wordSize] &^= 1 << (uint32(n) % wordSize) }

func (b bitset) and(other bitset) {
	for i, w := range other[:len(b)] {
		b[i] &= w
	}
}

func (b bitset) andNot(other bitset) {
	for i, w := range other[:len(b)] {
		b[i] &^= w
	}
}

func (b bitset) or(other bitset) {
	for i, w := range other[:len(b)] {
		b[i] |= w
	}
}

// invert replaces b by the rest of all.
func (b bitset) invert(all bitset) {
	for i, w := range all[:len(b)] {
		b[i] = w &^ b[i]
	}
}

func (b bitset) len() (n int) {
	for _, w := range b {
		n += bits.OnesCount64(w)
	}
	return n
}

// first returns the lowest node, or 0.
func (b bitset) first() nodeID {
	for i, w := range b {
		if w != 0 {
			return nodeID(i*wordSize + bits.TrailingZeros64(w))
		}
	}
	return 0
}

func (b bitset) all() iter.Seq[nodeID] {
	return func(yield func(nodeID) bool) {
		for i, w := range b {
			for ; w != 0; w &= w - 1 {
				if !yield(nodeID(i*wordSize + bits.TrailingZeros64(w))) {
					return
				}
			}
		}
	}
}

// A posting is a stored set of nodes: the words of a bitset that are not zero.
// So a host name costs one word, and a zone a bit for each node.
type posting struct {
	owner *cow.Owner
	words []word
}

type word struct {
	index int32
	bits  uint64
}

func (p posting) empty() bool { return len(p.words) == 0 }

// find returns where the word of n is, or belongs.
func (p posting) find(n nodeID) (int, bool) {
	index := n / wordSize
	return slices.BinarySearchFunc(p.words, index, func(w word, index int32) int { return int(w.index - index) })
}

func (p posting) has(n nodeID) bool {
	i, ok := p.find(n)
	return ok && p.words[i].bits>>(n%wordSize)&1 != 0
}

func (p *posting) own(o *cow.Owner) {
	if p.owner != o {
		p.owner, p.words = o, slices.Clone(p.words)
	}
}

func (p *posting) add(o *cow.Owner, n nodeID) {
	p.own(o)
	i, ok := p.find(n)
	if !ok {
		p.words = slices.Insert(p.words, i, word{index: n / wordSize})
	}
	p.words[i].bits |= 1 << (n % wordSize)
}

// remove takes n out, and reports whether no node is left.
func (p *posting) remove(o *cow.Owner, n nodeID) bool {
	if i, ok := p.find(n); ok {
		p.own(o)
		if p.words[i].bits &^= 1 << (n % wordSize); p.words[i].bits == 0 {
			p.words = slices.Delete(p.words, i, i+1)
		}
	}
	return p.empty()
}

func (p posting) addTo(b bitset) bitset {
	for _, w := range p.words {
		b[w.index] |= w.bits
	}
	return b
}

func (p posting) meets(b bitset) bool {
	return slices.ContainsFunc(p.words, func(w word) bool { return b[w.index]&w.bits != 0 })
}
