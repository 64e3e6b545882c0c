package simulate

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/text"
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
			startDaemon(w.Cluster, daemon, text.Each(view.Fleet.Written, func(n *fleet.Node) string { return n.Name }))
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

func unsureDaemons(view *state.View) []*live.Daemon {
	return slices.DeleteFunc(slices.Clone(view.Daemons), func(d *live.Daemon) bool { return !hidesAffinity(view, d) })
}

// startDaemon gives a DaemonSet's pod to those of some nodes that can take it.
func startDaemon(c *placement.Cluster, daemon *live.Daemon, nodes []string) {
	feasible := c.Feasible(daemon.Query)
	takers := slices.DeleteFunc(slices.Clone(nodes), func(name string) bool { return !feasible.Has(name) })
	_ = c.Assume(daemon.Query, takers...) // they are its nodes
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
		daemon := &live.Daemon{Key: o.Key(), Pod: o.Sets[0].Pod, Query: o.Sets[0].Query}
		w.daemons = append(slices.Clip(w.daemons), daemon)
	}
}

// coversNodes reports whether a DaemonSet has one of some pods on every node that it selects.
func (w World) coversNodes(s *prepare.Set, pods []placement.Pod) bool {
	query := s.Query
	if query == nil { // admission refuses the pod, but the controller still chooses its nodes
		query = live.DaemonQuery(s.Written)
	}
	has := map[string]bool{}
	for _, pod := range pods {
		has[pod.Node] = true
	}
	lacks := func(node string) bool { return !has[node] }
	return query != nil && !slices.ContainsFunc(DaemonNodes(w.Cluster.Explain(query)).Names(), lacks)
}

// WithCopies returns a fork of c with n more nodes, each with the pods of the DaemonSets.
func (t *Trial) WithCopies(c *placement.Cluster, like *fleet.Node, n int) *placement.Cluster {
	c = c.Fork()
	added := make([]string, n)
	for i := range n {
		fresh := like.DeepCopy()
		fresh.Name = "new-" + strconv.Itoa(i) + "." + like.Name
		added[i] = fresh.Name
		if like.HasLabel(corev1.LabelHostname) {
			fresh.Labels[corev1.LabelHostname] = "hwfit-new-" + strconv.Itoa(i)
		}
		_ = c.Set(fresh) // a node that is refused leaves the pods unplaced
		c.CopyDevices(like.Name, fresh.Name)
	}
	for _, daemon := range t.Before.daemons {
		startDaemon(c, daemon, added)
	}
	return c
}
