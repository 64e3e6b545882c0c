package run

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// A lineup is the inputs of a run, with what decides their order.
type lineup struct {
	run      *Run
	start    simulate.World
	turns    []turn            // by input
	prepared []*prepare.Object // the first inputs, as far as they are kept
}

// mostKept bounds the memory. The inputs past it are prepared a second time.
const mostKept = 4096

// lineUp prepares every input, to see when its turn comes.
func (r *Run) lineUp() *lineup {
	l := &lineup{run: r, start: simulate.Start(r.View), turns: make([]turn, len(r.Inputs))}
	if !r.View.HasNodes() {
		return l
	}
	l.prepared = make([]*prepare.Object, min(len(r.Inputs), mostKept))
	inParallel(len(r.Inputs), func(i int) {
		o := r.Prepare(i)
		if i < mostKept {
			l.prepared[i] = o
		}
		if o.IsPlaceable() && len(o.Sets) > 0 {
			l.turns[i] = l.turnOf(o)
		}
		l.turns[i].isClaim = r.Inputs[i].ID.Row == kinds.ResourceClaim
	})
	return l
}

// A turn says when an input is applied. It goes by the first pod set.
type turn struct {
	priority int32
	inQueue  int32 // its priority there
	isClaim  bool
	isDaemon bool
	isUpdate bool

	query                *placement.Query // nil if the workload holds no room against others
	nodes                int              // that have room for its pod at the start
	devices, cpu, memory int64            // of its pod
}

func (l *lineup) turnOf(o *prepare.Object) turn {
	first := o.Sets[0]
	t := turn{
		priority: *cmp.Or(first.Pod.Spec.Priority, new(int32)),
		isDaemon: first.Source.PerNode,
		isUpdate: (!o.Workload.Finite || o.SuspendsJob()) && len(simulate.OwnPods(l.run.View, o, l.start)) > 0,
	}
	t.inQueue, _ = o.QueuePriority(l.run.View.Queues) // a missing class is reported with the trial
	if first.Query != nil && !o.Workload.Finite {
		requests, _ := resources.Requests(&first.Pod.Spec) // the pod has been compiled
		t.query = first.Query
		t.nodes = l.start.Cluster.Feasible(t.query).Len()
		t.devices = max(first.Request.Count, first.Claimed)
		t.cpu, _ = requests.Get(corev1.ResourceCPU)
		t.memory, _ = requests.Get(corev1.ResourceMemory)
	}
	return t
}

// compareRank lets a workload come before those that it could evict, and a
// DaemonSet before its equals, as it has no other node to go to.
// ResourceClaims come first, as one that a quota refuses is not there for its pods.
func (t turn) compareRank(other turn) int {
	return cmp.Or(
		falseFirst(other.isClaim, t.isClaim),
		cmp.Compare(other.priority, t.priority),
		falseFirst(other.isDaemon, t.isDaemon),
		cmp.Compare(other.inQueue, t.inQueue),
	)
}

// compareWorst also lets new pods come before the rollouts that need the
// same room, and small or easy pods before those with few nodes to go to.
func (t turn) compareWorst(other turn) int {
	return cmp.Or(
		t.compareRank(other),
		falseFirst(t.isUpdate, other.isUpdate),
		cmp.Compare(other.nodes, t.nodes),
		cmp.Compare(t.devices, other.devices),
		cmp.Compare(t.cpu, other.cpu),
		cmp.Compare(t.memory, other.memory),
	)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// order returns the indexes of the inputs, sorted by their turns.
func (l *lineup) order(compare func(a, b turn) int) []int {
	order := make([]int, len(l.turns))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return compare(l.turns[a], l.turns[b]) })
	return order
}

// isContested reports whether the run uses up the room of some workload, or could use up the quota of a rollout.
func (l *lineup) isContested(end simulate.World) bool {
	for i, t := range l.turns {
		switch {
		case t.isUpdate && l.run.View.HasQuota(l.run.Inputs[i].ID.Namespace):
			return true
		case t.nodes > 0 && end.Cluster.Feasible(t.query).Len() == 0:
			return true
		}
	}
	return false
}

// inBatches prepares inputs side by side, and hands them on in order.
func (l *lineup) inBatches(inputs []int, use func(*prepare.Object)) {
	for batch := range slices.Chunk(inputs, 512) {
		objects := make([]*prepare.Object, len(batch))
		inParallel(len(batch), func(i int) { objects[i] = l.object(batch[i]) })
		for _, o := range objects {
			use(o)
		}
	}
}

func (l *lineup) object(input int) *prepare.Object {
	if input < len(l.prepared) {
		return l.prepared[input]
	}
	return l.run.Prepare(input)
}
