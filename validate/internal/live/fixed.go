package live

import (
	"cmp"
	"hash/maphash"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/kinds"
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
	for _, claim := range pod.Spec.ResourceClaims {
		source := cmp.Or(claim.ResourceClaimName, claim.ResourceClaimTemplateName, new(""))
		yield(setting{path: "spec.resourceClaims", key: "the claim " + claim.Name, text: *source})
	}
	for c := range podspec.Containers(pod) {
		for name := range c.ResourceNames {
			yield(setting{path: "spec.containers", key: string(name), amount: c.Request(name)})
		}
	}
}

var seed = maphash.MakeSeed()

// A barePod is enough of a pod without a controller to tell whether a manifest changes it.
type barePod struct {
	settings []uint64
	images   uint64
	program  string // as text, which is smaller
}

// newBarePod returns nil for a pod that was cut down further than a snapshot does now.
func newBarePod(pod *corev1.Pod) *barePod {
	program := kinds.ProgramOf(pod)
	if len(program) == 0 {
		return nil
	}
	bare := &barePod{images: hashImages(pod), program: program.String()}
	settingsOf(pod, func(s setting) { bare.settings = append(bare.settings, maphash.Comparable(seed, s)) })
	return bare
}

func hashImages(pod *corev1.Pod) (sum uint64) {
	for c := range podspec.Containers(pod) {
		sum += maphash.String(seed, c.Image)
	}
	return sum
}

// An Edit is what a manifest does to the live pod of its name.
type Edit struct {
	Path, What string // of a value that cannot change, or empty
	Images     bool   // they differ
}

// EditOf compares a pod as it is written with the live one, to which admission may have added.
func (x *Index) EditOf(pod *corev1.Pod) (edit Edit) {
	x.mu.RLock()
	bare := x.pods[podName{pod.Namespace, pod.Name}].bare
	x.mu.RUnlock()
	if bare == nil {
		return edit
	}
	settingsOf(pod, func(s setting) {
		isFirst := edit.What == "" || s.key < edit.What
		if isFirst && !slices.Contains(bare.settings, maphash.Comparable(seed, s)) {
			edit.Path, edit.What = s.path, s.key
		}
	})
	if edit.Path == "" && kinds.ParseProgram(bare.program).Lacks(kinds.ProgramOf(pod)) {
		edit.Path, edit.What = "spec.containers", "a command, a variable, a probe or a volume"
	}
	edit.Images = bare.images != hashImages(pod)
	return edit
}
