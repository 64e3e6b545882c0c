package profile

import (
	"bytes"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/workload"
)

// equal is a quicker [reflect.DeepEqual] for unstructured values.
func equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case string:
		return a == b
	}
	return reflect.DeepEqual(a, b)
}

// alike compares quantities by value, and takes empty for absent.
func alike[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }

func sameButForMetadata(a, b *object) bool {
	rest := func(o *object) map[string]any {
		m := maps.Clone(o.Object)
		delete(m, "metadata")
		delete(m, "status")
		return m
	}
	return equal(rest(a), rest(b))
}

func sameButForRecord(a, b *object) bool {
	a, b = a.clone(), b.clone()
	a.removeAnnotation(RecordAnnotation)
	b.removeAnnotation(RecordAnnotation)
	return equal(a.Object, b.Object)
}

// sameSpecs compares the whole of the pods that take a profile, but for the
// fields that blank, if any, clears. Where only their outlines can be read, those
// decide: a fault elsewhere must not make an edit of a scaling.
func (s *Set) sameSpecs(a, b *object, blank func(*corev1.PodSpec)) bool {
	x, errX := s.options.Workloads.Read(a.Unstructured, s.options.Namespace)
	y, errY := s.options.Workloads.Read(b.Unstructured, s.options.Namespace)
	if errX != nil || errY != nil {
		x, _ = s.outline(a, nil)
		y, _ = s.outline(b, nil)
	}
	return samePods(x, y, func(a, b *workload.PodSet) bool {
		podA, podB := *a.Declared, *b.Declared
		if blank != nil {
			blank(&podA)
			blank(&podB)
		}
		return sameSpec(&podA, &podB) && sameComputed(a, b)
	})
}

func sameSpec(a, b *corev1.PodSpec) bool {
	// Equal wire forms settle it in a fraction of the time that reflection takes.
	x, errX := a.Marshal()
	y, errY := b.Marshal()
	return errX == nil && errY == nil && bytes.Equal(x, y) || alike(a, b)
}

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
	speltAlike := func(a, b corev1.Toleration) bool { return a.Operator == b.Operator && sameToleration(a, b) }
	return maps.Equal(x.NodeSelector, y.NodeSelector) && slices.EqualFunc(x.Tolerations, y.Tolerations, speltAlike) &&
		slices.EqualFunc(requiredTerms(x), requiredTerms(y), sameTerm) &&
		slices.EqualFunc(preferredTerms(x), preferredTerms(y), samePreference) && sameResources(a, b)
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
		return slices.ContainsFunc(before.Declared.Tolerations, isOurs) && !slices.ContainsFunc(after.Declared.Tolerations, isOurs)
	})
}

func sameResources(a, b *workload.PodSet) bool {
	x, y := a.Declared, b.Declared
	return slices.EqualFunc(x.Containers, y.Containers, sameAmounts) && slices.EqualFunc(x.InitContainers, y.InitContainers, sameAmounts) &&
		alike(x.Resources, y.Resources) && sameComputed(a, b)
}

// sameComputed compares the resources that the controller works out for the main container.
func sameComputed(a, b *workload.PodSet) bool {
	return a.Main < 0 || b.Main < 0 || sameAmounts(a.Template.Spec.Containers[a.Main], b.Template.Spec.Containers[b.Main])
}

func sameAmounts(a, b corev1.Container) bool {
	same := func(x, y resource.Quantity) bool { return milli(x) == milli(y) }
	return maps.EqualFunc(a.Resources.Requests, b.Resources.Requests, same) && maps.EqualFunc(a.Resources.Limits, b.Resources.Limits, same)
}
