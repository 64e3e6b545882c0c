package simulate

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

// afterJob returns the world with what outlasts the pods of a job: the volumes
// that its claims have taken, and its finished pods in the quotas that count them.
func (t *Trial) afterJob() World {
	w := t.start
	if t.Growth.from != nil {
		w = *t.Growth.from // its nodes go with its pods
	}
	for _, s := range t.Object.Sets {
		nodes := t.Placed(s)
		if len(nodes) == 0 {
			continue
		}
		if len(s.Pod.Spec.Volumes) > 0 && w.Pools.Node(nodes[0]) == t.Started(nodes[0]) {
			w.Cluster = t.withBoundClaims(w.Cluster, s, nodes[0])
		}
		if t.isJob() && t.View.HasQuota(s.Pod.Namespace) && len(t.Quota[0].Shortfalls) == 0 {
			w.Quota = w.Quota.Clone()
			w.Quota.ChargeFinished(s.Pod, t.podsToFinish()-len(t.Own))
		}
	}
	return w
}

// withBoundClaims returns a fork of c in which the claims that a set's pods
// share keep the volumes that they get with the first pod, on its node.
func (t *Trial) withBoundClaims(c *placement.Cluster, s *prepare.Set, node string) *placement.Cluster {
	claims := Assume(c, s.Query, []string{node}).Claims(s.Query)
	c = c.Fork()
	for _, claim := range claims {
		if !claim.Shared || claim.Volume == "" {
			continue
		}
		bound := new(corev1.PersistentVolumeClaim)
		bound.Namespace, bound.Name = t.Object.Meta.Namespace, claim.Name
		bound.Spec = corev1.PersistentVolumeClaimSpec{
			VolumeName: claim.Volume, StorageClassName: &claim.Class, AccessModes: claim.AccessModes,
		}
		bound.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: claim.Size}
		bound.Status.Phase = corev1.ClaimBound
		_ = c.Set(bound) // it says nothing that the cluster did not accept before
	}
	return c
}
