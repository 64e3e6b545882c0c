package fleet

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// PlatformOf recognises "gke", "eks" or "aks" from a node, or returns "".
func PlatformOf(n *corev1.Node) string {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return n.Labels[key] != "" })
	}
	switch version := n.Status.NodeInfo.KubeletVersion; {
	case has("cloud.google.com/gke-nodepool"), strings.Contains(version, "-gke."):
		return "gke"
	case has("eks.amazonaws.com/nodegroup", "eks.amazonaws.com/compute-type", "alpha.eksctl.io/cluster-name"),
		strings.Contains(version, "-eks-"):
		return "eks"
	case has("kubernetes.azure.com/cluster", "kubernetes.azure.com/agentpool"):
		return "aks"
	}
	return ""
}
