package fix

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/validate/internal/prepare"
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
