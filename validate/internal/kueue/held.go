package kueue

import (
	"slices"
	"sort"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/placement"
)

// Held is the quota that an object has already. What the object still needs of it is
// kept with [Ledger.Resume], and the rest is given back with [Ledger.Release].
type Held struct {
	// Since is when the object's Workload was created, if it waits.
	Since time.Time

	queue    *queue
	isOwn    func(*Workload) bool
	left     usage
	kept     usage
	unlisted usage // the part that no Workload shows
	waits    bool  // some Workload of the object has no pods yet
}

// HeldBy finds the Workloads of an object in its queue, and of its pods. Without any,
// it takes the pods that are past the queue to hold what they ask for.
func (l *Ledger) HeldBy(owner Ref, queue string, pods []placement.Pod, nodes *placement.Cluster) *Held {
	h := &Held{queue: l.queueOf(owner.Namespace, queue)}
	if h.queue == nil {
		return h
	}
	owners := map[Ref]bool{owner: true}
	for _, pod := range pods {
		owners[Ref{"Pod", pod.Namespace, pod.Name}] = true
	}
	h.isOwn = func(w *Workload) bool {
		isGroup := owner.Kind == PodGroup && w.Namespace == owner.Namespace && w.Name == owner.Name
		return isGroup || owners[w.Ref] || slices.ContainsFunc(w.Owners, func(ref Ref) bool { return owners[ref] })
	}
	for _, w := range slices.Concat(l.holders.At(h.queue.id), l.waiting.At(h.queue.id)) {
		if h.isOwn(w) {
			h.add(w)
		}
	}
	if len(h.left) == 0 {
		for _, pod := range pods {
			h.adopt(l.settings(), pod, nodes)
		}
	}
	return h
}

func (h *Held) add(w *Workload) {
	if w.provisional || len(w.usage) == 0 {
		h.waits, h.Since = true, w.created
		return
	}
	for _, u := range w.usage {
		h.left = h.left.plus(u.slot, u.value)
	}
}

// adopt takes a running pod to have, in each group, the first flavor that selects its node.
func (h *Held) adopt(c *config, pod placement.Pod, nodes *placement.Cluster) {
	if pod.Node == "" || pod.Terminating {
		return
	}
	container := corev1.Container{Resources: corev1.ResourceRequirements{Requests: pod.Requests}}
	requests, _ := resources.Requests(&corev1.PodSpec{Containers: []corev1.Container{container}}) // it runs
	quota := c.counted(requests).plus(corev1.ResourcePods, 1)
	for _, g := range h.queue.groups {
		i := slices.IndexFunc(g.offers, func(o offer) bool { return o.selectsNode(nodes, pod.Node) })
		if i < 0 {
			continue
		}
		for _, c := range g.offers[i].cells {
			h.left = h.left.plus(c.slot, quota.get(c.resource))
			h.unlisted = h.unlisted.plus(c.slot, quota.get(c.resource))
		}
	}
}

func (f *Flavor) selectsNode(c *placement.Cluster, node string) bool {
	for key, value := range f.NodeLabels {
		if own, ok := c.Label(node, key); !ok || own != value {
			return false
		}
	}
	return true
}

// IsEmpty reports whether the object holds no quota.
func (h *Held) IsEmpty() bool { return len(h.left) == 0 }

// Resume returns how many of n requests that are alike are admitted already, and on which flavors.
// Those keep their quota whatever else has changed, unless the queue is drained.
func (l *Ledger) Resume(r *Request, h *Held, n int) (Decision, int) {
	d := l.newDecision(r)
	if h.IsEmpty() || d.queue.Spec.StopPolicy == holdAndDrain {
		return d, 0
	}
	if l.localQueues.At(Ref{"LocalQueue", r.Owner.Namespace, r.Queue}).Spec.StopPolicy == holdAndDrain {
		return d, 0
	}
	start := attempt{ledger: l, queue: d.queue, request: r, held: h}
	start.from = start.beginning()
	d.cycle(&start)
	if !d.Admitted {
		return d, 0
	}
	each := d.usage()
	n = sort.Search(n, func(fewer int) bool {
		return slices.ContainsFunc(each, func(u use) bool { return times(u.value, fewer+1) > h.left.get(u.slot) })
	})
	for _, u := range each {
		h.left = h.left.plus(u.slot, -times(u.value, n))
		h.kept = h.kept.plus(u.slot, times(u.value, n))
	}
	return d, n
}

// Release gives back the quota that an object has not resumed, and takes it out of the line.
func (l *Ledger) Release(owner Ref, h *Held) {
	hasSpare := slices.ContainsFunc(h.left, func(u use) bool { return u.value > 0 })
	if !hasSpare {
		if h.waits {
			l.remove(h.queue, func(w *Workload) bool { return h.isOwn(w) && (w.provisional || len(w.usage) == 0) })
		}
		return
	}
	l.remove(h.queue, h.isOwn)
	l.change(h.queue, func(l *Ledger, q *queue) {
		for _, u := range h.unlisted {
			l.charge(q.cells[u.slot], -min(u.value, l.unlisted.At(q.id).get(u.slot)))
		}
	})
	if len(h.kept) > 0 {
		l.hold(h.queue, &Workload{Ref: owner, usage: h.kept, planned: true})
	}
}

// Only returns the ledger once every workload has left but those of one object.
func (l *Ledger) Only(h *Held) *Ledger {
	only := l.Empty()
	only.chargeAll(h.queue, h.left, 1)
	return only
}
