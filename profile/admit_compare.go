package profile

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/workload"
)

// alike compares quantities by value, and takes empty for absent.
func alike[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }

func sameButForMetadata(a, b *object) bool {
	rest := func(o *object) map[string]any {
		m := maps.Clone(o.Object)
		delete(m, "metadata")
		delete(m, "status")
		return m
	}
	return decode.Equal(rest(a), rest(b))
}

func sameButForRecord(a, b *object) bool {
	a, b = a.clone(), b.clone()
	a.removeAnnotation(RecordAnnotation)
	b.removeAnnotation(RecordAnnotation)
	return decode.Equal(a.Object, b.Object)
}

// sameSpec compares the whole of two pods.
func sameSpec(a, b *workload.PodSet) bool { return alike(a.Declared, b.Declared) && sameComputed(a, b) }

// samePods compares the pods that take a profile. A nil workload equals none.
func samePods(a, b *workload.Workload, same func(a, b *workload.PodSet) bool) bool {
	if a == nil || b == nil {
		return false
	}
	byName := map[string]*workload.PodSet{}
	for set := range modelPods(a) {
		byName[set.Name] = set
	}
	for set := range modelPods(b) {
		if other := byName[set.Name]; other == nil || !same(other, set) {
			return false
		}
		delete(byName, set.Name)
	}
	return len(byName) == 0
}

// samePlacement compares the fields into which a profile is injected.
func samePlacement(a, b *workload.PodSet) bool {
	x, y := a.Declared, b.Declared
	return maps.Equal(x.NodeSelector, y.NodeSelector) && alike(x.Tolerations, y.Tolerations) &&
		alike(requiredTerms(x), requiredTerms(y)) && alike(preferredTerms(x), preferredTerms(y)) && sameResources(a, b)
}

// keptBy reports whether a pod still has all the selectors and tolerations of r that it had before.
func (r *rules) keptBy(before, after *workload.PodSet) bool {
	for key := range r.NodeSelector {
		if before.Declared.NodeSelector[key] != after.Declared.NodeSelector[key] {
			return false
		}
	}
	return !slices.ContainsFunc(r.Tolerations, func(ours corev1.Toleration) bool {
		isOurs := func(t corev1.Toleration) bool { return sameToleration(t, ours) }
		return slices.ContainsFunc(before.Declared.Tolerations, isOurs) &&
			!slices.ContainsFunc(after.Declared.Tolerations, isOurs)
	})
}

func sameResources(a, b *workload.PodSet) bool {
	x, y := a.Declared, b.Declared
	return slices.EqualFunc(x.Containers, y.Containers, sameAmounts) &&
		slices.EqualFunc(x.InitContainers, y.InitContainers, sameAmounts) &&
		alike(x.Resources, y.Resources) && alike(x.ResourceClaims, y.ResourceClaims) && sameComputed(a, b)
}

// sameComputed compares the resources that the controller works out for the main container.
func sameComputed(a, b *workload.PodSet) bool {
	return a.Main < 0 || b.Main < 0 ||
		sameAmounts(a.Template.Spec.Containers[a.Main], b.Template.Spec.Containers[b.Main])
}

func sameAmounts(a, b corev1.Container) bool {
	return alike(a.Resources, b.Resources)
}
