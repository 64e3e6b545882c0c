package podspec

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// IsGPUTaint reports whether a taint's key is the name of a device.
func (c Catalog) IsGPUTaint(t corev1.Taint) bool { return c.IsDevice(corev1.ResourceName(t.Key)) }

// HintsAtGPUs is IsGPUTaint, and also takes in the taints that people make up, such as sku=gpu.
func (c Catalog) HintsAtGPUs(t corev1.Taint) bool {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" /.-_", r) }
	words := strings.FieldsFunc(strings.ToLower(t.Key+" "+t.Value), isSeparator)
	denies := slices.Contains(words, "no") || slices.Contains(words, "non") || t.Value == "false"
	return c.IsGPUTaint(t) || slices.Contains(words, "gpu") && !denies
}

// IsTransient reports whether a taint says that its node is out of order, or
// on its way in or out.
func IsTransient(t corev1.Taint) bool {
	switch t.Key {
	case "ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler",
		"karpenter.sh/disrupted", "karpenter.sh/disruption", "karpenter.sh/unregistered",
		"cloud.google.com/impending-node-termination",
		"amd-dcm", "amd-gpu-driver-upgrade", "amd-gpu-unhealthy":
		return true
	}
	switch Domain(t.Key) {
	case "node.kubernetes.io", "node.cloudprovider.kubernetes.io", "aws-node-termination-handler",
		"startup-taint.cluster-autoscaler.kubernetes.io", "status-taint.cluster-autoscaler.kubernetes.io":
		return true
	}
	name := t.Key[strings.LastIndex(t.Key, "/")+1:]
	return slices.ContainsFunc(outOfOrder, func(word string) bool { return strings.HasSuffix(name, word) })
}

// outOfOrder are the endings of the keys that operators and administrators make up for such taints.
var outOfOrder = []string{"not-ready", "unhealthy", "maintenance", "upgrade", "upgrading", "drain", "draining"}

// IsSystem reports whether a taint keeps its node for the cluster's own pods.
func IsSystem(t corev1.Taint) bool {
	if role, ok := strings.CutPrefix(t.Key, "node-role.kubernetes.io/"); ok {
		return slices.Contains([]string{"control-plane", "controlplane", "master", "etcd", "infra"}, role)
	}
	return t.Key == "CriticalAddonsOnly" || t.Key == "components.gke.io/gke-managed-components"
}

// IsTolerable reports whether a workload may be advised to tolerate a taint.
func IsTolerable(t corev1.Taint) bool { return !IsTransient(t) && !IsSystem(t) }

// Tolerates reports whether one toleration matches a taint.
func Tolerates(t corev1.Toleration, taint corev1.Taint) bool {
	return placement.Tolerates([]corev1.Toleration{t}, taint)
}

// TolerationFor returns the toleration to advise. That of a GPU taint takes
// any value, as platforms differ in it; another taint's value carries meaning.
func (c Catalog) TolerationFor(t corev1.Taint) corev1.Toleration {
	if c.IsGPUTaint(t) || t.Value == "" {
		return corev1.Toleration{Key: t.Key, Operator: corev1.TolerationOpExists, Effect: t.Effect}
	}
	return corev1.Toleration{Key: t.Key, Operator: corev1.TolerationOpEqual, Value: t.Value, Effect: t.Effect}
}

// NearToleration finds the toleration that was probably meant for a taint, and
// says why it does not match. The index is -1 if there is none.
func (c Catalog) NearToleration(tolerations []corev1.Toleration, taint corev1.Taint) (index int, why string) {
	for i, t := range tolerations {
		var differs string
		switch {
		case Tolerates(t, taint):
			continue
		case t.Key == taint.Key && t.Effect != "" && t.Effect != taint.Effect, t.Key == "":
			differs = fmt.Sprintf("the taint's effect is %s", taint.Effect)
		case t.Key == taint.Key && t.Operator == "" && t.Value == "":
			const reason = "without operator: Exists only an empty one is tolerated"
			differs = fmt.Sprintf("the taint's value is %q, and %s", taint.Value, reason)
		case t.Key == taint.Key:
			differs = fmt.Sprintf("the taint's value is %q, not %q", taint.Value, t.Value)
		case spelling.IsNear(t.Key, taint.Key), t.Key == taint.Key+"="+taint.Value,
			c.IsGPUTaint(corev1.Taint{Key: t.Key}) && IsTolerable(taint):
			differs = "the taint's key is " + taint.Key
		default:
			continue
		}
		return i, fmt.Sprintf("the toleration %s does not match: %s", TolerationYAML(t), differs)
	}
	return -1, ""
}

// TolerationPath returns the path of a toleration in a pod.
func TolerationPath(i int) string { return "spec.tolerations[" + strconv.Itoa(i) + "]" }

// TolerationYAML writes a toleration as it stands in a manifest.
func TolerationYAML(t corev1.Toleration) string {
	var fields []string
	add := func(name, value string) {
		if value != "" {
			fields = append(fields, EntryYAML(name, value))
		}
	}
	add("key", t.Key)
	add("operator", string(t.Operator))
	add("value", t.Value)
	add("effect", string(t.Effect))
	return "{" + strings.Join(fields, ", ") + "}"
}
