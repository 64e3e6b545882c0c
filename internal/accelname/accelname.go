// Package accelname guesses from its name what a resource is, where the catalog lacks it.
package accelname

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/resources"
)

var (
	acceleratorWord = regexp.MustCompile(`(?i)gpu|(^|[^a-z])v?([ntxip]pu|mlu|dcu|gcu)|ascend|gaudi|spyre|neuron`)
	portionWord     = regexp.MustCompile(`(?i)mem|core|percent|ratio|util|milli`)
)

// Guess returns [accel.Accelerator] for a name that seems to count devices, and
// [accel.Portion] for any other that has to do with them, if only by its domain.
func Guess(name corev1.ResourceName) accel.ResourceKind {
	domain, local, qualified := strings.Cut(string(name), "/")
	switch named := acceleratorWord.MatchString(local); {
	case named && resources.IsExtended(name) && !portionWord.MatchString(local):
		return accel.Accelerator
	case named, qualified && (domain == "nvidia.com" || strings.Contains(domain, "gpu")):
		return accel.Portion
	}
	return accel.Other
}
