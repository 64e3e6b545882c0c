package decode

import (
	"encoding"
	stdjson "encoding/json"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A walker copies an unstructured value into a Go value, and gathers what is wrong with it.
type walker struct {
	root    *field.Path
	filter  Filter
	unknown []Unknown
	errs    field.ErrorList
}

// A step leads into a struct, a map or a slice. A value without problems is
// spared the making of a path from its steps.
type step struct {
	into  reflect.Kind
	name  string
	index int
}

func (w *walker) path(steps []step) *field.Path {
	path := w.root
	for _, s := range steps {
		switch s.into {
		case reflect.Slice:
			path = path.Index(s.index)
		case reflect.Map:
			path = path.Key(s.name)
		default:
			path = path.Child(s.name)
		}
	}
	return path
}

// value stores value in out, unless it is null. It reports false if the value
// is wrong as a whole, rather than in a part.
func (w *walker) value(value any, out reflect.Value, at []step) bool {
	if value == nil {
		return true
	}
	var err *field.Error
	switch into := out.Addr().Interface().(type) {
	case *string:
		*into, err = toString(value)
	case *resource.Quantity:
		*into, err = toQuantity(value)
	case *intstr.IntOrString:
		*into, err = toIntOrString(value)
	case *map[string]any:
		*into, err = toObject(value)
	case *any:
		*into = value
	case stdjson.Unmarshaler, encoding.TextUnmarshaler, *[]byte:
		err = asJSON(value, into)
	default:
		err = w.byKind(value, out, at)
	}
	if err == nil {
		return true
	}
	if path := w.path(at); path != nil {
		err.Field = path.String()
	}
	if isInEnv(err.Field) {
		err.BadValue = omitted
	}
	w.errs = append(w.errs, err)
	return false
}

// byKind returns what is wrong with the value itself, and records what is wrong inside it.
func (w *walker) byKind(value any, out reflect.Value, at []step) *field.Error {
	switch t := out.Type(); {
	case t.Kind() == reflect.Pointer:
		out.Set(reflect.New(t.Elem()))
		w.value(value, out.Elem(), at)
		return nil
	case t.Kind() == reflect.Struct:
		return w.fields(value, out, at)
	case t.Kind() == reflect.Slice:
		return w.items(value, out, at)
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		return w.entries(value, out, at)
	}
	return setScalar(value, out)
}

func (w *walker) fields(value any, out reflect.Value, at []step) *field.Error {
	object, err := toObject(value)
	t := out.Type()
	fields := jsonFields(t)
	for name, item := range object {
		at := append(at, step{into: reflect.Struct, name: name})
		if f := fields[name]; f != nil {
			w.value(item, out.FieldByIndex(f.Index), at)
		} else if w.filter != nil && w.filter(t, name) && !slices.Contains(newerFields[t], name) {
			if mayBeEnvValue(w.path(at[:len(at)-1]), name, item) {
				name = Hidden
				at[len(at)-1].name = Hidden
			}
			w.unknown = append(w.unknown, Unknown{Path: w.path(at), Name: name, In: t})
		}
	}
	return err
}

func (w *walker) items(value any, out reflect.Value, at []step) *field.Error {
	items, ok := value.([]any)
	if !ok {
		return mismatch(value, AList)
	}
	out.Set(reflect.MakeSlice(out.Type(), len(items), len(items)))
	for i, item := range items {
		w.value(item, out.Index(i), append(at, step{into: reflect.Slice, index: i}))
	}
	return nil
}

func (w *walker) entries(value any, out reflect.Value, at []step) *field.Error {
	object, err := toObject(value)
	if err != nil {
		return err
	}
	t := out.Type()
	out.Set(reflect.MakeMapWithSize(t, len(object)))
	key, entry := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
	for name, item := range object {
		key.SetString(name)
		entry.SetZero()
		if w.value(item, entry, append(at, step{into: reflect.Map, name: name})) {
			out.SetMapIndex(key, entry)
		}
	}
	return nil
}
