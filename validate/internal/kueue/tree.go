package kueue

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// A tree is the ClusterQueues and the cohorts above them, with all that does not depend on usage worked out.
type tree struct {
	*Queues
	queues  map[string]*queue
	ordered []*queue // by id
	cohorts map[string]*node
	cells   int32
}

// A node is a cohort, or the part of a queue that is like one.
type node struct {
	name    string
	parent  *node
	cohorts []*node
	queues  []*queue // the active ones
	cells   map[slot]*cell
	height  int // of a cohort: 1 if it has only queues
	weight  float64
	cycle   string // a cohort on the cycle that the node's parents lead into
}

// A cell is the quota of one node for one slot. Its usage is in a [Ledger], under its id.
type cell struct {
	slot
	id     int32
	node   *node
	parent *cell

	// isListed says that the node or one below it has the slot in its spec, and not only in use.
	isListed bool

	nominal, borrowingLimit, lendingLimit int64

	subtree int64 // its own quota, and what its children lend
	kept    int64 // the part of that which it does not lend
	most    int64 // what it could use if nothing were in use
}

// A queue is a ClusterQueue.
type queue struct {
	node
	*clusterQueue // whose usage may be out of date
	id            int32
	groups        []group
	obstacles     []Obstacle // why it is inactive
	// allTopologies says that every flavor has a topology, so that every workload is placed by one.
	allTopologies bool
}

// A group is some resources that come from one flavor.
type group struct {
	covered []corev1.ResourceName
	offers  []offer
}

// An offer is a flavor in one queue.
type offer struct {
	*Flavor
	cells  []*cell  // as the group's resources
	levels []string // of its topology
}

func (q *Queues) newTree() *tree {
	t := &tree{Queues: q, queues: map[string]*queue{}, cohorts: map[string]*node{}}
	cohorts := maps.Collect(q.cohorts.All())
	for _, name := range slices.Sorted(maps.Keys(cohorts)) {
		n := t.cohort(name)
		n.parent = t.cohort(cohorts[name].Spec.ParentName)
		n.weight = cohorts[name].Spec.FairSharing.weight()
	}
	t.cutCycles()
	for name, c := range cohorts {
		t.addQuotas(t.cohorts[name], c.Spec.ResourceGroups)
	}
	queues := maps.Collect(q.clusterQueues.All())
	for _, name := range slices.Sorted(maps.Keys(queues)) {
		t.addQueue(name, queues[name])
	}
	t.addUp()
	return t
}

func (f fairSharing) weight() float64 {
	if f.Weight == nil {
		return 1
	}
	return max(f.Weight.AsApproximateFloat64(), 0)
}

// cohort returns nil for no name. To name a cohort is enough for it to exist.
func (t *tree) cohort(name string) *node {
	if name != "" && t.cohorts[name] == nil {
		t.cohorts[name] = &node{name: name, weight: 1}
	}
	return t.cohorts[name]
}

// cutCycles takes the parent from each cohort that has no root, and gives the others their children.
func (t *tree) cutCycles() {
	names := slices.Sorted(maps.Keys(t.cohorts))
	walkOf := map[*node]string{}
	for _, name := range names {
		var path []*node
		n := t.cohorts[name]
		for ; n != nil && walkOf[n] == ""; n = n.parent {
			walkOf[n] = name
			path = append(path, n)
		}
		if n == nil {
			continue
		}
		cycle := n.cycle
		if walkOf[n] == name {
			cycle = n.name
		}
		for _, below := range path {
			below.cycle = cycle
		}
	}
	for _, name := range names {
		if n := t.cohorts[name]; n.cycle != "" {
			n.parent = nil
		} else if n.parent != nil {
			n.parent.cohorts = append(n.parent.cohorts, n)
		}
	}
}

// cell returns that of a node, and makes it and those above it if need be.
func (t *tree) cell(n *node, s slot) *cell {
	if n == nil {
		return nil
	}
	if c := n.cells[s]; c != nil {
		return c
	}
	if n.cells == nil {
		n.cells = map[slot]*cell{}
	}
	c := &cell{slot: s, id: t.cells, node: n, borrowingLimit: unlimited, lendingLimit: unlimited}
	t.cells++
	n.cells[s] = c
	c.parent = t.cell(n.parent, s)
	return c
}

