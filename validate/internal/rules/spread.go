package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

func checkSpread(c *Context, s *prepare.Set) {
	for i, spread := range s.Written.Spec.TopologySpreadConstraints {
		path := fmt.Sprintf("spec.topologySpreadConstraints[%d]", i)
		if spread.WhenUnsatisfiable == corev1.ScheduleAnyway {
			c.checkTopologyKey(s, path, spread.TopologyKey)
		}
		if len(spread.MatchLabelKeys) == 0 && !mayMatchItself(s, spread.LabelSelector) {
			message := "the spread over " + spread.TopologyKey +
				" does not count these pods, as its labelSelector does not match their labels"
			c.report(s.Path(path+".labelSelector"), message, selectOwnLabels(s))
		}
	}
	if a := s.Written.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		c.checkAntiAffinity(s, a.PodAntiAffinity)
	}
}

func (c *Context) checkAntiAffinity(s *prepare.Set, a *corev1.PodAntiAffinity) {
	check := func(term corev1.PodAffinityTerm, path string) {
		c.checkTopologyKey(s, path, term.TopologyKey)
		if term.LabelSelector == nil {
			const message = "an anti-affinity without a labelSelector matches no pod"
			c.report(s.Path(path+".labelSelector"), message, selectOwnLabels(s))
		}
	}
	const path = "spec.affinity.podAntiAffinity.%sDuringSchedulingIgnoredDuringExecution[%d]"
	for i, term := range a.RequiredDuringSchedulingIgnoredDuringExecution {
		check(term, fmt.Sprintf(path, "required", i))
	}
	for i, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
		check(term.PodAffinityTerm, fmt.Sprintf(path+".podAffinityTerm", "preferred", i))
	}
}

// checkTopologyKey reports a key that the nodes lack and should have. A portable
// manifest may well spread over zones on a cluster that has none.
func (c *Context) checkTopologyKey(s *prepare.Set, path, key string) {
	if !c.View.HasNodes() || c.View.Fleet.HasLabel(key) {
		return
	}
	var advice string
	if near := spelling.NearKey(key, c.View.Fleet.Keys()); near != "" {
		advice = text.Lines("use the label that the nodes have", podspec.EntryYAML("topologyKey", near))
	} else if key == corev1.LabelTopologyZone || key == corev1.LabelTopologyRegion || key == corev1.LabelHostname {
		return
	}
	c.report(s.Path(path+".topologyKey"), "no node has the label "+key+", so this keeps no pods apart", advice)
}

// mayMatchItself reports whether a selector may match the set's own pods.
func mayMatchItself(s *prepare.Set, selector *metav1.LabelSelector) bool {
	if selector == nil {
		return false
	}
	for key, value := range selector.MatchLabels {
		if s.Written.Labels[key] != value && !slices.Contains(s.Source.Varying, key) {
			return false
		}
	}
	varies := func(r metav1.LabelSelectorRequirement) bool { return slices.Contains(s.Source.Varying, r.Key) }
	if len(selector.MatchExpressions) == 0 || slices.ContainsFunc(selector.MatchExpressions, varies) {
		return true
	}
	parsed, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: selector.MatchExpressions})
	return err != nil || parsed.Matches(labels.Set(s.Written.Labels))
}

func selectOwnLabels(s *prepare.Set) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(s.Written.Labels)) {
		if !strings.HasSuffix(key, "-hash") {
			pairs = append(pairs, key+"="+s.Written.Labels[key])
		}
	}
	return "select labels that the pods have: " + text.Few(pairs, 4)
}
