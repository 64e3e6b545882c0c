package fleet

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/text"
)

// Nodes are a set of nodes, held so that the work on it grows with the number of
// shapes and not of nodes. No part is empty, and they are in the order of their first nodes.
type Nodes []Alike

// Alike are some nodes of one shape.
type Alike struct {
	List  []*Node // by name
	table *table  // the same for all the parts of a set
	shape int     // in the table
}

// with returns some of the nodes.
func (a Alike) with(list []*Node) Alike { return Alike{list, a.table, a.shape} }

// Sample returns the node that stands for all, in every respect but its name
// and the values of its labels.
func (a Alike) Sample() *Node { return a.List[0] }

func byName(a, b *Node) int { return strings.Compare(a.Name, b.Name) }

// split divides items by a key, and keeps their order.
func split[T any, K comparable](items []T, key func(T) K) [][]T {
	var parts [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, ok := index[k]
		if !ok {
			i = len(parts)
			index[k] = i
			parts = append(parts, nil)
		}
		parts[i] = append(parts[i], item)
	}
	return parts
}

// NodesOf returns the set of the nodes in a list.
func NodesOf(list []*Node) Nodes {
	if !slices.IsSortedFunc(list, byName) {
		list = slices.SortedFunc(slices.Values(list), byName)
	}
	var out Nodes
	t := &table{shapes: split(list, func(n *Node) Shape { return n.Shape })}
	for shape, alike := range t.shapes {
		out = append(out, Alike{alike, t, shape})
	}
	return out
}

// sorted puts the parts in an order of their first nodes, in place.
func (ns Nodes) sorted(order func(a, b *Node) int) Nodes {
	slices.SortFunc(ns, func(a, b Alike) int { return order(a.Sample(), b.Sample()) })
	return ns
}

// Size returns the number of nodes.
func (ns Nodes) Size() (n int) {
	for _, alike := range ns {
		n += len(alike.List)
	}
	return n
}

// Has reports whether a node is in the set.
func (ns Nodes) Has(name string) bool {
	return slices.ContainsFunc(ns, func(alike Alike) bool {
		_, found := findNode(alike.List, name)
		return found
	})
}

// First returns the first node by name, of a set that has any.
func (ns Nodes) First() *Node { return ns[0].Sample() }

// Head returns the first nodes by name, at most n.
func (ns Nodes) Head(n int) []*Node { return ns.top(n, byName) }

// Largest returns the nodes that offer the most of a resource, at most n.
func (ns Nodes) Largest(n int, name corev1.ResourceName) []*Node {
	order := func(a, b *Node) int { return cmp.Or(cmp.Compare(b.Offers[name], a.Offers[name]), byName(a, b)) }
	return slices.Clone(ns).sorted(order).top(n, order)
}

// top returns the first n nodes in the order of the parts, which is by name within each.
func (ns Nodes) top(n int, order func(a, b *Node) int) []*Node {
	var nodes []*Node
	for i, alike := range ns[:min(len(ns), n)] {
		nodes = append(nodes, alike.List[:min(len(alike.List), n-i)]...)
	}
	slices.SortFunc(nodes, order)
	return nodes[:min(len(nodes), n)]
}

// After returns the nodes whose names come after that of n.
func (ns Nodes) After(n *Node) Nodes {
	var out Nodes
	for _, alike := range ns {
		i, found := findNode(alike.List, n.Name)
		if found {
			i++
		}
		if i < len(alike.List) {
			out = append(out, alike.with(alike.List[i:]))
		}
	}
	return out.sorted(byName)
}

// Where returns the nodes that pass a test which their shape decides.
func (ns Nodes) Where(test func(*Node) bool) Nodes {
	var out Nodes
	for _, alike := range ns {
		if test(alike.Sample()) {
			out = append(out, alike)
		}
	}
	return out
}

// Any reports whether a node passes a test which its shape decides.
func (ns Nodes) Any(test func(*Node) bool) bool {
	return slices.ContainsFunc(ns, func(alike Alike) bool { return test(alike.Sample()) })
}

// A Group is some nodes that are alike in one respect.
type Group struct {
	Key   string
	Nodes Nodes
}

// GroupBy splits nodes by a key that their shape decides, leaving out those whose
// key is empty. Larger groups come first.
func (ns Nodes) GroupBy(key func(*Node) string) []Group {
	var groups []Group
	for _, nodes := range split(ns, func(alike Alike) string { return key(alike.Sample()) }) {
		if k := key(nodes[0].Sample()); k != "" {
			groups = append(groups, Group{k, nodes})
		}
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return b.Nodes.Size() - a.Nodes.Size() })
	return groups
}

// GroupsText writes groups as "a (n-1, n-2), b (n-3)".
func GroupsText(groups []Group) string { return groupsText(groups, len(groups)) }

const groupsShown = 6

// groupsText is given the first of so many groups in all.
func groupsText(groups []Group, total int) string {
	texts := text.Each(groups[:min(len(groups), groupsShown+1)], func(g Group) string {
		if g.Key == g.Nodes.First().Name {
			return g.Key
		}
		return g.Key + " (" + g.Nodes.abridged(2) + ")"
	})
	return text.Abridge(texts, total, groupsShown)
}

// String writes the names of the first few nodes.
func (ns Nodes) String() string { return ns.abridged(text.FewNames) }

func (ns Nodes) abridged(most int) string {
	return text.Abridge(text.Each(ns.Head(most+1), (*Node).GetName), ns.Size(), most)
}

// Subject names the nodes, followed by the form of a verb that agrees with them.
func (ns Nodes) Subject(one, many string) string {
	return ns.String() + " " + text.Pick(ns.Size(), one, many)
}

// Have names the nodes, followed by "has" or "have".
func (ns Nodes) Have() string { return ns.Subject("has", "have") }

// Command writes a kubectl command for a few nodes, or nothing for many.
func (ns Nodes) Command(verb, argument string) string {
	const most = 4
	if ns.Size() > most {
		return ""
	}
	names := text.Each(ns.Head(most), (*Node).GetName)
	return strings.TrimSpace("kubectl " + verb + " " + strings.Join(names, " ") + " " + argument)
}
