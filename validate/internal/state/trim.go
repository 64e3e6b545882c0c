package state

import (
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/placement"
)

// Trim returns an object of the table in the same Go type, with only the fields that
// are read and those that an informer needs. What cannot be read is left for Set to refuse.
func Trim(obj runtime.Object) runtime.Object {
	row := kinds.Of(obj)
	_, untyped := obj.(runtime.Unstructured)
	switch {
	case row == nil, !untyped && reflect.TypeOf(obj) != reflect.TypeOf(row.Type):
		return obj
	case row.Fields == nil:
		return placement.Trim(obj)
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return obj
	}
	kept, err := row.Fields.Select(content, append([]string{"metadata.resourceVersion"}, row.Fields.Status...)...)
	if err != nil {
		return obj
	}
	if untyped {
		return kept
	}
	if typed, _, errs := row.Typed(kept); len(errs) == 0 {
		return typed
	}
	return obj
}
