package workload

import (
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/decode"
)

// Outline is a quicker [Reader.Read] for a caller that edits the pods rather
// than places them. Of each pod it reads the node selector, tolerations, node
// affinity and resources, and the containers' names and restart policies. The
// devices that a controller computes are in Template.
//
// It may leave out all else, and then does not check it: auxiliary pod sets, the
// other fields of the pods, labels, selectors, count paths, rollouts, unknown
// fields, and the containers and defaults that controllers add.
//
// The pods may share memory with r. Scratch may be nil. If not, it holds the
// workload until it is reset.
func (r *Reader) Outline(obj runtime.Object, namespace string, scratch *Scratch) (*Workload, error) {
	return r.read(obj, namespace, true, (*decode.Arena)(scratch))
}

// Scratch is memory that [Reader.Outline] can use again and again, in place of
// allocating. The zero value is ready for use, by one goroutine at a time.
type Scratch decode.Arena

// Reset takes back the memory of the workloads that were read into s. No part
// of them may be used afterwards, except strings, locations and errors.
func (s *Scratch) Reset() { (*decode.Arena)(s).Reset() }

// What an outline keeps of a pod template.
var (
	outlinedMeta      = []string{"name", "generateName", "namespace", "annotations"}
	outlinedPod       = []string{"containers", "initContainers", "resources", "overhead", "os", "nodeSelector", "tolerations", "affinity"}
	outlinedContainer = []string{"name", "resources", "restartPolicy"}
	outlinedAffinity  = []string{"nodeAffinity"}
)

// outlineSubset finds the outlined fields by Go type, for decoding.
var outlineSubset = decode.Subset{Fields: map[reflect.Type][]string{
	reflect.TypeFor[metav1.TypeMeta]():        nil,
	reflect.TypeFor[metav1.ObjectMeta]():      outlinedMeta,
	reflect.TypeFor[metav1.LabelSelector]():   nil,
	reflect.TypeFor[appsv1.DeploymentSpec]():  {"template", "replicas"},
	reflect.TypeFor[appsv1.StatefulSetSpec](): {"template", "replicas"},
	reflect.TypeFor[corev1.PodSpec]():         outlinedPod,
	reflect.TypeFor[corev1.Container]():       outlinedContainer,
	reflect.TypeFor[corev1.Affinity]():        outlinedAffinity,
}}

// beyondOutline reports whether an outline lacks a field of an unstructured pod
// template, given the name of the field above.
func beyondOutline(above, name string) bool {
	switch above {
	case "metadata":
		return !slices.Contains(outlinedMeta, name)
	case "spec":
		return !slices.Contains(outlinedPod, name)
	case "containers", "initContainers":
		return !slices.Contains(outlinedContainer, name)
	case "affinity":
		return !slices.Contains(outlinedAffinity, name)
	}
	return false
}

// covers reports whether the outline of one layer is all that its merge with
// another would give, blanks aside. Most models and runtimes are like that: one
// names only the container, or the model sets all that the runtime does. Wins
// says whether one is the later of the two.
func covers(one, other map[string]any, above string, wins bool) bool {
	if above == "containers" && (other["name"] == nil || other["name"] != one["name"]) {
		return false
	}
	for name, theirs := range other {
		if theirs == nil || beyondOutline(above, name) {
			continue
		}
		ours := one[name]
		if name == "containers" {
			ours, theirs = onlyItem(ours), onlyItem(theirs)
		}
		switch theirs := theirs.(type) {
		case map[string]any:
			if ours, _ := ours.(map[string]any); !covers(ours, theirs, name, wins) {
				return false
			}
		case string, int64, float64:
			if ours == nil || !wins && ours != theirs {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// onlyItem returns the item of a list that has one, and any other value as it is.
func onlyItem(value any) any {
	if list, _ := value.([]any); len(list) == 1 {
		return list[0]
	}
	return value
}
