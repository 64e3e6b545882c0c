package fleet

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// A table is some nodes by shape, with the columns that have been asked for.
type table struct {
	shapes  [][]*Node
	columns sync.Map // of *column, by key
}

// A column is one label of a table's nodes. It spares each question a look into
// every node's map, which matters where the values are many, as host names are.
type column struct {
	values    []string  // sorted
	rows      [][]int32 // by shape, the index of each node's value; nil if the shape lacks the label
	isMixed   []bool    // by shape
	spellings func() []spelling.Form
}

func (t *table) column(key string) *column {
	if known, ok := t.columns.Load(key); ok {
		return known.(*column)
	}
	index := map[string]int32{}
	for _, nodes := range t.shapes {
		for _, n := range nodes {
			if value, ok := n.Labels[key]; ok {
				index[value] = 0
			}
		}
	}
	c := &column{values: slices.Sorted(maps.Keys(index))}
	for i, value := range c.values {
		index[value] = int32(i)
	}
	for _, nodes := range t.shapes {
		var row []int32
		for _, n := range nodes {
			if value, ok := n.Labels[key]; ok {
				row = append(row, index[value])
			}
		}
		c.rows = append(c.rows, row)
		c.isMixed = append(c.isMixed, slices.ContainsFunc(row, func(i int32) bool { return i != row[0] }))
	}
	c.spellings = sync.OnceValue(func() []spelling.Form { return spelling.FormsOf(c.values) })
	t.columns.Store(key, c)
	return c
}

// column returns a label of the table that the nodes are from.
func (ns Nodes) column(key string) *column {
	if !ns.Any(func(n *Node) bool { return n.HasLabel(key) }) {
		return nil // so what is remembered does not grow with the keys that are asked for
	}
	return ns[0].table.column(key)
}

// runs yields the nodes that have the label, some at a time, with the index of the value that those share.
func (c *column) runs(a Alike) iter.Seq2[int32, []*Node] {
	return func(yield func(int32, []*Node) bool) {
		switch {
		case c == nil || c.rows[a.shape] == nil:
		case !c.isMixed[a.shape]:
			yield(c.rows[a.shape][0], a.List)
		default:
			next := 0 // a.List is a part of the shape, in the same order
			for i, n := range a.table.shapes[a.shape] {
				if next == len(a.List) || n != a.List[next] {
					continue
				}
				next++
				if !yield(c.rows[a.shape][i], a.List[next-1:next]) {
					return
				}
			}
		}
	}
}

// where returns the nodes whose value, by its index, passes a test.
func (c *column) where(ns Nodes, test func(value int32) bool) (out Nodes) {
	for _, alike := range ns {
		var list []*Node
		for value, nodes := range c.runs(alike) {
			if test(value) {
				list = append(list, nodes...)
			}
		}
		if list != nil {
			out = append(out, alike.with(list))
		}
	}
	return out.sorted(byName)
}

// WhereLabel returns the nodes that have a label with a value that passes a test.
func (ns Nodes) WhereLabel(key string, test func(value string) bool) Nodes {
	c := ns.column(key)
	return c.where(ns, func(value int32) bool { return test(c.values[value]) })
}

// A tally is the nodes that have one value of a label.
type tally struct {
	value int32
	size  int32
	first *Node // by name
}

// tallies returns those of the values that some nodes have, in the order of the values.
func (c *column) tallies(ns Nodes) []tally {
	if c == nil {
		return nil
	}
	all := make([]tally, len(c.values))
	for _, alike := range ns {
		for value, nodes := range c.runs(alike) {
			t := &all[value]
			if t.first == nil || nodes[0].Name < t.first.Name {
				t.first = nodes[0]
			}
			t.value = value
			t.size += int32(len(nodes))
		}
	}
	return slices.DeleteFunc(all, func(t tally) bool { return t.size == 0 })
}

// ValuesText writes the most common values of a label as [GroupsText] does, and
// also returns the first. It returns nothing if no node has the label.
func (ns Nodes) ValuesText(key string) (all, commonest string) {
	c := ns.column(key)
	tallies := c.tallies(ns)
	var groups []Group
	for _, t := range largest(tallies, groupsShown+1) {
		nodes := c.where(ns, func(value int32) bool { return value == t.value })
		groups = append(groups, Group{cmp.Or(c.values[t.value], `""`), nodes})
	}
	if groups == nil {
		return "", ""
	}
	return groupsText(groups, len(tallies)), groups[0].Key
}

// largest returns so many of the tallies, by size and then by their first nodes.
func largest(tallies []tally, most int) (top []tally) {
	order := func(a, b tally) int { return cmp.Or(cmp.Compare(b.size, a.size), byName(a.first, b.first)) }
	for _, t := range tallies {
		if len(top) < most || order(t, top[most-1]) < 0 {
			i, _ := slices.BinarySearchFunc(top, t, order)
			top = slices.Insert(top[:min(len(top), most-1)], i, t)
		}
	}
	return top
}

// Witnesses returns the first node with each value of a label, in the order of the values.
func (ns Nodes) Witnesses(key string) (nodes []*Node) {
	for _, t := range ns.column(key).tallies(ns) {
		nodes = append(nodes, t.first)
	}
	return nodes
}
