package devices

import (
	"cmp"
	"crypto/sha256"
	"sync"
	"unique"

	"github.com/hwfit/hwfit/internal/bitset"
	"github.com/hwfit/hwfit/internal/cow"
)

// Nodes has the view and the usage of each node, by its number.
type Nodes struct {
	Views  *cow.Vec[*View]
	Usages *cow.Vec[*Usage]
}

// A grouping sorts nodes into groups that no claim can tell apart, if it reads
// only some attributes. It serves every such claim, and is safe for concurrent use.
type grouping struct {
	reads    []unique.Handle[string] // by selectors
	readsAll bool
	compares []unique.Handle[string] // by constraints, to which it matters only which values are equal

	mu     sync.Mutex
	memory groupMemory
}

// groupMemory is all that a grouping can work out again.
type groupMemory struct {
	nodes  []lastSeen
	shapes map[unique.Handle[[sha256.Size]byte]]*branch

	branches, models, groups int // how many there are
}

// isFull reports whether most of the memory is of nodes as they no longer are.
func (m *groupMemory) isFull() bool {
	const spare, perNode = 1 << 15, 8
	return m.branches+m.groups > spare+perNode*len(m.nodes)
}

// lastSeen is what a node had when it was last asked about.
type lastSeen struct {
	view  *View
	usage *Usage
	group *group
}

// A branch leads from a shape to a model, by one column of attributes at each step.
type branch struct {
	next     map[column]*branch
	patterns map[string]*branch // by which of the compared values are equal
	model    *model
}

// A model is the views that have one shape, the same values of the attributes
// that are read, and the same pattern of those that are compared.
type model struct {
	number int
	view   *View             // any one of them
	groups map[string]*group // by the key of the usage
}

// A group is the nodes of a model that have the same usage.
type group struct {
	number int
	model  *model
	usage  *Usage
}

// Never written.
var (
	noViews  [cow.PageSize]*View
	noUsages [cow.PageSize]*Usage
)

// sort finds the groups of the nodes of one page that are in a word.
func (g *grouping) sort(nodes Nodes, page int, word uint64, groups *[cow.PageSize]*group) {
	views, usages := cmp.Or(nodes.Views.Page(page), &noViews), cmp.Or(nodes.Usages.Page(page), &noUsages)
	g.mu.Lock()
	defer g.mu.Unlock()
	seen := g.page(page)
	for ; word != 0; word &= word - 1 {
		i := bitset.Lowest(word)
		if last := &seen[i]; last.group == nil || last.view != views[i] || last.usage != usages[i] {
			g.update(last, views[i], usages[i])
		}
		groups[i] = seen[i].group
	}
}

// of returns the group of one node.
func (g *grouping) of(nodes Nodes, node int32) *group {
	g.mu.Lock()
	defer g.mu.Unlock()
	last := &g.page(int(node) / cow.PageSize)[node%cow.PageSize]
	g.update(last, nodes.Views.At(node), nodes.Usages.At(node))
	return last.group
}

// with returns the group that a node of another would be in with some usage.
func (g *grouping) with(from *group, u *Usage) *group {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.groupOf(from.model, u)
}

func (g *grouping) page(page int) *[cow.PageSize]lastSeen {
	m := &g.memory
	if m.isFull() {
		*m = groupMemory{}
	}
	m.nodes = extended(m.nodes, (page+1)*cow.PageSize)
	return (*[cow.PageSize]lastSeen)(m.nodes[page*cow.PageSize:])
}

// extended returns a list that is at least so long.
func extended[T any](list []T, length int) []T {
	if len(list) >= length {
		return list
	}
	return append(list, make([]T, length-len(list))...)
}

func (g *grouping) update(last *lastSeen, v *View, u *Usage) {
	var m *model
	if last.group != nil && last.view == v {
		m = last.group.model
	} else {
		m = g.modelOf(v.orEmpty())
	}
	*last = lastSeen{v, u, g.groupOf(m, m.view.orIdle(u))}
}

func (g *grouping) groupOf(m *model, u *Usage) *group {
	found := m.groups[u.key]
	if found == nil {
		found = &group{g.memory.groups, m, u}
		put(&m.groups, u.key, found)
		g.memory.groups++
	}
	return found
}

func (g *grouping) modelOf(v *View) *model {
	m := &g.memory
	selected := follow(m, &m.shapes, v.shape)
	if g.readsAll {
		selected = m.followAll(selected, v)
	}
	selected = m.followColumns(selected, v, g.reads)
	exact := m.followColumns(selected, v, g.compares)
	if exact.model != nil {
		return exact.model
	}
	alike := follow(m, &selected.patterns, v.patternOf(g.compares))
	if alike.model == nil {
		alike.model = &model{number: m.models, view: v}
		m.models++
	}
	exact.model = alike.model
	return exact.model
}

func (m *groupMemory) followColumns(b *branch, v *View, names []unique.Handle[string]) *branch {
	for _, p := range v.parts {
		for _, name := range names {
			b = follow(m, &b.next, p.attributes.column(name))
		}
	}
	return b
}

func (m *groupMemory) followAll(b *branch, v *View) *branch {
	for _, p := range v.parts {
		for _, c := range p.attributes {
			b = follow(m, &b.next, c)
		}
		b = follow(m, &b.next, column{}) // the end of the slice
	}
	return b
}

func follow[K comparable](m *groupMemory, branches *map[K]*branch, step K) *branch {
	b := (*branches)[step]
	if b == nil {
		b = new(branch)
		put(branches, step, b)
		m.branches++
	}
	return b
}
