package prepare

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// WithOwnClaims returns pending pods that name their resource claims in place of the templates, wherever a new
// claim would not be the same: the template has since changed or gone, or the claim has its devices already.
func WithOwnClaims(view *state.View, pending []*live.Pending) []*live.Pending {
	pending = slices.Clone(pending)
	for i, p := range pending {
		if p.Query == nil || len(p.Object.Status.ResourceClaimStatuses) == 0 {
			continue
		}
		pod := p.Object.DeepCopy()
		for _, made := range view.Cluster.DeviceClaims(p.Query, placement.NodeSet{}) {
			isNamed := func(c corev1.PodResourceClaim) bool { return c.Name == made.Name }
			at := slices.IndexFunc(pod.Spec.ResourceClaims, isNamed)
			if at < 0 || made.Claim == "" || made.Missing {
				continue
			}
			own := corev1.PodResourceClaim{Name: made.Name, ResourceClaimName: &made.Claim}
			fromTemplate := view.Policies.DeviceClaim(p.Namespace, pod.Spec.ResourceClaims[at])
			asMade := view.Policies.DeviceClaim(p.Namespace, own)
			if made.Allocated || !equality.Semantic.DeepEqual(fromTemplate, asMade) {
				pod.Spec.ResourceClaims[at] = own
				pending[i] = &live.Pending{Pod: p.Pod, Object: pod, Query: p.Query}
			}
		}
	}
	return pending
}
