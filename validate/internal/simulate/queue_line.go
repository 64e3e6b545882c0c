package simulate

import (
	"slices"
	"sort"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/workload"
)

// A unit is the pods that Kueue admits together, and how many such workloads an object has.
type unit struct {
	request *kueue.Request
	sets    []int // of the object, as the request has them
	count   int
}

// unitsOf divides the object into workloads. It notes in q if Kueue takes none.
func (t *Trial) unitsOf(q *Queueing) (units []unit) {
	o, ledger := t.Object, t.queues(t.start)
	request := kueue.Request{Owner: t.owner(), Queue: o.Queue.Queue}
	request.Priority, q.Obstacle = o.QueuePriority(ledger.Queues)
	templates := make([]*kueue.Template, len(o.Sets))
	for i := 0; i < len(o.Sets) && q.Obstacle == nil; i++ {
		templates[i], q.Obstacle = t.templateOf(o.Sets[i], o.Sets[i].Written)
		q.ObstacleSet = i
	}
	for _, g := range t.admittedTogether() {
		u := unit{request: new(request), sets: setsOf(g), count: g.Replicas}
		for _, m := range g.Members {
			u.request.Sets = append(u.request.Sets, kueue.PodSet{Template: templates[m.Set], Count: m.Count})
		}
		if o.Queue.Unit == kueue.Whole && t.isJob() {
			u.request.Sets[0].MinCount = kueue.MinCount(o.Queue.Meta.Annotations)
		}
		if request.Owner.Kind == kueue.PodGroup {
			size, _ := strconv.ParseInt(o.Meta.Annotations[kueue.PodGroupSize], 10, 32)
			u.request.Sets[0].Count = max(int(size), 1)
		}
		units = append(units, u)
	}
	return units
}

// noteRefusal notes in q if Kueue's webhook refuses the object for the counts of its pods.
func (t *Trial) noteRefusal(q *Queueing, units []unit) {
	o := t.Object
	if o.Queue.Unit == kueue.EachPod {
		return
	}
	for _, u := range units {
		if set, obstacle := u.request.RefusesTopology(); obstacle != nil {
			q.Obstacle, q.ObstacleSet = obstacle, u.sets[set]
			return
		}
	}
	if t.isJob() && !o.Exists { // Kueue lowers the parallelism of one that it admits in part
		q.Obstacle = kueue.RefusesMinCount(o.Queue.Meta.Annotations, o.Sets[0].Count)
	}
}

// owner returns what the object's workloads belong to.
func (t *Trial) owner() kueue.Ref {
	o := t.Object
	if group := o.Meta.Labels[kueue.PodGroupLabel]; group != "" && o.Kind.Kind == "Pod" {
		return kueue.Ref{Kind: kueue.PodGroup, Namespace: o.Meta.Namespace, Name: group}
	}
	owner := kueue.Ref{Kind: o.Kind.Kind, Namespace: o.Meta.Namespace, Name: o.Input.ID.Name}
	if o.Input.ID.Generated {
		owner.Name += "#" + strconv.Itoa(o.Input.Index+1)
	}
	return owner
}

// templateOf reads a pod of a set as Kueue meets it: after admission if it gates pods, and otherwise before.
func (t *Trial) templateOf(s *prepare.Set, written *corev1.Pod) (*kueue.Template, *kueue.Obstacle) {
	pod := *written
	pod.Spec.Overhead = s.Pod.Spec.Overhead
	if t.Object.Queue.Unit == kueue.EachPod {
		pod = *s.Pod
		if written != s.Written {
			pod = *s.Admit(t.View, written).Pod
		}
	}
	pod.Namespace = t.Object.Meta.Namespace
	return t.queues(t.start).Template(&pod, t.View.Policies)
}

// admittedTogether returns the object's workloads as groups.
func (t *Trial) admittedTogether() (groups []workload.Group) {
	o := t.Object
	if size := t.queuedJobSize(); size > 0 {
		return []workload.Group{{Replicas: o.Sets[0].Count / size, Members: []workload.Member{{Count: size}}}}
	}
	whole := workload.Group{Replicas: 1}
	for i, s := range o.Sets {
		whole.Members = append(whole.Members, workload.Member{Set: i, Count: s.Count})
		switch g := t.groupOf(i); {
		case s.Count == 0:
		case g == nil || o.Queue.Unit != kueue.EachGroup:
			groups = append(groups, workload.Group{Replicas: s.Count, Members: []workload.Member{{Set: i, Count: 1}}})
		case g.Members[0].Set == i:
			groups = append(groups, workload.Group{Replicas: s.Count / max(g.Members[0].Count, 1), Members: g.Members})
		}
	}
	if o.Queue.Unit == kueue.Whole && len(groups) > 0 {
		return []workload.Group{whole}
	}
	return groups
}

// queuedJobSize returns the pods of each Job, if the object makes several that are queued one by one. Otherwise 0.
func (t *Trial) queuedJobSize() int {
	if o := t.Object; o.Kind == scaledJobKind && o.Queue.Unit == kueue.Whole {
		return o.Sets[0].Source.PerJob
	}
	return 0
}

