package validate

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/workload"
)

// Admit answers an admission request with the checker's profiles, as
// [profile.Set.Admit] does. Old is nil on a create.
func (c *Checker) Admit(old, obj runtime.Object) profile.Result {
	return c.store.Profiles.Admit(old, obj)
}

// Apply injects the profile that obj names, as [profile.Set.Apply] does. It also
// refuses a value of the wrong type in a field that no profile touches.
func (c *Checker) Apply(obj runtime.Object) profile.Result {
	return c.wellTyped(obj, c.store.Profiles.Apply(obj))
}

// ApplyNamed is [Checker.Apply] for the profile of a name, as in
// [profile.Set.ApplyNamed]. An empty name removes the profile.
func (c *Checker) ApplyNamed(obj runtime.Object, name string) profile.Result {
	return c.wellTyped(obj, c.store.Profiles.ApplyNamed(obj, name))
}

func (c *Checker) wellTyped(obj runtime.Object, result profile.Result) profile.Result {
	if result.Profile == nil {
		return result
	}
	_, err := c.store.Reader.Read(obj, "")
	if invalid, ok := errors.AsType[*workload.InvalidError](err); ok {
		result.Object, result.Errors = nil, invalid.Errors
	}
	return result
}

// Drift says what deploying a workload again would change, as [profile.Set.Drift] does.
func (c *Checker) Drift(obj runtime.Object) (profile.Drift, error) {
	return c.store.Profiles.Drift(obj)
}

// Profiles returns the valid profiles, enabled or not, by name and then namespace.
func (c *Checker) Profiles() []*profile.Profile { return c.store.Profiles.All() }

// LoadProfile validates a profile as [Checker.Set] would, and does not keep it.
func (c *Checker) LoadProfile(obj runtime.Object) (*profile.Profile, error) {
	return c.store.Profiles.Load(obj)
}

// IsWorkload reports whether the checker knows where objects of a kind keep their pods.
func (c *Checker) IsWorkload(kind schema.GroupKind) bool { return c.store.Reader.Knows(kind) }
