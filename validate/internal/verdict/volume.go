package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/explain"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// volumeUnknown says what it takes to tell whether a claim gets a volume that the pods can mount.
func volumeUnknown(t *simulate.Trial, s *prepare.Set, u placement.Unknown) NotEvaluated {
	const supply = "add the storage to the cluster dump: kubectl get storageclasses,pv,pvc -A -o yaml"
	claim := t.Claim(s, u.Name)
	why := cmp.Or(claim.NotEvaluated, "or a later one, for which the free volumes that were supplied run out")
	out := NotEvaluated{
		What: fmt.Sprintf("volume claim %s, %s", claim.Name, why),
		Path: explain.ClaimPath(s, claim), Fix: supply,
	}
	switch {
	case claim.Missing:
		out.Fix = "add the claim to the files that are checked, or " + supply
		names := slices.Sorted(t.View.Cluster.ClaimNames(t.Object.Meta.Namespace))
		if near := spelling.Respell(claim.Name, names); near != "" {
			respell := fmt.Sprintf("if the claim %s was meant, write claimName: %s", near, near)
			out.Fix = text.Lines(respell, "or "+out.Fix)
		}
	case claim.Field == "spec.nodeName":
		out.Fix = "select the node with a nodeSelector on kubernetes.io/hostname, in place of nodeName"
	case claim.Field == "volumeBindingMode":
		out.Fix = "give the claim a StorageClass with volumeBindingMode: WaitForFirstConsumer"
	case claim.Field == "spec.selector":
		out.Fix = "add a volume that the claim's selector matches, or remove the selector"
	}
	return out
}
