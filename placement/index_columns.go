package placement

import (
	"cmp"
	"fmt"
	"math/bits"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/cow"
	"github.com/hwfit/hwfit/internal/resources"
)

// A column holds one resource of every node, in the scheduler's units.
type column struct {
	allocatable, free amounts
	bare              amounts // what would be free with only the pods of DaemonSets and static ones
	listed            posting // the nodes that name the resource, even with 0
	users             int     // those nodes, and the pods that hold some
}

// columns are all the resources. Those that every pod uses need no look-up.
type columns struct {
	slots, cpu, memory, rankedCPU, rankedMemory column
	others                                      cow.Map[corev1.ResourceName, column]
}

func (c *columns) standard(name corev1.ResourceName) *column {
	switch name {
	case corev1.ResourcePods:
		return &c.slots
	case corev1.ResourceCPU:
		return &c.cpu
	case corev1.ResourceMemory:
		return &c.memory
	case resources.RankedCPU:
		return &c.rankedCPU
	case resources.RankedMemory:
		return &c.rankedMemory
	}
	return nil
}

var noColumn column // never written

// column returns a resource, for reading.
func (c *columns) column(name corev1.ResourceName) *column {
	if col := c.standard(name); col != nil {
		return col
	}
	return cmp.Or(c.others.Find(name), &noColumn)
}

// adjust changes a column and its count of users, and drops it with the last.
func (s *state) adjust(name corev1.ResourceName, users int, change func(*column)) {
	col := s.standard(name)
	if col == nil {
		col = s.others.Edit(s.owner, name)
	}
	change(col)
	col.users += users
	if col.users == 0 {
		s.others.Delete(s.owner, name)
	}
}

// reserveColumns makes the columns of a demand the state's own. Until another
// column is added, pointers to them then see every change.
func (s *state) reserveColumns(d *demand) {
	for _, a := range d.others {
		s.others.Edit(s.owner, a.name)
	}
}

// offer adds what a node can allocate or, with a sign of -1, takes it away.
func (s *state) offer(n nodeID, allocatable []amount, sign int) {
	for _, a := range allocatable {
		s.adjust(a.name, sign, func(col *column) {
			col.allocatable.add(s.owner, n, int64(sign)*a.value)
			col.free.add(s.owner, n, int64(sign)*a.value)
			col.bare.add(s.owner, n, int64(sign)*a.value)
			if sign > 0 {
				col.listed.Add(s.owner, n)
			} else {
				col.listed.Remove(s.owner, n)
			}
		})
	}
}

// hold takes a pod's demand from a node or, with a sign of -1, gives it back.
func (s *state) hold(n nodeID, d *demand, sign int) {
	o, times := s.owner, int64(sign)
	s.slots.free.add(o, n, -times)
	s.cpu.free.add(o, n, -times*d.cpu)
	s.memory.free.add(o, n, -times*d.memory)
	s.rankedCPU.free.add(o, n, -times*d.rankedCPU)
	s.rankedMemory.free.add(o, n, -times*d.rankedMemory)
	for _, a := range d.others {
		s.adjust(a.name, sign, func(col *column) { col.free.add(o, n, -times*a.value) })
	}
}

// reserve is hold for the pods that stay on a bare node.
func (s *state) reserve(n nodeID, d *demand, sign int) {
	for a := range d.all() {
		s.adjust(a.name, sign, func(col *column) { col.bare.add(s.owner, n, -int64(sign)*a.value) })
	}
}

// checkTotals refuses pods that would take a node's total past what an int64
// holds. A total cannot saturate instead, because pods are subtracted again.
func (s *state) checkTotals(nodes []nodeID, d *demand) error {
	const huge, most = 1 << 40, 1 << 62 // it takes four million pods that are not huge
	for a := range d.all() {
		if a.value < huge {
			continue
		}
		col, pods := s.column(a.name), map[nodeID]int64{}
		for _, n := range nodes {
			pods[n]++
			if held := col.allocatable.At(n) - col.free.At(n); pods[n] > (most-held)/a.value {
				return fmt.Errorf("the pods of one node hold more %s than can be counted", a.name)
			}
		}
	}
	return nil
}

// editColumns changes every column.
func (s *state) editColumns(edit func(*column)) {
	for _, col := range []*column{&s.slots, &s.cpu, &s.memory, &s.rankedCPU, &s.rankedMemory} {
		edit(col)
	}
	others := s.others
	for name := range others.All() {
		edit(s.others.Edit(s.owner, name))
	}
}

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
