package fleet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// drainedLabel is a label, so that a node that is supposed to be drained has a shape of its own.
const drainedLabel = "hwfit.io/drained"

// IsDrained reports whether the node comes from [Node.Drained].
func (n *Node) IsDrained() bool { return n.HasLabel(drainedLabel) }

// Drained returns the node as kubectl drain leaves it.
func (n *Node) Drained() *Node {
	out := *n
	out.Node = n.DeepCopy()
	out.Spec.Unschedulable = true
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if !slices.Contains(out.Spec.Taints, cordon) {
		out.Spec.Taints = append(out.Spec.Taints, cordon)
	}
	metav1.SetMetaDataLabel(&out.ObjectMeta, drainedLabel, "true")
	out.Shape = out.findShape()
	return &out
}

// Twin returns a new node like this one, which is in service even if this one is not.
func (n *Node) Twin(name string) *Node {
	out := *n
	out.Node = n.DeepCopy()
	out.Name = name
	if n.HasLabel(corev1.LabelHostname) {
		out.Labels[corev1.LabelHostname] = name
	}
	delete(out.Labels, drainedLabel)
	out.Spec.Unschedulable = false
	out.Spec.Taints = slices.DeleteFunc(out.Spec.Taints, podspec.IsTransient)
	out.Shape = out.findShape()
	return &out
}
