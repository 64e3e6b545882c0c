package simulate

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

// placeBatches places the pods that are admitted, and makes sure that those which wait will have nodes.
func (t *Trial) placeBatches(q *Queueing, now *line, later []*batch, own []placement.Pod) (shown *Trial) {
	q.rest = q.rest.withoutVictims(q.Victims)
	runsAlready := len(now.batches) > 1 && !now.hasNew && len(own) > 0 && countPending(own) == 0
	if q.State == Admitted && (runsAlready || len(now.batches) == 0) {
		q.Batches = []*Trial{t.tryBatch(t.Object, q.rest)} // it makes no pod
		return q.Batches[0]
	}
	show := func(tried *Trial, b *batch, isLater bool) {
		if shown == nil || tried.trouble() > shown.trouble() {
			shown, q.Shown, q.IsLater, q.StartsNoNode = tried, b.sets, isLater, b.startsNoNode()
		}
	}
	if len(now.batches) > 1 {
		q.rest = q.rest.without(own) // which of them go to which batch is not followed
	}
	for _, b := range now.batches {
		tried := t.tryAssigned(b, q.after())
		q.Batches = append(q.Batches, tried)
		show(tried, b, false)
	}
	if len(later) > 0 {
		vacant := t.start.without(own).vacated()
		for _, b := range later {
			tried := t.tryAssigned(b, vacant)
			tried.forgiveQuota()
			show(tried, b, true)
			vacant = tried.afterBatch(vacant)
		}
	}
	q.markShort(shown)
	return shown
}

func (q *Queueing) markShort(shown *Trial) {
	for _, tried := range q.Batches {
		for i, s := range tried.Object.Sets {
			if tried != shown && len(tried.Placed(s)) < s.Count && tried.trouble() > 0 {
				q.Sets[i].IsShort = true
			}
		}
	}
}

// trouble ranks how badly a batch fares. It is 0 if its pods run.
func (t *Trial) trouble() int {
	switch {
	case slices.ContainsFunc(t.Object.Sets, func(s *prepare.Set) bool { return s.Query == nil }),
		slices.ContainsFunc(t.Failures, func(f *Failure) bool { return !f.FitsEmpty }):
		return 2
	case len(t.Failures)+len(t.Stalls) > 0,
		slices.ContainsFunc(t.Quota, func(q Quota) bool { return len(q.Shortfalls) > 0 }):
		return 1
	}
	return 0
}

// forgiveQuota leaves out the ResourceQuotas that will have room once other pods have left.
func (t *Trial) forgiveQuota() {
	passes := func(s admission.Shortfall) bool { return !s.Never }
	for i := range t.Quota {
		t.Quota[i].Shortfalls = slices.DeleteFunc(t.Quota[i].Shortfalls, passes)
	}
}

func (t *Trial) tryBatch(o *prepare.Object, world World) *Trial {
	tried := &Trial{View: t.View, Object: o, MayRefuse: t.MayRefuse, start: world, isRetry: t.isRetry}
	tried.run()
	return tried
}

// after returns the world with the batches so far.
func (q *Queueing) after() World {
	w := q.rest
	for _, tried := range q.Batches {
		w = tried.afterBatch(w)
	}
	return w
}

// withoutVictims returns the world after the pods of some workloads have stopped.
func (w World) withoutVictims(victims []*kueue.Workload) World {
	if len(victims) > 0 {
		w = w.fork()
	}
	for _, victim := range victims {
		running, _ := w.Cluster.Pods(victim.Namespace, &metav1.LabelSelector{}) // the empty selector is valid
		for _, p := range w.pending {
			running = append(running, p.Pod)
		}
		w.remove(victim.Pods(running))
	}
	return w
}

// vacated returns the world once all pods have left but those of DaemonSets.
func (w World) vacated() World {
	w.Cluster = w.Cluster.Bare()
	w.pending, w.planned, w.holds = nil, nil, nil
	return w
}
