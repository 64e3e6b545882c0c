package placement

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/nilness"
)

type object interface {
	runtime.Object
	metav1.Object
}

// An objectKey names a namespaced object.
type objectKey struct{ namespace, name string }

func keyOf(obj metav1.Object) objectKey {
	return objectKey{cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault), obj.GetName()}
}

func isList(obj runtime.Object) bool {
	if u, ok := obj.(*unstructured.Unstructured); ok {
		return u.IsList() && strings.HasSuffix(u.GetKind(), "List")
	}
	_, single := obj.(object)
	return !single && meta.IsListType(obj)
}

// describe puts the object's kind and name before an error.
func describe(obj object, err error) error {
	if err == nil {
		return nil
	}
	kind := cmp.Or(obj.GetObjectKind().GroupVersionKind().Kind, reflect.Indirect(reflect.ValueOf(obj)).Type().Name())
	name := strings.TrimPrefix(obj.GetNamespace()+"/"+obj.GetName(), "/")
	return fmt.Errorf("%s %q: %w", kind, name, err)
}

// readable returns an object in the Go type that a state reads. One that does not exist needs only its name.
func readable(obj object, exists bool) (object, error) {
	switch obj := obj.(type) {
	case *corev1.Pod, *corev1.Node:
		return obj, nil
	case *unstructured.Unstructured:
		if !exists {
			return typed(nameOnly(obj))
		}
		return typed(obj)
	}
	if kind := kinds.Of(obj); kind != nil && kind.Group == resourcev1.GroupName {
		return decoded(kind, obj) // it may be of another version
	}
	return obj, nil
}

// typed gives an object its Go type, and ignores the fields that its type lacks.
func typed(u *unstructured.Unstructured) (object, error) {
	switch name := u.GroupVersionKind(); {
	case name.Version == "":
		return nil, field.Invalid(field.NewPath("apiVersion"), u.GetAPIVersion(), "must be such as v1 or apps/v1")
	case name.Kind == "":
		return nil, field.Required(field.NewPath("kind"), "")
	}
	// Deleting from an empty state fails only for a type that no state reads.
	kind := kinds.Of(u)
	if kind == nil || kind.Type == nil || newState().setObject(kind.Type.(object), false) != nil {
		return nil, ErrUnsupported
	}
	return decoded(kind, u)
}

func decoded(kind *kinds.Kind, from object) (object, error) {
	obj, _, errs := kind.Typed(from)
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	return obj.(object), nil
}

// nameOnly keeps only what names the object, so that one that has become malformed can be deleted.
func nameOnly(u *unstructured.Unstructured) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": u.GetAPIVersion(), "kind": u.GetKind(),
		"metadata": map[string]any{"namespace": u.GetNamespace(), "name": u.GetName()},
	}}
}

// Trim returns obj with only the fields that hwfit reads of a cluster's
// objects, for use as an informer's transform. A pending pod keeps its spec, so
// that it can still be compiled. The result has obj's Go type and shares memory
// with obj, which is unchanged. What cannot be read is left for Set to refuse.
func Trim(obj runtime.Object) runtime.Object {
	if nilness.IsNil(obj) {
		return obj
	}
	return kinds.Trim(obj)
}
