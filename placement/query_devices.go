package placement

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/internal/devices"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

// A podDeviceClaim is an entry of a pod's resourceClaims.
type podDeviceClaim struct {
	name            string
	index           int
	claim, template string // it names one of the two
	generated       string // the claim that has been made from the template for this very pod
}

func (c *podDeviceClaim) path() string { return fmt.Sprintf("spec.resourceClaims[%d]", c.index) }

func deviceClaimsOf(spec *corev1.PodSpec, statuses []corev1.PodResourceClaimStatus) (claims []podDeviceClaim) {
	for i, written := range spec.ResourceClaims {
		c := podDeviceClaim{
			name: written.Name, index: i,
			claim: valueOf(written.ResourceClaimName), template: valueOf(written.ResourceClaimTemplateName),
		}
		status := slices.IndexFunc(statuses, func(s corev1.PodResourceClaimStatus) bool { return s.Name == c.name })
		if status >= 0 && c.claim == "" {
			c.generated = valueOf(statuses[status].ResourceClaimName)
			if c.generated == "" {
				continue // it was found to need no claim
			}
		}
		isSame := func(other podDeviceClaim) bool { return other.claim == c.claim }
		if c.claim == "" || !slices.ContainsFunc(claims, isSame) {
			claims = append(claims, c)
		}
	}
	return claims
}

// A containerRequest is the devices that one container adds to a pod's claim, where a class serves a resource.
type containerRequest struct {
	amount
	container int // among the init containers and then the others
}

// containerRequestsOf divides a pod's other resources among its containers. With one container it returns nil.
func containerRequestsOf(spec *corev1.PodSpec, others []amount) (requests []containerRequest) {
	first := len(spec.InitContainers)
	if first+len(spec.Containers) < 2 {
		return nil
	}
	for _, need := range others {
		// An init container uses the devices of those that start after it, and the neediest asks for the rest.
		var later int64
		var neediest containerRequest
		for i := first + len(spec.Containers) - 1; i >= 0; i-- {
			var c *corev1.Container
			if i < first {
				c = &spec.InitContainers[i]
			} else {
				c = &spec.Containers[i-first]
			}
			switch own := unitsOf(c, need.name); {
			case own == 0:
			case i >= first || resources.IsSidecar(c):
				requests = append(requests, containerRequest{amount{need.name, own}, i})
				later += own
			case own-later >= max(neediest.value, 1):
				neediest = containerRequest{amount{need.name, own - later}, i}
			}
		}
		if neediest.value > 0 {
			requests = append(requests, neediest)
		}
	}
	return requests
}

func unitsOf(c *corev1.Container, name corev1.ResourceName) int64 {
	q, ok := c.Resources.Requests[name]
	if !ok {
		q = c.Resources.Limits[name]
	}
	units, _ := quantity.Units(q) // the pod's demand has been read without an error
	return units
}

// A servedResource is an extended resource that a class provides, on nodes that have none of it allocatable.
type servedResource struct {
	name  corev1.ResourceName
	class string
}

// extendedClaim returns the claim that the scheduler makes for some of a pod's resources.
func (q *Query) extendedClaim(served []servedResource) devices.Spec {
	var claim resourcev1.DeviceClaim
	for _, r := range served {
		parts := q.byContainer
		if parts == nil {
			parts = []containerRequest{{amount: amount{r.name, q.demand.of(r.name)}}}
		}
		for _, part := range parts {
			if part.name == r.name {
				claim.Requests = append(claim.Requests, resourcev1.DeviceRequest{
					Name:    fmt.Sprintf("container-%d-%s", part.container, r.name),
					Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: r.class, Count: part.value},
				})
			}
		}
	}
	slices.SortFunc(claim.Requests, func(a, b resourcev1.DeviceRequest) int { return cmp.Compare(a.Name, b.Name) })
	return devices.SpecOf(&claim)
}
