package placement

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Preempt is [Cluster.Place] where pods of lower priority may leave. It also
// returns the pods that would have to. The cluster is unchanged.
//
// Like the scheduler, it makes room for one pod on one node at a time, starts
// with the nodes whose victims matter least, spares what it can, and honours a
// preemptionPolicy of Never. It ignores disruption budgets, so the scheduler may
// pick other victims. The pods of the sets never preempt each other, and
// no pod leaves for the sake of its devices, though a victim's serve later pods.
func (c *Cluster) Preempt(sets ...PodSet) (Plan, []Pod) {
	start := c.read()
	p := preemption{state: start, own: map[*rules]bool{}}
	l, left := make(layout, len(sets)), MaxPods
	for i, set := range sets {
		l[i] = p.place(set.Query.orNothing(), min(set.Count, left))
		left -= len(l[i])
	}
	plan := start.plan(sets, l)
	for i, set := range sets {
		if q := set.Query.orNothing(); len(l[i]) < set.Count && q.priorityClass != "" {
			plan.NotEvaluated = sortUnknowns(append(plan.NotEvaluated, Unknown{PriorityClass, q.priorityClass}))
		}
	}
	return plan, p.victims
}

// A preemption is a cluster as the evictions so far have left it.
type preemption struct {
	*state
	own     map[*rules]bool // those of the pods being placed
	victims []Pod
}

func (p *preemption) place(q *Query, count int) (nodes []nodeID) {
	p.own[&q.rules] = true
	// fill takes the room that there is, and reports whether more would help.
	fill := func() bool {
		more := p.state.place(q, count-len(nodes), nil)
		p.state = p.with(q, more)
		nodes = append(nodes, more...)
		return len(nodes) < count && p.feasibleWithin(q, nil).First() == 0
	}
	// A pod on one node can open another to the next, as when spreading.
	for short, before := fill(), -1; short && len(nodes) > before; {
		before = len(nodes)
		for _, n := range p.candidates(q) {
			for short && p.makeRoom(q, n) {
				p.state = p.with(q, []nodeID{n})
				nodes = append(nodes, n)
				short = fill()
			}
		}
	}
	return nodes
}

// lowerPods returns the pods of a node that may leave for q, the least important first.
func (p *preemption) lowerPods(q *Query, n nodeID) (pods []*pod) {
	for other := range p.podsOn.At(n).All() {
		if other.priority < q.priority && !p.own[p.rulesOf(other)] {
			pods = append(pods, other)
		}
	}
	slices.SortFunc(pods, func(a, b *pod) int { return cmp.Compare(a.priority, b.priority) })
	return pods
}

// candidates returns the nodes that could free the resources for a pod, by the
// highest priority that would have to leave, and then by name.
func (p *preemption) candidates(q *Query) []nodeID {
	anyLower := false
	for priority := range p.priorities.All() {
		anyLower = anyLower || priority < q.priority
	}
	if !anyLower || !q.mayPreempt || q.nodeName != "" || p.isStoppedByError(q) {
		return nil
	}
	e := p.vacated().begin(q)
	defer e.end()
	e.filterByNode()
	e.filterResources()
	cost := map[nodeID]int32{}
	for n := range e.feasible.All() {
		if priority, ok := p.costOfRoom(q, n); ok {
			cost[n] = priority
		}
	}
	return slices.SortedFunc(maps.Keys(cost), func(a, b nodeID) int {
		return cmp.Or(cmp.Compare(cost[a], cost[b]), strings.Compare(p.name(a), p.name(b)))
	})
}

// costOfRoom returns the highest priority that must leave a node to free the
// resources for a pod, and whether that is possible.
func (p *preemption) costOfRoom(q *Query, n nodeID) (priority int32, ok bool) {
	lower := p.lowerPods(q, n)
	if len(lower) == 0 {
		return 0, false
	}
	priority = lower[0].priority
	for need := range q.demand.all() {
		col := p.column(need.name)
		if col.allocatable.At(n) == 0 && p.isServed(q, need.name) {
			continue
		}
		free := col.free.At(n)
		for i := 0; free < need.value; i++ {
			if i == len(lower) {
				return 0, false
			}
			free += lower[i].demand.of(need.name)
			priority = max(priority, lower[i].priority)
		}
	}
	return priority, true
}

// makeRoom evicts pods of a node so that one of q fits there, if that can be done.
func (p *preemption) makeRoom(q *Query, n nodeID) bool {
	if _, ok := p.costOfRoom(q, n); !ok {
		return false
	}
	fitsWithout := func(pods []*pod) bool {
		f := p.fork()
		for _, victim := range pods {
			f.evict(victim)
		}
		f.deviceUse, f.deviceIndex = p.deviceUse, p.deviceIndex // the scheduler does not count on their devices
		return f.fitsOn(q, n)
	}
	victims := p.lowerPods(q, n)
	if !fitsWithout(victims) {
		return false
	}
	// Spare a run of pods at a time, the most important first, and halve the run where that fails.
	p.sortByPriority(victims)
	for i, run := 0, len(victims); i < len(victims); {
		run = min(run, len(victims)-i)
		rest := slices.Concat(victims[:i], victims[i+run:])
		switch {
		case fitsWithout(rest):
			victims = rest
			run *= 2
		case run > 1:
			run /= 2
		default:
			i++
		}
	}
	p.victims = append(p.victims, p.describePods(victims)...)
	p.state = p.fork()
	for _, victim := range victims {
		p.dismiss(victim)
	}
	p.refreshDevices()
	return true
}
