package profile

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/workload"
)

// checkWritable refuses a pod set whose object has no place for what the edits wrote.
func (in *injection) checkWritable(set *workload.PodSet, edits *podEdits) {
	written := []struct {
		part   workload.Part
		edited bool
	}{
		{workload.PartResources, edits.Requests != nil || edits.Limits != nil},
		{workload.PartNodeSelector, edits.NodeSelector != nil},
		{workload.PartTolerations, edits.Tolerations != nil},
		{workload.PartAffinity, edits.Required != nil || edits.Preferred != nil},
		{workload.PartResourceClaims, edits.PodClaim != nil || edits.ContainerClaim != nil},
	}
	for _, w := range written {
		if reason, readOnly := set.ReadOnly[w.part]; readOnly && w.edited {
			in.refuse(refusal(OriginConflict, annotationPath(NameAnnotation), field.OmitValueType{},
				"profile %s cannot set the %s of the pod set %s: %s", in.rules, w.part, set.Name, reason))
			return
		}
	}
}

// withInheritedResources adds to f what the main container inherits, where a write would hide that.
func (f fill) withInheritedResources(obj map[string]any, set *workload.PodSet) fill {
	_, exists := set.Resources.Get(obj)
	hides := exists || len(f.requests)+len(f.limits) > 0
	if !hides || !slices.Contains(set.Replaced, workload.PartResources) {
		return f
	}
	have := &set.Declared.Containers[set.Main].Resources
	for name, q := range have.Requests {
		f.requests.inherit(obj, set.Resources.Child(requests), string(name), q.String())
	}
	for name, q := range have.Limits {
		f.limits.inherit(obj, set.Resources.Child(limits), string(name), q.String())
	}
	return f
}

// withInheritedSelector adds to p the selector that the pod inherits, where writing p would hide that.
func (p pairs) withInheritedSelector(obj map[string]any, set *workload.PodSet) pairs {
	if len(p) == 0 || !slices.Contains(set.Replaced, workload.PartNodeSelector) {
		return p
	}
	p = maps.Clone(p)
	for key, value := range set.Declared.NodeSelector {
		p.inherit(obj, set.Spec.Child("nodeSelector"), key, value)
	}
	return p
}

// inherit adds a pair, unless the object's own map at the location has the key.
func (p pairs) inherit(obj map[string]any, at workload.Location, key, value string) {
	if _, own := at.Child(key).Get(obj); !own {
		p[key] = value
	}
}
