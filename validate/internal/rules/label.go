package rules

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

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
	var incomparable []*fleet.Node
	for value, nodes := range c.View.Fleet.Values(r.Key) {
		if !podspec.IsInteger(value) {
			incomparable = append(incomparable, nodes...)
		}
	}
	path, edits := s.Path(r.Path()), fix.CompareInMiB(c.View.Catalog, r)
	switch number, err := strconv.ParseInt(r.Values[0], 10, 64); {
	case err != nil:
		c.report(path, fmt.Sprintf("%s matches no node, as %s is not an integer", r, r.Values[0]), c.prove(s, edits...))
	case len(incomparable) > 0:
		values := fleet.GroupsText(fleet.NodesOf(incomparable).GroupByLabel(r.Key))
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
		if !ok {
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
		var samples []*fleet.Node
		for value, nodes := range values {
			if !slices.Contains(r.Values, value) {
				samples = append(samples, nodes[0])
			}
		}
		one := r.With(r.Key, own)
		if n := fleet.Synonym(one, c.View.Catalog.Meaning(one), slices.Values(samples)); n != nil {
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
