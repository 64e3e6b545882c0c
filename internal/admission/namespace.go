package admission

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/pod-security-admission/api"

	"github.com/hwfit/hwfit/internal/decode"
)

// The annotations of a namespace that reach its pods. Each is taken as a sign
// that the cluster runs the plugin that reads it.
const (
	upstreamSelector   = "scheduler.alpha.kubernetes.io/node-selector"
	openShiftSelector  = "openshift.io/node-selector"
	defaultTolerations = "scheduler.alpha.kubernetes.io/defaultTolerations"
	allowedTolerations = "scheduler.alpha.kubernetes.io/tolerationsWhitelist"
)

type namespaceRules struct {
	source              Source
	labels, annotations labels.Set

	selector          nodeSelector
	restricted        bool // whether it has either annotation on tolerations
	defaults, allowed []corev1.Toleration
	faults            []string          // of annotations that cannot be read
	security          *api.LevelVersion // nil if any pod will do
}

// A nodeSelector is one that every pod of a namespace is given.
type nodeSelector struct {
	source Source
	labels labels.Set
}

func parseNamespace(ns *corev1.Namespace) namespaceRules {
	rules := namespaceRules{
		source: Source{Kind: "Namespace", Name: ns.Name}, security: enforcedLevel(ns),
		labels: maps.Clone(ns.Labels), annotations: maps.Clone(ns.Annotations),
	}
	fault := func(annotation string, err error) {
		if err != nil {
			rules.faults = append(rules.faults, fmt.Sprintf("its annotation %s cannot be read: %v", annotation, err))
		}
	}
	for _, annotation := range [...]string{upstreamSelector, openShiftSelector} {
		if text, ok := ns.Annotations[annotation]; ok {
			selector, err := labels.ConvertSelectorToLabelsMap(text)
			rules.selector = nodeSelector{rules.source, selector}
			fault(annotation, err)
			break // the first, even if empty, switches OpenShift's off
		}
	}
	tolerations := func(annotation string) (list []corev1.Toleration) {
		if text := ns.Annotations[annotation]; text != "" {
			rules.restricted = true
			fault(annotation, decode.JSON([]byte(text), &list))
		}
		return list
	}
	rules.defaults, rules.allowed = tolerations(defaultTolerations), tolerations(allowedTolerations)
	return rules
}

func (a *admitter) namespaceDefaults(rules namespaceRules) {
	for _, fault := range rules.faults {
		a.refuse(rules.source, "metadata.namespace", "refuses every pod, as %s", fault)
	}
	a.selectNodes(rules.selector.source, rules.selector.labels)
	a.tolerate(rules.source, rules.defaults...)
	if rules.restricted && !isBestEffort(a.spec) {
		a.tolerate(rules.source, exists(corev1.TaintNodeMemoryPressure, corev1.TaintEffectNoSchedule))
	}
}

func isBestEffort(spec *corev1.PodSpec) bool {
	if hasPodLevel(spec) { // then the containers play no part
		spec = &corev1.PodSpec{Resources: spec.Resources}
	}
	u := newUsage(spec)
	return !slices.ContainsFunc(computeEntries, func(entry corev1.ResourceName) bool { return u.of(entry) > 0 })
}
