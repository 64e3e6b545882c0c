package workload

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The annotations by which an LLMInferenceService has KServe claim devices for it.
const (
	draClassKey     = kserveGroup + "/exp-dra-device-class"
	draCountKey     = kserveGroup + "/exp-dra-device-count"
	draSelectorsKey = kserveGroup + "/exp-dra-cel-selector"
	draContainerKey = kserveGroup + "/exp-dra-container-name"
)

// A ManagedClaim is a ResourceClaimTemplate that a workload's controller makes, and that is in no manifest.
type ManagedClaim struct {
	Template resourcev1.ResourceClaimTemplate
	// Path is the field that asks for it, and SelectorsPath the one that holds its selectors.
	Path, SelectorsPath *field.Path
}

// claimDevices gives the model's pods the claim that the service's annotations ask for.
func (l llmService) claimDevices() {
	class := strings.TrimSpace(l.Meta.Annotations[draClassKey])
	if class == "" {
		return
	}
	request := &resourcev1.ExactDeviceRequest{DeviceClassName: class, Count: 1}
	if len(validation.IsDNS1123Subdomain(class)) > 0 {
		l.refuseAnnotation(draClassKey, "must be the name of a DeviceClass")
	}
	if written := strings.TrimSpace(l.Meta.Annotations[draCountKey]); written != "" {
		count, err := strconv.ParseInt(written, 10, 64)
		if err != nil || count < 1 {
			l.refuseAnnotation(draCountKey, "must be a whole number, at least 1")
		}
		request.Count = max(count, 1)
	}
	for line := range strings.Lines(l.Meta.Annotations[draSelectorsKey]) {
		if expression := strings.TrimSpace(line); expression != "" {
			selector := resourcev1.DeviceSelector{CEL: &resourcev1.CELDeviceSelector{Expression: expression}}
			request.Selectors = append(request.Selectors, selector)
		}
	}

	l.ManagedClaim = &ManagedClaim{
		Path: l.path(annotationsAt.Child(draClassKey)), SelectorsPath: l.path(annotationsAt.Child(draSelectorsKey)),
	}
	template := &l.ManagedClaim.Template
	template.Namespace, template.Name = l.namespace, l.name+"-managed-dra"
	template.Spec.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "device", Exactly: request}}
	for _, s := range l.sets {
		addClaim(&s.Template.Spec, template.Name, strings.TrimSpace(l.Meta.Annotations[draContainerKey]))
	}
}

func (l llmService) refuseAnnotation(key, detail string) {
	l.refuse(field.Invalid(l.path(annotationsAt.Child(key)), l.Meta.Annotations[key], detail))
}

// addClaim has a pod claim devices from a template for a container, or with no name given, for its first.
func addClaim(spec *corev1.PodSpec, template, container string) {
	const name = "managed-device"
	if !slices.ContainsFunc(spec.ResourceClaims, func(c corev1.PodResourceClaim) bool { return c.Name == name }) {
		claim := corev1.PodResourceClaim{Name: name, ResourceClaimTemplateName: &template}
		spec.ResourceClaims = append(slices.Clip(spec.ResourceClaims), claim)
	}
	isMeant := func(c corev1.Container) bool { return container == "" || c.Name == container }
	i := slices.IndexFunc(spec.Containers, isMeant)
	if i < 0 {
		return
	}
	spec.Containers = slices.Clone(spec.Containers)
	claims := &spec.Containers[i].Resources.Claims
	if !slices.ContainsFunc(*claims, func(c corev1.ResourceClaim) bool { return c.Name == name }) {
		*claims = append(slices.Clip(*claims), corev1.ResourceClaim{Name: name})
	}
}
