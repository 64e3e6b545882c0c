package simulate

import (
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/autoscale"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// A World is a cluster with some workloads applied. One that has been handed on
// is never changed: the methods that change one are for a fresh fork.
type World struct {
	Cluster *placement.Cluster
	Quota   *admission.Ledger
	Pools   autoscale.Pools
	Queues  *kueue.Ledger // nil until a workload has entered one

	given   *placement.Cluster
	index   *live.Index
	pending []*live.Pending    // the cluster's own pods that wait, in order
	planned []placement.PodSet // those of the call's workloads, which come after them
	daemons []*live.Daemon
	holds   []hold

	unsureDaemons func() []*live.Daemon // see hidesAffinity
}

// Start returns the world as it settles if nothing is applied: DaemonSets have
// their pods on the nodes that lack them, and the pods that wait have what room there is.
func Start(view *state.View) World {
	w := World{
		Cluster: view.Cluster, Quota: view.Policies.Ledger(),
		given: view.Cluster, index: view.Live, pending: view.Pending, daemons: view.Daemons,
		Pools: view.Pools(), unsureDaemons: sync.OnceValue(func() []*live.Daemon { return unsureDaemons(view) }),
	}
	if view.HasAny("DeviceClass") && view.HasNodes() {
		w.Quota.HasDevicePlugin = view.Fleet.Offers
	}
	lacksPods := func(daemon *live.Daemon) bool { return daemon.HasNoPods || len(view.Fleet.Written) > 0 }
	if view.HasNodes() && (len(w.pending) > 0 || slices.ContainsFunc(w.daemons, lacksPods)) {
		w = w.fork()
		w.startDaemons(view)
		w.schedule()
		w.growForPending()
	}
	if view.HasNodes() && view.LivePolicies != nil {
		w = w.released(view.LivePolicies.Ledger())
	}
	return w
}

// released returns the world with the pods that the former quotas refused, as far as the present ones let them in.
func (w World) released(former *admission.Ledger) World {
	for _, short := range w.index.Short() {
		if admitted, _ := former.Check(short.Sample, 1); admitted == 0 {
			w = w.fork()
			w.copyPod(short.Sample, short.Missing)
		}
	}
	return w
}

func (w World) fork() World {
	w.Cluster, w.Quota = w.Cluster.Fork(), w.Quota.Clone()
	return w
}

func (w World) admits(s *prepare.Set, pods int) bool {
	_, short := w.Quota.Check(s.Pod, pods)
	return len(short) == 0
}

// WithoutPlanned forgets the checked workloads' pods that wait. It is for when no more room will be freed.
func (w World) WithoutPlanned() World {
	w.planned = nil
	return w
}

// Suspending returns the world without the pods of an object, if it is a Job that is being suspended.
func (w World) Suspending(view *state.View, o *prepare.Object) World {
	if o.SuspendsJob() {
		w = w.fork()
		w.stop(OwnPods(view, o, w))
	}
	return w
}

// without returns the world after some pods have gone, and before any other has taken their room.
func (w World) without(pods []placement.Pod) World {
	if len(pods) > 0 {
		w = w.fork()
		w.remove(pods)
	}
	return w
}

// withoutResourceClaim is for one among the checked objects that is not created.
func (w World) withoutResourceClaim(namespace, name string) World {
	claim := new(resourcev1.ResourceClaim)
	claim.Namespace, claim.Name = namespace, name
	w = w.fork()
	_ = w.Cluster.Delete(claim) // it is always accepted
	return w
}

// remove deletes pods, running or pending, and gives back their quota.
func (w *World) remove(pods []placement.Pod) {
	Remove(w.Cluster, pods...)
	waiting := map[string]bool{}
	for _, pod := range pods {
		w.refund(pod)
		if pod.Node == "" {
			waiting[pod.Namespace+"/"+pod.Name] = true
		}
	}
	if len(waiting) > 0 {
		goes := func(p *live.Pending) bool { return waiting[p.Namespace+"/"+p.Name] }
		w.pending = slices.DeleteFunc(slices.Clone(w.pending), goes)
	}
}

// refund gives back the quota of a pod, which may be the cluster's own or a copy of one.
func (w *World) refund(pod placement.Pod) {
	if w.index.Has(live.Key{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}) {
		w.Quota.Release(pod.Namespace, pod.Name)
	} else if sample := w.index.Sample(pod); sample != nil {
		w.Quota.Refund(sample, 1)
	}
}

// stop removes pods, and lets those that wait have their room.
func (w *World) stop(pods []placement.Pod) {
	w.remove(pods)
	if slices.ContainsFunc(pods, func(pod placement.Pod) bool { return pod.Node != "" }) {
		w.schedule()
	}
}

// evict removes pods that others have preempted. Their controllers make them again.
func (w *World) evict(victims []placement.Pod) {
	Remove(w.Cluster, victims...)
	for _, victim := range victims {
		sample := w.index.Sample(victim)
		if sample == nil || victim.Terminating || victim.Assumed || victim.Owner.Kind == "DaemonSet" {
			w.Quota.Release(victim.Namespace, victim.Name)
		} else {
			w.wait(sample, victim.Name)
		}
	}
}

// wait adds a pending pod that is like a sample.
func (w *World) wait(sample *corev1.Pod, name string) placement.Pod {
	pod := *sample
	pod.Name = name
	p := live.NewPending(&pod)
	i, _ := slices.BinarySearchFunc(w.pending, p, (*live.Pending).Compare)
	w.pending = slices.Insert(slices.Clip(w.pending), i, p)
	return p.Pod
}

// mostCopies bounds the work for a count that is far past any cluster's.
const mostCopies = 1000

// copyPod adds up to n pending pods like a sample, as the quotas allow, and returns them.
func (w *World) copyPod(sample *corev1.Pod, n int) (added []placement.Pod) {
	n, _ = w.Quota.Check(sample, min(max(n, 0), mostCopies))
	for i := range n {
		added = append(added, w.wait(sample, sample.Name+"-"+strconv.Itoa(i)))
	}
	if n > 0 {
		w.Quota.Charge(sample, n)
		w.schedule()
	}
	return added
}

// schedule gives a node to each waiting pod that fits.
func (w *World) schedule() {
	var left []*live.Pending
	for len(w.pending) > 0 { // the pods that one evicts join the queue
		p := w.pending[0]
		w.pending = w.pending[1:]
		w.Quota.MakeClaims(p.Object)
		// The replicas of one ReplicaSet are alike, and stand together.
		isStuck := len(left) > 0 && p.Owner.Kind == "ReplicaSet" &&
			left[len(left)-1].Owner == p.Owner && left[len(left)-1].Namespace == p.Namespace
		if isStuck || !w.bind(p) {
			left = append(left, p)
		}
	}
	w.pending = left

	w.planned = slices.Clone(w.planned)
	for i, set := range w.planned {
		nodes := w.Cluster.Place(set).Nodes[0]
		_ = w.Cluster.Assume(set.Query, nodes...) // the nodes came from this cluster
		w.planned[i].Count -= len(nodes)
	}
}

// wantsRoom reports whether lack of room is all that is known to keep a pod waiting. One that
// had room in the cluster as it was given may be held by something that is not evaluated.
func (w *World) wantsRoom(p *live.Pending) bool {
	mayHoldIt := func(u placement.Unknown) bool {
		return u.Kind != placement.VolumeLimits && u.Kind != placement.DevicesInUse
	}
	if p.Query == nil || w.Quota.AwaitsClaims(p.Namespace, p.Name) {
		return false
	}
	return !slices.ContainsFunc(w.Cluster.NotEvaluated(p.Query), mayHoldIt) || w.given.Feasible(p.Query).Len() == 0
}

// bind reports whether a waiting pod gets a node, if need be by preemption.
func (w *World) bind(p *live.Pending) bool {
	if !w.wantsRoom(p) {
		return false
	}
	node, ok := w.Cluster.Best(p.Query)
	if !ok && w.index.MayOutrank(p.Priority) {
		node, ok = w.makeRoom(p)
	}
	if !ok {
		return false
	}
	return w.Cluster.Bind(p.Object, node) == nil
}

func (w *World) makeRoom(p *live.Pending) (node string, ok bool) {
	plan, victims := w.Cluster.Preempt(placement.PodSet{Query: p.Query, Count: 1})
	isPlanned := func(victim placement.Pod) bool { return victim.Assumed } // and has been judged
	if len(plan.Nodes[0]) == 0 || slices.ContainsFunc(victims, isPlanned) {
		return "", false
	}
	w.evict(victims)
	return plan.Nodes[0][0], true
}

// Remove takes pods out of a cluster, and frees their devices.
func Remove(c *placement.Cluster, pods ...placement.Pod) {
	for _, pod := range pods {
		c.Evict(pod.Namespace, pod.Name)
	}
}
