package rules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

func checkComparisons(c *Context, s *prepare.Set) {
	for _, r := range c.ownAffinity(s) {
		if r.Compares() {
			c.checkComparison(s, r)
		}
	}
}

func (c *Context) checkComparison(s *prepare.Set, r podspec.Requirement) {
	incomparable := c.View.Fleet.All().WhereLabel(r.Key, func(value string) bool { return !podspec.IsInteger(value) })
	path, edits := s.Path(r.Path()), fix.CompareInMiB(c.View.Catalog, r)
	switch number, err := strconv.ParseInt(r.Values[0], 10, 64); {
	case err != nil:
		c.report(path, fmt.Sprintf("%s matches no node, as %s is not an integer", r, r.Values[0]), c.prove(s, edits...))
	case len(incomparable) > 0:
		values, _ := incomparable.ValuesText(r.Key)
		c.report(path, fmt.Sprintf("%s never matches a value that is not an integer: %s", r, values),
			"give those nodes a bare integer, or match their values with operator: In")
	case number > 1 && len(edits) > 0:
		c.report(path, fmt.Sprintf("%s compares with %d MiB, not GiB", r, number), c.prove(s, edits...))
	}
}

func checkSpelling(c *Context, s *prepare.Set) {
	for _, r := range c.ownAffinity(s) {
		// One that is required and draws the pod to no node shows as a failure.
		if r.Site == podspec.InRequired && r.NeedsKey() || r.Key == corev1.LabelHostname {
			continue
		}
		by, ok := c.respell(r)
		if !ok || c.View.Pools().MayMeet(r.NodeSelectorRequirement) {
			continue
		}
		effect := "prefers"
		if !r.NeedsKey() {
			effect = "rules out"
		}
		c.report(s.Path(r.Path()), fmt.Sprintf("%s %s fewer nodes than it seems to: they spell it %s", r, effect, by),
			c.prove(s, fix.Replace(r, by, fix.Correction, "write it as the nodes do")))
	}
}

// respell returns a requirement that no node's label answers, in the nodes' spelling.
func (c *Context) respell(r podspec.Requirement) (podspec.Requirement, bool) {
	values := c.View.Fleet.Values(r.Key)
	if values == nil {
		key := c.respellKey(r.Key)
		return r.With(key, r.Values...), key != ""
	}
	for i, own := range r.Values {
		if values[own] != nil || r.Compares() {
			continue
		}
		isOther := func(value string) bool { return !slices.Contains(r.Values, value) }
		others := c.View.Fleet.All().WhereLabel(r.Key, isOther)
		one := r.With(r.Key, own)
		if n := fleet.Synonym(one, c.View.Catalog.Meaning(one), others); n != nil {
			return r.With(r.Key, slices.Replace(slices.Clone(r.Values), i, i+1, n.Labels[r.Key])...), true
		}
	}
	return r, false
}

// respellKey must be quick, as portable manifests name many keys that a cluster lacks.
func (c *Context) respellKey(own string) string {
	var alike []string
	for _, key := range c.View.Fleet.Keys() {
		if max(len(key)-len(own), len(own)-len(key)) <= 2 && key[0] == own[0] {
			alike = append(alike, key)
		}
	}
	if key := spelling.NearKey(own, alike); key != "" && spelling.IsNear(own, key) {
		return key
	}
	return ""
}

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
	if !c.View.HasNodes() || c.View.Fleet.HasLabel(key) || c.View.Pools().MayLabel(key) {
		return
	}
	var advice string
	if near := spelling.NearKey(key, c.View.Fleet.Keys()); near != "" {
		advice = text.Lines("use the label that the nodes have", "under "+s.Path(path)+":",
			podspec.EntryYAML("topologyKey", near))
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
