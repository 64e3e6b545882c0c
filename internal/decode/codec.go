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
type codec func(value any, out reflect.Value, d Decoder) problems

func (s *Subset) codecFor(t reflect.Type) codec {
	if c, ok := s.codecs.Load(t); ok {
		return c.(codec)
	}
	c := s.newCodec(t)
	s.codecs.Store(t, c)
	return c
}

// lazily puts off making a codec until a value needs it. That lets types refer
// to themselves, and spares a short run the many types that it never meets.
func (s *Subset) lazily(t reflect.Type) func() codec {
	return sync.OnceValue(func() codec { return s.codecFor(t) })
}

func (s *Subset) newCodec(t reflect.Type) codec {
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
	if p := reflect.PointerTo(t); p.Implements(reflect.TypeFor[stdjson.Unmarshaler]()) || p.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return decodeAsJSON
	}
	switch t.Kind() {
	case reflect.Struct:
		return s.structCodec(t)
	case reflect.Pointer:
		return s.pointerCodec(t)
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return decodeBytes
		}
		return s.sliceCodec(t)
	case reflect.Map:
		return s.mapCodec(t)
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
	return func(value any, out reflect.Value, _ Decoder) (ps problems) {
		*out.Addr().Interface().(*T), ps = convert(value)
		return ps
	}
}

// mapOf is [typed] for a map of such values.
func mapOf[M ~map[K]V, K ~string, V any](convert func(any) (V, problems)) codec {
	return func(value any, out reflect.Value, d Decoder) problems {
		object, all := toObject(value)
		if all != nil {
			return all
		}
		m := Map[M](d.Arena, len(object))
		*out.Addr().Interface().(*M) = m
		for key, item := range object {
			var v V
			if item != nil {
				var ps problems
				if v, ps = convert(item); ps != nil {
					all = append(all, ps.inKey(key)...)
					continue
				}
			}
			m[K(key)] = v
		}
		return all
	}
}

func (s *Subset) pointerCodec(t reflect.Type) codec {
	elem := s.lazily(t.Elem())
	return func(value any, out reflect.Value, d Decoder) problems {
		p := d.Arena.alloc(t, 1)
		out.Set(p)
		return elem()(value, p.Elem(), d)
	}
}

func (s *Subset) sliceCodec(t reflect.Type) codec {
	elem := s.lazily(t.Elem())
	empty := reflect.MakeSlice(t, 0, 0)
	return func(value any, out reflect.Value, d Decoder) (all problems) {
		items, ok := value.([]any)
		if !ok {
			return mismatch(value, "a list")
		}
		if d.Arena != nil {
			out.Set(d.Arena.alloc(t, len(items)))
		} else {
			out.Set(empty)
			out.Grow(len(items)) // one allocation fewer than making a slice
		}
		out.SetLen(len(items))
		out.SetCap(len(items))
		decode := elem()
		for i, item := range items {
			if item == nil {
				continue
			}
			if ps := decode(item, out.Index(i), d); ps != nil {
				all = append(all, ps.inItem(i)...)
			}
		}
		return all
	}
}

func (s *Subset) mapCodec(t reflect.Type) codec {
	if t.Key().Kind() != reflect.String {
		return decodeAsJSON
	}
	elem := s.lazily(t.Elem())
	return func(value any, out reflect.Value, d Decoder) problems {
		object, all := toObject(value)
		if all != nil {
			return all
		}
		out.Set(d.Arena.alloc(t, len(object)))
		k, v := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		for key, item := range object {
			k.SetString(key)
			v.SetZero()
			if item != nil {
				if ps := elem()(item, v, d); ps != nil {
					all = append(all, ps.inKey(key)...)
				}
			}
			out.SetMapIndex(k, v)
		}
		return all
	}
}