// A line takes the workloads of one object through a queue, one after another.
type line struct {
	trial  *Trial
	ledger *kueue.Ledger
	nodes  *kueue.Nodes
	held   *kueue.Held

	clusterQueue string
	batches      []*batch
	victims      []*kueue.Workload
	checks       []kueue.Check
	hasNew       bool            // some workload is admitted that was not before
	partial      *kueue.Decision // of one that is admitted in part

	refusal *kueue.Decision // of the first that is not admitted
	refused []int           // its sets
	left    int             // those like it that are not admitted
}

func newLine(t *Trial, ledger *kueue.Ledger, nodes *kueue.Nodes) *line {
	return &line{trial: t, ledger: ledger, nodes: nodes}
}

// nodesFor returns nil if no nodes were supplied.
func (t *Trial) nodesFor(ledger *kueue.Ledger, w World) *kueue.Nodes {
	if !t.View.HasNodes() {
		return nil
	}
	return &kueue.Nodes{Fleet: t.View.Fleet, Cluster: w.Cluster, Ledger: ledger}
}

// admitNow lets the object keep the quota that it holds for pods which stay as they are, and asks for the rest.
func (t *Trial) admitNow(units []unit, own []placement.Pod) *line {
	if t.Object.Kind == cronJobKind {
		own = nil // they are those of another Job
	}
	l, world := newLine(t, t.queues(t.start).Clone(), nil), t.start
	l.held = l.ledger.HeldBy(t.owner(), t.Object.Queue.Queue, slices.Concat(own, t.Object.WaitingPods()), world.Cluster)
	units = slices.Clone(units)
	if len(own) > 0 && t.hasOld(own) {
		world = world.without(own)
	} else {
		for i := range units {
			l.resume(&units[i])
		}
	}
	for _, u := range units {
		u.request.Created = l.held.Since
	}
	l.ledger.Release(t.owner(), l.held)
	l.nodes = t.nodesFor(l.ledger, world)
	l.admit(units)
	return l
}

func (l *line) resume(u *unit) {
	for u.count > 0 {
		d, n := l.ledger.Resume(u.request, l.held, u.count)
		if n == 0 {
			return
		}
		l.add(*u, &d, n)
		u.count -= n
	}
}

// mostPlacedByTopology bounds the work for the workloads of one object. The pods of the rest go where they fit.
const mostPlacedByTopology = 500

// admit reports whether all the workloads are admitted.
func (l *line) admit(units []unit) bool {
	for _, u := range units {
		for turn := 0; u.count > 0; turn++ {
			if turn == mostPlacedByTopology {
				l.nodes = nil
			}
			u.count -= l.admitSome(u)
		}
	}
	return l.refusal == nil
}

// admitSome decides on the next workload of a unit, and returns how many fare the same.
func (l *line) admitSome(u unit) int {
	d := l.ledger.Decide(u.request, l.nodes)
	n := u.count
	if d.Admitted {
		n = l.repeats(u, &d)
		l.add(u, &d, n)
		l.hasNew = true
		l.victims = append(l.victims, d.Victims()...)
		l.checks = append(l.checks, d.Checks()...)
	} else if l.refusal == nil {
		l.refusal, l.refused, l.left, l.clusterQueue = &d, u.sets, u.count, d.ClusterQueue
	}
	l.ledger = l.ledger.Clone() // the decision describes the one before
	l.ledger.Commit(&d, n)
	return n
}

// repeats returns how many workloads in a row are admitted like the first.
func (l *line) repeats(u unit, first *kueue.Decision) int {
	if len(first.Victims()) > 0 || first.HasDomains() {
		return 1
	}
	return 1 + sort.Search(u.count-1, func(more int) bool {
		after := l.ledger.Clone()
		after.Commit(first, more+1)
		next := after.Decide(u.request, nil)
		return len(next.Victims()) > 0 || !next.IsLike(first)
	})
}

// add puts n admitted workloads in the batch that has the same flavors for their sets, or has none yet.
func (l *line) add(u unit, d *kueue.Decision, n int) {
	l.clusterQueue = d.ClusterQueue
	if d.IsPartial() {
		l.partial = d
	}
	i := slices.IndexFunc(l.batches, func(b *batch) bool {
		first := b.origins[u.sets[0]].decision
		return first == nil || first.IsLike(d)
	})
	if i < 0 {
		i = len(l.batches)
		sets := len(l.trial.Object.Sets)
		l.batches = append(l.batches, &batch{sets: make([]kueue.Assignment, sets), origins: make([]origin, sets)})
	}
	b := l.batches[i]
	for position, set := range u.sets {
		a, more := &b.sets[set], d.Sets[position]
		a.Flavors, a.Domains = more.Flavors, append(a.Domains, more.Domains...)
		a.Count = min(a.Count+n*more.Count, l.trial.Object.Sets[set].Count) // a pod of a group is only one of them
		if b.origins[set].decision == nil {
			b.origins[set] = origin{d, u, l.ledger, l.nodes}
		}
	}
}
