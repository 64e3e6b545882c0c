package profile

import (
	"errors"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/workload"
)

// readPods finds the pods of o as it now is. A wrong type in a field that no
// profile touches is for the API server to judge, so it is read as unset.
func (s *Set) readPods(o *object) (*workload.Workload, field.ErrorList) {
	w, err := s.options.Workloads.Read(o.Unstructured, s.options.Namespace)
	if invalid, ok := errors.AsType[*workload.InvalidError](err); ok {
		mended := o.clone()
		for _, fault := range invalid.Errors {
			if steps := pathStep.FindAllString(fault.Field, -1); isUntouched(steps) {
				unset(mended.Object, steps)
			}
		}
		w, err = s.options.Workloads.Read(mended.Unstructured, s.options.Namespace)
	}
	if err != nil {
		return nil, malformed(err)
	}
	return w, nil
}

// pathStep matches a field, or an index or key in brackets.
var pathStep = regexp.MustCompile(`\[[^]]*]|[^.[]+`)

var (
	// touchedFields are those that a profile reads or writes, with all that they hold.
	touchedFields = []string{
		"name", "generateName", "namespace", "annotations", "replicas",
		"resources", "nodeSelector", "tolerations", "nodeAffinity",
	}
	// parentFields lead to those.
	parentFields = []string{"template", "containers", "initContainers", "affinity"}
)

// knownFields are untouched, but for those above. Any other may say where a custom kind keeps its pods.
var knownFields = sync.OnceValue(func() map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, t := range []reflect.Type{
		reflect.TypeFor[metav1.ObjectMeta](), reflect.TypeFor[corev1.PodSpec](),
		reflect.TypeFor[corev1.Container](), reflect.TypeFor[corev1.Affinity](),
		reflect.TypeFor[appsv1.DeploymentSpec](), reflect.TypeFor[appsv1.StatefulSetSpec](),
	} {
		maps.Copy(fields, decode.Fields(t))
	}
	return fields
})

// isUntouched reports whether a path leads into a field that no profile touches.
func isUntouched(steps []string) bool {
	for _, step := range steps {
		if slices.Contains(touchedFields, step) {
			return false
		}
		if knownFields()[step] != nil && !slices.Contains(parentFields, step) {
			return true
		}
	}
	return false
}

// unset puts a null at a path inside value, and returns the result.
func unset(value any, steps []string) any {
	if len(steps) == 0 {
		return nil
	}
	name := strings.Trim(steps[0], "[]")
	if object, _ := value.(map[string]any); object[name] != nil {
		object[name] = unset(object[name], steps[1:])
	}
	list, _ := value.([]any)
	if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(list) {
		list[i] = unset(list[i], steps[1:])
	}
	return value
}
