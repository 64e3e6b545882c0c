package prepare

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// Path turns the path of a field of the pod, such as "spec.tolerations", into its path in the object.
func (s *Set) Path(podField string) string { return s.Source.FieldPath(podField) }

// CountPath returns the path of the set's count, or else of its pod's spec.
func (s *Set) CountPath() string { return PathOr(s.Source.CountPath, s.Path("spec")) }

// RequestPath returns the path of the largest request for a resource, as it was written.
func (s *Set) RequestPath(name corev1.ResourceName) string {
	return s.Path(podspec.TopRequester(s.Written, name).RequestPath(name))
}

// PathOr returns the text of a path that may be nil.
func PathOr(path *field.Path, otherwise string) string {
	if path == nil {
		return otherwise
	}
	return cmp.Or(path.String(), otherwise)
}

// ThePod names a pod of a set: "the pod", or "the worker pod" beside other sets.
func (o *Object) ThePod(s *Set) string {
	if len(o.Sets) > 1 {
		return "the " + s.Source.Name + " pod"
	}
	return "the pod"
}

// HowMany says how many pods of a set can be placed, or created.
func (o *Object) HowMany(s *Set, n, wanted int, done string) string {
	switch {
	case wanted == 1:
		return o.ThePod(s) + " cannot be " + done
	case len(o.Sets) > 1:
		return fmt.Sprintf("%d of %d %s pods can be %s", n, wanted, s.Source.Name, done)
	}
	return fmt.Sprintf("%d of %d pods can be %s", n, wanted, done)
}

// PodName names a running pod, or the workload that a planned one belongs to.
func (o *Object) PodName(pod placement.Pod) string {
	switch {
	case pod.Assumed && pod.Namespace == o.Meta.Namespace && pod.Name == o.Sets[0].Pod.Name:
		return "this workload"
	case pod.Assumed && strings.Contains(pod.Name, "/"):
		return pod.Name
	}
	return pod.Namespace + "/" + pod.Name
}
