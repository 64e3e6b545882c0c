package live

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/placement"
)

// A mount is a volume of a pod, and its claim.
type mount struct{ volume, claim string }

// ownMounts returns those in which a pod differs from the sample of its revision, as in a StatefulSet.
func ownMounts(pod, sample *corev1.Pod) (own []mount) {
	shared := mountsOf(sample)
	for _, m := range mountsOf(pod) {
		if !slices.Contains(shared, m) {
			own = append(own, m)
		}
	}
	return own
}

func mountsOf(pod *corev1.Pod) (mounts []mount) {
	for i := range pod.Spec.Volumes {
		if v := &pod.Spec.Volumes[i]; v.PersistentVolumeClaim != nil {
			mounts = append(mounts, mount{v.Name, v.PersistentVolumeClaim.ClaimName})
		}
	}
	return mounts
}

// Replacement returns the pod that a controller makes in place of one that has gone, under the
// same name. It is nil for a pod without a controller.
func (x *Index) Replacement(gone placement.Pod) *corev1.Pod {
	sample := x.Sample(gone)
	if sample == nil {
		return nil
	}
	pod := sample.DeepCopy()
	pod.Name, pod.Labels = gone.Name, gone.Labels
	pod.DeletionTimestamp, pod.Status = nil, corev1.PodStatus{}

	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, m := range x.pods[podName{gone.Namespace, gone.Name}].mounts {
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.volume })
		own := corev1.Volume{Name: m.volume}
		own.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: m.claim}
		pod.Spec.Volumes = append(pod.Spec.Volumes, own)
	}
	return pod
}
