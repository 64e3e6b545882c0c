package workload

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// addClaims gives each pod claims of its own, as ephemeral volumes do. It returns their names.
func (s *PodSet) addClaims(claims []corev1.PersistentVolumeClaim) (names []string) {
	for _, claim := range claims {
		template := &corev1.PersistentVolumeClaimTemplate{Spec: claim.Spec}
		template.Annotations = claim.Annotations
		ephemeral := &corev1.EphemeralVolumeSource{VolumeClaimTemplate: template}
		s.addVolume(claim.Name, corev1.VolumeSource{Ephemeral: ephemeral})
		names = append(names, claim.Name)
	}
	return names
}

// addVolume adds a volume to Template, in place of any that has its name.
func (s *PodSet) addVolume(name string, source corev1.VolumeSource) {
	spec := &s.Template.Spec
	others := slices.DeleteFunc(slices.Clone(spec.Volumes), func(v corev1.Volume) bool { return v.Name == name })
	spec.Volumes = with(others, corev1.Volume{Name: name, VolumeSource: source})
}

// mountClaim adds the volume of an existing claim, which is named at the location.
func (s *PodSet) mountClaim(volume, claim string, at Location) {
	source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}
	s.addVolume(volume, corev1.VolumeSource{PersistentVolumeClaim: source})
	s.comesFrom(at, "spec.volumes["+strconv.Itoa(len(s.Template.Spec.Volumes)-1)+"]")
}

// addSharedMemory mounts memory at /dev/shm in the main container, unless something is there.
func (s *PodSet) addSharedMemory() {
	const name, path = "shared-memory", "/dev/shm"
	spec := &s.Template.Spec
	mounts := spec.Containers[s.Main].VolumeMounts
	if slices.ContainsFunc(mounts, func(m corev1.VolumeMount) bool { return m.MountPath == path }) {
		return
	}
	spec.Containers = slices.Clone(spec.Containers)
	spec.Containers[s.Main].VolumeMounts = with(mounts, corev1.VolumeMount{Name: name, MountPath: path})
	s.addVolume(name, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}})
}
