package simulate

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// placeDaemon places the pods of a DaemonSet, which need no choosing.
func (pl *planner) placeDaemon(set int) {
	part := pl.draft.Parts[set]
	filters := pl.now.Explain(part.Query)
	chosen := DaemonNodes(filters)
	pl.plan.Wanted[set] = chosen.Len()
	pl.plan.Nodes[set] = filters.Feasible.Names()
	pl.plan.Unknown = append(pl.plan.Unknown, filters.NotEvaluated...)
	if !pl.evict {
		return
	}
	var pods []placement.PodSet
	for _, name := range chosen.Without(filters.Feasible).Names() {
		if q, err := placement.Compile(pinned(part.Admitted, name)); err == nil {
			pods = append(pods, placement.PodSet{Query: q, Count: 1})
		}
	}
	pl.plan.Nodes[set] = append(pl.plan.Nodes[set], slices.Concat(pl.place(pods)...)...)
}

// pinned returns a pod held to one node, as a DaemonSet holds its pods.
func pinned(pod *corev1.Pod, node string) *corev1.Pod {
	byName := []corev1.NodeSelectorRequirement{podspec.Selector(metav1.ObjectNameField, node).NodeSelectorRequirement}
	out := *pod
	out.Spec.Affinity = new(*cmp.Or(pod.Spec.Affinity, &corev1.Affinity{}))
	out.Spec.Affinity.NodeAffinity = podspec.Requiring(corev1.NodeSelectorTerm{MatchFields: byName})
	return &out
}

// DaemonNodes returns the nodes on which a DaemonSet creates a pod.
func DaemonNodes(filters placement.Explanation) placement.NodeSet {
	return Passing(filters, func(kind placement.Kind) bool {
		return IsSelection(kind) || kind == placement.Cordon || kind == placement.Taint
	})
}

// Passing returns the nodes that no cause of some kinds rejects.
func Passing(filters placement.Explanation, counts func(placement.Kind) bool) placement.NodeSet {
	nodes := filters.Nodes
	for _, cause := range filters.Causes {
		if counts(cause.Kind) {
			nodes = nodes.Without(cause.Rejected)
		}
	}
	return nodes
}

// IsSelection reports whether a kind of cause is the pod's own choice of nodes.
func IsSelection(kind placement.Kind) bool {
	return kind == placement.NodeName || kind == placement.NodeSelector || kind == placement.NodeAffinity
}

// startDaemons gives the DaemonSets' pods to the nodes that were supplied without them.
func (w *World) startDaemons(view *state.View) {
	for _, daemon := range w.daemons {
		switch {
		case daemon.HasNoPods:
			_ = w.Cluster.Assume(daemon.Query, w.Cluster.Feasible(daemon.Query).Names()...) // they are its nodes
		case len(view.Fleet.Written) > 0 && !hidesAffinity(view, daemon):
			startDaemon(w.Cluster, daemon, view.Fleet.Written)
		}
	}
}

// hidesAffinity reports whether a DaemonSet that only its pods show runs on fewer nodes than they select.
func hidesAffinity(view *state.View, daemon *live.Daemon) bool {
	if view.Live.Controller(daemon.Key) != nil {
		return false
	}
	selected := DaemonNodes(view.Cluster.Explain(daemon.Query)).Names()
	selected = slices.DeleteFunc(selected, func(name string) bool { return !view.Fleet.Node(name).IsLive() })
	return view.Live.PodsOf(daemon.Key).Active < len(selected)
}

func startDaemon(c *placement.Cluster, daemon *live.Daemon, nodes []*fleet.Node) {
	feasible := c.Feasible(daemon.Query)
	var names []string
	for _, n := range nodes {
		if feasible.Has(n.Name) {
			names = append(names, n.Name)
		}
	}
	_ = c.Assume(daemon.Query, names...) // they are its nodes
}

// withoutDaemon returns the world without the pods that it has assumed for the object's running version.
func (w World) withoutDaemon(o *prepare.Object) World {
	i := slices.IndexFunc(w.daemons, func(daemon *live.Daemon) bool { return daemon.Key == o.Key() })
	if i < 0 {
		return w
	}
	w = w.fork()
	w.Cluster.Forget(w.daemons[i].Query)
	w.daemons = slices.Delete(slices.Clone(w.daemons), i, i+1)
	return w
}

