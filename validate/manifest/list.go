package manifest

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A list is a long list whose end is yet to come.
type list struct {
	metav1.TypeMeta
	start position
	keys  map[string]bool // up to its items

	// Items need not have a type of their own, and the list's may come after
	// them. Only then are they held until it is known.
	hold bool
	held []*piece
}

// beginList starts a long list, given its fields up to its first item. It
// reports false if the document is of some other kind.
func (s *splitter) beginList(head fields, first metav1.TypeMeta) bool {
	typ := head.typeMeta()
	if typ.Kind != "" && !strings.HasSuffix(typ.Kind, "List") {
		return false
	}
	s.list = &list{TypeMeta: typ, start: s.at, keys: map[string]bool{}, hold: !complete(typ) && !complete(first)}
	for _, m := range head {
		s.list.keys[m.name] = true
	}
	return true
}

// endList ends a long list, given its fields after the items.
func (s *splitter) endList(tail *piece) {
	l := s.list
	s.list = nil
	rest, err := tail.envelope()
	for _, m := range rest {
		if l.keys[m.name] && err == nil {
			err = newJSONWriter(tail).faultf(m.key, "the key %q is written twice", m.name)
		}
	}
	typ := rest.typeMeta()
	l.APIVersion, l.Kind = cmp.Or(l.APIVersion, typ.APIVersion), cmp.Or(l.Kind, typ.Kind)
	if err == nil && l.hold && l.APIVersion == "" && !strings.HasSuffix(l.Kind, "List") {
		content := Content{File: s.file, Line: l.start.line, Locate: l.start.locate}
		s.emit(decided(Document{Content: content, Skipped: notKubernetes}))
		return
	}
	for _, p := range l.held {
		p.list = l.TypeMeta
		s.emit(p)
	}
	if err == nil && (l.APIVersion == "" || !strings.HasSuffix(l.Kind, "List")) {
		err = &fault{l.start, errUntypedList}
	}
	if err != nil {
		s.emit(decided(tail.malformed(err)))
	}
}

// envelope returns the fields of a list that a piece of it holds.
func (p *piece) envelope() (fields, *fault) {
	roots, err := p.parse()
	if err != nil || len(roots) == 0 {
		return nil, err
	}
	w := newJSONWriter(p)
	if len(roots) > 1 || roots[0].Kind != yaml.MappingNode {
		return nil, w.faultf(roots[0], "this is not a field of the list above it")
	}
	return w.fields(roots[0], 0)
}

// firstItem returns the type of the first item among the fields of a list.
func (p *piece) firstItem(list fields) metav1.TypeMeta {
	var item fields
	if items := list.get("items"); items != nil && len(items.Content) > 0 {
		item, _ = newJSONWriter(p).fields(resolved(items.Content[0]), 0)
	}
	return item.typeMeta()
}
