package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Options says which steps apply beyond those of every cluster.
type Options struct {
	// DaemonSet adds the tolerations that the DaemonSet controller does.
	DaemonSet bool
	// ExtendedResourceTolerations adds a toleration for each extended resource
	// that the pod requests, as GKE, EKS and AKS do.
	ExtendedResourceTolerations bool
	// CriticalNeedsQuota admits a pod of a system-critical priority class only
	// where a quota is scoped to that class, as GKE does.
	CriticalNeedsQuota bool
}

// A Result is what admission made of a pod.
type Result struct {
	// Pod is the admitted pod. It shares memory with the pod given, whose
	// containers and tolerations keep their indexes. As there, a limit stands in
	// for a missing request.
	Pod      *corev1.Pod
	Changes  []Change
	Refusals []Refusal
	// Unknown lists the classes that the pod names, where none of their kind
	// was supplied.
	Unknown []Refusal
}

// The kinds of the steps that no object stands behind.
const (
	KindDefaultTolerations = "DefaultTolerationSeconds"
	KindDaemonSet          = "DaemonSet controller"
	KindExtendedResources  = "ExtendedResourceToleration"
)

// A Source is the object, or else the step, that changed or refused a pod.
type Source struct{ Kind, Namespace, Name string }

// String returns a phrase such as "LimitRange ml/caps".
func (s Source) String() string {
	if s.Namespace != "" {
		return s.Kind + " " + s.Namespace + "/" + s.Name
	}
	return strings.TrimSpace(s.Kind + " " + s.Name)
}

// A Change is a value that admission gave to a field of the pod.
type Change struct {
	Source       Source
	Field, Value string
}

// A Refusal is a reason why the pod would not be created.
type Refusal struct {
	Source Source
	Field  string
	// Message is a sentence that names Source.
	Message string
	// Fix is empty where it follows from the kind of Source.
	Fix string
	// OnUpdate says that a pod which exists is refused too, if an image changes.
	OnUpdate bool
}

// Admit applies the policies to a pod that has passed [Validate], in the order
// of the API server's plugins, and goes on after a refusal. It does not change
// the pod. The amounts of quotas are left to the [Ledger].
func (p *Policies) Admit(pod *corev1.Pod, opts Options) Result {
	admitted := *pod
	a := admitter{Result: Result{Pod: &admitted, Changes: make([]Change, 0, 4)}, spec: &admitted.Spec}
	a.spec.Tolerations = append(make([]corev1.Toleration, 0, len(pod.Spec.Tolerations)+3), pod.Spec.Tolerations...)
	ns := p.namespace(pod.Namespace)

	if opts.DaemonSet {
		a.daemonSetTolerations()
	}
	a.defaultResources(ns.limitRanges)
	a.priority(p)
	a.defaultTolerations()
	a.namespaceDefaults(ns.rules)
	if opts.ExtendedResourceTolerations {
		a.extendedResourceTolerations()
	}
	a.runtimeClass(p)
	a.spec.Resources = podLevelDefaults(a.spec)

	a.checkLimits(ns.limitRanges)
	a.checkSecurity(ns.rules)
	a.checkTolerations(ns.rules)
	a.checkQuotaFields(ns.quotas)
	if opts.CriticalNeedsQuota {
		a.checkCriticalQuota(ns.quotas)
	}
	return a.Result
}

type admitter struct {
	Result
	spec *corev1.PodSpec // of Result.Pod
}

func (a *admitter) changed(source Source, field, value string) {
	a.Changes = append(a.Changes, Change{source, field, value})
}

func (a *admitter) refuse(source Source, field, format string, args ...any) {
	message := source.String() + " " + fmt.Sprintf(format, args...)
	a.Refusals = append(a.Refusals, Refusal{Source: source, Field: field, Message: message})
}

// selectNodes adds a policy's node selector to the pod's.
func (a *admitter) selectNodes(source Source, selector map[string]string) {
	if len(selector) == 0 {
		return
	}
	merged := map[string]string{}
	maps.Copy(merged, a.spec.NodeSelector)
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		field, value := "spec.nodeSelector["+key+"]", selector[key]
		if own, ok := merged[key]; !ok {
			merged[key] = value
			a.changed(source, field, value)
		} else if own != value {
			a.refuse(source, field, "selects nodes with %s=%s, but the pod selects %[1]s=%[3]s", key, value, own)
		}
	}
	a.spec.NodeSelector = merged
}
