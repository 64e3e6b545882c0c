package live

import (
	"hash/maphash"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// A setting is one value of a pod that no update can change.
type setting struct {
	path, key, text string
	amount          int64
}

// settingsOf yields those that decide where a pod runs.
func settingsOf(pod *corev1.Pod, yield func(setting)) {
	for key, value := range pod.Spec.NodeSelector {
		yield(setting{path: "spec.nodeSelector", key: key, text: value})
	}
	for c := range podspec.Containers(pod) {
		for name := range c.ResourceNames {
			yield(setting{path: "spec.containers", key: string(name), amount: c.Request(name)})
		}
	}
}

var seed = maphash.MakeSeed()

// hashSettings returns nil for a pod that was cut down further than a snapshot does now.
func hashSettings(pod *corev1.Pod) []uint64 {
	if len(pod.Spec.Containers) == 0 || pod.Spec.Containers[0].Image == "" {
		return nil
	}
	hashes := make([]uint64, 0, 4)
	settingsOf(pod, func(s setting) { hashes = append(hashes, maphash.Comparable(seed, s)) })
	return hashes
}

// Changed returns the path and key of a setting that a pod writes and its live namesake lacks, or
// empty strings. Admission may have given the live one more.
func (x *Index) Changed(pod *corev1.Pod) (path, key string) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	has := x.pods[podName{pod.Namespace, pod.Name}].settings
	settingsOf(pod, func(s setting) {
		isFirst := key == "" || s.key < key
		if has != nil && isFirst && !slices.Contains(has, maphash.Comparable(seed, s)) {
			path, key = s.path, s.key
		}
	})
	return path, key
}
