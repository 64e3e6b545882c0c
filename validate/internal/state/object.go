package state

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/nilness"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/live"
)

// A Document is an object and its place. It is the same type as validate.Document.
type Document = struct {
	Object runtime.Object
	JSON   []byte
	Err    error
	File   string
	Line   int
	Source string
	Locate func(path string) (line, column int)
}

// ObjectOf returns what a document holds, with JSON still undecoded.
func ObjectOf(d *Document) runtime.Object {
	if d.Object == nil && d.JSON != nil {
		return &runtime.Unknown{Raw: d.JSON}
	}
	return d.Object
}

// An Origin is what is remembered of a document after its object was read.
type Origin struct {
	File, Source string
	Line         int
	Locate       func(path string) (line, column int) // may be nil
}

// OriginOf returns the place of a document.
func OriginOf(d *Document) Origin {
	return Origin{File: d.File, Source: d.Source, Line: d.Line, Locate: d.Locate}
}

// IgnoreAnnotation lists the rules that are not reported for an object.
const IgnoreAnnotation = "hwfit.io/ignore"

// An ID says which object a document holds.
type ID struct {
	APIVersion      string
	Kind            schema.GroupKind
	Row             *kinds.Kind // nil if the kind does not describe a cluster
	Namespace, Name string
	Generated       bool   // Name is a prefix, so no two such objects are the same
	Defaulted       bool   // the object does not name its namespace
	Ignore          string // its IgnoreAnnotation
	Profile         string // the hardware profile that it names
}

// String returns the name by which findings know the object.
func (id ID) String() string {
	if id.Namespace == "" {
		return id.Kind.Kind + "/" + id.Name
	}
	return id.Kind.Kind + "/" + id.Namespace + "/" + id.Name
}

// Key names the object among the live ones.
func (id ID) Key() live.Key {
	return live.Key{Kind: id.Kind.Kind, Namespace: id.Namespace, Name: id.Name}
}

// Is reports whether the object's kind has a role in a check.
func (id ID) Is(role kinds.Role) bool { return id.Row != nil && id.Row.Role == role }

// A head is the fields that every object has.
type head struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name         string `json:"name"`
		GenerateName string `json:"generateName"`
		Namespace    string `json:"namespace"`
		Annotations  struct {
			Ignore  string `json:"hwfit.io/ignore"`
			Profile string `json:"opendatahub.io/hardware-profile-name"`
		} `json:"annotations"`
	} `json:"metadata"`
}

func headOf(obj runtime.Object) (h head, err error) {
	if raw, ok := obj.(*runtime.Unknown); ok {
		err = decode.JSON(raw.Raw, &h)
		return h, err
	}
	h.APIVersion, h.Kind = typeOf(obj).ToAPIVersionAndKind()
	if o, ok := obj.(metav1.Object); ok {
		m := &h.Metadata
		m.Name, m.GenerateName, m.Namespace = o.GetName(), o.GetGenerateName(), o.GetNamespace()
		m.Annotations.Ignore = o.GetAnnotations()[IgnoreAnnotation]
		m.Annotations.Profile = o.GetAnnotations()[profile.NameAnnotation]
	}
	return h, nil
}

// Identify reads an object's kind and name, and puts it in namespace if it names none.
func Identify(obj runtime.Object, namespace string) (ID, error) {
	if nilness.IsNil(obj) {
		return ID{}, errors.New("the object is nil")
	}
	h, err := headOf(obj)
	if h.Kind == "" { // a bad field of a known kind is reported with the others, when the whole is read
		return ID{}, cmp.Or(err, errors.New("the object has no kind"))
	}
	kind, m := schema.FromAPIVersionAndKind(h.APIVersion, h.Kind).GroupKind(), &h.Metadata
	id := ID{
		APIVersion: h.APIVersion, Kind: kind, Row: kinds.For(kind, m.Name),
		Name: cmp.Or(m.Name, m.GenerateName), Generated: m.Name == "",
		Ignore: m.Annotations.Ignore, Profile: m.Annotations.Profile,
	}
	switch {
	case id.Is(kinds.Profile):
		id.Namespace = m.Namespace // without one, it serves every namespace
	case !id.isClusterScoped(m.Namespace):
		id.Namespace = cmp.Or(m.Namespace, namespace)
		id.Defaulted = m.Namespace == ""
	}
	return id, nil
}

// typeOf also knows a typed object without its TypeMeta, as informers give it.
func typeOf(obj runtime.Object) schema.GroupVersionKind {
	gvk, t := obj.GetObjectKind().GroupVersionKind(), reflect.TypeOf(obj)
	if _, untyped := obj.(runtime.Unstructured); untyped || t.Kind() != reflect.Pointer {
		return gvk
	}
	if _, ok := obj.(*profile.HardwareProfile); ok {
		return schema.FromAPIVersionAndKind(profile.APIVersion, profile.Kind)
	}
	if row := kinds.Of(obj); row != nil && gvk.Version == "" {
		return row.GroupKind().WithVersion("v1")
	}
	gvk.Kind = cmp.Or(gvk.Kind, t.Elem().Name())
	return gvk
}

// isClusterScoped goes by the name of a kind that is not in the table, and by the namespace that is written.
func (id ID) isClusterScoped(namespace string) bool {
	if id.Row != nil {
		return id.Row.ClusterScoped
	}
	name := id.Kind.Kind
	return strings.HasPrefix(name, "Cluster") && name != "Cluster" && namespace == "" || slices.Contains([]string{
		"ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition",
		"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
	}, name)
}

func (id ID) isList(obj runtime.Object) bool {
	return id.Name == "" && (strings.HasSuffix(id.Kind.Kind, "List") || meta.IsListType(obj))
}

// convert returns an object of the table in the form that its store takes, and
// in its namespace: typed if it is built in, and otherwise unstructured.
func (id ID) convert(obj runtime.Object) (runtime.Object, []decode.Unknown, error) {
	decoded, err := Decoded(obj)
	if err != nil {
		return nil, nil, err
	}
	out, unknown, errs := id.Row.Typed(decoded)
	if len(errs) > 0 {
		return nil, unknown, errs.ToAggregate()
	}
	if record, ok := out.(runtime.Unstructured); ok && id.Is(kinds.Record) {
		if _, err := kinds.ContentsOf(record.UnstructuredContent()); err != nil {
			return nil, nil, err
		}
	}
	if _, ok := out.(metav1.Object); ok && id.Defaulted {
		if out == obj {
			out = shallowCopy(obj)
		}
		out.(metav1.Object).SetNamespace(id.Namespace)
	}
	return out, unknown, nil
}

// shallowCopy returns a copy of obj whose metadata fields can be set.
func shallowCopy(obj runtime.Object) runtime.Object {
	u, ok := obj.(*unstructured.Unstructured)
	if !ok {
		return obj.DeepCopyObject()
	}
	// DeepCopy panics on a Go int, which objects built by hand often hold.
	content := maps.Clone(u.Object)
	if metadata, ok := content["metadata"].(map[string]any); ok {
		content["metadata"] = maps.Clone(metadata)
	}
	return &unstructured.Unstructured{Object: content}
}

// Decoded returns an object that is still JSON as an unstructured one, and any other as it is.
func Decoded(obj runtime.Object) (runtime.Object, error) {
	raw, ok := obj.(*runtime.Unknown)
	if !ok {
		return obj, nil
	}
	content, err := decode.Object(raw.Raw)
	return &unstructured.Unstructured{Object: content}, err
}
