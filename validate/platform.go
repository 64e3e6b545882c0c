package validate

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/validate/internal/fleet"
)

// A Platform is a distribution of Kubernetes. All but [Kubernetes] give a pod a
// toleration for each extended resource that it requests.
type Platform string

// The platforms that differ in admission.
const (
	Kubernetes Platform = "kubernetes"
	GKE        Platform = "gke"
	EKS        Platform = "eks"
	AKS        Platform = "aks"
)

func (p Platform) check() error {
	if !slices.Contains([]Platform{"", Kubernetes, GKE, EKS, AKS}, p) {
		return fmt.Errorf("unknown platform %q: want kubernetes, gke, eks or aks", p)
	}
	return nil
}

// PlatformOf recognises the platform of a node. It returns "" if the node shows none.
func PlatformOf(n *corev1.Node) Platform {
	if n == nil {
		return ""
	}
	return Platform(fleet.PlatformOf(n))
}
