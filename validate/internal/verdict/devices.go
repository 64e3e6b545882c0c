package verdict

import (
	"slices"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

const supplyDevices = "add the devices to the cluster dump: " +
	"kubectl get deviceclasses,resourceslices,resourceclaims,resourceclaimtemplates -A -o yaml"

// claimUnknown says what it takes to tell whether one of a pod's resource claims can be met.
func claimUnknown(t *simulate.Trial, s *prepare.Set, name string) NotEvaluated {
	out := NotEvaluated{What: "resource claim " + name, Path: s.Path("spec.resourceClaims")}
	for _, named := range s.Written.Spec.ResourceClaims {
		if named.Name == name {
			out.Path = t.Object.ClaimPath(s, named)
		}
	}
	cluster := t.Before.Cluster
	claims := cluster.DeviceClaims(s.Query, cluster.Nodes())
	isNamed := func(c placement.DeviceClaim) bool { return c.Name == name || string(c.Resource) == name }
	i := slices.IndexFunc(claims, isNamed)
	if i < 0 {
		return out
	}
	claim := claims[i]
	switch {
	case claim.NotEvaluated != "":
		out.What += ", " + claim.NotEvaluated
	case claim.Allocated:
		out.What += ", whose devices no pod uses and this one cannot reach, so the scheduler may allocate it again"
	default:
		out.What += ", for which the search is too long once some of the pods are placed"
	}
	if claim.NotSupplied != "" {
		out.Fix = supplyDevices
	}
	if claim.Missing {
		prover := fix.Prover{Trial: t}
		respell := prover.First(s, fix.NameOtherClaim(t.View, t.Object, s.Written, name)...)
		out.Fix = "add it to the files that are checked, or " + supplyDevices
		if respell != "" {
			out.Fix = text.Lines(respell, "or "+out.Fix)
		}
	}
	return out
}

// inUseUnknown is for a cluster whose pods hold devices, by claims that were not supplied.
func inUseUnknown(s *prepare.Set) NotEvaluated {
	return NotEvaluated{
		What: "which devices are in use, as running pods have ResourceClaims and the cluster dump has none",
		Path: s.Path("spec.resourceClaims"), Fix: "add them to the cluster dump: kubectl get resourceclaims -A -o yaml",
	}
}
