package placement

import (
	"slices"

	"github.com/hwfit/hwfit/internal/cow"
)

// A NodeSet is an immutable set of nodes. It stays as it is when the cluster
// changes. The zero value is empty.
type NodeSet struct {
	table *cow.Table[string, *node]
	bits  nodeBits
}

func (s *state) nodeSet(b nodeBits) NodeSet {
	return NodeSet{&s.nodes, slices.Clone(b)}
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

// Has reports whether the set holds the named node.
func (s NodeSet) Has(name string) bool {
	return s.table != nil && s.bits.Has(s.table.ID(name))
}

// Intersect returns the nodes of s that other holds too.
func (s NodeSet) Intersect(other NodeSet) NodeSet {
	both := slices.Clone(s.bits)
	both.And(s.translate(other))
	return NodeSet{s.table, both}
}

// Without returns the nodes of s that other does not hold.
func (s NodeSet) Without(other NodeSet) NodeSet {
	rest := slices.Clone(s.bits)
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
