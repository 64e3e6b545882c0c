// Package decode turns untrusted JSON and unstructured values into typed
// Kubernetes values.
//
// It accepts what the API server accepts: names are case-sensitive, null leaves
// a field unset, and a quantity may be a number. Unlike apimachinery's
// converter it checks each quantity before parsing it, and reports every
// problem with its field path.
package decode

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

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
	_, errs := Filtered(value, into, func() *field.Path { return path }, nil)
	return errs
}

// Strict is [Value], and also lists the unknown fields, sorted by path. A field
// that Kubernetes 1.37 added is not unknown.
func Strict(value, into any, path *field.Path) ([]Unknown, field.ErrorList) {
	every := func(reflect.Type, string) bool { return true }
	return Filtered(value, into, func() *field.Path { return path }, every)
}

// A Filter says whether to list a field that a struct lacks. Nil lists none.
type Filter func(in reflect.Type, name string) bool

// Filtered is [Strict] for only some unknown fields. It calls path only for a problem.
func Filtered(value, into any, path func() *field.Path, filter Filter) ([]Unknown, field.ErrorList) {
	out := reflect.ValueOf(into)
	if out.Kind() != reflect.Pointer || out.IsNil() {
		return nil, field.ErrorList{field.InternalError(path(), fmt.Errorf("cannot decode into %T", into))}
	}
	if value == nil {
		return nil, nil
	}
	problems := codecFor(out.Type().Elem())(value, out.Elem(), filter)
	if len(problems) == 0 {
		return nil, nil
	}

	var unknown []Unknown
	var errs field.ErrorList
	for _, p := range problems {
		at := path()
		for _, step := range slices.Backward(p.steps) {
			at = step(at)
		}
		if p.err == nil {
			unknown = append(unknown, Unknown{Path: at, Name: p.name, In: p.in})
			continue
		}
		if at != nil {
			p.err.Field = at.String()
		}
		errs = append(errs, p.err)
	}
	slices.SortFunc(unknown, func(a, b Unknown) int { return cmp.Compare(a.Path.String(), b.Path.String()) })
	slices.SortFunc(errs, func(a, b *field.Error) int { return cmp.Compare(a.Field, b.Field) })
	return unknown, errs
}

// A problem is an error or an unknown field. It gathers its path on the way
// out of the recursion, so a value without problems builds none.
type problem struct {
	steps []func(*field.Path) *field.Path // innermost first
	err   *field.Error                    // nil for an unknown field
	name  string
	in    reflect.Type
}

type problems []problem

func (ps problems) under(step func(*field.Path) *field.Path) problems {
	for i := range ps {
		ps[i].steps = append(ps[i].steps, step)
	}
	return ps
}

func (ps problems) inField(name string) problems {
	return ps.under(func(p *field.Path) *field.Path { return p.Child(name) })
}

func (ps problems) inKey(key string) problems {
	return ps.under(func(p *field.Path) *field.Path { return p.Key(key) })
}

func (ps problems) inItem(i int) problems {
	return ps.under(func(p *field.Path) *field.Path { return p.Index(i) })
}

// omitted stands for a bad value that is too long to show.
var omitted = field.OmitValueType{}

func invalid(value any, detail string) problems {
	return problems{{err: &field.Error{Type: field.ErrorTypeInvalid, BadValue: value, Detail: detail}}}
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

func mismatch(value any, want string) problems {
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
	return problems{{err: &field.Error{
		Type: field.ErrorTypeTypeInvalid, BadValue: shown, Detail: "must be " + want + ", not " + got,
		Origin: want + "/" + got,
	}}}
}
