package placement

import (
	"cmp"
	"math/bits"

	"github.com/hwfit/hwfit/internal/bitset"
	"github.com/hwfit/hwfit/internal/cow"
)

// amounts is an int64 for each node. It also knows which nodes reach each power
// of two, so comparing them all with one value visits only those near it.
type amounts struct {
	cow.Vec[int64]
	reach cow.Vec[uint64] // see reachPage
}

// reachPage returns the page that has a word of the set of nodes whose amount is
// at least 2^k. The words next to it are in the same page.
func reachPage(word, k int) int { return word - word%cow.PageSize + k }

var noReach [cow.PageSize]uint64 // never written

// magnitude returns how many powers of two an amount reaches.
func magnitude(value int64) int { return bits.Len64(uint64(max(value, 0))) }

func (a *amounts) add(o *cow.Owner, n nodeID, delta int64) {
	if delta == 0 {
		return
	}
	value, word := a.Edit(o, n), int(n)/wordSize
	from, to := magnitude(*value), magnitude(*value+delta)
	*value += delta
	for k := min(from, to); k < max(from, to); k++ {
		*a.reach.Edit(o, int32(reachPage(word, k)*cow.PageSize+word%cow.PageSize)) ^= 1 << (n % wordSize)
	}
}

// keepBelow leaves the nodes whose amount is less than need, which is positive.
func (a *amounts) keepBelow(nodes nodeBits, need int64) {
	for first := 0; first < len(nodes); first += cow.PageSize {
		// Those that reach the power of two above have enough, and those that miss the one below do not.
		above := cmp.Or(a.reach.Page(reachPage(first, magnitude(need-1))), &noReach)
		below := cmp.Or(a.reach.Page(reachPage(first, magnitude(need)-1)), &noReach)
		words := nodes[first:min(first+cow.PageSize, len(nodes))]
		for i, w := range words {
			w &^= above[i%cow.PageSize]
			if near := w & below[i%cow.PageSize]; near != 0 {
				w &^= atLeast(a.Page(first+i), near, need)
			}
			words[i] = w
		}
	}
}

// atLeast returns those of some nodes of a page whose amount is need or more.
func atLeast(values *[cow.PageSize]int64, nodes uint64, need int64) uint64 {
	for rest := nodes; rest != 0; rest &= rest - 1 {
		// The sign of the difference is a mask, which spares a branch that cannot be predicted.
		nodes &^= rest & -rest & uint64((values[bitset.Lowest(rest)]-need)>>63)
	}
	return nodes
}
