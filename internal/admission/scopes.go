package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

func isScoped(q *corev1.ResourceQuota) bool {
	return len(q.Spec.Scopes) > 0 || q.Spec.ScopeSelector != nil && len(q.Spec.ScopeSelector.MatchExpressions) > 0
}

// counts reports whether a quota counts an admitted pod, which must be in all its scopes.
func counts(q *corev1.ResourceQuota, spec *corev1.PodSpec) bool {
	for _, name := range q.Spec.Scopes {
		scope := corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists}
		if !inScope(scope, spec) {
			return false
		}
	}
	return q.Spec.ScopeSelector == nil || !slices.ContainsFunc(q.Spec.ScopeSelector.MatchExpressions,
		func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(scope, spec) })
}

// inScope reads the operator only for a priority class, as the API server does.
func inScope(scope corev1.ScopedResourceSelectorRequirement, spec *corev1.PodSpec) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopeBestEffort:
		return isBestEffort(spec)
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !isBestEffort(spec)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return crossesNamespaces(spec.Affinity)
	case corev1.ResourceQuotaScopePriorityClass:
		class := spec.PriorityClassName
		switch listed := class != "" && slices.Contains(scope.Values, class); scope.Operator {
		case corev1.ScopeSelectorOpExists:
			return class != ""
		case corev1.ScopeSelectorOpDoesNotExist:
			return class == ""
		case corev1.ScopeSelectorOpIn:
			return listed
		case corev1.ScopeSelectorOpNotIn:
			return !listed
		}
	}
	return false
}

func crossesNamespaces(a *corev1.Affinity) bool {
	crosses := func(t corev1.PodAffinityTerm) bool { return len(t.Namespaces) > 0 || t.NamespaceSelector != nil }
	weightedCrosses := func(t corev1.WeightedPodAffinityTerm) bool { return crosses(t.PodAffinityTerm) }
	anyCrosses := func(p *corev1.PodAffinity) bool {
		return p != nil && (slices.ContainsFunc(p.RequiredDuringSchedulingIgnoredDuringExecution, crosses) ||
			slices.ContainsFunc(p.PreferredDuringSchedulingIgnoredDuringExecution, weightedCrosses))
	}
	return a != nil && (anyCrosses(a.PodAffinity) || anyCrosses((*corev1.PodAffinity)(a.PodAntiAffinity)))
}
