package decode

import (
	"maps"
	"reflect"
	"slices"
	"sync"
)

// A Subset is the fields to decode. It is safe for concurrent use.
type Subset struct {
	// Fields lists the JSON names to keep of some struct types, wherever such a
	// struct is nested or inlined. Any other type is kept whole.
	Fields map[reflect.Type][]string

	codecs sync.Map // reflect.Type to codec
}

var everything Subset

// A member is a field of a struct.
type member struct {
	name  string
	index []int
	codec func() codec
}

func (s *Subset) members(t reflect.Type) map[string]*member {
	members := map[string]*member{}
	for name, f := range jsonFields(t) {
		owner := t
		if above := f.Index[:len(f.Index)-1]; len(above) > 0 {
			owner = t.FieldByIndex(above).Type
		}
		if kept, limited := s.Fields[owner]; !limited || slices.Contains(kept, name) {
			members[name] = &member{name, f.Index, s.lazily(f.Type)}
		}
	}
	return members
}

func (m *member) decode(item any, holder reflect.Value, d Decoder) problems {
	if item == nil {
		return nil
	}
	if ps := m.codec()(item, holder.FieldByIndex(m.index), d); ps != nil {
		return ps.inField(m.name)
	}
	return nil
}

func (s *Subset) structCodec(t reflect.Type) codec {
	byName := s.members(t)
	members := slices.Collect(maps.Values(byName))
	return func(value any, out reflect.Value, d Decoder) problems {
		object, all := toObject(value)
		// A look-up is cheaper than a step of a range, so a struct of few fields asks for each.
		if d.Unknown == nil && len(members) <= 3*(len(object)+1) {
			for _, m := range members {
				if ps := m.decode(object[m.name], out, d); ps != nil {
					all = append(all, ps...)
				}
			}
			return all
		}
		for name, item := range object {
			var ps problems
			if m := byName[name]; m != nil {
				ps = m.decode(item, out, d)
			} else if d.Unknown != nil && d.Unknown(t, name) && !isNewer(t, name) {
				ps = problems{{name: name, in: t}}.inField(name)
			}
			if ps != nil {
				all = append(all, ps...)
			}
		}
		return all
	}
}
