package conformance

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
)

// podDraw draws pods that are mostly valid, so that one fault does not hide
// another.
type podDraw struct {
	t      *rapid.T
	faults bool
}

func (d podDraw) oneIn(n int) bool { return rapid.IntRange(1, n).Draw(d.t, "chance") == n }

// drawMostly draws a good value, or now and then a bad one.
func drawMostly[T any](d podDraw, good []T, bad ...T) T {
	if d.faults && len(bad) > 0 && d.oneIn(12) {
		good = bad
	}
	return rapid.SampledFrom(good).Draw(d.t, "value")
}

func drawUpTo[T any](d podDraw, n int, draw func() T) (items []T) {
	for range rapid.IntRange(0, n).Draw(d.t, "items") {
		items = append(items, draw())
	}
	return items
}

func drawMaybe[T any](d podDraw, good []T, bad ...T) *T {
	if !d.oneIn(3) {
		return nil
	}
	return new(drawMostly(d, good, bad...))
}

func (d podDraw) key() string {
	return drawMostly(d, []string{"app", "zone", "a.io/b"}, "", "A.io/b", "a b", "a/b/c", "-a")
}

func (d podDraw) value() string {
	return drawMostly(d, []string{"a", "16Gi", "7", ""}, "a b", "-1", "a/b")
}

func (d podDraw) labels() map[string]string {
	labels := map[string]string{}
	for _, key := range drawUpTo(d, 2, d.key) {
		labels[key] = d.value()
	}
	return labels
}

func (d podDraw) values(operator string) []string {
	switch {
	case d.faults && d.oneIn(12):
		return drawUpTo(d, 2, d.value)
	case operator == "Exists" || operator == "DoesNotExist":
		return nil
	}
	return []string{d.value()}
}

func (d podDraw) toleration() corev1.Toleration {
	t := corev1.Toleration{
		Key:      drawMostly(d, []string{"a", "nvidia.com/gpu", corev1.TaintNodeNotReady}, "", "a b"),
		Operator: drawMostly(d, []corev1.TolerationOperator{"", "Equal", "Exists"}, "exists", "Gt"),
		Effect:   drawMostly(d, []corev1.TaintEffect{"", "NoSchedule", "PreferNoSchedule", "NoExecute"}, "noSchedule"),
	}
	if t.Operator != "Exists" || d.faults && d.oneIn(8) {
		t.Value = d.value()
	} else if d.oneIn(8) {
		t.Key = ""
	}
	if t.Effect == "NoExecute" || d.faults && d.oneIn(4) {
		t.TolerationSeconds = drawMaybe(d, []int64{-1, 60, 600})
	}
	return t
}

