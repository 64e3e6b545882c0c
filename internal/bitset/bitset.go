// Package bitset has sets of small numbers: a dense one to compute with, and a
// sparse one to store.
package bitset

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/hwfit/hwfit/internal/cow"
)

// WordSize is how many numbers one word holds: as many as a page of a [cow.Vec].
const WordSize = cow.PageSize

// Lowest returns the index of the lowest bit of a word that is not zero. On amd64,
// the instruction behind [bits.TrailingZeros64] makes each turn of a loop wait for the last.
func Lowest(word uint64) int { return bits.OnesCount64(word&-word-1) & (WordSize - 1) }

// A Set has a bit for each number. Operands must be as long as the receiver.
type Set []uint64

// Has reports whether n is in b.
func (b Set) Has(n int32) bool { return b[uint32(n)/WordSize]>>(uint32(n)%WordSize)&1 != 0 }

// Add puts n in b.
func (b Set) Add(n int32) { b[uint32(n)/WordSize] |= 1 << (uint32(n) % WordSize) }

// Remove takes n out of b.
func (b Set) Remove(n int32) { b[uint32(n)/WordSize] &^= 1 << (uint32(n) % WordSize) }

// Clone returns a copy. It is quicker than [slices.Clone], which appends.
func (b Set) Clone() Set {
	c := make(Set, len(b))
	copy(c, b)
	return c
}

// And keeps what other has too.
func (b Set) And(other Set) {
	for i, w := range other[:len(b)] {
		b[i] &= w
	}
}

// AndNot takes out what other has.
func (b Set) AndNot(other Set) {
	for i, w := range other[:len(b)] {
		b[i] &^= w
	}
}

// Or adds what other has.
func (b Set) Or(other Set) {
	for i, w := range other[:len(b)] {
		b[i] |= w
	}
}

// Invert replaces b by the rest of all.
func (b Set) Invert(all Set) {
	for i, w := range all[:len(b)] {
		b[i] = w &^ b[i]
	}
}

// Meets reports whether b and other, which may be of any length, have a number in common.
func (b Set) Meets(other Set) bool {
	for i, w := range other[:min(len(b), len(other))] {
		if b[i]&w != 0 {
			return true
		}
	}
	return false
}

// Len returns how many numbers b has.
func (b Set) Len() (n int) {
	for _, w := range b {
		n += bits.OnesCount64(w)
	}
	return n
}

// First returns the lowest number, or 0 if b is empty.
func (b Set) First() int32 {
	for i, w := range b {
		if w != 0 {
			return int32(i*WordSize + bits.TrailingZeros64(w))
		}
	}
	return 0
}

// All yields the numbers in order.
func (b Set) All() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, w := range b {
			for ; w != 0; w &= w - 1 {
				if !yield(int32(i*WordSize + Lowest(w))) {
					return
				}
			}
		}
	}
}

// A Sparse holds the words of a [Set] that are not zero. So a host name costs one
// word, and a zone a bit for each node. It is copied on write, as in package cow.
type Sparse struct {
	owner *cow.Owner
	Words []Word // by index, for reading
}

// A Word is one element of a [Set].
type Word struct {
	Index int32
	Bits  uint64
}

// find returns where the word of n is, or belongs.
func (s Sparse) find(n int32) (int, bool) {
	return slices.BinarySearchFunc(s.Words, n/WordSize, func(w Word, index int32) int { return int(w.Index - index) })
}

// Has reports whether n is in s.
func (s Sparse) Has(n int32) bool {
	i, ok := s.find(n)
	return ok && s.Words[i].Bits>>(n%WordSize)&1 != 0
}

func (s *Sparse) own(o *cow.Owner) {
	if s.owner != o {
		s.owner, s.Words = o, slices.Clone(s.Words)
	}
}

// Add puts n in s.
func (s *Sparse) Add(o *cow.Owner, n int32) {
	s.own(o)
	i, ok := s.find(n)
	if !ok {
		s.Words = slices.Insert(s.Words, i, Word{Index: n / WordSize})
	}
	s.Words[i].Bits |= 1 << (n % WordSize)
}

// Remove takes n out, and reports whether s is then empty.
func (s *Sparse) Remove(o *cow.Owner, n int32) bool {
	if i, ok := s.find(n); ok {
		s.own(o)
		s.Words[i].Bits &^= 1 << (n % WordSize)
		if s.Words[i].Bits == 0 {
			s.Words = slices.Delete(s.Words, i, i+1)
		}
	}
	return len(s.Words) == 0
}

// AddTo puts the numbers of s in b, and returns b.
func (s Sparse) AddTo(b Set) Set {
	for _, w := range s.Words {
		b[w.Index] |= w.Bits
	}
	return b
}

// All yields the numbers in order.
func (s Sparse) All() iter.Seq[int32] { return s.Among(nil) }

// Among yields, in order, the numbers that b has too, or all if b is nil.
func (s Sparse) Among(b Set) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for _, w := range s.Words {
			if b != nil {
				w.Bits &= b[w.Index]
			}
			for n := range (Set{w.Bits}).All() {
				if !yield(w.Index*WordSize + n) {
					return
				}
			}
		}
	}
}

// Meets reports whether s and b have a number in common.
func (s Sparse) Meets(b Set) bool {
	return slices.ContainsFunc(s.Words, func(w Word) bool { return b[w.Index]&w.Bits != 0 })
}
