package prepare

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// Resembles reports whether a live pod could have come from the template of a
// set. Admission may have added to the pod, so what is not written
// counts only if admission is unlikely to be its source.
func (o *Object) Resembles(s *Set, sample *corev1.Pod) bool {
	known := o.Update.resembles
	if known == nil {
		return o.resembles(s, sample)
	}
	pair := [2]*corev1.Pod{s.Written, sample}
	answer, ok := known.Load(pair)
	if !ok {
		answer = o.resembles(s, sample)
		known.Store(pair, answer)
	}
	return answer.(bool)
}

func (o *Object) resembles(s *Set, sample *corev1.Pod) bool {
	for written := range podspec.Containers(s.Written) {
		if running, ok := podspec.Named(sample, written.Name); !ok || !isSameContainer(written, running) {
			return false
		}
	}
	if !s.hasSameRules(&sample.Spec) || !o.hasSameClaims(s, sample.Spec.ResourceClaims) {
		return false
	}
	// An older snapshot shows no more, and the controller of a custom kind writes much of a pod itself.
	running := kinds.ProgramOf(sample)
	if len(running) == 0 || o.Input.ID.Row == nil {
		return true
	}
	written := kinds.ProgramOf(s.Written)
	if len(written) == 0 {
		return s.hasSameReferences(&sample.Spec)
	}
	if running.IsRestartedBy(written) || running.Lacks(written) || !s.hasSameReferences(&sample.Spec) {
		return false
	}
	if running.IsMutated() || o.mayHaveAnyAddition() {
		return true
	}
	return !running.Exceeds(written, sync.OnceValue(o.neighbourPrograms)) &&
		!s.dropsFields(sample) && !o.dropsRules(s, &sample.Spec)
}

func (o *Object) neighbourPrograms() (programs []kinds.Program) {
	for _, pod := range o.Update.view.Live.Neighbours(o.Key()) {
		if program := kinds.ProgramOf(pod); len(program) > 0 {
			programs = append(programs, program)
		}
	}
	return programs
}

// mayHaveAnyAddition reports whether there is another account of what a pod has beyond the manifest:
// a profile or a queue has added it, or the controller's own template shows that nothing was taken away.
func (o *Object) mayHaveAnyAddition() bool {
	u := &o.Update
	isUnchanged := u.Live != nil && u.Live.Template == u.New.Template
	return isUnchanged || o.ProfileUnknown || o.Workload.Queue != ""
}

// dropsFields reports whether a pod has ports or claims that are not written.
func (s *Set) dropsFields(sample *corev1.Pod) bool {
	for written := range podspec.Containers(s.Written) {
		if running, _ := podspec.Named(sample, written.Name); len(running.Ports) > len(written.Ports) {
			return true
		}
	}
	written, running := &s.Written.Spec, &sample.Spec
	isDropped := func(own corev1.Volume) bool {
		return !slices.ContainsFunc(written.Volumes, func(v corev1.Volume) bool { return v.Name == own.Name })
	}
	return slices.ContainsFunc(running.Volumes, isDropped)
}

// ruleTests each report whether a pod has one kind of scheduling rule.
func (s *Set) ruleTests() []func(*corev1.PodSpec) bool {
	affinity := func(spec *corev1.PodSpec) *corev1.Affinity { return cmp.Or(spec.Affinity, new(corev1.Affinity)) }
	return []func(*corev1.PodSpec) bool{
		func(spec *corev1.PodSpec) bool { return affinity(spec).NodeAffinity != nil && !s.Source.PerNode },
		func(spec *corev1.PodSpec) bool { return affinity(spec).PodAffinity != nil },
		func(spec *corev1.PodSpec) bool { return affinity(spec).PodAntiAffinity != nil },
		func(spec *corev1.PodSpec) bool { return len(spec.TopologySpreadConstraints) > 0 },
	}
}

// dropsRules reports whether a pod has a scheduling rule that neither the manifest nor admission gives.
func (o *Object) dropsRules(s *Set, running *corev1.PodSpec) bool {
	view, admitted := o.Update.view, &s.Admission.Pod.Spec
	if admitted.RuntimeClassName != nil && !view.HasAny("RuntimeClass") {
		return false // the class may give any
	}
	// A namespace gives its rules to all its pods, and so does a policy that leaves no mark.
	isShared := func(has func(*corev1.PodSpec) bool) bool {
		others := view.Live.Neighbours(o.Key())
		return len(others) > 0 && !slices.ContainsFunc(others, func(pod *corev1.Pod) bool { return !has(&pod.Spec) })
	}
	for _, has := range s.ruleTests() {
		if has(running) && !has(admitted) && !isShared(has) {
			return true
		}
	}
	for key, value := range running.NodeSelector {
		has := func(spec *corev1.PodSpec) bool { return spec.NodeSelector[key] == value }
		mayBeOfNamespace := strings.HasPrefix(key, "node-role.kubernetes.io/") && !view.KnowsAll("Namespace")
		if !has(admitted) && !mayBeOfNamespace && !isShared(has) {
			return true
		}
	}
	return slices.ContainsFunc(running.Tolerations, func(t corev1.Toleration) bool {
		has := func(spec *corev1.PodSpec) bool { return hasToleration(spec, t) }
		return !has(admitted) && !s.mayBeGiven(t) && !isShared(has)
	})
}

// mayBeGiven reports whether a toleration is one that Kubernetes or a cloud's control plane adds.
func (s *Set) mayBeGiven(t corev1.Toleration) bool {
	for c := range podspec.Containers(s.Written) {
		if c.Request(corev1.ResourceName(t.Key)) > 0 {
			return true
		}
	}
	return strings.HasPrefix(t.Key, "node.kubernetes.io/") || t.Key == corev1.LabelArchStable
}

func hasToleration(spec *corev1.PodSpec, t corev1.Toleration) bool {
	return slices.ContainsFunc(spec.Tolerations, func(own corev1.Toleration) bool {
		return own.Key == t.Key && own.Value == t.Value && own.Effect == t.Effect
	})
}

// hasSameRules compares what chooses a pod's node.
func (s *Set) hasSameRules(running *corev1.PodSpec) bool {
	written := &s.Written.Spec
	lacks := func(t corev1.Toleration) bool { return !hasToleration(running, t) }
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
