package workload

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// KServe's LLMInferenceService, Moreh and Argo expand what is written in double braces.

func isExpression(text string) bool { return strings.Contains(text, "{{") }

func holdsExpression(value any) bool {
	text, _ := json.Marshal(value) // JSON cannot hold two opening braces in a row outside a string
	return isExpression(string(text))
}

// dropExpressions takes out of Template the scheduling fields and labels that
// hold an expression, which only the controller can expand.
func (b *builder) dropExpressions(s *PodSet) {
	drop := func(name string, value any) bool {
		if !holdsExpression(value) {
			return false
		}
		reason := name + " holds a template expression, which the controller expands"
		b.Caveats = append(b.Caveats, Caveat{Path: field.NewPath(s.FieldPath("spec." + name)), Reason: reason})
		return true
	}
	spec := &s.Template.Spec
	if drop("nodeSelector", spec.NodeSelector) {
		spec.NodeSelector = maps.Clone(spec.NodeSelector)
		maps.DeleteFunc(spec.NodeSelector, func(k, v string) bool { return isExpression(k) || isExpression(v) })
	}
	clearIf(drop, "affinity", &spec.Affinity)
	clearIf(drop, "tolerations", &spec.Tolerations)
	clearIf(drop, "topologySpreadConstraints", &spec.TopologySpreadConstraints)
	clearIf(drop, "nodeName", &spec.NodeName)
	clearIf(drop, "schedulerName", &spec.SchedulerName)
	clearIf(drop, "priorityClassName", &spec.PriorityClassName)
	clearIf(drop, "runtimeClassName", &spec.RuntimeClassName)
	clearIf(drop, "schedulingGates", &spec.SchedulingGates)

	hasNoClaims := clearIf(drop, "resourceClaims", &spec.ResourceClaims)
	spec.Containers = withoutExpressions(spec.Containers, "container", hasNoClaims)
	spec.InitContainers = withoutExpressions(spec.InitContainers, "init-container", hasNoClaims)

	isUnknown := func(v corev1.Volume) bool {
		isClaim := v.PersistentVolumeClaim != nil || v.Ephemeral != nil
		return isClaim && drop("volumes", v.VolumeSource)
	}
	spec.Volumes = slices.DeleteFunc(slices.Clone(spec.Volumes), isUnknown)

	for _, key := range slices.Sorted(maps.Keys(s.Template.Labels)) {
		if isExpression(key) || isExpression(s.Template.Labels[key]) {
			s.vary(key)
		}
	}
}

// clearIf clears a field of a pod if drop says so, and reports whether it did.
func clearIf[T any](drop func(name string, value any) bool, name string, value *T) bool {
	dropped := drop(name, *value)
	if dropped {
		var zero T
		*value = zero
	}
	return dropped
}

// withoutExpressions returns some containers with stand-ins for the names that are expressions.
func withoutExpressions(containers []corev1.Container, prefix string, dropClaims bool) []corev1.Container {
	hasExpression := func(c corev1.Container) bool { return isExpression(c.Name) }
	if !dropClaims && !slices.ContainsFunc(containers, hasExpression) {
		return containers
	}
	containers = slices.Clone(containers)
	for i := range containers {
		if hasExpression(containers[i]) {
			containers[i].Name = ""
		}
		if dropClaims {
			containers[i].Resources.Claims = nil
		}
	}
	return withNames(containers, prefix)
}
