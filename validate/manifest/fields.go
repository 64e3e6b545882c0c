package manifest

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/decode"
)

// A member is one key of a mapping, under the name that it has in JSON.
type member struct {
	name       string
	key, value *yaml.Node
	written    *yaml.Node // the key of this name that the mapping itself has, if any
}

// fields are the members of a mapping, with merge keys carried out.
type fields []member

// fields returns the fields of n, or none if it is no mapping. After a fault it
// still returns those that it can.
//
// As in kubectl, a key overrides what was merged before it, a merge overrides
// the keys before it, and of several mappings merged at once the first wins.
func (w *jsonWriter) fields(n *yaml.Node, depth int) (fields, *fault) {
	if n.Kind != yaml.MappingNode {
		return nil, nil
	}
	if err := w.spend(n, len(n.Content), depth); err != nil {
		return nil, err
	}
	var err, restart *fault
	list := make(fields, 0, len(n.Content)/2)
	index := map[string]int{}
	set := func(m member) {
		switch i, found := index[m.name]; {
		case !found:
			index[m.name] = len(list)
			list = append(list, m)
		case m.written == nil:
			list[i].key, list[i].value = m.key, m.value
		case list[i].written == nil:
			list[i] = m
		case err != nil:
		case !w.isSame(m.value, list[i].value, depth+1):
			err = cmp.Or(restart, w.duplicate(m, list[i].written))
		case m.startsObject() && restart == nil:
			restart = w.duplicate(m, list[i].written) // the likely cause, if another key differs
		}
	}

	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		if key.Tag == "!!merge" && key.Value == "<<" {
			if f := w.merge(key, value, depth, set); f != nil {
				return list, f
			}
		} else if name, f := w.keyName(resolved(key)); f != nil {
			err = cmp.Or(err, f)
		} else {
			set(member{name, key, resolved(value), key})
		}
	}
	return list, err
}

// merge calls set for each member that a merge key brings in, those that win last.
func (w *jsonWriter) merge(key, value *yaml.Node, depth int, set func(member)) *fault {
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	for _, source := range slices.Backward(sources) {
		if resolved(source).Kind != yaml.MappingNode {
			return w.faultf(key, "only mappings can be merged with <<")
		}
		merged, err := w.fields(resolved(source), depth+1)
		if err != nil {
			return err
		}
		if err := w.spend(key, len(merged)+1, depth); err != nil {
			return err
		}
		for _, m := range merged {
			m.written = nil
			set(m)
		}
	}
	return nil
}

// isSame reports whether two values are, so that a key which has both loses nothing.
func (w *jsonWriter) isSame(a, b *yaml.Node, depth int) bool {
	start := len(w.out)
	defer func() { w.out = w.out[:start] }()
	if w.value(a, depth) != nil {
		return false
	}
	middle := len(w.out)
	return w.value(b, depth) == nil && bytes.Equal(w.out[start:middle], w.out[middle:])
}

func (m member) startsObject() bool {
	return m.key.Column == 1 && (m.name == "apiVersion" || m.name == "kind")
}

// keyText quotes a key, unless it looks like a stray part of a value, which may be a secret.
func keyText(name string) string {
	if !decode.IsName(name) {
		return "a key"
	}
	return "the key " + strconv.Quote(name)
}

func (w *jsonWriter) duplicate(m member, first *yaml.Node) *fault {
	hint := "one of its values would be lost"
	if m.startsObject() {
		hint = "if another object starts here, put a line of --- before it"
	}
	line := w.piece.position(first).line
	return w.faultf(m.key, "%s is written twice, first on line %d; %s", keyText(m.name), line, hint)
}

// get returns the value of a field, or nil.
func (list fields) get(name string) *yaml.Node {
	for _, m := range list {
		if m.name == name {
			return m.value
		}
	}
	return nil
}

// like returns the field of this name in any case, or nil.
func (list fields) like(name string) *member {
	for i, m := range list {
		if strings.EqualFold(strings.TrimSpace(m.name), name) {
			return &list[i]
		}
	}
	return nil
}

// text returns the value of a field if it is a string.
func (list fields) text(name string) string {
	if n := list.get(name); n != nil && isString(n) {
		return n.Value
	}
	return ""
}

func (list fields) typeMeta() metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: list.text("apiVersion"), Kind: list.text("kind")}
}

// resolved returns the node that n is an alias of, or else n.
func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
