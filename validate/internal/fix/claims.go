package fix

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/spelling"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// ListClaim gives the main container of a set the devices of one of the pod's claims.
func ListClaim(s *prepare.Set, entry corev1.ResourceClaim) Edit {
	main := max(s.Source.Main, 0)
	snippet := "- name: " + entry.Name
	if entry.Request != "" {
		snippet = "- {name: " + entry.Name + ", request: " + entry.Request + "}"
	}
	return Edit{
		Cost: Correction, Text: "list it in container " + s.Written.Spec.Containers[main].Name, Snippet: snippet,
		Pod: func(pod *corev1.Pod) {
			own := &pod.Spec.Containers[main].Resources
			own.Claims = append(own.Claims, entry)
		},
	}
}

// NameClaim puts a claim in the place of the pod's own of its name.
func NameClaim(cost int, sentence string, claim corev1.PodResourceClaim) Edit {
	field := "resourceClaimTemplateName"
	if claim.ResourceClaimName != nil {
		field = "resourceClaimName"
	}
	_, name := state.ClaimSource(claim)
	return Edit{
		Cost: cost, Text: sentence, Snippet: field + ": " + name,
		Pod: func(pod *corev1.Pod) {
			for i := range pod.Spec.ResourceClaims {
				if pod.Spec.ResourceClaims[i].Name == claim.Name {
					pod.Spec.ResourceClaims[i] = claim
				}
			}
		},
	}
}

// NameOtherClaim is for a claim of a pod whose template or ResourceClaim is missing. It names
// one that is spelt nearly so, or the one of the other kind that has the name.
func NameOtherClaim(view *state.View, o *prepare.Object, pod *corev1.Pod, name string) []Edit {
	isNamed := func(c corev1.PodResourceClaim) bool { return c.Name == name }
	i := slices.IndexFunc(pod.Spec.ResourceClaims, isNamed)
	if i < 0 {
		return nil
	}
	_, written := state.ClaimSource(pod.Spec.ResourceClaims[i])
	find := func(names []string) *string {
		if slices.Contains(names, written) {
			return &written
		}
		if near := spelling.Respell(written, names); near != "" {
			return &near
		}
		return nil
	}
	meant := corev1.PodResourceClaim{Name: name}
	template := find(view.Policies.ClaimTemplateNames(o.Meta.Namespace))
	claim := find(view.Policies.ResourceClaimNames(o.Meta.Namespace))
	switch namesTemplate := pod.Spec.ResourceClaims[i].ResourceClaimName == nil; {
	case template != nil && (namesTemplate || claim == nil):
		meant.ResourceClaimTemplateName = template
	case claim != nil:
		meant.ResourceClaimName = claim
	default:
		return nil
	}
	kind, _ := state.ClaimSource(meant)
	e := NameClaim(Correction, "name the "+kind+" that there is", meant)
	if applied := o.Profile.Profile; applied != nil && slices.ContainsFunc(applied.Pod().Spec.ResourceClaims, isNamed) {
		e.Text, e.InProfile = fmt.Sprintf("in the profile %s, %s", applied, e.Text), true
	}
	return []Edit{e}
}
