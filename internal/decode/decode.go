// Package decode turns untrusted JSON and unstructured values into typed
// Kubernetes values.
//
// It accepts what the API server accepts: names are case-sensitive, null leaves
// a field unset, and a quantity may be a number. Unlike apimachinery's
// converter it checks each quantity before parsing it, and reports every
// problem with its field path. It never quotes an environment variable's value.
package decode

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Unknown is a field that its Go type lacks.
type Unknown struct {
	Path *field.Path // ends in Name
	Name string
	In   reflect.Type // the struct that lacks the field
}

// Value fills what into points to from an unstructured value, whose own path
// is path. It goes on after an error, and returns the errors sorted by path.
// Fields of type any or map[string]any share memory with value.
func Value(value, into any, path *field.Path) field.ErrorList {
	_, errs := Filtered(value, into, path, nil)
	return errs
}

// Strict is [Value], and also lists the unknown fields, sorted by path. A field
// that Kubernetes 1.37 added is not unknown.
func Strict(value, into any, path *field.Path) ([]Unknown, field.ErrorList) {
	every := func(reflect.Type, string) bool { return true }
	return Filtered(value, into, path, every)
}

// A Filter says whether to list a field that a struct lacks. Nil lists none.
type Filter func(in reflect.Type, name string) bool

// Filtered is [Strict] for only some unknown fields.
func Filtered(value, into any, path *field.Path, filter Filter) ([]Unknown, field.ErrorList) {
	out := reflect.ValueOf(into)
	if out.Kind() != reflect.Pointer || out.IsNil() {
		return nil, field.ErrorList{field.InternalError(path, fmt.Errorf("cannot decode into %T", into))}
	}
	w := walker{root: path, filter: filter}
	w.value(value, out.Elem(), make([]step, 0, 16))
	slices.SortFunc(w.unknown, func(a, b Unknown) int { return cmp.Compare(a.Path.String(), b.Path.String()) })
	slices.SortFunc(w.errs, func(a, b *field.Error) int { return cmp.Compare(a.Field, b.Field) })
	return w.unknown, w.errs
}

// omitted stands for a bad value that is too long to show, or may be a secret.
var omitted = field.OmitValueType{}

func invalid(value any, detail string) *field.Error {
	return &field.Error{Type: field.ErrorTypeInvalid, BadValue: value, Detail: detail}
}

// The types of value that an error of the wrong type names.
const (
	AString  = "a string"
	ANumber  = "a number"
	ABoolean = "a boolean"
	AList    = "a list"
	AnObject = "an object"
)

// Mismatch returns the two types that an error of the wrong type is about.
func Mismatch(e *field.Error) (want, got string) {
	want, got, _ = strings.Cut(e.Origin, "/")
	return want, got
}

func mismatch(value any, want string) *field.Error {
	shown, got := value, ANumber
	switch value.(type) {
	case string:
		got = AString
	case bool:
		got = ABoolean
	case []any:
		shown, got = omitted, AList
	case map[string]any:
		shown, got = omitted, AnObject
	default:
		if _, isNumber := numberText(value); !isNumber {
			shown, got = omitted, fmt.Sprintf("a Go %T, which is not an unstructured value", value)
		}
	}
	return &field.Error{
		Type: field.ErrorTypeTypeInvalid, BadValue: shown, Detail: "must be " + want + ", not " + got,
		Origin: want + "/" + got,
	}
}

// FirstPath returns the first field that an error names, or "".
func FirstPath(err error) string {
	if all, ok := errors.AsType[utilerrors.Aggregate](err); ok && len(all.Errors()) > 0 {
		err = all.Errors()[0]
	}
	if invalid, ok := errors.AsType[*field.Error](err); ok {
		return invalid.Field
	}
	return ""
}