func (t *tree) addQuotas(n *node, groups []resourceGroup) {
	limit := func(name corev1.ResourceName, q *resource.Quantity) int64 {
		if q == nil {
			return unlimited
		}
		return valueOf(name, *q)
	}
	for _, g := range groups {
		for _, f := range g.Flavors {
			for _, r := range f.Resources {
				c := t.cell(n, slot{f.Name, r.Name})
				c.nominal = valueOf(r.Name, r.Nominal)
				c.subtree, c.isListed = c.nominal, true
				c.borrowingLimit, c.lendingLimit = limit(r.Name, r.BorrowingLimit), limit(r.Name, r.LendingLimit)
			}
		}
	}
}

func (t *tree) addQueue(name string, object *clusterQueue) {
	q := &queue{clusterQueue: object, id: int32(len(t.queues)), allTopologies: true}
	q.node = node{name: name, parent: t.cohort(object.Spec.CohortName), weight: object.Spec.FairSharing.weight()}
	t.queues[name], t.ordered = q, append(t.ordered, q)
	t.addQuotas(&q.node, object.Spec.ResourceGroups)
	for _, s := range t.slotsInUse(name) {
		t.cell(&q.node, s)
	}
	for _, written := range object.Spec.ResourceGroups {
		isTaken := func(name corev1.ResourceName) bool { return q.covers(name) }
		g := group{covered: slices.DeleteFunc(slices.Clone(written.Covered), isTaken)}
		for _, f := range written.Flavors {
			o := t.newOffer(q, f.Name, g.covered)
			q.allTopologies = q.allTopologies && o.levels != nil
			g.offers = append(g.offers, o)
		}
		q.groups = append(q.groups, g)
	}
	q.allTopologies = q.allTopologies && len(q.groups) > 0
	q.obstacles = t.whyInactive(q)
	if q.parent != nil && len(q.obstacles) == 0 {
		q.parent.queues = append(q.parent.queues, q)
	}
}

func (t *tree) newOffer(q *queue, flavor string, covered []corev1.ResourceName) offer {
	o := offer{Flavor: cmp.Or(t.flavors.At(flavor), &Flavor{Name: flavor})}
	for _, name := range covered {
		o.cells = append(o.cells, t.cell(&q.node, slot{flavor, name}))
	}
	if t.settings().enables(topologyGate) {
		o.levels = t.levelsOf(o.Flavor)
	}
	return o
}

// levelsOf returns the labels of a flavor's topology, the widest first, or nil.
func (q *Queues) levelsOf(f *Flavor) (levels []string) {
	if topology := q.topologies.At(f.Topology); topology != nil {
		for _, level := range topology.Spec.Levels {
			levels = append(levels, level.NodeLabel)
		}
	}
	return levels
}

func (q *queue) covers(name corev1.ResourceName) bool {
	return slices.ContainsFunc(q.groups, func(g group) bool { return slices.Contains(g.covered, name) })
}

// offers yields the flavors of all groups.
func (q *queue) offers(yield func(*offer) bool) {
	for _, g := range q.groups {
		for i := range g.offers {
			if !yield(&g.offers[i]) {
				return
			}
		}
	}
}

func (q *queue) hasFlavor(name string) bool {
	for o := range q.offers {
		if o.Name == name {
			return true
		}
	}
	return false
}

// addUp works out what is lent from the leaves up, and then what can be borrowed from the roots down.
func (t *tree) addUp() {
	var nodes []*node // parents first
	for _, n := range t.cohorts {
		if n.parent == nil {
			nodes = append(nodes, n)
		}
	}
	for i := 0; i < len(nodes); i++ {
		nodes = append(nodes, nodes[i].cohorts...)
	}
	for _, q := range t.ordered {
		nodes = append(nodes, &q.node)
	}
	for _, n := range slices.Backward(nodes) {
		n.lend()
	}
	for _, n := range nodes {
		for _, c := range n.cells {
			c.most = c.subtree
			if c.parent != nil {
				c.most = min(add(c.kept, c.parent.most), add(c.subtree, c.borrowingLimit))
			}
		}
	}
}

// lend is called after those of the node's children.
func (n *node) lend() {
	n.height = min(len(n.queues), 1)
	for _, child := range n.cohorts {
		n.height = max(n.height, child.height+1)
	}
	for _, c := range n.cells {
		c.kept = max(c.subtree-c.lendingLimit, 0)
		if c.parent != nil {
			c.parent.subtree = add(c.parent.subtree, c.subtree-c.kept)
			c.parent.isListed = c.parent.isListed || c.isListed
		}
	}
}

func (n *node) root() *node {
	for n.parent != nil {
		n = n.parent
	}
	return n
}
