// Package podspec reads and edits what a pod asks for: resources, tolerations
// and node labels. It knows no cluster.
package podspec

import (
	"iter"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

// A Container is one container of a pod, with its place in it.
type Container struct {
	*corev1.Container
	init  bool
	index int
}

// Containers yields those of a pod, the init containers last.
func Containers(pod *corev1.Pod) iter.Seq[Container] {
	return func(yield func(Container) bool) {
		for i := range pod.Spec.Containers {
			if !yield(Container{&pod.Spec.Containers[i], false, i}) {
				return
			}
		}
		for i := range pod.Spec.InitContainers {
			if !yield(Container{&pod.Spec.InitContainers[i], true, i}) {
				return
			}
		}
	}
}

// Named returns the pod's container of a name.
func Named(pod *corev1.Pod, name string) (Container, bool) {
	for c := range Containers(pod) {
		if c.Name == name {
			return c, true
		}
	}
	return Container{}, false
}

// TopRequester returns the container of a pod that asks for the most of a resource.
func TopRequester(pod *corev1.Pod, name corev1.ResourceName) (top Container) {
	for c := range Containers(pod) {
		if top.Container == nil || c.Request(name) > top.Request(name) {
			top = c
		}
	}
	return top
}

// IsSidecar reports whether it is an init container that keeps running.
func (c Container) IsSidecar() bool { return c.init && resources.IsSidecar(c.Container) }

// IsLongRunning reports whether the container runs for as long as the pod does.
func (c Container) IsLongRunning() bool { return !c.init || c.IsSidecar() }

// Request returns the container's request in thousandths, which its limit fills.
func (c Container) Request(name corev1.ResourceName) int64 {
	if q, ok := c.Resources.Requests[name]; ok {
		return Milli(q)
	}
	return Milli(c.Resources.Limits[name])
}

// Mentions reports whether the container writes an amount of a resource, even 0.
func (c Container) Mentions(name corev1.ResourceName) bool {
	_, requested := c.Resources.Requests[name]
	_, limited := c.Resources.Limits[name]
	return requested || limited
}

// ResourceNames yields each resource that the container names, once, in no order.
func (c Container) ResourceNames(yield func(corev1.ResourceName) bool) {
	for name := range c.Resources.Limits {
		if !yield(name) {
			return
		}
	}
	for name := range c.Resources.Requests {
		if _, done := c.Resources.Limits[name]; !done && !yield(name) {
			return
		}
	}
}

// Path returns the container's path in the pod.
func (c Container) Path() string {
	if c.init {
		return "spec.initContainers[" + strconv.Itoa(c.index) + "]"
	}
	return "spec.containers[" + strconv.Itoa(c.index) + "]"
}

// RequestPath returns the path of the value that [Container.Request] returns.
func (c Container) RequestPath(name corev1.ResourceName) string {
	if _, ok := c.Resources.Requests[name]; ok {
		return c.AmountPath("requests", name)
	}
	return c.AmountPath("limits", name)
}

// AmountPath returns the path of a resource under "requests" or "limits".
func (c Container) AmountPath(side string, name corev1.ResourceName) string {
	return c.Path() + ".resources." + side + "[" + string(name) + "]"
}

// SetRequest sets the container's request. Where that must equal the limit, it sets
// the limit, and the request only if one is written.
func (c Container) SetRequest(name corev1.ResourceName, q resource.Quantity) {
	equalsLimit := resources.IsExtended(name) || resources.IsHugePages(name)
	if _, requested := c.Resources.Requests[name]; requested || !equalsLimit {
		c.Resources.Requests = WithAmount(c.Resources.Requests, name, q)
	}
	if equalsLimit {
		c.Resources.Limits = WithAmount(c.Resources.Limits, name, q)
	}
}

// Drop removes a resource from the requests and the limits.
func (c Container) Drop(name corev1.ResourceName) {
	delete(c.Resources.Requests, name)
	delete(c.Resources.Limits, name)
}

// Amounts are held in thousandths of a unit.
const (
	Unit     = 1000
	Mebibyte = Unit << 20
	Gibibyte = Unit << 30
)

// Milli returns q in thousandths, held between 0 and the largest int64.
func Milli(q resource.Quantity) int64 { return max(quantity.Saturated(q), 0) }

// Amount writes thousandths of a resource as people do. Bytes are rounded down
// to mebibytes, unless they are a round decimal number.
func Amount(name corev1.ResourceName, n int64) string {
	roundDecimal := n%Mebibyte != 0 && n%(Unit*1e6) == 0
	switch {
	case !IsBytes(name) && n%Unit == 0:
		return strconv.FormatInt(n/Unit, 10)
	case !IsBytes(name) || n < Mebibyte || roundDecimal:
		return resource.NewMilliQuantity(n, resource.DecimalSI).String()
	}
	return resource.NewQuantity((n-n%Mebibyte)/Unit, resource.BinarySI).String()
}

// IsBytes reports whether a resource is counted in bytes.
func IsBytes(name corev1.ResourceName) bool {
	return name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage || resources.IsHugePages(name)
}

// Mebibytes reads the memory of a GPU as people write it: 80Gi, 80GB, 81920, or 80.
func Mebibytes(text string) (int64, bool) {
	upper := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), "B"), "I")
	if strings.HasSuffix(upper, "G") || strings.HasSuffix(upper, "M") {
		q, err := quantity.Parse(upper + "i")
		return Milli(q) / Mebibyte, err == nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if n < 1024 {
		n *= 1024
	}
	return n, err == nil
}

// WithAmount sets an entry of a list that may be nil.
func WithAmount(list corev1.ResourceList, name corev1.ResourceName, q resource.Quantity) corev1.ResourceList {
	if list == nil {
		list = corev1.ResourceList{}
	}
	list[name] = q
	return list
}
