package simulate

import (
	"slices"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

// A QueueState says what a queue does with some pods.
type QueueState byte

// The states.
const (
	Admitted QueueState = iota
	Waits               // until other workloads give back quota
	Partial             // a Job is admitted with fewer pods at a time
	Crowded             // until pods that Kueue does not manage leave, or nodes come back
	Surges              // a rollout waits for quota that its own old pods hold
	Refused             // until someone edits something
)

// Queueing is what Kueue does with an object. The pods that get the same flavors are
// placed as one batch, and the rest of the trial is about the batch that fares worst.
type Queueing struct {
	Object *prepare.Object // before the queue
	State  QueueState
	Sets   []QueuedSet

	// Obstacle, if set, is why it is refused, or why the queue's answer is not known.
	Obstacle    *kueue.Obstacle
	ObstacleSet int // whose field it is about
	// Refusal is the decision on the first workload that is not admitted, or that is admitted in part.
	Refusal *kueue.Decision
	// Left is the number of workloads like that one, and RefusedSets are their pod sets.
	Left        int
	RefusedSets []int

	ClusterQueue string
	Victims      []*kueue.Workload
	Checks       []kueue.Check
	// Shown is what the pods of the trial's batch are admitted with, by set.
	// IsLater says that they wait, and were placed as they will be on nodes that others have left.
	Shown   []kueue.Assignment
	IsLater bool
	// StartsNoNode says that an admission check lets those pods go only if today's nodes have room.
	StartsNoNode bool

	// Batches are the trials of the pods that are admitted.
	Batches []*Trial

	start World // as the object found it
	rest  World // after the queue, before any pod
}

// A QueuedSet is what becomes of one pod set in all batches.
type QueuedSet struct {
	Admitted int
	Flavors  map[string]int // the pods that each gives quota to, or will
	IsShort  bool           // another batch than the trial's is not all placed
}

// StateOf returns the state of one pod set.
func (q *Queueing) StateOf(s *prepare.Set) QueueState {
	switch set := &q.Sets[s.Index]; {
	case set.IsShort && q.State != Refused:
		return Crowded
	case set.Admitted >= q.Object.Sets[s.Index].Count:
		return Admitted
	}
	return q.State
}

// Unadmitted returns how many pods the queue holds back. It takes nil for an object in no queue.
func (q *Queueing) Unadmitted() (pods int) {
	if q == nil || q.State == Admitted {
		return 0
	}
	for i, s := range q.Object.Sets {
		pods += s.Count - q.Sets[i].Admitted
	}
	return pods
}

// queues returns the quota that is in use in a world.
func (t *Trial) queues(w World) *kueue.Ledger {
	if w.Queues != nil {
		return w.Queues
	}
	return t.View.Queues.Ledger()
}

// enter takes the object through its queue, if it has one that can be asked, and places the pods.
func (t *Trial) enter() {
	o := t.Object
	isRefused := slices.ContainsFunc(o.Sets, func(s *prepare.Set) bool { return s.Query == nil })
	isKnown := !o.ProfileUnknown && len(o.Workload.Missing) == 0
	isIdle := o.Workload.Suspended && o.Workload.Queue == ""
	if o.Queue.Unit == kueue.Unmanaged || isRefused || !isKnown || isIdle {
		t.run()
		return
	}
	q := &Queueing{Object: o, Sets: make([]QueuedSet, len(o.Sets)), start: t.start, rest: t.start}
	shown := t.play(q)
	if shown != nil {
		*t = *shown
	}
	t.Queue = q
}

// play returns the trial of the batch that fares worst, or nil if no pod was placed.
func (t *Trial) play(q *Queueing) *Trial {
	own := OwnPods(t.View, t.Object, t.start)
	units := t.unitsOf(q)
	if q.Obstacle == nil {
		t.noteRefusal(q, units)
	}
	if q.Obstacle != nil {
		return t.obstruct(q)
	}
	now := t.admitNow(units, own)
	q.note(now, t)
	if q.Obstacle != nil && t.View.IsInDoubt(q.Obstacle) {
		return t.obstruct(q)
	}
	var later []*batch
	if now.refusal != nil && q.Obstacle == nil {
		later = t.admitLater(q, units, own)
	}
	if q.State == Admitted && t.holdsUpSurge(q, units, own, now.held) {
		now.batches, later, now.ledger = nil, now.batches, t.queues(t.start)
		q.Victims = nil
	}
	q.rest.Queues = now.ledger
	q.count(now.batches, later)
	if slices.ContainsFunc(q.Checks, func(c kueue.Check) bool { return c.IsRemote }) {
		return nil
	}
	return t.placeBatches(q, now, later, own)
}

// obstruct refuses the object. If the obstacle is in doubt, it places the pods as they are written.
func (t *Trial) obstruct(q *Queueing) *Trial {
	if !t.View.IsInDoubt(q.Obstacle) {
		q.State = Refused
		return nil
	}
	*q = Queueing{Object: q.Object, Sets: q.Sets, Obstacle: q.Obstacle, ObstacleSet: q.ObstacleSet, start: q.start}
	plain := t.tryBatch(t.Object, t.start)
	q.Batches = []*Trial{plain}
	return plain
}

// note takes in the decisions of the queue as it is now.
func (q *Queueing) note(now *line, t *Trial) {
	q.Victims, q.Checks, q.ClusterQueue = now.victims, now.checks, now.clusterQueue
	switch {
	case now.refusal != nil:
		q.refuse(Refused, now)
	case now.partial != nil:
		q.State, q.Refusal, q.RefusedSets = Partial, now.partial, []int{0}
		return
	default:
		return
	}
	obstacles := now.refusal.Obstacles
	if len(obstacles) > 0 {
		certain := slices.IndexFunc(obstacles, func(o kueue.Obstacle) bool { return !t.View.IsInDoubt(&o) })
		q.Obstacle = &obstacles[max(certain, 0)]
	}
}

func (q *Queueing) refuse(state QueueState, by *line) {
	q.State, q.Refusal, q.Left, q.RefusedSets = state, by.refusal, by.left, by.refused
}

// admitLater finds out whether the object is admitted once all others have left, and returns its batches then.
func (t *Trial) admitLater(q *Queueing, units []unit, own []placement.Pod) []*batch {
	if t.Object.Workload.Finite { // its pods take their turns
		units = slices.Clone(units)
		for i := range units {
			units[i].count = min(units[i].count, 1)
		}
	}
	ledger := t.queues(t.start)
	alone := newLine(t, ledger.Empty(), t.nodesFor(ledger, t.start.without(own)))
	if alone.admit(units) {
		q.State = Waits
		q.Checks = append(q.Checks, alone.checks...)
		return alone.batches
	}
	q.refuse(Refused, alone)
	if alone.nodes == nil || !alone.refusal.LacksNodes() {
		return nil
	}
	nodes := &kueue.Nodes{Fleet: t.View.Fleet, Cluster: t.start.Cluster.Bare(), Ledger: ledger.Empty(), InService: true}
	if bare := newLine(t, ledger.Empty(), nodes); bare.admit(units) {
		q.State = Crowded
	} else {
		q.refuse(Refused, bare)
	}
	return nil
}

// holdsUpSurge reports whether a rollout that stops no pod until a new one runs gets no quota for that one.
func (t *Trial) holdsUpSurge(q *Queueing, units []unit, own []placement.Pod, held *kueue.Held) bool {
	first := t.Object.Sets[0]
	needsSurge := len(units) == 1 && t.Surges(first) && len(own) <= first.Count && t.hasOld(own)
	if !needsSurge || held.IsEmpty() || countPending(own) == len(own) {
		return false
	}
	ledger := t.queues(t.start)
	nodes := t.nodesFor(ledger, t.start)
	d := ledger.Decide(units[0].request, nodes)
	if d.Admitted || d.Ahead != "" {
		return false
	}
	q.State, q.Refusal, q.Left, q.RefusedSets = Waits, &d, 1, units[0].sets
	if !ledger.Only(held).Decide(units[0].request, nil).Admitted {
		q.State = Surges
	}
	return true
}

// hasOld reports whether some of the workload's pods come from another template.
func (t *Trial) hasOld(own []placement.Pod) bool {
	own = slices.DeleteFunc(slices.Clone(own), func(pod placement.Pod) bool { return pod.Terminating })
	courses, sorted := t.sortOwn(own)
	return !sorted || slices.ContainsFunc(courses, func(c *course) bool { return len(c.old) > 0 })
}

// count records the pods that are admitted, and the flavors of those and of the ones that will be.
func (q *Queueing) count(now, later []*batch) {
	for _, b := range now {
		for i, a := range b.sets {
			q.Sets[i].Admitted += a.Count
		}
	}
	if len(later) > 0 {
		now = later
	}
	for _, b := range now {
		for i, a := range b.sets {
			for _, f := range a.Flavors {
				if q.Sets[i].Flavors == nil {
					q.Sets[i].Flavors = map[string]int{}
				}
				q.Sets[i].Flavors[f.Name] += a.Count
			}
		}
	}
}

// againInQueue is [Trial.Again] for an object in a queue, which decides anew.
func (t *Trial) againInQueue(world World) *Trial {
	for _, tried := range t.Queue.Batches {
		world = tried.withdraw(world)
	}
	again := &Trial{View: t.View, Object: t.Queue.Object, MayRefuse: t.MayRefuse, start: world, isRetry: true}
	again.enter()
	again.Queue.Victims = slices.Concat(t.Queue.Victims, again.Queue.Victims)
	return again
}

// Edited tries another version of an object that is in a queue, after an edit of Kueue's objects if there is one.
func (t *Trial) Edited(o *prepare.Object, edit *kueue.Edit) *Trial {
	edited := &Trial{View: t.View, Object: o, start: t.Queue.start}
	if edit != nil {
		edited.start.Queues = t.queues(edited.start).With(*edit)
	}
	edited.enter()
	return edited
}

// Runs reports whether every pod of an object in a queue is placed, now or once it is admitted.
func (t *Trial) Runs() bool {
	q := t.Queue
	return q != nil && q.Obstacle == nil && q.State <= Waits && (!t.Ran() || !t.View.HasNodes() || t.trouble() == 0)
}
