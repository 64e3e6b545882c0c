package podspec

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// ChangedFields returns the paths of the maps and lists in which an edit has changed
// what a pod asks for. Each is the field under which the new entry is written.
func ChangedFields(before, after *corev1.Pod) (paths []string) {
	note := func(path string, isSame bool) {
		if !isSame {
			paths = append(paths, path)
		}
	}
	same := equality.Semantic.DeepEqual
	a, b := &before.Spec, &after.Spec
	note("spec.nodeSelector", maps.Equal(a.NodeSelector, b.NodeSelector))
	note("spec.tolerations", same(a.Tolerations, b.Tolerations))
	for i := range min(len(a.ResourceClaims), len(b.ResourceClaims)) {
		note(fmt.Sprintf("spec.resourceClaims[%d]", i), same(a.ResourceClaims[i], b.ResourceClaims[i]))
	}
	for i := range min(len(a.TopologySpreadConstraints), len(b.TopologySpreadConstraints)) {
		path := fmt.Sprintf("spec.topologySpreadConstraints[%d]", i)
		note(path, same(a.TopologySpreadConstraints[i], b.TopologySpreadConstraints[i]))
	}
	if a.Resources != nil && b.Resources != nil {
		note("spec.resources.requests", same(a.Resources.Requests, b.Resources.Requests))
	}
	for c := range Containers(after) {
		if old, ok := Named(before, c.Name); ok {
			note(c.Path()+".resources.requests", same(old.Resources.Requests, c.Resources.Requests))
			note(c.Path()+".resources.limits", same(old.Resources.Limits, c.Resources.Limits))
			note(c.Path()+".resources.claims", same(old.Resources.Claims, c.Resources.Claims))
		}
	}
	return append(paths, changedTerms(before, after)...)
}

func changedTerms(before, after *corev1.Pod) (paths []string) {
	same := equality.Semantic.DeepEqual
	oldRequired, oldPreferred := NodeAffinity(before)
	required, preferred := NodeAffinity(after)
	if len(required) < len(oldRequired) {
		return []string{TermsPath}
	}
	for i, term := range required {
		if i >= len(oldRequired) || !same(oldRequired[i], term) {
			paths = append(paths, Requirement{Site: InRequired, Term: i}.listPath())
		}
	}
	for i, term := range preferred {
		if i >= len(oldPreferred) || !same(oldPreferred[i], term) {
			paths = append(paths, Requirement{Site: InPreferred, Term: i}.listPath())
		}
	}
	return paths
}
