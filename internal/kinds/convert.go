package kinds

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
)

// Typed decodes an unstructured object of a built-in kind, and lists the fields
// that its Go type lacks. It returns any other object as it is.
func (k *Kind) Typed(obj runtime.Object) (runtime.Object, []decode.Unknown, field.ErrorList) {
	obj, err := k.upgraded(obj)
	if err != nil {
		return nil, nil, field.ErrorList{err}
	}
	u, ok := obj.(runtime.Unstructured)
	if !ok || k.Type == nil {
		return obj, nil, nil
	}
	typed := k.Type.DeepCopyObject()
	unknown, errs := decode.Strict(u.UnstructuredContent(), typed, nil)
	if len(errs) > 0 {
		return nil, unknown, errs
	}
	return typed, unknown, nil
}

// Select returns an object with only its type, its names, its labels, these
// fields, and more paths. The result shares memory with it.
func (f *Fields) Select(object map[string]any, more ...string) (*unstructured.Unstructured, error) {
	always := []string{"apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.labels"}
	kept := &unstructured.Unstructured{Object: map[string]any{}}
	for _, path := range slices.Concat(always, f.Paths, more) {
		steps := strings.Split(path, ".")
		value, _, err := unstructured.NestedFieldNoCopy(object, steps...)
		if err != nil {
			return nil, err
		}
		if value != nil {
			put(kept.Object, steps, value)
		}
	}
	annotations := (&unstructured.Unstructured{Object: object}).GetAnnotations()
	keepPrefixed(annotations, f.Annotations)
	if len(annotations) > 0 {
		kept.SetAnnotations(annotations)
	}
	if f.Derive != nil {
		return kept, f.Derive(object, kept)
	}
	return kept, nil
}

// put is [unstructured.SetNestedField] without its deep copy, which panics on a Go int.
func put(object map[string]any, steps []string, value any) {
	if len(steps) > 1 {
		inner, _ := object[steps[0]].(map[string]any)
		if inner == nil {
			inner = map[string]any{}
		}
		put(inner, steps[1:], value)
		value = inner
	}
	object[steps[0]] = value
}

// keepPrefixed deletes the annotations whose keys have none of the prefixes.
func keepPrefixed[V any](annotations map[string]V, prefixes []string) {
	maps.DeleteFunc(annotations, func(key string, _ V) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
}
