package placement

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/hwfit/hwfit/internal/text"
)

// A NodeSet is an immutable set of nodes. It stays as it is when the cluster
// changes. The zero value is empty.
type NodeSet struct {
	table *nodeTable
	bits  nodeBits
}

func (s *state) nodeSet(b nodeBits) NodeSet {
	return NodeSet{s.nodes, b.Clone()}
}

// Len returns the number of nodes.
func (s NodeSet) Len() int { return s.bits.Len() }

// Names returns the names of the nodes, sorted.
func (s NodeSet) Names() []string {
	names := slices.Grow([]string(nil), s.Len())
	for n := range s.bits.All() {
		names = append(names, s.table.Row(n).Key)
	}
	slices.Sort(names)
	return names
}

// abridge names the first few nodes and counts the rest, without sorting them all.
func (s NodeSet) abridge(shown int) string {
	var first []string
	for n := range s.bits.All() {
		if name := s.table.Row(n).Key; len(first) <= shown || name < first[shown] {
			i, _ := slices.BinarySearch(first, name)
			first = slices.Insert(first[:min(len(first), shown)], i, name)
		}
	}
	return text.Abridge(first, s.Len(), shown)
}

// Has reports whether the set holds the named node.
func (s NodeSet) Has(name string) bool {
	return s.table != nil && s.bits.Has(s.table.ID(name))
}

// Intersect returns the nodes of s that other holds too.
func (s NodeSet) Intersect(other NodeSet) NodeSet {
	both := s.bits.Clone()
	both.And(s.translate(other))
	return NodeSet{s.table, both}
}

// Without returns the nodes of s that other does not hold.
func (s NodeSet) Without(other NodeSet) NodeSet {
	rest := s.bits.Clone()
	rest.AndNot(s.translate(other))
	return NodeSet{s.table, rest}
}

// translate returns other under the node numbers of s.
func (s NodeSet) translate(other NodeSet) nodeBits {
	if s.table == nil || other.table != nil && s.table.Same(other.table) {
		return other.bits
	}
	b := make(nodeBits, len(s.bits))
	for n := range other.bits.All() {
		b.Add(s.table.ID(other.table.Row(n).Key))
	}
	return b
}

// A Partition holds a value for each of some nodes, in parts such as node pools,
// and finds those of a [NodeSet] without looking at each node. It is immutable.
type Partition[T any] struct {
	numbering NodeSet // empty
	parts     []partOf[T]
}

type partOf[T any] struct {
	values []T
	ids    []nodeID // of values
	nodes  posting
}

// NewPartition keeps parts, whose values name returns the nodes of. Those that
// the cluster does not have are in no set.
func NewPartition[T any](c *Cluster, parts [][]T, name func(T) string) Partition[T] {
	s := c.borrow()
	defer c.giveBack(s)
	p := Partition[T]{NodeSet{s.nodes, make(nodeBits, s.words())}, make([]partOf[T], len(parts))}
	for i, values := range parts {
		part := &p.parts[i]
		part.values, part.ids = values, make([]nodeID, len(values))
		for j, v := range values {
			part.ids[j] = s.nodes.ID(name(v))
		}
		for _, n := range slices.Sorted(slices.Values(part.ids)) {
			if n != 0 {
				part.nodes.Add(nil, n)
			}
		}
	}
	return p
}

// Within yields the index of each part that has nodes in s, and the values of
// those nodes in their order, for reading. It is quickest for a set from a cluster
// to which no node was added since [NewPartition], and from which none was deleted.
func (p Partition[T]) Within(s NodeSet) iter.Seq2[int, []T] {
	return func(yield func(int, []T) bool) {
		set := p.numbering.translate(s)
		for i, part := range p.parts {
			if values := part.within(set); len(values) > 0 && !yield(i, values) {
				return
			}
		}
	}
}

func (p partOf[T]) within(set nodeBits) []T {
	count := 0
	for _, w := range p.nodes.Words {
		count += bits.OnesCount64(set[w.Index] & w.Bits)
	}
	if count == 0 || count == len(p.values) {
		return p.values[:count]
	}
	values := make([]T, 0, count)
	for i, n := range p.ids {
		if n != 0 && set.Has(n) {
			values = append(values, p.values[i])
		}
	}
	return values
}
