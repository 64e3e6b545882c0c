package conformance

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
)

type (
	allocatedClaim  = *resourcev1.ResourceClaim
	allocatedDevice = resourcev1.DeviceRequestAllocationResult
)

// deviceFeatures must each occur among the claims that the scheduler allocates.
var deviceFeatures = []struct {
	name string
	has  func(allocatedClaim) bool
}{
	{"a selector", anyRequest(func(r *resourcev1.ExactDeviceRequest) bool { return len(r.Selectors) > 0 })},
	{"All", anyRequest(func(r *resourcev1.ExactDeviceRequest) bool { return r.AllocationMode == "All" })},
	{"a toleration", anyDevice(func(d allocatedDevice) bool { return len(d.Tolerations) > 0 })},
	{"a later alternative", anyDevice(func(d allocatedDevice) bool { return strings.HasSuffix(d.Request, "/s1") })},
	{"a partition", anyDevice(func(d allocatedDevice) bool { return strings.Count(d.Device, "-") == 2 })},
	{"consumed capacity", anyDevice(func(d allocatedDevice) bool { return len(d.ConsumedCapacity) > 0 })},
	{"a network device", anyDevice(func(d allocatedDevice) bool { return d.Pool == "fabric" })},
	{"binding conditions", anyDevice(func(d allocatedDevice) bool { return len(d.BindingConditions) > 0 })},
	{"admin access", anyDevice(func(d allocatedDevice) bool { return d.AdminAccess != nil })},
	{"matchAttribute", constrained(func(c resourcev1.DeviceConstraint) bool { return c.MatchAttribute != nil })},
	{"distinctAttribute", constrained(func(c resourcev1.DeviceConstraint) bool { return c.DistinctAttribute != nil })},
	{"a shared claim", func(c allocatedClaim) bool { return strings.HasPrefix(c.Name, "shared-") }},
	{"an extended resource", anyDevice(func(d allocatedDevice) bool { return extendedRequest.MatchString(d.Request) })},
}

func anyRequest(has func(*resourcev1.ExactDeviceRequest) bool) func(allocatedClaim) bool {
	return func(c allocatedClaim) bool {
		return slices.ContainsFunc(c.Spec.Devices.Requests, func(r resourcev1.DeviceRequest) bool {
			return r.Exactly != nil && has(r.Exactly)
		})
	}
}

func anyDevice(has func(allocatedDevice) bool) func(allocatedClaim) bool {
	return func(c allocatedClaim) bool { return slices.ContainsFunc(c.Status.Allocation.Devices.Results, has) }
}

func constrained(has func(resourcev1.DeviceConstraint) bool) func(allocatedClaim) bool {
	return func(c allocatedClaim) bool {
		several := len(c.Status.Allocation.Devices.Results) > 1
		return several && slices.ContainsFunc(c.Spec.Devices.Constraints, has)
	}
}

// count records what one decision covers.
func (c *deviceComparison) count(pod *corev1.Pod, d decision) {
	c.seen["decisions"]++
	switch {
	case d.err != nil:
		c.seen["decisions: stopped by an error"]++
	case len(d.feasible) == 0:
		c.seen["decisions: no node"]++
	case len(d.top) < len(d.feasible):
		c.seen["decisions: better and worse nodes"]++
	}
	if slices.ContainsFunc(c.k.claimsOf(pod), func(c allocatedClaim) bool { return c.Status.Allocation != nil }) {
		c.seen["decisions: a claim is already allocated"]++
	}
	for _, claims := range d.claims {
		for _, claim := range claims {
			c.seen["allocations"]++
			for _, feature := range deviceFeatures {
				if feature.has(claim) {
					c.seen[feature.name]++
				}
			}
		}
	}
}
