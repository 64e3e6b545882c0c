package rules

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/nodepool"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/explain"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/verdict"
)

// explained returns the explanations of the failures that have a verdict.
func (c *Context) explained(v verdict.Verdict) (all []explain.Explanation) {
	for i, f := range c.Trial.Failures {
		if c.Outcome.Failures[i] == v {
			all = append(all, c.Explainer.Explain(f))
		}
	}
	return all
}

func checkNever(c *Context) {
	const hint = "if a pool scales from zero, write it as one Node annotated " + nodepool.CountAnnotation
	for _, why := range c.explained(verdict.Never) {
		message := text.Lines(why.Headline, why.Evidence)
		if why.MayLackPool {
			message = text.Lines(message, hint)
		}
		c.report(why.Path, message, c.withOtherProfile(why))
	}
}

func checkBusy(c *Context) {
	for _, why := range c.explained(verdict.Busy) {
		c.report(why.Path, text.Lines(why.Headline, why.Evidence), c.withOtherProfile(why))
	}
}

// checkUnread reports a workload in which no pod was found, for a reason.
func checkUnread(c *Context) {
	if w := c.Object.Workload; w != nil && len(w.PodSets) == 0 {
		for _, caveat := range w.Caveats {
			c.report(prepare.PathOr(caveat.Path, "spec"), "not evaluated: "+caveat.Reason, "")
		}
	}
}

func checkUnknown(c *Context) {
	checkUnread(c)
	var path string
	var message, fixes []string
	for _, s := range c.Outcome.Sets {
		decides := c.View.HasNodes() && s.Verdict == verdict.Unknown
		for _, u := range s.Unknowns {
			line := "not evaluated: " + u.What
			if !u.Always && !decides || slices.Contains(message, line) {
				continue
			}
			if message == nil {
				path = u.Path
			}
			message = append(message, line)
			if !slices.Contains(fixes, u.Fix) {
				fixes = append(fixes, u.Fix)
			}
		}
	}
	if message == nil {
		return
	}
	for _, why := range c.explained(verdict.Unknown) {
		message = append(message, "as things stand, "+why.Headline, why.Evidence)
		fixes = append(fixes, why.LosslessFix)
	}
	c.report(path, text.Lines(message...), text.Lines(fixes...))
}

func checkDaemonSet(c *Context, s *prepare.Set) {
	if !s.Source.PerNode || s.Query == nil || !c.Trial.Ran() || !c.View.HasNodes() {
		return
	}
	switch nodes, taints := c.untolerated(s); {
	case len(nodes) > 0:
		c.reportUntolerated(s, nodes, taints)
	case c.Trial.Wanted(s) > 0:
		c.reportUnselected(s)
	default:
		why := c.Explainer.Explain(&simulate.Failure{Sets: []int{s.Index}, Empty: c.Trial.Plan})
		const headline = "the DaemonSet matches no node, so it runs no pod"
		c.report(why.Path, text.Lines(headline, why.Evidence), why.LosslessFix)
	}
}

func skipText(nodes fleet.Nodes) string {
	return fmt.Sprintf("the DaemonSet runs no pod on %s (%s)", text.Count(nodes.Size(), "GPU node"), nodes)
}

// untolerated returns the GPU nodes that a DaemonSet selects and could tolerate, and the first of their taints.
func (c *Context) untolerated(s *prepare.Set) (_ fleet.Nodes, taints []corev1.Taint) {
	const most = 8
	var skipped []*fleet.Node
	for _, n := range c.View.Fleet.List {
		if !n.IsGPU || len(n.Spec.Taints) == 0 || !s.Query.Selects(n.Node) {
			continue
		}
		own := s.Query.Untolerated(n.Node)
		if len(own) == 0 || slices.ContainsFunc(own, func(t corev1.Taint) bool { return !podspec.IsTolerable(t) }) {
			continue
		}
		skipped = append(skipped, n)
		for _, t := range own {
			if len(taints) < most && !slices.Contains(taints, t) {
				taints = append(taints, t)
			}
		}
	}
	return fleet.NodesOf(skipped), taints
}

func (c *Context) reportUntolerated(s *prepare.Set, nodes fleet.Nodes, taints []corev1.Taint) {
	path, message := "spec.tolerations", []string{skipText(nodes)}
	for _, t := range taints {
		message = append(message, "it does not tolerate the taint "+t.ToString())
		if i, why := c.View.Catalog.NearToleration(s.Written.Spec.Tolerations, t); i >= 0 {
			message = append(message, why)
			path = podspec.TolerationPath(i)
		}
	}
	c.report(s.Path(path), text.Lines(message...), c.prove(s, fix.Tolerate(c.View.Catalog, taints)))
}

// reportUnselected reports the GPU nodes that a DaemonSet for all of a vendor's
// nodes misses, because they lack the label by which it finds them.
func (c *Context) reportUnselected(s *prepare.Set) {
	catalog := c.View.Catalog
	r, ok := catalog.GPURequirement(s.Pod)
	role, vendor := catalog.Meaning(r).Role, catalog.Vendor(r)
	seeksVendor := ok && (role == accel.RolePresent || role == accel.RoleVendor)
	if !seeksVendor || len(podspec.Requirements(s.Pod)) > 2 {
		return
	}
	missed := fleet.NodesOf(slices.DeleteFunc(slices.Clone(c.View.Fleet.List), func(n *fleet.Node) bool {
		return n.HasLabel(r.Key) || n.Device.Vendor != vendor || s.Query.Selects(n.Node) // another value is a choice
	}))
	if len(missed) > 0 {
		c.report(s.Path(r.Path()),
			text.Lines(skipText(missed), fmt.Sprintf("it requires %s, and %s no such label", r, missed.Have())),
			c.prove(s, fix.LabelToMeet(catalog, r, missed, missed.Size())...))
	}
}
