// Package admission does to a pod what the API server of Kubernetes 1.37 does
// before the scheduler sees it: it validates the fields that matter to
// scheduling, and applies the cluster's policies.
package admission

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/labelsyntax"
)

// The origins of the errors of [Validate].
const (
	OriginLabels          = "labels"
	OriginSelector        = "nodeSelector"
	OriginToleration      = "toleration"
	OriginValueWithExists = "valueWithExists" // in a toleration
	OriginAffinity        = "affinity"
	OriginSpread          = "spread"
	OriginResourceName    = "resourceName"
	OriginQuantity        = "quantity"
	OriginFractional      = "fractional"   // part of a device
	OriginUnequal         = "unequal"      // a device's request without an equal limit
	OriginAboveLimit      = "aboveLimit"   // a request above its limit
	OriginPodResources    = "podResources" // spec.resources
	OriginPorts           = "ports"
	OriginPod             = "pod" // anything else
)

// Validate returns what the API server would refuse in the fields of a pod that
// matter to scheduling, sorted by path. The pod may lack its defaults. A
// quantity above 8Pi is refused too.
func Validate(pod *corev1.Pod) field.ErrorList {
	if pod == nil {
		return field.ErrorList{field.InternalError(nil, errors.New("the pod is nil"))}
	}
	v := validator{podLabels: pod.Labels}
	spec := &pod.Spec

	v.origin = OriginLabels
	v.labels(pod.Labels, labelsPath)
	v.origin = OriginSelector
	v.labels(spec.NodeSelector, nodeSelectorPath)
	v.origin = OriginToleration
	for i := range spec.Tolerations {
		v.toleration(&spec.Tolerations[i], tolerationsPath.Index(i))
	}
	v.origin = OriginAffinity
	v.affinity(spec.Affinity)
	v.origin = OriginSpread
	v.spread(spec.TopologySpreadConstraints)
	v.origin = OriginPorts
	v.ports(spec)
	v.origin = OriginPod
	v.containerNames(spec)
	v.references(spec)
	v.claims(spec)
	v.resources(spec)
	return v.sorted()
}

var (
	labelsPath         = field.NewPath("metadata", "labels")
	specPath           = field.NewPath("spec")
	nodeSelectorPath   = specPath.Child("nodeSelector")
	tolerationsPath    = specPath.Child("tolerations")
	containersPath     = specPath.Child("containers")
	initContainersPath = specPath.Child("initContainers")
)

// allContainers yields the containers and then the init containers, with their paths.
func allContainers(spec *corev1.PodSpec) iter.Seq2[*corev1.Container, *field.Path] {
	return func(yield func(*corev1.Container, *field.Path) bool) {
		for i := range spec.Containers {
			if !yield(&spec.Containers[i], containersPath.Index(i)) {
				return
			}
		}
		for i := range spec.InitContainers {
			if !yield(&spec.InitContainers[i], initContainersPath.Index(i)) {
				return
			}
		}
	}
}

type validator struct {
	podLabels map[string]string
	origin    string // of the errors that come next
	errs      field.ErrorList
}

func (v *validator) add(err *field.Error) {
	err.Origin = cmp.Or(err.Origin, v.origin)
	v.errs = append(v.errs, err)
}

func (v *validator) invalid(at *field.Path, value any, detail string) {
	v.add(field.Invalid(at, value, detail))
}

func (v *validator) sorted() field.ErrorList {
	slices.SortStableFunc(v.errs, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	return v.errs
}

func oneOf[T ~string](v *validator, at *field.Path, value T, allowed ...T) bool {
	ok := slices.Contains(allowed, value)
	if !ok {
		v.add(field.NotSupported(at, string(value), allowed))
	}
	return ok
}

const (
	endsRule = ", with a letter or digit at each end"
	wordRule = "at most 63 letters, digits, '-', '_' and '.'" + endsRule
	keyRule  = "must be " + wordRule + ", after an optional lower-case domain and '/'"
)

func (v *validator) labelKey(at *field.Path, key string) {
	if key == "" {
		v.add(field.Required(at, ""))
	} else if !labelsyntax.IsKey(key) {
		v.invalid(at, key, keyRule)
	}
}

func (v *validator) labelValue(at *field.Path, value string) {
	if !labelsyntax.IsValue(value) {
		v.invalid(at, value, "must be empty or "+wordRule)
	}
}

func (v *validator) labels(labels map[string]string, at *field.Path) {
	for key, value := range labels {
		at := at.Key(key)
		v.labelKey(at, key)
		v.labelValue(at, value)
	}
}

func (v *validator) dnsLabel(at *field.Path, name string) {
	if name == "" {
		v.add(field.Required(at, ""))
	} else if !labelsyntax.IsValue(name) || strings.ContainsAny(name, "._") || strings.ToLower(name) != name {
		v.invalid(at, name, "must be at most 63 lower-case letters, digits and '-'"+endsRule)
	}
}

func (v *validator) objectName(at *field.Path, name string) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		v.invalid(at, name, "must be at most 253 lower-case letters, digits, '-' and '.'"+endsRule)
	}
}
