package admission

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

func quotaSource(q *corev1.ResourceQuota) Source {
	if q.Kind == clusterQuotaKind.Kind {
		return Source{Kind: q.Kind, Name: q.Name}
	}
	return Source{"ResourceQuota", orDefault(q.Namespace), q.Name}
}

func checkQuota(q *corev1.ResourceQuota) error {
	for _, name := range sortedNames(q.Spec.Hard) {
		if hard := q.Spec.Hard[name]; hard.Sign() < 0 {
			at := specPath.Child("hard").Key(string(name))
			return field.Invalid(at, quantity.Describe(hard), "must not be negative")
		}
	}
	return nil
}

// applied returns a copy of a quota. One without a status, as in a manifest, keeps
// that of the quota which it replaces, provided that it counts the same things.
func applied(q *corev1.ResourceQuota, present []*corev1.ResourceQuota) *corev1.ResourceQuota {
	q = q.DeepCopy()
	for _, old := range present {
		if old.Name == q.Name && len(q.Status.Used) == 0 && reflect.DeepEqual(scopesOf(old), scopesOf(q)) {
			q.Status = old.Status
		}
	}
	return q
}

// capped returns the thousandths of an amount in a quota, where a huge one is a
// way to write "no limit".
func capped(q resource.Quantity) int64 { return max(quantity.Saturated(q), 0) }

// IgnoredLimits returns the entries of a quota that look as if they limited a
// device or huge pages, but that the API server never counts, sorted.
func IgnoredLimits(q *corev1.ResourceQuota) (ignored []corev1.ResourceName) {
	for _, entry := range sortedNames(q.Spec.Hard) {
		text, isLimit := strings.CutPrefix(string(entry), "limits.")
		name := corev1.ResourceName(text)
		// Other entries with a slash count objects, storage or device classes.
		other := strings.HasPrefix(text, "count/") ||
			strings.Contains(text, ".k8s.io/") || strings.Contains(text, "openshift.io/")
		if resources.IsExtended(name) && !other || isLimit && resources.IsHugePages(name) {
			ignored = append(ignored, entry)
		}
	}
	return ignored
}

// computeEntries are those for which a quota makes every container state an amount.
var computeEntries = []corev1.ResourceName{
	"cpu", "limits.cpu", "limits.memory", "memory", "requests.cpu", "requests.memory",
}

// checkQuotaFields refuses a container that leaves out CPU or memory that a
// quota counts.
func (a *admitter) checkQuotaFields(quotas []*corev1.ResourceQuota) {
	if hasPodLevel(a.spec) {
		return
	}
	for _, q := range quotas {
		for _, entry := range computeEntries {
			if _, counted := q.Spec.Hard[entry]; counted && counts(q, a.spec) {
				a.requireEntry(quotaSource(q), entry)
			}
		}
	}
}

func (a *admitter) requireEntry(quota Source, entry corev1.ResourceName) {
	name, isLimit := parseEntry(entry)
	side := "request"
	if isLimit {
		side = "limit"
	}
	for c, at := range allContainers(a.spec) {
		_, limited := c.Resources.Limits[name]
		_, requested := c.Resources.Requests[name]
		if limited || requested && !isLimit {
			continue
		}
		at := at.Child("resources", side+"s").Key(string(name))
		a.refuse(quota, at.String(), "counts %s, so container %s must have a %s %s", entry, c.Name, name, side)
	}
}

// checkCriticalQuota refuses a pod of a system-critical class that no quota is scoped to.
func (a *admitter) checkCriticalQuota(quotas []*corev1.ResourceQuota) {
	class, namespace := a.spec.PriorityClassName, orDefault(a.Pod.Namespace)
	if systemClasses[class] == nil || namespace == metav1.NamespaceSystem {
		return
	}
	namesClass := func(scope scope) bool {
		return scope.ScopeName == corev1.ResourceQuotaScopePriorityClass && inScope(scope, a.spec)
	}
	covers := func(q *corev1.ResourceQuota) bool { return slices.ContainsFunc(scopesOf(q), namesClass) }
	if slices.ContainsFunc(quotas, covers) {
		return
	}
	const format = "GKE creates a pod of the class %s only under a ResourceQuota scoped to that class, " +
		"and the namespace %s has none"
	a.Refusals = append(a.Refusals, Refusal{
		Source:  Source{Kind: "ResourceQuota"},
		Field:   "spec.priorityClassName",
		Message: fmt.Sprintf(format, class, namespace),
		Fix:     fmt.Sprintf(criticalQuotaFix, namespace, class),
	})
}

const criticalQuotaFix = `add this quota
apiVersion: v1
kind: ResourceQuota
metadata: {name: %[2]s, namespace: %[1]s}
spec:
  hard: {pods: 1k}
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [%[2]s]}]}`

type scope = corev1.ScopedResourceSelectorRequirement

// scopesOf returns the scopes of a quota, in whichever way it writes them.
func scopesOf(q *corev1.ResourceQuota) (scopes []scope) {
	for _, name := range q.Spec.Scopes {
		scopes = append(scopes, scope{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	if q.Spec.ScopeSelector != nil {
		scopes = append(scopes, q.Spec.ScopeSelector.MatchExpressions...)
	}
	return scopes
}

func isScoped(q *corev1.ResourceQuota) bool { return len(scopesOf(q)) > 0 }

// counts reports whether a quota counts an admitted pod, which must be in all its scopes.
func counts(q *corev1.ResourceQuota, spec *corev1.PodSpec) bool {
	return !slices.ContainsFunc(scopesOf(q), func(scope scope) bool { return !inScope(scope, spec) })
}

// inScope reads the operator only for a priority class, as the API server does.
func inScope(scope scope, spec *corev1.PodSpec) bool {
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
