package state

import corev1 "k8s.io/api/core/v1"

// addClaim takes a claim from among the checked objects. As manifests write
// it, it must not hide the volume that the cluster has bound it to.
func (v *View) addClaim(claim *corev1.PersistentVolumeClaim) error {
	return v.Cluster.Apply(claim)
}
