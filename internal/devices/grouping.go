package devices

import (
	"cmp"
	"crypto/sha256"
	"math/bits"
	"sync"
	"unique"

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
	reads    []unique.Handle[string]
	readsAll bool

	mu     sync.Mutex
	memory groupMemory
}

// groupMemory is all that a grouping can work out again.
type groupMemory struct {
	nodes  []lastSeen
	shapes map[unique.Handle[[sha256.Size]byte]]*branch

	branches, models, groups int // how many there are
}

// mostRemembered is the number of branches and groups past which a grouping starts afresh.
const mostRemembered = 1 << 16

// lastSeen is what a node had when it was last asked about.
type lastSeen struct {
	view  *View
	usage *Usage
	group *group
}

// A branch leads from a shape to a model, by one column of attributes at each step.
type branch struct {
	next  map[column]*branch
	model *model
}

// A model is the views that have one shape, and the same values of the attributes that are read.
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
		i := bits.TrailingZeros64(word) % cow.PageSize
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
	if m.branches+m.groups > mostRemembered {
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
	b := follow(m, &m.shapes, v.shape)
	for _, p := range v.parts {
		if g.readsAll {
			for _, c := range p.attributes {
				b = follow(m, &b.next, c)
			}
			b = follow(m, &b.next, column{}) // the end of the slice
			continue
		}
		for _, name := range g.reads {
			b = follow(m, &b.next, p.attributes.column(name))
		}
	}
	if b.model == nil {
		b.model = &model{number: m.models, view: v}
		m.models++
	}
	return b.model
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
