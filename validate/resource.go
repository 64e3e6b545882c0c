package validate

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

// Amounts are held in thousandths of a unit.
const (
	unit     = 1000
	mebibyte = unit << 20
	gibibyte = unit << 30
)

// milli returns q in thousandths, held between 0 and the largest int64.
func milli(q resource.Quantity) int64 { return max(quantity.Saturated(q), 0) }

// amount writes thousandths of a resource as people do. Bytes are rounded down
// to mebibytes, unless they are a round decimal number.
func amount(name corev1.ResourceName, n int64) string {
	switch {
	case !isBytes(name) && n%unit == 0:
		return strconv.FormatInt(n/unit, 10)
	case !isBytes(name) || n < mebibyte || n%mebibyte != 0 && n%(unit*1e6) == 0:
		return resource.NewMilliQuantity(n, resource.DecimalSI).String()
	}
	return resource.NewQuantity((n-n%mebibyte)/unit, resource.BinarySI).String()
}

func isBytes(name corev1.ResourceName) bool {
	return name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage || resources.IsHugePages(name)
}

func classify(name corev1.ResourceName) accel.Resource {
	if name == corev1.ResourceCPU || name == corev1.ResourceMemory {
		return accel.Resource{}
	}
	return accel.Default().Resource(name)
}

// isDevice reports whether a resource is an accelerator, or a slice of one.
func isDevice(name corev1.ResourceName) bool { return classify(name).IsDevice() }

func isSlice(name corev1.ResourceName) bool { return classify(name).Kind == accel.Slice }

// isAccelerator is isDevice, and also takes in amounts such as GPU memory, and
// the names that an administrator or a passthrough plugin gives to GPUs.
func isAccelerator(name corev1.ResourceName) bool {
	switch r := classify(name); r.Kind {
	case accel.Network:
		return false
	case accel.Other:
		return strings.Contains(string(name), "/") && (strings.HasPrefix(string(name), "nvidia.com/") || strings.Contains(string(name), "gpu"))
	}
	return true
}

// A request is the accelerators that a pod asks for.
type request struct {
	device corev1.ResourceName // the first by name; empty if it asks for none
	count  int64               // of device, in the container that asks for the most
	any    bool                // it asks for a device, a part of one, or a resource claim
}

func requestOf(pod *corev1.Pod) request {
	r := request{any: len(pod.Spec.ResourceClaims) > 0}
	for c := range containers(pod) {
		for name := range c.resources {
			if !isAccelerator(name) {
				continue
			}
			n := c.asks(name) / unit
			r.any = r.any || n > 0
			if n > 0 && isDevice(name) && (r.device == "" || name < r.device || name == r.device && n > r.count) {
				r.device, r.count = name, n
			}
		}
	}
	return r
}