// addDaemon has the nodes that a fix adds get the pods of an object, if it is a DaemonSet.
func (w *World) addDaemon(o *prepare.Object) {
	if len(o.Sets) == 1 && o.Sets[0].Source.PerNode && o.Sets[0].Query != nil {
		w.daemons = append(slices.Clip(w.daemons), &live.Daemon{Key: o.Key(), Query: o.Sets[0].Query})
	}
}

// coversNodes reports whether a DaemonSet has a pod on every node that it selects.
func (c *course) coversNodes() bool {
	query := c.set.Query
	if query == nil { // admission refuses the pod, but the controller has added its tolerations
		made := new(admission.Policies).Admit(c.set.Written, admission.Options{DaemonSet: true})
		query, _ = placement.Compile(cmp.Or(made.Pod, c.set.Written))
	}
	has := map[string]bool{}
	for _, pod := range c.kept {
		has[pod.Node] = true
	}
	lacks := func(node string) bool { return !has[node] }
	return query != nil && !slices.ContainsFunc(DaemonNodes(c.world.Cluster.Explain(query)).Names(), lacks)
}

// stallOfDaemon finds the old pods that wait for a new one beside them, for which their node has no room.
func (c *course) stallOfDaemon() []Stall {
	controller, query := c.trial.Object.Update.New, c.set.Query
	switch {
	case controller == nil || query == nil:
		return nil
	case controller.IsOnDelete():
		return []Stall{{Set: c.set.Index, Old: c.old, World: *c.world}}
	case !controller.Surges():
		return nil
	}
	if _, short := c.world.Quota.Check(c.set.Pod, 1); len(short) > 0 && c.trial.Before.admits(c.set, len(c.old)) {
		return []Stall{{Set: c.set.Index, Old: c.old, Quota: short, World: *c.world}}
	}
	alone, beside := c.trial.Before.Cluster.Feasible(query), c.world.Cluster.Feasible(query)
	stuck := slices.DeleteFunc(slices.Clone(c.old), func(old placement.Pod) bool {
		if !alone.Has(old.Node) || beside.Has(old.Node) {
			return true
		}
		next, err := placement.Compile(pinned(c.set.Pod, old.Node))
		if err != nil {
			return true
		}
		plan, _ := c.world.Cluster.Preempt(placement.PodSet{Query: next, Count: 1})
		return len(plan.Nodes[0]) > 0
	})
	if len(stuck) == 0 {
		return nil
	}
	return []Stall{{Set: c.set.Index, Old: stuck, World: *c.world}}
}

// Updated is [Trial.Placed], but for the nodes on which a DaemonSet's old pod stays.
func (t *Trial) Updated(s *prepare.Set) []string {
	stall := t.StallOf(s)
	if stall == nil || !s.Source.PerNode {
		return t.Placed(s)
	}
	if t.ReplacesNoPod(s) { // the old pods wait, and so name no node
		return t.Placed(s)[:max(len(t.Placed(s))-len(stall.Old), 0)]
	}
	stuck := map[string]bool{}
	for _, pod := range stall.Old {
		stuck[pod.Node] = true
	}
	return slices.DeleteFunc(slices.Clone(t.Placed(s)), func(node string) bool { return stuck[node] })
}

// WithCopies returns a fork of c with n more nodes, each with the pods of the DaemonSets.
func (t *Trial) WithCopies(c *placement.Cluster, like *fleet.Node, n int) *placement.Cluster {
	c = c.Fork()
	added := make([]*fleet.Node, n)
	for i := range n {
		fresh := like.DeepCopy()
		added[i] = &fleet.Node{Node: fresh}
		fresh.Name = "new-" + strconv.Itoa(i) + "." + like.Name
		if like.HasLabel(corev1.LabelHostname) {
			fresh.Labels[corev1.LabelHostname] = "hwfit-new-" + strconv.Itoa(i)
		}
		_ = c.Set(fresh) // a node that is refused leaves the pods unplaced
	}
	for _, daemon := range t.Before.daemons {
		startDaemon(c, daemon, added)
	}
	return c
}
