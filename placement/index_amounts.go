package placement

import (
	"math/bits"

	"github.com/hwfit/hwfit/internal/bitset"
	"github.com/hwfit/hwfit/internal/cow"
)

// amounts is an int64 for each node. It also knows which nodes reach each power
// of two, so comparing them all with one value visits only those near it.
type amounts struct {
	cow.Vec[int64]
	// For each k, the set of nodes whose amount is at least 2^k. A page has
	// some words for each of a few k, so that neither a query nor a write visits many pages.
	reach cow.Vec[uint64]
}

const tile = 16 // the words of one set that a page holds

// reachIndex returns where a word of the set for k is.
func reachIndex(word, k int) int32 { return int32(word/tile*tile*wordSize + k*tile + word%tile) }

var noReach [tile]uint64 // never written

// reachFrom returns some words of the set for k, from one that begins a tile.
func (a *amounts) reachFrom(word, k int) *[tile]uint64 {
	i := uint(reachIndex(word, k))
	if page := a.reach.Page(int(i / cow.PageSize)); page != nil {
		return (*[tile]uint64)(page[i%cow.PageSize:])
	}
	return &noReach
}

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
		*a.reach.Edit(o, reachIndex(word, k)) ^= 1 << (n % wordSize)
	}
}

// keepAtLeast leaves the nodes whose amount is need or more. Need is positive.
func (a *amounts) keepAtLeast(nodes nodeBits, need int64) {
	// Those that reach 2^high have enough, and those that miss 2^low do not.
	low, high := magnitude(need)-1, magnitude(need-1)
	for first := 0; first < len(nodes); first += tile {
		words := nodes[first:min(first+tile, len(nodes))]
		words.And(a.reachFrom(first, low)[:])
		if low == high {
			continue
		}
		enough := a.reachFrom(first, high)
		for i, w := range words {
			if near := w &^ enough[i%tile]; near != 0 {
				words[i] = w&^near | atLeast(a.Page(first+i), near, need)
			}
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
