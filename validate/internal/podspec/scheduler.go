package podspec

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/accelname"
	"github.com/hwfit/hwfit/internal/resources"
)

// HandedOut returns the resources of a pod that no node offers because a scheduler
// keeps count of them itself: the pod's own scheduler, or an extender such as HAMi.
// They are the parts of a GPU, and the names in that scheduler's domain.
func (c Catalog) HandedOut(
	pod *corev1.Pod, hasExtender bool, isOffered func(corev1.ResourceName) bool,
) (names []corev1.ResourceName) {
	scheduler := pod.Spec.SchedulerName
	isOther := scheduler != "" && scheduler != corev1.DefaultSchedulerName
	if !isOther && !hasExtender {
		return nil
	}
	project, _, _ := strings.Cut(scheduler, "-")
	for container := range Containers(pod) {
		for name := range container.ResourceNames {
			kind := c.Resource(name).Kind
			isPortion := kind == accel.Portion || kind == accel.Other && accelname.Guess(name) == accel.Portion
			inDomain := isOther && strings.HasPrefix(string(name), project)
			if resources.IsExtended(name) && (isPortion || inDomain) && !isOffered(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Without returns a pod that does not ask for some resources. It is pod itself if there are none.
func Without(pod *corev1.Pod, names ...corev1.ResourceName) *corev1.Pod {
	if len(names) == 0 {
		return pod
	}
	pod = pod.DeepCopy()
	for c := range Containers(pod) {
		for _, name := range names {
			c.Drop(name)
		}
	}
	return pod
}
