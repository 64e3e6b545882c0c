package podspec

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/nodepool"
)

// IsPlatformKey reports whether a label is the kubelet's or the cloud's to set.
func IsPlatformKey(key string) bool {
	switch Domain(key) {
	case "kubernetes.io", "beta.kubernetes.io", "topology.kubernetes.io", "failure-domain.beta.kubernetes.io",
		"cloud.google.com", "eks.amazonaws.com", "kubernetes.azure.com",
		"karpenter.sh", "karpenter.k8s.aws", "karpenter.azure.com":
		return true
	}
	return IsPoolKey(key) || IsInstanceTypeKey(key) || IsSystem(corev1.Taint{Key: key})
}

// IsPoolKey reports whether a label names a node's pool.
func IsPoolKey(key string) bool { return slices.Contains(nodepool.Keys, key) }

// IsInstanceTypeKey reports whether a label names a node's instance type.
func IsInstanceTypeKey(key string) bool { return strings.HasSuffix(key, "/instance-type") }

// IsImageKey reports whether a label says which images a node can run.
func IsImageKey(key string) bool { return key == corev1.LabelOSStable || key == corev1.LabelArchStable }

// Domain returns what comes before the slash of a label key or a resource name.
func Domain(name string) string {
	domain, _, _ := strings.Cut(name, "/")
	return domain
}

// IsYes reports whether a label value says only that the label is there.
func IsYes(value string) bool {
	return slices.Contains([]string{"", "true", "yes", "on", "enabled", "present"}, strings.ToLower(value))
}

// IsFlag reports whether a label value says nothing without its key.
func IsFlag(value string) bool {
	return IsYes(value) || IsInteger(value) || slices.Contains([]string{"false", "no", "off", "none"}, value)
}

// IsInteger reports whether Gt and Lt can compare a label value.
func IsInteger(value string) bool {
	_, err := strconv.ParseInt(value, 10, 64)
	return err == nil
}
