package kueue

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/resources"
)

// withDevices adds the devices of a pod's claims to its quota, under the names that the configuration gives their
// classes. It also renames the extended resources that such a class provides.
func (q *Queues) withDevices(quota amounts, pod *corev1.Pod, policies *admission.Policies) (amounts, *Obstacle) {
	quota = q.settings().renamed(quota, policies)
	for i, claim := range pod.Spec.ResourceClaims {
		devices, obstacle := q.devicesOf(pod.Namespace, claim, policies)
		if obstacle != nil {
			obstacle.Field = fmt.Sprintf("spec.resourceClaims[%d]", i)
			return nil, obstacle
		}
		for _, a := range devices {
			quota = quota.plus(a.name, a.value)
		}
	}
	return quota, nil
}

func (c *config) renamed(quota amounts, policies *admission.Policies) (all amounts) {
	if len(c.Resources.DeviceClasses) == 0 || !c.enables("KueueDRAIntegrationExtendedResource") {
		return quota
	}
	for _, a := range quota {
		if m := c.mappingOf(policies.ClassServing(a.name)); m != nil && resources.IsExtended(a.name) {
			a.name = m.Name
		}
		all = all.plus(a.name, a.value)
	}
	return all
}

func (q *Queues) devicesOf(
	namespace string, ref corev1.PodResourceClaim, policies *admission.Policies,
) (amounts, *Obstacle) {
	if ref.ResourceClaimTemplateName == nil {
		return nil, &Obstacle{
			Message: "Kueue admits no pod that names a ResourceClaim, as it cannot count a shared one",
			Advice:  "name a ResourceClaimTemplate in its place",
		}
	}
	template := Ref{"ResourceClaimTemplate", namespace, *ref.ResourceClaimTemplateName}
	claim := policies.DeviceClaim(namespace, ref)
	switch {
	case !q.settings().enables("KueueDRAIntegration"):
		return nil, &Obstacle{Message: "Kueue admits no pod with a claim, as its feature KueueDRAIntegration is off"}
	case claim == nil:
		return nil, missing(template, "")
	case q.config == nil:
		return nil, &Obstacle{
			Message: "the quota for claims, as Kueue's configuration was not supplied", Unknown: true,
			Advice: "add it to the cluster dump: kubectl get configmap kueue-manager-config -n kueue-system -o yaml",
		}
	}
	var devices amounts
	for _, request := range claim.Requests {
		if feature := unsupported(request); feature != "" {
			message := fmt.Sprintf("Kueue admits no claim with %s, which %s has", feature, template)
			return nil, &Obstacle{Message: message}
		}
		class := request.Exactly.DeviceClassName
		switch m := q.config.mappingOf(class); {
		case m == nil:
			return nil, unmapped(class)
		case len(m.Sources) > 0:
			what := fmt.Sprintf("the quota for %s, which Kueue charges by the counters or capacity of devices", m.Name)
			return nil, &Obstacle{Message: what, Unknown: true}
		default:
			devices = devices.plus(m.Name, min(max(request.Exactly.Count, 1), unlimited))
		}
	}
	return devices, nil
}

// unsupported names the feature of a request that keeps Kueue from counting its devices, or returns "".
func unsupported(request resourcev1.DeviceRequest) string {
	switch exactly := request.Exactly; {
	case exactly == nil:
		return "firstAvailable"
	case exactly.AdminAccess != nil && *exactly.AdminAccess:
		return "adminAccess"
	case exactly.AllocationMode == resourcev1.DeviceAllocationModeAll:
		return "allocationMode All"
	}
	return ""
}

func unmapped(class string) *Obstacle {
	return &Obstacle{
		Message: "Kueue's configuration maps DeviceClass " + class + " to no resource of a quota",
		Edits:   []Edit{mapClass(class)},
	}
}
