package placement

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/internal/quantity"
)

// Capacity says how much room a cluster has for one kind of pod.
type Capacity struct {
	// Pods is how many more fit.
	Pods int
	// Never reports that none would fit even if every node were empty.
	Never bool
	// Limits says what stops the next pod on the nodes that could take one if
	// they were empty, the most common first.
	Limits []Limit
	// Resources shows how each requested resource is spread over the nodes whose
	// labels and taints suit the pod.
	Resources []Room
	// Busy is the nodes that would take the pod if other pods left.
	// [Explanation.Reasons] names those pods.
	Busy NodeSet
	// NotEvaluated lists what could make the outcome differ.
	NotEvaluated []Unknown
}

// A Limit is what runs out first on some nodes. Kind and Key are as in a [Cause].
type Limit struct {
	Kind  Kind
	Key   string
	Nodes int
}

// Room shows the fragmentation of a resource: 11 GPUs free, at most 3 on one node.
type Room struct {
	Name    corev1.ResourceName
	Request resource.Quantity // of one pod
	Free    resource.Quantity // on all the nodes together
	// The most that one node has free, and has in all.
	MostFree, MostAllocatable resource.Quantity
}

// Capacity says how many more pods of the query fit, and what stops the next.
func (c *Cluster) Capacity(q *Query) Capacity {
	s := c.borrow()
	defer c.giveBack(s)
	q = q.orNothing()
	now, empty := s.begin(q, q), s.vacated().begin(q)
	defer now.end()
	defer empty.end()

	now.filter(nil)
	empty.filter(nil)
	capacity := Capacity{
		Resources: now.rooms(now.suitable), NotEvaluated: s.unknowns(q),
		Busy: s.nodeSet(empty.feasible).Without(s.nodeSet(now.feasible)),
	}
	empty.feasible.Or(now.feasible)

	// Unless the pods get in each other's way, each node takes what it has room for.
	full := s
	if q.invalidPreference != nil || slices.ContainsFunc(now.countRules, countRule.moves) || s.placesSingly(q) {
		nodes := s.place(q, MaxPods, nil)
		capacity.Pods = len(nodes)
		if len(nodes) == MaxPods {
			capacity.NotEvaluated = append(capacity.NotEvaluated, Unknown{Kind: TooManyPods})
		}
		full = s.with(q, nodes)
	} else {
		capacity.Pods = int(min(now.totalRoom(), math.MaxInt))
	}
	capacity.Never = capacity.Pods == 0 && len(empty.place(q, 1, nil)) == 0
	capacity.Limits = full.limits(q, empty.feasible)
	return capacity
}

// limits counts what stops the query's pod on some nodes, or will once they fill.
func (s *state) limits(q *Query, nodes nodeBits) (limits []Limit) {
	e := s.begin(q)
	defer e.end()
	e.explain()
	stopped := map[Limit]int{}
	left := e.copyOf(nodes)
	for _, cause := range e.causes {
		before := left.Len()
		left.AndNot(cause.Rejected.bits)
		stopped[Limit{Kind: cause.Kind, Key: cause.Key}] += before - left.Len()
	}
	for n := range left.All() {
		_, limit := e.room(n)
		stopped[limit]++
	}
	for limit, count := range stopped {
		if count > 0 {
			limits = append(limits, Limit{limit.Kind, limit.Key, count})
		}
	}
	slices.SortFunc(limits, func(a, b Limit) int {
		return cmp.Or(cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Key, b.Key))
	})
	return limits
}

func (e *evaluation) rooms(nodes nodeBits) (rooms []Room) {
	for need := range e.q.demand.all() {
		col := e.column(need.name)
		var free, mostFree, mostAllocatable int64
		for n := range nodes.All() {
			own := max(col.free.At(n), 0)
			free = quantity.Add(free, own)
			mostFree = max(mostFree, own)
			mostAllocatable = max(mostAllocatable, col.allocatable.At(n))
		}
		rooms = append(rooms, Room{
			Name: need.name, Request: quantityOf(need.name, need.value), Free: quantityOf(need.name, free),
			MostFree: quantityOf(need.name, mostFree), MostAllocatable: quantityOf(need.name, mostAllocatable),
		})
	}
	return rooms
}
