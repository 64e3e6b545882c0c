// Package resources adds up what a pod requests, as the API server defaults it
// and the scheduler counts it.
package resources

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/internal/labelsyntax"
	"github.com/hwfit/hwfit/internal/quantity"
)

// An Amount is so many thousandths of a resource.
type Amount struct {
	Name  corev1.ResourceName
	Milli int64
}

// A List holds one amount per resource, in no order. Pods name a handful of
// resources, so a slice is quicker than a map.
type List []Amount

// Get returns the thousandths of a resource, and whether the list names it.
func (l List) Get(name corev1.ResourceName) (int64, bool) {
	if i := l.index(name); i >= 0 {
		return l[i].Milli, true
	}
	return 0, false
}

// ResourceList returns the list as quantities.
func (l List) ResourceList() corev1.ResourceList {
	list := make(corev1.ResourceList, len(l))
	for _, a := range l {
		list[a.Name] = Quantity(a.Name, a.Milli)
	}
	return list
}

func (l List) index(name corev1.ResourceName) int {
	return slices.IndexFunc(l, func(a Amount) bool { return a.Name == name })
}

// merge combines other into l, in place.
func (l List) merge(other List, combine func(a, b int64) int64) List {
	if len(l) == 0 {
		return append(l, other...)
	}
	for _, a := range other {
		if i := l.index(a.Name); i >= 0 {
			l[i].Milli = combine(l[i].Milli, a.Milli)
		} else {
			l = append(l, a)
		}
	}
	return l
}

func (l List) add(other List) List { return l.merge(other, quantity.Add) }
func (l List) atLeast(other List) List {
	return l.merge(other, func(a, b int64) int64 { return max(a, b) })
}
func (l List) replace(other List) List { return l.merge(other, func(_, b int64) int64 { return b }) }
func (l List) fill(other List) List    { return l.merge(other, func(a, _ int64) int64 { return a }) }

// Quantity returns thousandths of a resource as a quantity that prints as
// people write that resource: bytes with binary suffixes.
func Quantity(name corev1.ResourceName, milli int64) resource.Quantity {
	return *resource.NewMilliQuantity(milli, Format(name))
}

// Format returns the notation in which people write amounts of a resource.
func Format(name corev1.ResourceName) resource.Format {
	if name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage || IsHugePages(name) {
		return resource.BinarySI
	}
	return resource.DecimalSI
}

// IsHugePages reports whether name is a size of huge pages.
func IsHugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// IsExtended reports whether name is an extended resource, such as a device
// plugin offers.
func IsExtended(name corev1.ResourceName) bool {
	s := string(name)
	return strings.Contains(s, "/") && !strings.Contains(s, corev1.ResourceDefaultNamespacePrefix) &&
		!strings.HasPrefix(s, corev1.DefaultResourceRequestsPrefix) &&
		labelsyntax.IsKey(s) && strings.Index(s, "/") <= maxExtendedPrefix
}

// A quota must be able to name the resource with "requests." before it.
const maxExtendedPrefix = 253 - len(corev1.DefaultResourceRequestsPrefix)

// IsPodLevel reports whether spec.resources may name the resource.
func IsPodLevel(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory || IsHugePages(name)
}

// IsFinished reports whether a pod has ended, and so holds nothing.
func IsFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// IsSidecar reports whether an init container keeps running beside the others.
func IsSidecar(c *corev1.Container) bool {
	return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
}
