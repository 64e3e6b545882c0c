package simulate

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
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

// WithCopies returns a fork of c with n more nodes.
func (t *Trial) WithCopies(c *placement.Cluster, like *fleet.Node, n int) *placement.Cluster {
	c = c.Fork()
	for i := range n {
		fresh := like.DeepCopy()
		fresh.Name = "new-" + strconv.Itoa(i) + "." + like.Name
		if like.HasLabel(corev1.LabelHostname) {
			fresh.Labels[corev1.LabelHostname] = "hwfit-new-" + strconv.Itoa(i)
		}
		_ = c.Set(fresh) // a node that is refused leaves the pods unplaced
	}
	return c
}
