package profile

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/workload"
)

const (
	// claimName is what a pod calls the claim of its profile. Open Data Hub's webhooks use the same.
	claimName = "hwp-dra"

	podClaims       = "resourceClaims"
	containerClaims = "claims"
)

// podClaim and containerClaim are the lists of one item that a profile with a claim template adds.

func (r *rules) podClaim() []corev1.PodResourceClaim {
	if r.ClaimTemplate == "" {
		return nil
	}
	return []corev1.PodResourceClaim{{Name: claimName, ResourceClaimTemplateName: new(r.ClaimTemplate)}}
}

func (r *rules) containerClaim() []corev1.ResourceClaim {
	if r.ClaimTemplate == "" {
		return nil
	}
	return []corev1.ResourceClaim{{Name: claimName}}
}

func isProfilesClaim(c corev1.PodResourceClaim) bool { return c.Name == claimName }

// claim gives a pod the profile's claim, and its main container the use of it.
func (in *injection) claim(set *workload.PodSet, edits *podEdits) {
	obj, r, pod := in.obj.Object, in.rules, set.Declared
	var err error
	switch i := slices.IndexFunc(pod.ResourceClaims, isProfilesClaim); {
	case i < 0:
		// A pod's claims merge by name with those that it inherits, so none need be copied.
		edits.PodClaim, err = appendItems(obj, set.Spec.Child(podClaims), nil, r.podClaim(), alike)
		in.fail(set.Spec.Path(obj), err)
	case in.profile != nil && !alike(pod.ResourceClaims[i], r.podClaim()[0]):
		in.refuse(refusal(OriginConflict, inPod(set, "spec.resourceClaims[%d].name", i), claimName,
			"profile %s needs this name for its claim from the template %s", r, r.ClaimTemplate))
	}
	at, used := set.Resources.Child(containerClaims), pod.Containers[set.Main].Resources.Claims
	edits.ContainerClaim, err = appendItems(obj, at, used, r.containerClaim(), alike)
	in.fail(set.Resources.Path(obj), err)
}

// unlessNamed returns e, or nil if a manifest has the profile's claim in the list at a location.
func (e *listEdit[T]) unlessNamed(manifest map[string]any, at workload.Location) *listEdit[T] {
	for _, item := range valueAt[[]any](manifest, at) {
		if claim, _ := item.(map[string]any); claim["name"] == claimName {
			return nil
		}
	}
	return e
}
