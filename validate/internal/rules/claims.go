package rules

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// checkUnlistedClaims leaves out other devices than accelerators, as a network device goes to the whole pod.
func checkUnlistedClaims(c *Context, s *prepare.Set) {
	for _, named := range s.Written.Spec.ResourceClaims {
		listed := listedRequests(s.Written, named.Name)
		if slices.Contains(listed, "") {
			continue
		}
		request, found := c.unlistedAccelerators(named, listed)
		if !found {
			continue
		}
		what, entry := "the claim "+named.Name, corev1.ResourceClaim{Name: named.Name}
		if len(listed) > 0 {
			what, entry.Request = "the request "+request+" of "+what, request
		}
		const format = "no container lists %s under resources.claims, so the pod holds its GPUs and cannot use them"
		c.report(c.Object.ClaimPath(s, named), fmt.Sprintf(format, what), c.prove(s, fix.ListClaim(s, entry)))
	}
}

// listedRequests returns the requests of a claim that a pod's containers list. An empty name stands for all.
func listedRequests(pod *corev1.Pod, claim string) (requests []string) {
	for container := range podspec.Containers(pod) {
		for _, entry := range container.Resources.Claims {
			if entry.Name == claim {
				requests = append(requests, entry.Request)
			}
		}
	}
	return requests
}

// unlistedAccelerators finds a request for accelerators that is not listed.
// Of a claim that was not supplied, only its names can tell.
func (c *Context) unlistedAccelerators(named corev1.PodResourceClaim, listed []string) (request string, found bool) {
	claim := c.View.Policies.DeviceClaim(c.Object.Meta.Namespace, named)
	if claim == nil {
		_, source := state.ClaimSource(named)
		return "", len(listed) == 0 && c.View.Catalog.DeviceClass(named.Name+" "+source).IsDevice()
	}
	isAccelerator := func(r resourcev1.DeviceSubRequest) bool { return c.View.IsAcceleratorClass(r.DeviceClassName) }
	for _, r := range claim.Requests {
		isListed := func(name string) bool { return name == r.Name || strings.HasPrefix(name, r.Name+"/") }
		if !slices.ContainsFunc(listed, isListed) && slices.ContainsFunc(admission.Alternatives(&r), isAccelerator) {
			return r.Name, true
		}
	}
	return "", false
}

// DevicesAssumedFree says why [Context.AssumesDevicesFree] holds.
const DevicesAssumedFree = "every device is taken to be free, " +
	"as the cluster dump has ResourceSlices and no ResourceClaims"

// AssumesDevicesFree reports whether pods got devices that a claim which was not supplied may hold.
// Where running pods show that some claims are missing, the verdict is unknown instead.
func (c *Context) AssumesDevicesFree() bool {
	isAboutUse := func(u placement.Unknown) bool { return u.Kind == placement.DevicesInUse }
	return !c.View.PodsHoldDevices() && c.Trial.Plan.Placed() > 0 &&
		slices.ContainsFunc(c.Trial.Plan.Unknown, isAboutUse)
}

func checkAssumedFree(c *Context) {
	if !c.AssumesDevicesFree() {
		return
	}
	i := slices.IndexFunc(c.Object.Sets, func(s *prepare.Set) bool { return s.Request.Any })
	s := c.Object.Sets[max(i, 0)]
	path := s.Path("spec.resourceClaims")
	if len(s.Written.Spec.ResourceClaims) == 0 && s.Request.Device != "" {
		path = s.RequestPath(s.Request.Device)
	}
	c.report(path, DevicesAssumedFree,
		text.Lines("add the claims to the dump; this command also shows that there are none",
			"kubectl get --raw /apis/resource.k8s.io/v1/resourceclaims",
			"or ignore this rule if the dump is a stable snapshot, which stands for an idle cluster"))
}

// expressionFix names the usual mistakes behind a selector that does not compile.
func expressionFix(expression, problem string) string {
	isOperator := strings.Contains(problem, "no matching overload for '_")
	switch {
	case isOperator && (strings.Contains(expression, "capacity") || strings.Contains(expression, "quantity(")):
		return "compare a quantity with compareTo, as in memory.compareTo(quantity('40Gi')) >= 0"
	case isOperator && strings.Contains(expression, "semver("):
		return "compare a version with compareTo, as in driverVersion.compareTo(semver('550.0.0')) >= 0"
	case strings.Contains(problem, "undefined field"), strings.Contains(problem, "undeclared reference"):
		return "a selector sees only device.driver, device.allowMultipleAllocations, " +
			"device.attributes['DOMAIN'].NAME and device.capacity['DOMAIN'].NAME"
	}
	return ""
}

// classFix is for the name of a resource that stands in the place of a DeviceClass.
func (c *Context) classFix(name string) string {
	class := c.View.Policies.ClassServing(corev1.ResourceName(name))
	if r := c.View.Catalog.Resource(corev1.ResourceName(name)); class == "" && r.Kind == accel.Accelerator {
		request, _ := c.View.Catalog.DeviceRequest(accel.Need{Vendor: r.Vendor}, nil) // or one that names no class
		class = request.DeviceClassName
	}
	if class == "" || name == "" {
		return ""
	}
	return "name the DeviceClass, not the resource: " + class
}
