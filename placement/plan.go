package placement

import (
	"fmt"
	"slices"
)

// MaxPods is the most pods that one call places. A plan lists the rest as not
// evaluated.
const MaxPods = 1_000_000

// A PodSet is a number of like pods. A count below zero is none.
type PodSet struct {
	Query *Query
	Count int
}

// A Plan says where pods go.
type Plan struct {
	// Nodes has, for each set, the node of each pod that was placed, in order.
	Nodes [][]string
	// NotEvaluated lists what could make the outcome differ.
	NotEvaluated []Unknown
}

// Best returns the feasible node with the top score and, of equals, the first
// by name. It is not a forecast: on more than 100 nodes a real scheduler scores
// only a sample, and it breaks ties at random.
func (c *Cluster) Best(q *Query) (node string, ok bool) {
	s := c.borrow()
	defer c.giveBack(s)
	if nodes := s.place(q, 1, nil); len(nodes) > 0 {
		return s.name(nodes[0]), true
	}
	return "", false
}

// Place puts each pod on its best node, one after another, each seeing those
// before it. A set ends at its first pod that does not fit, and the later sets
// are still tried. The cluster is unchanged: see [Cluster.Assume].
func (c *Cluster) Place(sets ...PodSet) Plan {
	s := c.borrow()
	defer c.giveBack(s)
	return s.plan(sets, s.placeInOrder(sets, nil))
}

// Assume adds a pod of the query to each of the nodes, as when a fork takes on
// a plan. It does not check that they fit. Their claims get devices, where there
// are enough. Such pods have no identity: Set and Delete never touch them, and
// [Cluster.Forget] or [Cluster.DeletePods] removes them.
func (c *Cluster) Assume(q *Query, nodes ...string) error {
	q = q.orNothing()
	return c.write(func(s *state) error {
		ids := make([]nodeID, len(nodes))
		for i, name := range nodes {
			ids[i] = s.lookup(name)
			if ids[i] == 0 {
				return errNoNode(name)
			}
		}
		if err := s.checkTotals(ids, &q.demand); err != nil {
			return err
		}
		s.assume(q, ids)
		return nil
	})
}

func errNoNode(name string) error { return fmt.Errorf("the cluster has no node %q", name) }

// place returns the nodes for up to count pods, within some nodes if not nil.
func (s *state) place(q *Query, count int, within nodeBits) (nodes []nodeID) {
	if count <= 0 {
		return nil
	}
	if q != nil && q.nominatedNode != "" {
		return s.placeNominated(q, count, within)
	}
	if count > 1 && s.placesSingly(q) {
		return s.placeSingly(q, count, within)
	}
	if count > 1 {
		r := rotation{sets: []PodSet{{q.orNothing(), 1}}}
		defer r.end()
		l, _ := r.place(s, count, within)
		return l[0]
	}
	e := s.begin(q)
	defer e.end()
	if n := e.newPlacer(within).choose(); n != 0 {
		return []nodeID{n}
	}
	return nil
}

// placeSingly places pods one at a time, for as long as their claims call for that.
func (s *state) placeSingly(q *Query, count int, within nodeBits) (nodes []nodeID) {
	f := s.fork()
	for len(nodes) < count && f.placesSingly(q) {
		next := f.place(q, 1, within)
		if next == nil {
			return nodes
		}
		f.assume(q, next)
		nodes = append(nodes, next...)
	}
	return append(nodes, f.place(q, count-len(nodes), within)...)
}

// placeNominated gives the first pod its nominated node, unscored, if it fits there.
func (s *state) placeNominated(q *Query, count int, within nodeBits) []nodeID {
	plain := *q
	plain.nominatedNode = ""
	if n := s.lookup(q.nominatedNode); n != 0 && (within == nil || within.Has(n)) && s.fitsOn(q, n) {
		first := []nodeID{n}
		return append(first, s.with(q, first).place(&plain, count-1, within)...)
	}
	return s.place(&plain, count, within)
}

func (s *state) fitsOn(q *Query, n nodeID) bool {
	only := make(nodeBits, s.words())
	only.Add(n)
	return s.feasibleWithin(q, only).Has(n)
}

// with returns a fork that has pods of the query on the nodes too.
func (s *state) with(q *Query, nodes []nodeID) *state {
	if len(nodes) == 0 {
		return s
	}
	f := s.fork()
	f.assume(q, nodes)
	return f
}

// A layout has the nodes of each set's pods.
type layout [][]nodeID

func (s *state) placeInOrder(sets []PodSet, within nodeBits) layout {
	l, left := make(layout, len(sets)), MaxPods
	for i, set := range sets {
		if i > 0 {
			s = s.with(sets[i-1].Query, l[i-1])
		}
		l[i] = s.place(set.Query, min(set.Count, left), within)
		left -= len(l[i])
	}
	return l
}

func (s *state) plan(sets []PodSet, l layout) Plan {
	plan := Plan{Nodes: make([][]string, len(sets)), NotEvaluated: s.undecidedIn(sets, l)}
	placed, short := 0, false
	for i, set := range sets {
		plan.Nodes[i] = slices.Grow(plan.Nodes[i], len(l[i]))
		for _, n := range l[i] {
			plan.Nodes[i] = append(plan.Nodes[i], s.name(n))
		}
		if set.Count > 0 {
			plan.NotEvaluated = append(plan.NotEvaluated, s.unknowns(set.Query)...)
		}
		if last := len(l[i]) - 1; last >= 0 && s.bindsVolumes(set.Query) {
			// The free volumes may have run out by the last pod.
			s = s.with(set.Query, l[i][:last])
			plan.NotEvaluated = s.appendClaims(plan.NotEvaluated, set.Query)
			s = s.with(set.Query, l[i][last:])
		}
		placed += len(l[i])
		short = short || len(l[i]) < set.Count
	}
	if short && placed >= MaxPods {
		plan.NotEvaluated = append(plan.NotEvaluated, Unknown{Kind: TooManyPods})
	}
	plan.NotEvaluated = sortUnknowns(plan.NotEvaluated)
	return plan
}
