package rules

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

func checkVendor(c *Context, s *prepare.Set) {
	catalog, name := c.View.Catalog, s.Request.Device
	if name == "" || c.outcome(s).Placed > 0 {
		return // or some node has both
	}
	own := catalog.Resource(name).Vendor
	isOther := func(r podspec.Requirement) bool { return cmp.Or(catalog.Vendor(r), own) != own }
	if r, ok := podspec.Binding(s.Pod, isOther); ok && own != "" {
		other := string(catalog.Vendor(r))
		rename := fix.RenameResource(name, corev1.ResourceName(other+".com/gpu"), fix.Correction, "")
		message := c.pod(s, "asks for %s, but selects %s nodes by %s", name, strings.ToUpper(other), r)
		c.report(s.Path(r.Path()), message, c.prove(s, rename, fix.Remove(r, fix.Drastic)))
	}
}

func (c *Context) namesModel(r podspec.Requirement) bool {
	return r.Operator != corev1.NodeSelectorOpExists && c.View.Catalog.NamesHardware(r.Key)
}

func checkAnyModel(c *Context, s *prepare.Set) {
	name := s.Request.Device
	// A queue picks the flavor, and a profile's need says which models will do.
	if name == "" || s.Source.PerNode || c.Object.Workload.Queue != "" || c.Object.HasNeed() {
		return
	}
	if _, named := podspec.Binding(s.Pod, c.namesModel); named || len(c.View.Fleet.Devices()[name].Kinds) < 2 {
		return
	}
	kinds := slices.DeleteFunc(slices.Clone(c.View.Fleet.Devices()[name].Kinds), func(g fleet.Group) bool {
		severalShares := s.Request.Count > 1 && g.Nodes.First().Shares(name) // they have a rule of their own
		return severalShares || !c.mayUse(s, g.Nodes)
	})
	if len(kinds) > 1 {
		c.reportKinds(s, kinds)
	}
}

// modelHint returns the models that a pod names without requiring them, and says how it does.
func (c *Context) modelHint(s *prepare.Set) (models []string, note string) {
	affinity := c.ownAffinity(s)
	i := slices.IndexFunc(affinity, c.namesModel)
	if i < 0 {
		return nil, ""
	}
	r := affinity[i]
	if r.NeedsKey() {
		models = c.View.Catalog.Meaning(r).Models
	}
	if r.Site == podspec.InPreferred {
		return models, r.String() + " is only preferred"
	}
	return models, r.String() + " is in one of several nodeSelectorTerms, of which any one will do"
}

func (c *Context) reportKinds(s *prepare.Set, kinds []fleet.Group) {
	name := s.Request.Device
	hinted, note := c.modelHint(s)
	// The example is the model that the pod hints at, or else a whole GPU.
	rank := func(g fleet.Group) int {
		switch n := g.Nodes.First(); {
		case n.Shares(name):
			return 2
		case n.MayBe(hinted):
			return 0
		}
		return 1
	}
	slices.SortStableFunc(kinds, func(a, b fleet.Group) int { return rank(a) - rank(b) })

	var edits []fix.Edit
	for i, kind := range kinds[:min(len(kinds), 8)] {
		n := kind.Nodes.First()
		kinds[i].Key = cmp.Or(n.Labels[n.Device.Key], n.Model())
		if n.Shares(name) {
			kinds[i].Key += " as " + n.UnitText()
		}
		sharesLabel := func(g fleet.Group) bool {
			return g.Nodes.First() != n && g.Nodes.First().ModelLabel() == n.ModelLabel()
		}
		if len(edits) < 3 && n.ModelLabel() != "" && !slices.ContainsFunc(kinds, sharesLabel) {
			const sentence = "name the model that it needs in a nodeSelector, such as this one"
			edits = append(edits, fix.AddSelector(n.Device.Key, n.Labels[n.Device.Key], sentence))
		}
	}
	if len(edits) == 0 {
		nodes := kinds[0].Nodes
		example := nodes.First().Hardware(name)
		others := c.View.Fleet.Offering()[name].Where(func(n *fleet.Node) bool { return n.Hardware(name) != example })
		edits = fix.SelectOnly(nodes, others, "name the kind that it needs in a nodeSelector, such as this one")
	}
	headline := c.pod(s, "asks for %s and requires no model, so it may get any of %d kinds of GPU", name, len(kinds))
	c.report(s.RequestPath(name), text.Lines(headline, fleet.GroupsText(kinds), note), c.prove(s, edits...))
}
