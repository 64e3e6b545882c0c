package explain

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/autoscale"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// addPools extends the explanation by today's nodes with why no pool starts another, and with what would make one.
func (e *Explainer) addPools(f *simulate.Failure, out Explanation) Explanation {
	t := e.Prover.Trial
	s, refusals := firstRefused(t, f, t.Growth.Refusals)
	if len(refusals) == 0 || len(e.explained) >= maxExplained {
		return out
	}
	isOpen := func(r autoscale.Refusal) bool { return r.IsDoubtful() && (!r.IsLikeLiveNodes() || !out.IsMistake) }
	mayBeRight := slices.ContainsFunc(refusals, isOpen) // for a node that is yet to come
	if mayBeRight {
		out.LosslessFix = ""
	}
	if !out.IsMistake && isForNewNodes(t.View.Fleet, s) {
		out.Evidence = ""
	}
	refusals = withReasons(refusals)
	out.Evidence = text.Lines(out.Evidence, poolEvidence(refusals), profileEvidence(t.Object, s, refusals))
	out.MayLackPool = out.MayLackPool && len(refusals) == 0
	if out.IsMistake || len(refusals) == 0 {
		return out
	}

	fixes := (&poolSearch{trial: t, failure: f}).run()
	isPartlyPlaced := len(t.Plan.Nodes[s.Index]) > 0
	switch {
	case len(fixes) == 0:
	case (isPartlyPlaced || f.FitsEmpty) && out.Fix != "":
		out.Fix = joinFixes(fixes[:1]) + "\nor " + out.Fix
	default:
		out.Fix = joinFixes(fixes)
	}
	if !mayBeRight {
		out.LosslessFix = cmp.Or(joinFixes(slices.DeleteFunc(fixes, poolFix.isLossy)), out.LosslessFix)
	}
	if isPartlyPlaced && refusals[0].Cause == autoscale.OverLimit {
		out.Path = s.CountPath()
	} else if !f.FitsEmpty {
		out.Path = cmp.Or(pathOf(s, refusals[0]), out.Path)
	}
	return out
}

// isForNewNodes reports whether none of today's nodes has the hardware of a set, so that nothing need be said of them.
func isForNewNodes(nodes *fleet.Fleet, s *prepare.Set) bool {
	hasGPUs := func(n *fleet.Node) bool { return n.IsGPU }
	return len(nodes.List) == 0 || s.Request.Device != "" && !nodes.Offers(s.Request.Device) &&
		!slices.ContainsFunc(nodes.List, hasGPUs)
}

// withReasons leaves out the refusals that are only doubts.
func withReasons(refusals []autoscale.Refusal) []autoscale.Refusal {
	return slices.DeleteFunc(slices.Clone(refusals), func(r autoscale.Refusal) bool { return r.Reason() == "" })
}

// firstRefused returns the first set of a failure for which the pools start no node.
func firstRefused(
	t *simulate.Trial, f *simulate.Failure, bySet map[int][]autoscale.Refusal,
) (*prepare.Set, []autoscale.Refusal) {
	for _, set := range f.Sets {
		if refusals := bySet[set]; len(refusals) > 0 {
			return t.Object.Sets[set], refusals
		}
	}
	return nil, nil
}

// poolEvidence has a line for each of the pools that come nearest.
func poolEvidence(refusals []autoscale.Refusal) string {
	const most = 5
	var lines []string
	for _, r := range refusals {
		if r.Cause != autoscale.NotChosen || len(lines) == 0 {
			lines = appendNew(lines, r.String())
		}
	}
	if len(lines) > most+1 {
		lines = append(lines[:most], fmt.Sprintf("%d other pools come no nearer", len(lines)-most))
	}
	return text.Lines(lines...)
}

// profileEvidence names the profile, if it has added a requirement that a pool does not meet.
func profileEvidence(o *prepare.Object, s *prepare.Set, refusals []autoscale.Refusal) string {
	for _, r := range refusals {
		if own, ok := requirementOf(s.Written, r); ok && isFromProfile(o, own) {
			return fmt.Sprintf("the profile %s adds the requirement on %s", o.Profile.Profile, own.Key)
		}
	}
	return ""
}

// withPools extends the summary of why today's nodes take no pod of a set.
func withPools(t *simulate.Trial, s *prepare.Set, summary string) string {
	return withRefusals(t.View.Fleet, s, summary, t.Growth.Refusals[s.Index])
}

// withRefusals adds why no pool starts a node to why today's nodes take no pod of a set.
func withRefusals(nodes *fleet.Fleet, s *prepare.Set, today string, refusals []autoscale.Refusal) string {
	pools := poolEvidence(withReasons(refusals))
	if pools != "" && isForNewNodes(nodes, s) {
		return pools
	}
	return text.Lines(today, pools)
}

// pathOf returns the field that a refusal is about, or "".
func pathOf(s *prepare.Set, r autoscale.Refusal) string {
	if own, ok := requirementOf(s.Written, r); ok {
		return s.Path(own.Path())
	}
	switch r.Cause {
	case autoscale.Tainted:
		return s.Path("spec.tolerations")
	case autoscale.NotOffered, autoscale.TooLarge:
		return s.RequestPath(r.Resource)
	}
	return ""
}

// requirementOf finds the one that a refusal is about in a pod.
func requirementOf(pod *corev1.Pod, r autoscale.Refusal) (podspec.Requirement, bool) {
	for _, own := range podspec.Requirements(pod) {
		if own.Site != podspec.InPreferred && own.IsAmong([]corev1.NodeSelectorRequirement{r.Requirement}) {
			return own, true
		}
	}
	return podspec.Requirement{}, false
}