func (d podDraw) nodeTerm() corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{
		MatchExpressions: drawUpTo(d, 2, func() corev1.NodeSelectorRequirement {
			op := drawMostly(d, []string{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"}, "", "Equal")
			return corev1.NodeSelectorRequirement{
				Key: d.key(), Operator: corev1.NodeSelectorOperator(op), Values: d.values(op),
			}
		}),
		MatchFields: drawUpTo(d, 1, func() corev1.NodeSelectorRequirement {
			return corev1.NodeSelectorRequirement{
				Key:      drawMostly(d, []string{"metadata.name"}, "name"),
				Operator: drawMostly(d, []corev1.NodeSelectorOperator{"In", "NotIn"}, "Exists"),
				Values:   drawMostly(d, [][]string{{"n.1"}}, nil, []string{"a", "b"}, []string{"N"}),
			}
		}),
	}
}

func (d podDraw) selector() *metav1.LabelSelector {
	if d.oneIn(5) {
		return nil
	}
	return &metav1.LabelSelector{MatchLabels: d.labels(), MatchExpressions: drawUpTo(d, 2, d.expression)}
}

func (d podDraw) expression() metav1.LabelSelectorRequirement {
	op := drawMostly(d, []metav1.LabelSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist"}, "Gt")
	return metav1.LabelSelectorRequirement{Key: d.key(), Operator: op, Values: d.values(string(op))}
}

func (d podDraw) keys() []string {
	if !d.oneIn(3) {
		return nil
	}
	return drawUpTo(d, 2, d.key)
}

func (d podDraw) podTerm() corev1.PodAffinityTerm {
	return corev1.PodAffinityTerm{
		TopologyKey: d.key(), LabelSelector: d.selector(), NamespaceSelector: d.selector(),
		Namespaces:     drawUpTo(d, 1, func() string { return drawMostly(d, []string{"ml"}, "", "ML", "a.b") }),
		MatchLabelKeys: d.keys(), MismatchLabelKeys: d.keys(),
	}
}

func (d podDraw) weight() int32 { return drawMostly(d, []int32{1, 100}, 0, 101) }

func (d podDraw) spread() corev1.TopologySpreadConstraint {
	policies := []corev1.NodeInclusionPolicy{"Honor", "Ignore"}
	actions := []corev1.UnsatisfiableConstraintAction{"DoNotSchedule", "ScheduleAnyway"}
	return corev1.TopologySpreadConstraint{
		MaxSkew: drawMostly(d, []int32{1, 3}, 0, -1), TopologyKey: d.key(),
		LabelSelector: d.selector(), MatchLabelKeys: d.keys(),
		WhenUnsatisfiable:  drawMostly(d, actions, ""),
		MinDomains:         drawMaybe(d, []int32{1, 3}, 0),
		NodeAffinityPolicy: drawMaybe(d, policies, "honor"), NodeTaintsPolicy: drawMaybe(d, policies, ""),
	}
}

func (d podDraw) amount(name corev1.ResourceName) resource.Quantity {
	switch name {
	case "cpu":
		return resource.MustParse(drawMostly(d, []string{"0", "500m", "1", "0.9999", "2", "8"}, "-1"))
	case "memory", "ephemeral-storage", "hugepages-2Mi":
		return resource.MustParse(drawMostly(d, []string{"0", "2Mi", "1Gi", "4Gi"}, "3Mi", "16m"))
	}
	return resource.MustParse(drawMostly(d, []string{"0", "1", "1000m", "4"}, "0.5", "0.9999", "-1"))
}

var drawnResources = []corev1.ResourceName{"cpu", "memory", "nvidia.com/gpu", "hugepages-2Mi", "ephemeral-storage"}

func (d podDraw) resources(names ...corev1.ResourceName) corev1.ResourceRequirements {
	r := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for range rapid.IntRange(0, 3).Draw(d.t, "resources") {
		name := drawMostly(d, names,
			"gpu", "pods", "requests.a.io/b", "kubernetes.io/a", "hugepages-x", "hugepages-0", "A.io/b", "amd.com/gpu")
		q := d.amount(name)
		switch rapid.IntRange(0, 5).Draw(d.t, "sides") {
		case 0, 1:
			r.Limits[name] = q
		case 2, 3:
			r.Requests[name], r.Limits[name] = q, q
		case 4:
			r.Requests[name] = q
		default:
			r.Requests[name], r.Limits[name] = q, d.amount(name)
		}
	}
	return r
}

// pod draws the containers of a pod, and leaves all else empty.
func (d podDraw) pod() *corev1.Pod {
	names := []string{"a", "b", "c", "d"}
	container := func() corev1.Container {
		name := names[0]
		names = names[1:]
		return corev1.Container{Name: name, Image: "image"}
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "pod", Namespace: "ml"}}
	pod.Spec.Containers = append([]corev1.Container{container()}, drawUpTo(d, 1, container)...)
	pod.Spec.InitContainers = drawUpTo(d, 2, container)
	for i := range pod.Spec.InitContainers {
		pod.Spec.InitContainers[i].RestartPolicy = drawMaybe(d, []corev1.ContainerRestartPolicy{"Always"})
	}
	return pod
}

func eachContainer(pod *corev1.Pod, edit func(*corev1.Container)) {
	for _, list := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range list {
			edit(&list[i])
		}
	}
}
