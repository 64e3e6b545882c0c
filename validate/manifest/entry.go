package manifest

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/decode"
)

const (
	notKubernetes = "not a Kubernetes object"
	anEmptyList   = "an empty list"
	entryCost     = 64 // of a list item against the budget for aliases
)

var builtInVersion = regexp.MustCompile(`^(apps|batch|policy|autoscaling|[a-z.]+\.k8s\.io)/v\d`)

var errUntypedList = errors.New("a list needs an apiVersion, and a kind that ends in List; " +
	"kubectl prints the kind last, so the file may be cut short")

// An entry is what one document or list item turns out to be: an object,
// something to skip, or a fault.
type entry struct {
	metav1.TypeMeta
	node     *yaml.Node
	isItem   bool // of a list
	inherits bool // the type is the list's, and not written in the item
	skipped  string
	fault    *fault
}

// A sorter tells the objects of a piece from all else.
type sorter struct {
	*jsonWriter
	entries []entry
}

// entries parses the piece and unwraps its lists.
func (p *piece) entries() []entry {
	roots, err := p.parse()
	s := sorter{jsonWriter: newJSONWriter(p)}
	for _, root := range roots {
		s.root(root)
	}
	if err != nil {
		s.refuse(err)
	}
	return s.entries
}

func (s *sorter) refuse(f *fault) { s.entries = append(s.entries, entry{fault: f}) }

func (s *sorter) root(n *yaml.Node) {
	switch s.piece.form {
	case emptyFile:
	case yamlHead:
		fields, err := s.fields(n, 0)
		if err != nil {
			s.refuse(err)
		}
		s.items(fields.get("items"), s.piece.list, 0)
	case yamlItems:
		s.items(n, s.piece.list, 0)
	case jsonItem:
		s.object(n, &s.piece.list, 0)
	case yamlText, jsonText:
		if !isNull(n) {
			s.object(n, nil, 0)
		}
	}
}

func (s *sorter) items(items *yaml.Node, list metav1.TypeMeta, depth int) {
	switch {
	case items == nil || isNull(items):
	case items.Kind != yaml.SequenceNode:
		s.refuse(s.faultf(items, "the items of a list must be a sequence"))
	default:
		for _, item := range items.Content {
			if s.budget < 0 {
				return // and that has been reported
			}
			if err := s.spend(item, entryCost, depth); err != nil {
				s.refuse(err)
				return
			}
			s.object(resolved(item), &list, depth+1)
		}
	}
}

// object sorts a document, or an item of the given list.
func (s *sorter) object(n *yaml.Node, list *metav1.TypeMeta, depth int) {
	fields, err := s.fields(n, 0)
	e := entry{TypeMeta: fields.typeMeta(), node: n, isItem: list != nil}
	if list != nil && n.Kind == yaml.MappingNode && fields.get("apiVersion") == nil && fields.get("kind") == nil {
		e.TypeMeta, e.inherits = itemType(*list), true
	}
	glued := slices.IndexFunc(fields, func(m member) bool {
		return m.key.Column == 1 && m.key.Style == 0 && strings.HasPrefix(m.name, "---") && decode.IsName(m.name)
	})
	switch {
	case !complete(e.TypeMeta) && list == nil && !s.resemblesObject(n, fields):
		e = entry{node: n, skipped: notKubernetes}
	case glued >= 0:
		m := fields[glued]
		e.fault = s.faultf(m.key, "%q is a separator and a key run together%s", m.name, separatorHint)
	case err != nil:
		e.fault = err
	case !complete(e.TypeMeta):
		e.fault = s.untyped(n, fields)
	case !isKind(e.Kind):
		at := cmp.Or(fields.get("kind"), n)
		e.fault = s.faultf(at, "the kind %q must consist of the letters A to Z, digits and dashes", e.Kind)
	case strings.HasSuffix(e.Kind, "List") && fields.get("items") != nil:
		if items := fields.get("items"); !isEmpty(items) {
			s.items(items, e.TypeMeta, depth)
			return
		}
		e.skipped = anEmptyList
	case e.Kind == "List":
		e.fault = s.missing(n, fields, "items")
	case configuresKustomize(e.TypeMeta):
		e.skipped = aKustomization
	}
	s.entries = append(s.entries, e)
}

func isEmpty(items *yaml.Node) bool {
	return isNull(items) || items.Kind == yaml.SequenceNode && len(items.Content) == 0
}

// resemblesObject tells a broken manifest from another tool's YAML, which may
// well have a kind or an apiVersion of its own.
func (s *sorter) resemblesObject(n *yaml.Node, fields fields) bool {
	if n.Kind == yaml.SequenceNode {
		return slices.ContainsFunc(n.Content, func(item *yaml.Node) bool {
			fields, _ := s.fields(resolved(item), 0)
			return complete(fields.typeMeta()) && fields.get("metadata") != nil
		})
	}
	if n.Kind == yaml.ScalarNode {
		return strings.Contains(n.Value, "apiVersion:") && strings.Contains(n.Value, "kind:")
	}
	marks := 0
	for _, key := range []string{"apiVersion", "kind", "metadata", "spec"} {
		if fields.like(key) != nil {
			marks++
		}
	}
	if items := fields.get("items"); items != nil && items.Kind == yaml.SequenceNode {
		return marks >= 2 || fields.text("apiVersion") == "v1" || s.resemblesObject(items, nil)
	}
	if len(fields) == 1 && fields.get("kind") != nil {
		first, _ := utf8.DecodeRuneInString(fields.text("kind"))
		return !unicode.IsLower(first)
	}
	return marks >= 2 || builtInVersion.MatchString(fields.text("apiVersion"))
}

// untyped says what is wrong with an object that has no usable type.
func (s *sorter) untyped(n *yaml.Node, fields fields) *fault {
	switch {
	case n.Kind == yaml.SequenceNode:
		return s.faultf(n, "objects cannot stand in a bare sequence; "+
			"separate them with ---, or make them the items of a v1 List")
	case n.Kind != yaml.MappingNode:
		return s.faultf(n, "an object must be a mapping of apiVersion, kind and other fields")
	case fields.get("items") != nil && fields.like("kind") == nil:
		return &fault{s.piece.position(n), errUntypedList}
	case fields.typeMeta().Kind == "":
		return s.missing(n, fields, "kind")
	}
	return s.missing(n, fields, "apiVersion")
}

func (s *sorter) missing(n *yaml.Node, fields fields, key string) *fault {
	switch f := fields.like(key); {
	case f == nil:
		return s.faultf(n, "the object has no %s", key)
	case f.name != key:
		return s.faultf(f.key, "the object has no %s: write %q in place of %q", key, key, f.name)
	default:
		return s.faultf(f.key, "%s must be a string that is not empty", key)
	}
}

// configuresKustomize reports whether a document of this type is Kustomize's own, and never reaches a cluster.
func configuresKustomize(typ metav1.TypeMeta) bool {
	return strings.HasPrefix(typ.APIVersion, "kustomize.config.k8s.io/")
}

func isKind(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return isNotLetter(r) && (r < '0' || r > '9') && r != '-' })
}

func complete(typ metav1.TypeMeta) bool { return typ.APIVersion != "" && typ.Kind != "" }

// itemType returns the type of the items in a list such as a NodeList.
func itemType(list metav1.TypeMeta) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: list.APIVersion, Kind: strings.TrimSuffix(list.Kind, "List")}
}
