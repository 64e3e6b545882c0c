package placement

import (
	"math/bits"

	"github.com/hwfit/hwfit/internal/cow"
)

// amounts is an int64 for each node. It also knows which nodes reach each power
// of two, so comparing them all with one value visits only those near it.
type amounts struct {
	cow.Vec[int64]
	// Element k of page w has the nodes of word w whose amount is at least 2^k.
	reach cow.Vec[uint64]
}

// magnitude returns how many powers of two an amount reaches.
func magnitude(value int64) int32 { return int32(bits.Len64(uint64(max(value, 0)))) }

func (a *amounts) add(o *cow.Owner, n nodeID, delta int64) {
	if delta == 0 {
		return
	}
	value := a.Edit(o, n)
	from, to := magnitude(*value), magnitude(*value+delta)
	*value += delta
	for k := min(from, to); k < max(from, to); k++ {
		*a.reach.Edit(o, n-n%wordSize+k) ^= 1 << (n % wordSize)
	}
}

// keepBelow leaves the nodes whose amount is less than need, which is positive.
func (a *amounts) keepBelow(nodes nodeBits, need int64) {
	// Those that reach 2^high have enough, and those that miss 2^low do not.
	low, high := uint(magnitude(need)-1)%wordSize, uint(magnitude(need-1))%wordSize
	for i, w := range nodes {
		reach := a.reach.Page(i)
		if w == 0 || reach == nil {
			continue
		}
		w &^= reach[high]
		if near := w & reach[low]; near != 0 {
			values := a.Page(i)
			for ; near != 0; near &= near - 1 {
				// The sign of the difference is a mask, which spares a branch that cannot be predicted.
				w &^= near & -near &^ uint64((values[bits.TrailingZeros64(near)%wordSize]-need)>>63)
			}
		}
		nodes[i] = w
	}
}

// atLeast returns an amount that all the nodes have: the least of theirs,
// rounded down to a power of two, or else 0.
func (a *amounts) atLeast(nodes nodeBits) int64 {
	k := wordSize - 2
	for i, w := range nodes {
		if w == 0 {
			continue
		}
		reach := a.reach.Page(i)
		if reach == nil || w&^reach[0] != 0 {
			return 0
		}
		for w&^reach[k] != 0 {
			k--
		}
	}
	return 1 << k
}
