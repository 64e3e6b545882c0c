package placement

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/cow"
)

// A column holds one resource of every node, in the scheduler's units.
type column struct {
	allocatable, free amounts
	bare              amounts // what would be free with only the pods of DaemonSets and static ones
	listed            posting // the nodes that name the resource, even with 0
	users             int     // those nodes, and the pods that hold some
	// What the fit score counts as held besides, for containers that request none.
	imputed cow.Vec[int64]
}

func (c *column) impute(o *cow.Owner, n nodeID, delta int64) {
	if delta != 0 {
		*c.imputed.Edit(o, n) += delta
	}
}

// columns are all the resources. Those that every pod uses need no look-up.
type columns struct {
	slots, cpu, memory column
	others             cow.Map[corev1.ResourceName, column]

	loadIndex
}

func (c *columns) standard(name corev1.ResourceName) *column {
	switch name {
	case corev1.ResourcePods:
		return &c.slots
	case corev1.ResourceCPU:
		return &c.cpu
	case corev1.ResourceMemory:
		return &c.memory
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

// offer replaces what a node can allocate. The old amounts leave last, so that
// those which stay the same cross few powers of two.
func (s *state) offer(n nodeID, old, allocatable []amount) {
	add := func(col *column, value int64) {
		col.allocatable.add(s.owner, n, value)
		col.free.add(s.owner, n, value)
		col.bare.add(s.owner, n, value)
	}
	for _, a := range allocatable {
		s.adjust(a.name, 1, func(col *column) {
			add(col, a.value)
			col.listed.Add(s.owner, n)
		})
	}
	for _, a := range old {
		s.adjust(a.name, -1, func(col *column) {
			add(col, -a.value)
			if !slices.ContainsFunc(allocatable, func(kept amount) bool { return kept.name == a.name }) {
				col.listed.Remove(s.owner, n)
			}
		})
	}
	s.weigh(n)
}

// hold takes a pod's demand from a node or, with a sign of -1, gives it back.
func (s *state) hold(n nodeID, d *demand, sign int) {
	o, times := s.owner, int64(sign)
	s.slots.free.add(o, n, -times)
	s.cpu.free.add(o, n, -times*d.cpu)
	s.memory.free.add(o, n, -times*d.memory)
	s.cpu.impute(o, n, times*(d.rankedCPU-d.cpu))
	s.memory.impute(o, n, times*(d.rankedMemory-d.memory))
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

// editColumns changes every column, and so forgets the loads. The state must be
// a fork that has not changed its nodes, since it then holds their set twice.
func (s *state) editColumns(edit func(*column)) {
	s.loadIndex = loadIndex{offLadder: s.present}
	for _, col := range []*column{&s.slots, &s.cpu, &s.memory} {
		edit(col)
	}
	others := s.others
	for name := range others.All() {
		edit(s.others.Edit(s.owner, name))
	}
}
