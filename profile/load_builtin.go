package profile

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/accelname"
)

// Builtin is an identifier that the platform defines. A profile may word its
// display name differently, but cannot alter its type.
type Builtin struct {
	Identifier   corev1.ResourceName `json:"identifier"`
	DisplayName  string              `json:"displayName,omitempty"`
	ResourceType ResourceType        `json:"resourceType"`
}

// Builtins returns the identifiers that every platform has. Those given to
// [Load] or in [Options] come on top, and replace any of the same name.
func Builtins() []Builtin {
	return []Builtin{
		{corev1.ResourceCPU, "CPU", CPU},
		{corev1.ResourceMemory, "Memory", Memory},
		{"nvidia.com/gpu", "NVIDIA GPU", Accelerator},
		{"amd.com/gpu", "AMD GPU", Accelerator},
	}
}

// A platform is what the installation, rather than a profile, says of resources.
type platform struct {
	builtins []Builtin // the first of a name counts
	catalog  *accel.Catalog
}

// builtin returns the zero Builtin for a custom identifier.
func (pl platform) builtin(name corev1.ResourceName) Builtin {
	for _, b := range pl.builtins {
		if b.Identifier == name {
			return b
		}
	}
	return Builtin{}
}

// typeOf returns the type of a resource, given the one that a profile declares, if any.
func (pl platform) typeOf(name corev1.ResourceName, declared ResourceType) ResourceType {
	if known := cmp.Or(pl.builtin(name).ResourceType, declared); known != "" {
		return known
	}
	// The guess is so that another maker's devices are no way round a profile's own.
	known := pl.catalog.Resource(name)
	if known.IsDevice() || known.Kind == accel.Other && accelname.Guess(name) == accel.Accelerator {
		return Accelerator
	}
	return Other
}
