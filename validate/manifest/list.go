package manifest

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A list is a long list whose end is yet to come.
type list struct {
	metav1.TypeMeta
	start position
	keys  map[string]string // up to its items, with their values as JSON

	// The kind may come after the items. They are held until it is known if they have
	// no type of their own, or for as long as the whole may be an object that is no list.
	untyped bool
	text    []byte // all that was cut of such an object; nil for a list
	held    []*piece
}

// beginList starts a long list, given its fields up to its first item. It
// reports false if the document is of some other kind.
func (s *splitter) beginList(in *piece, head fields, first metav1.TypeMeta) bool {
	typ := head.typeMeta()
	if typ.Kind != "" && !strings.HasSuffix(typ.Kind, "List") {
		return false
	}
	l := &list{TypeMeta: typ, start: s.at, keys: map[string]string{}, untyped: !complete(typ) && !complete(first)}
	isDump := typ.APIVersion == "v1" && complete(first)
	if typ.Kind == "" && !isDump {
		l.text = []byte{}
	}
	for _, m := range head {
		l.keys[m.name] = in.valueOf(m)
	}
	s.list = l
	return true
}

// valueOf returns the value of a list's field as JSON, but nothing for its items.
func (p *piece) valueOf(m member) string {
	if m.name == "items" {
		return ""
	}
	value, _ := newJSONWriter(p).convert(m.value)
	return string(value)
}

// remember keeps text that is cut, until there is more of it than an object may have.
func (s *splitter) remember(text []byte) {
	l := s.list
	l.text = append(l.text, text...)
	if len(l.text) <= maxSize {
		return
	}
	held := l.held
	l.text, l.held = nil, nil
	for _, p := range held {
		s.emit(p)
	}
}

// rewind takes back all that was cut of a list, and returns its length.
func (s *splitter) rewind() int {
	l := s.list
	s.list, s.at, s.buf = nil, l.start, slices.Concat(l.text, s.buf)
	return len(l.text)
}

// endList ends a long list, given its fields after the items. If these show that
// it is no list, its n bytes are to be cut again.
func (s *splitter) endList(tail *piece) (n int, isList bool) {
	l := s.list
	rest, err := tail.envelope()
	for _, m := range rest {
		if first, ok := l.keys[m.name]; ok && err == nil && (first == "" || first != tail.valueOf(m)) {
			err = newJSONWriter(tail).faultf(m.key, "%s is written twice", keyText(m.name))
		}
	}
	typ := rest.typeMeta()
	l.APIVersion, l.Kind = cmp.Or(l.APIVersion, typ.APIVersion), cmp.Or(l.Kind, typ.Kind)
	hasListKind := strings.HasSuffix(l.Kind, "List")
	if l.text != nil && (err != nil || !hasListKind) {
		return s.rewind(), false
	}
	s.list = nil
	if err == nil && l.untyped && l.APIVersion == "" && !hasListKind {
		content := Content{File: s.file, Line: l.start.line, Locate: l.start.locate}
		s.emit(decided(Document{Content: content, Skipped: notKubernetes}))
		return 0, true
	}
	for _, p := range l.held {
		p.list = l.TypeMeta
		s.emit(p)
	}
	if err == nil && (l.APIVersion == "" || !hasListKind) {
		err = &fault{l.start, errUntypedList}
	}
	if err != nil {
		s.emit(decided(tail.malformed(err)))
	}
	return 0, true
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
