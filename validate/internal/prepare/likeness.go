package prepare

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// Resembles reports whether a live pod could have come from the template of a
// set. Admission may have added to the pod, so only what is written counts.
func (o *Object) Resembles(s *Set, sample *corev1.Pod) bool {
	for written := range podspec.Containers(s.Written) {
		if running, ok := podspec.Named(sample, written.Name); !ok || !isSameContainer(written, running) {
			return false
		}
	}
	if !s.hasSameRules(&sample.Spec) {
		return false
	}
	// An older snapshot shows no more, and the controller of a custom kind writes much of a pod itself.
	digest := sample.Annotations[kinds.ProgramDigest]
	if digest == "" || o.Input.ID.Row == nil {
		return true
	}
	return !kinds.RunsAnother(digest, s.Written) && s.hasSameReferences(&sample.Spec)
}

// hasSameRules compares what chooses a pod's node.
func (s *Set) hasSameRules(running *corev1.PodSpec) bool {
	written := &s.Written.Spec
	lacks := func(t corev1.Toleration) bool {
		return !slices.ContainsFunc(running.Tolerations, func(own corev1.Toleration) bool {
			return own.Key == t.Key && own.Value == t.Value && own.Effect == t.Effect
		})
	}
	hasAffinity := s.Source.PerNode || isPartOf(written.Affinity, running.Affinity)
	return hasAffinity && isPartOf(written.NodeSelector, running.NodeSelector) &&
		len(written.TopologySpreadConstraints) <= len(running.TopologySpreadConstraints) &&
		!slices.ContainsFunc(written.Tolerations, lacks)
}

// hasSameReferences compares the other objects that a pod names.
func (s *Set) hasSameReferences(running *corev1.PodSpec) bool {
	written := &s.Written.Spec
	lacks := func(v corev1.Volume) bool {
		claim := v.PersistentVolumeClaim
		return claim != nil && !slices.ContainsFunc(running.Volumes, func(own corev1.Volume) bool {
			isOwnClaim := len(s.Source.ClaimTemplates) > 0 // its name may have the pod's ordinal
			return own.Name == v.Name && (isOwnClaim || isPartOf(claim, own.PersistentVolumeClaim))
		})
	}
	return isPartOf(written.PriorityClassName, running.PriorityClassName) &&
		isPartOf(written.SchedulerName, cmp.Or(running.SchedulerName, corev1.DefaultSchedulerName)) &&
		!slices.ContainsFunc(written.Volumes, lacks)
}

// isPartOf passes over the fields that are not written.
func isPartOf[T any](written, running T) bool {
	return equality.Semantic.DeepDerivative(written, running)
}

func isSameContainer(written, running podspec.Container) bool {
	for name := range written.ResourceNames {
		if written.Request(name) != running.Request(name) {
			return false
		}
	}
	for name := range running.ResourceNames {
		if resources.IsExtended(name) && written.Request(name) != running.Request(name) {
			return false
		}
	}
	if running.Image == "" || written.Image == "" {
		return true
	}
	lacks := func(port corev1.ContainerPort) bool {
		return !slices.ContainsFunc(running.Ports, func(own corev1.ContainerPort) bool {
			return own.ContainerPort == port.ContainerPort && cmp.Or(port.HostPort, own.HostPort) == own.HostPort
		})
	}
	return isSameImage(written.Image, running.Image) && !slices.ContainsFunc(written.Ports, lacks)
}

// isSameImage allows for admission, which may send an image to a mirror, or pin its digest.
func isSameImage(written, running string) bool {
	name, digest, isPinned := strings.Cut(written, "@")
	ownName, ownDigest, _ := strings.Cut(running, "@")
	return path.Base(name) == path.Base(ownName) && (!isPinned || digest == ownDigest)
}

// HasSameDevices reports whether a running pod holds the extended resources that the set asks for.
func (s *Set) HasSameDevices(pod placement.Pod) bool {
	asked := map[corev1.ResourceName]int64{}
	requests, _ := resources.Requests(&s.Pod.Spec) // the pod is valid
	for _, a := range requests {
		asked[a.Name] = a.Milli
	}
	for name, q := range pod.Requests {
		asked[name] -= podspec.Milli(q)
	}
	for name, difference := range asked {
		if difference != 0 && resources.IsExtended(name) {
			return false
		}
	}
	return true
}

// HasLabels reports whether a pod has the labels of a set, but for those whose values are generated.
// Which labels the controller of a custom kind adds depends on its version, so there one may be missing.
func (o *Object) HasLabels(s *Set, labels map[string]string) bool {
	for key, value := range s.Written.Labels {
		isGenerated := slices.ContainsFunc([]string{"hash", "uid", "generation", "revision"}, func(word string) bool {
			return strings.HasSuffix(key, word)
		})
		own, has := labels[key]
		if own != value && !isGenerated && (has || o.Input.ID.Row != nil) {
			return false
		}
	}
	return true
}
