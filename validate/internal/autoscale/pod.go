package autoscale

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// A Pod is one that waits for a node, parsed.
type Pod struct {
	spec     *corev1.PodSpec
	requests resources.List // with its own slot among the node's pods
	// terms are the alternatives of its required node affinity, each with its nodeSelector.
	terms     []term
	preferred []term // the heaviest first
	hasFields bool   // a required term has matchFields
	daemons   []*live.Daemon
}

// NewPod parses an admitted pod, which will share its node with the pods of some DaemonSets.
func NewPod(pod *corev1.Pod, daemons []*live.Daemon) *Pod {
	p := &Pod{spec: &pod.Spec, daemons: daemons}
	requests, _ := resources.Requests(&pod.Spec) // the pod has been compiled
	p.requests = slices.DeleteFunc(requests, func(a resources.Amount) bool { return a.Milli == 0 })
	p.requests = append(p.requests, resources.Amount{Name: corev1.ResourcePods, Milli: podspec.Unit})
	slices.SortFunc(p.requests, devicesFirst)

	var selector []corev1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
		selector = append(selector, podspec.Selector(key, pod.Spec.NodeSelector[key]).NodeSelectorRequirement)
	}
	required, preferred := podspec.NodeAffinity(pod)
	if len(required) == 0 {
		p.terms = []term{newTerm(selector)}
	}
	for _, t := range required {
		p.hasFields = p.hasFields || len(t.MatchFields) > 0
		if !podspec.IsEmpty(t) && !namesNodes(t) {
			p.terms = append(p.terms, newTerm(slices.Concat(selector, t.MatchExpressions)))
		}
	}
	if len(preferred) > 0 {
		byWeight := func(a, b corev1.PreferredSchedulingTerm) int { return cmp.Compare(b.Weight, a.Weight) }
		for _, t := range slices.SortedStableFunc(slices.Values(preferred), byWeight) {
			p.preferred = append(p.preferred, newTerm(t.Preference.MatchExpressions))
		}
	}
	return p
}

// devicesFirst puts the requests that explain most before the others.
func devicesFirst(a, b resources.Amount) int {
	slashes := func(a resources.Amount) int { return strings.Count(string(a.Name), "/") }
	return cmp.Or(slashes(b)-slashes(a), cmp.Compare(a.Name, b.Name))
}

// namesNodes reports whether a term holds a pod to nodes that exist.
func namesNodes(t corev1.NodeSelectorTerm) bool {
	isIn := func(r corev1.NodeSelectorRequirement) bool { return r.Operator == corev1.NodeSelectorOpIn }
	return slices.ContainsFunc(t.MatchFields, isIn)
}

// topologyKeys returns the labels by whose values the pod's hard rules count other pods.
func (p *Pod) topologyKeys() (keys []string) {
	for _, spread := range p.spec.TopologySpreadConstraints {
		if spread.WhenUnsatisfiable == corev1.DoNotSchedule {
			keys = append(keys, canonical(spread.TopologyKey))
		}
	}
	var terms []corev1.PodAffinityTerm
	if a := p.spec.Affinity; a != nil && a.PodAffinity != nil {
		terms = a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if a := p.spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		terms = slices.Concat(terms, a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	for _, t := range terms {
		keys = append(keys, canonical(t.TopologyKey))
	}
	return keys
}

// IsSelfContained reports whether labels, taints and resources are all that the pod asks of a node.
func (p *Pod) IsSelfContained() bool {
	hasClaim := func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }
	hasHostPort := func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool {
			return port.HostPort != 0 || p.spec.HostNetwork
		})
	}
	return len(p.topologyKeys())+len(p.spec.ResourceClaims) == 0 && !slices.ContainsFunc(p.spec.Volumes, hasClaim) &&
		!slices.ContainsFunc(p.spec.Containers, hasHostPort) && !slices.ContainsFunc(p.spec.InitContainers, hasHostPort)
}
