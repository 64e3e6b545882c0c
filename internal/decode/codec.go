package decode

import (
	"encoding"
	stdjson "encoding/json"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// A codec stores an unstructured value, never nil, in a Go value of one type.
type codec func(value any, out reflect.Value, unknown Filter) problems

var codecs sync.Map // reflect.Type to codec

func codecFor(t reflect.Type) codec {
	if c, ok := codecs.Load(t); ok {
		return c.(codec)
	}
	c := newCodec(t)
	codecs.Store(t, c)
	return c
}

// lazily puts off making a codec until a value needs it. That lets types refer
// to themselves, and spares a short run the many types that it never meets.
func lazily(t reflect.Type) func() codec {
	return sync.OnceValue(func() codec { return codecFor(t) })
}

func newCodec(t reflect.Type) codec {
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		return typed(toQuantity)
	case reflect.TypeFor[intstr.IntOrString]():
		return typed(toIntOrString)
	case reflect.TypeFor[corev1.ResourceList]():
		return mapOf[corev1.ResourceList](toQuantity)
	case reflect.TypeFor[map[string]string]():
		return mapOf[map[string]string](toString)
	case reflect.TypeFor[map[string]any]():
		return typed(toObject)
	}
	jsonReader, textReader := reflect.TypeFor[stdjson.Unmarshaler](), reflect.TypeFor[encoding.TextUnmarshaler]()
	if p := reflect.PointerTo(t); p.Implements(jsonReader) || p.Implements(textReader) {
		return decodeAsJSON
	}
	switch t.Kind() {
	case reflect.Struct:
		return structCodec(t)
	case reflect.Pointer:
		return pointerCodec(t)
	case reflect.Slice:
		if t.Elem().Kind() != reflect.Uint8 {
			return sliceCodec(t)
		}
	case reflect.Map:
		if t.Key().Kind() == reflect.String {
			return mapCodec(t)
		}
	case reflect.String:
		return decodeString
	case reflect.Bool:
		return decodeBool
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return decodeInt
	case reflect.Interface:
		if t.NumMethod() == 0 {
			return decodeAny
		}
	}
	return decodeAsJSON
}

// typed makes a codec of a conversion that needs no reflection.
func typed[T any](convert func(any) (T, problems)) codec {
	return func(value any, out reflect.Value, _ Filter) (ps problems) {
		*out.Addr().Interface().(*T), ps = convert(value)
		return ps
	}
}

// mapOf is [typed] for a map of such values.
func mapOf[M ~map[K]V, K ~string, V any](convert func(any) (V, problems)) codec {
	return func(value any, out reflect.Value, _ Filter) problems {
		object, all := toObject(value)
		if all != nil {
			return all
		}
		m := make(M, len(object))
		*out.Addr().Interface().(*M) = m
		for key, item := range object {
			if item == nil {
				m[K(key)] = *new(V)
			} else if v, ps := convert(item); ps != nil {
				all = append(all, ps.inKey(key)...)
			} else {
				m[K(key)] = v
			}
		}
		return all
	}
}

func structCodec(t reflect.Type) codec {
	type member struct {
		index []int
		codec func() codec
	}
	members := map[string]member{}
	for name, f := range jsonFields(t) {
		members[name] = member{f.Index, lazily(f.Type)}
	}
	return func(value any, out reflect.Value, unknown Filter) problems {
		object, all := toObject(value)
		for name, item := range object {
			var ps problems
			switch m, known := members[name]; {
			case known && item != nil:
				ps = m.codec()(item, out.FieldByIndex(m.index), unknown)
			case !known && unknown != nil && unknown(t, name) && !isNewer(t, name):
				ps = problems{{name: name, in: t}}
			}
			if ps != nil {
				all = append(all, ps.inField(name)...)
			}
		}
		return all
	}
}

func pointerCodec(t reflect.Type) codec {
	elem := lazily(t.Elem())
	return func(value any, out reflect.Value, unknown Filter) problems {
		p := reflect.New(t.Elem())
		out.Set(p)
		return elem()(value, p.Elem(), unknown)
	}
}

func sliceCodec(t reflect.Type) codec {
	elem := lazily(t.Elem())
	empty := reflect.MakeSlice(t, 0, 0)
	return func(value any, out reflect.Value, unknown Filter) (all problems) {
		items, ok := value.([]any)
		if !ok {
			return mismatch(value, AList)
		}
		out.Set(empty)
		out.Grow(len(items)) // one allocation fewer than making a slice
		out.SetLen(len(items))
		out.SetCap(len(items))
		decode := elem()
		for i, item := range items {
			if item == nil {
				continue
			}
			if ps := decode(item, out.Index(i), unknown); ps != nil {
				all = append(all, ps.inItem(i)...)
			}
		}
		return all
	}
}

func mapCodec(t reflect.Type) codec {
	elem := lazily(t.Elem())
	return func(value any, out reflect.Value, unknown Filter) problems {
		object, all := toObject(value)
		if all != nil {
			return all
		}
		out.Set(reflect.MakeMapWithSize(t, len(object)))
		k, v := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		for key, item := range object {
			k.SetString(key)
			v.SetZero()
			if item != nil {
				if ps := elem()(item, v, unknown); ps != nil {
					all = append(all, ps.inKey(key)...)
				}
			}
			out.SetMapIndex(k, v)
		}
		return all
	}
}
