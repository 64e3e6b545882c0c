package placement

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/bitset"
	"github.com/hwfit/hwfit/internal/cow"
)

// A nodeID is a node's row in the index. 0 is no node.
type nodeID = int32

// Sets of nodes are dense while a query works on them, and sparse in the index.
type (
	nodeBits = bitset.Set
	posting  = bitset.Sparse
)

const wordSize = bitset.WordSize

// A nodeIndex maps each thing that a node can have to the nodes that have it.
type nodeIndex struct {
	nodes             *nodeTable
	present, cordoned posting
	restartsAll       posting // those that declare restartAllFeature

	labels     pairIndex
	topologies cow.Map[string, topology] // by label key
	taints     cow.Map[corev1.Taint, posting]
	images     pairIndex // name and size
}

// A nodeTable numbers the nodes. A row is nil while only pods name the node. The
// table is never changed in place, so that a [NodeSet] can keep it.
type nodeTable = cow.Table[string, *node]

// editNodes replaces the table by a copy, and returns the right to change that.
func (x *nodeIndex) editNodes() *cow.Owner {
	x.nodes = new(*x.nodes)
	return new(cow.Owner)
}

// number returns the number of a node, and gives it one if it has none.
func (s *state) number(name string) nodeID {
	if n := s.nodes.ID(name); n != 0 {
		return n
	}
	o := s.editNodes()
	n, _ := s.nodes.Add(o, name)
	return n
}

func (x *nodeIndex) setRow(n nodeID, row *node) {
	o := x.editNodes()
	*x.nodes.Edit(o, n) = row
}

// A node lists its entries in the index, so that they can be taken out again.
// It is immutable.
type node struct {
	labels, images []pairID
	taints         []corev1.Taint
	allocatable    []amount
}

// A topology is the division of nodes into domains by the values of a label.
type topology struct {
	nodes   posting
	size    int
	domains cow.Vec[pairID] // by node
}

type pair struct{ key, value string }

// A pairID is a row of a pairIndex. 0 is none.
type pairID = int32

// A pairIndex finds nodes by a key and a value.
type pairIndex struct {
	cow.Table[pair, posting]
	byKey cow.Map[string, set[pairID]]
}

type set[T comparable] = cow.Map[T, struct{}]

func (x *pairIndex) nodesOf(p pair) posting {
	if id := x.ID(p); id != 0 {
		return x.Row(id).Value
	}
	return posting{}
}

func (x *pairIndex) add(o *cow.Owner, p pair, n nodeID) pairID {
	id, isNew := x.Add(o, p)
	if isNew {
		x.byKey.Edit(o, p.key).Edit(o, id)
	}
	x.Edit(o, id).Add(o, n)
	return id
}

func (x *pairIndex) remove(o *cow.Owner, id pairID, n nodeID) {
	if x.Edit(o, id).Remove(o, n) {
		deleteNested(o, &x.byKey, x.Row(id).Key.key, id)
		x.Remove(o, id)
	}
}

// deleteNested deletes a key of an inner map, and that map with its last key.
func deleteNested[K, L comparable, V any](o *cow.Owner, m *cow.Map[K, cow.Map[L, V]], outer K, inner L) {
	m.Shrink(o, outer, func(values *cow.Map[L, V]) bool {
		values.Delete(o, inner)
		return values.Len() == 0
	})
}

// words returns the length of a bitset of these nodes.
func (x *nodeIndex) words() int { return (x.nodes.Bound() + wordSize - 1) / wordSize }

func (x *nodeIndex) name(n nodeID) string { return x.nodes.Row(n).Key }

// lookup returns the number of a node that is present, or 0.
func (x *nodeIndex) lookup(name string) nodeID {
	if n := x.nodes.ID(name); n != 0 && x.nodes.Row(n).Value != nil {
		return n
	}
	return 0
}

// label returns the value of a node's label.
func (x *nodeIndex) label(n nodeID, key string) (string, bool) {
	t := x.topologies.At(key)
	if id := t.domains.At(n); id != 0 {
		return x.labels.Row(id).Key.value, true
	}
	return "", false
}

func (s *state) setNode(obj *corev1.Node) error {
	allocatable, err := allocatableOf(obj)
	if err != nil {
		return err
	}
	o, n := s.owner, s.number(obj.Name)
	s.offer(n, valueOf(s.nodes.Row(n).Value).allocatable, allocatable)
	s.unindexNode(n)

	row := &node{labels: make([]pairID, 0, len(obj.Labels)), allocatable: allocatable}
	s.setRow(n, row)
	s.present.Add(o, n)
	if obj.Spec.Unschedulable {
		s.cordoned.Add(o, n)
	}
	for key, value := range obj.Labels {
		id := s.labels.add(o, pair{key, value}, n)
		row.labels = append(row.labels, id)
		t := s.topologies.Edit(o, key)
		t.nodes.Add(o, n)
		t.size++
		*t.domains.Edit(o, n) = id
	}
	for _, t := range obj.Spec.Taints {
		s.addTaint(row, n, taintOf(t))
	}
	for _, image := range obj.Status.Images {
		size := strconv.FormatInt(image.SizeBytes, 10)
		for _, name := range image.Names {
			if p := (pair{name, size}); !s.images.nodesOf(p).Has(n) {
				row.images = append(row.images, s.images.add(o, p, n))
			}
		}
	}
	if slices.Contains(obj.Status.DeclaredFeatures, restartAllFeature) {
		s.restartsAll.Add(o, n)
	}
	s.touchDevices(n)
	return nil
}

func (s *state) addTaint(row *node, n nodeID, t corev1.Taint) {
	row.taints = append(row.taints, t)
	s.taints.Edit(s.owner, t).Add(s.owner, n)
}

func (s *state) deleteNode(name string) {
	if n := s.lookup(name); n != 0 {
		s.offer(n, s.nodes.Row(n).Value.allocatable, nil)
		s.unindexNode(n)
		s.setRow(n, nil)
		s.touchDevices(n)
		s.releaseNode(n)
	}
}

// releaseNode frees the number of a node that is absent and has no pods. Those
// of a vacated cluster stay taken, since the departed pods still use them.
func (s *state) releaseNode(n nodeID) {
	if s.nodes.Row(n).Value == nil && s.podsOn.At(n).Len() == 0 && s.departed == nil {
		o := s.editNodes()
		s.nodes.Remove(o, n)
	}
}

func (s *state) unindexNode(n nodeID) {
	o, row := s.owner, s.nodes.Row(n).Value
	if row == nil {
		return
	}
	remove := func(p *posting) bool { return p.Remove(o, n) }
	remove(&s.present)
	remove(&s.cordoned)
	remove(&s.restartsAll)
	for _, id := range row.labels {
		s.topologies.Shrink(o, s.labels.Row(id).Key.key, func(t *topology) bool {
			t.size--
			*t.domains.Edit(o, n) = 0
			return remove(&t.nodes)
		})
		s.labels.remove(o, id, n)
	}
	for _, t := range row.taints {
		s.taints.Shrink(o, t, remove)
	}
	for _, id := range row.images {
		s.images.remove(o, id, n)
	}
}
