package profile

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/nilness"
	"github.com/hwfit/hwfit/internal/undeclared"
	"github.com/hwfit/hwfit/workload"
)

// An object is our own copy of a workload, which we edit in place.
type object struct {
	*unstructured.Unstructured
	kind   schema.GroupKind
	ref    reference
	record string // the annotation as it came

	running []term // those that a running pod of it requires, if known
}

// open copies obj, and reads its annotations.
func (s *Set) open(obj runtime.Object) (*object, field.ErrorList) {
	if nilness.IsNil(obj) {
		return nil, malformed(errNilObject)
	}
	o := &object{Unstructured: &unstructured.Unstructured{}}
	if u, ok := obj.(runtime.Unstructured); ok {
		o.Object = cloneMap(u.UnstructuredContent())
	} else if err := s.convert(obj, o); err != nil {
		return nil, malformed(err)
	}
	o.kind = o.GroupVersionKind().GroupKind()
	o.ref.own = o.GetNamespace()
	if !s.options.Workloads.Knows(o.kind) {
		// It is none of our business whether this one is well formed.
		o.ref.name, _ = o.annotations()[NameAnnotation].(string)
		return o, nil
	}

	var errs field.ErrorList
	annotations := o.annotations()
	text := func(key string) (value string) {
		errs = append(errs, decode.Value(annotations[key], &value, annotationPath(key))...)
		return value
	}
	o.ref.name, o.ref.named, o.record = text(NameAnnotation), text(NamespaceAnnotation), text(RecordAnnotation)
	if value, _ := annotationsAt.Get(o.Object); annotations == nil {
		errs = decode.Value(value, new(map[string]string), annotationsAt.Path(nil))
	}
	return o, errs.WithOrigin(OriginMalformed)
}

// convert makes a typed object unstructured. Clients leave its kind out, which the reader tells by its Go type.
func (s *Set) convert(obj runtime.Object, o *object) error {
	w, err := s.options.Workloads.Read(obj, "")
	if w == nil && !errors.Is(err, workload.ErrUnknownKind) {
		return err
	}
	text, err := json.Marshal(obj) // of a runtime.Unknown, its content
	if err != nil {
		return err
	}
	o.Object, err = decode.Object(text)
	if err == nil && o.GetKind() == "" && w != nil {
		o.SetGroupVersionKind(w.Kind.WithVersion("v1")) // as every built-in workload is
	}
	return err
}

func (o *object) clone() *object {
	out := *o
	out.Unstructured = &unstructured.Unstructured{Object: cloneMap(o.Object)}
	return &out
}

// clone copies the maps and lists of an unstructured value. Unlike
// apimachinery's copy, it does not panic on an int.
func clone(value any) any {
	switch v := value.(type) {
	case map[string]any:
		return cloneMap(v)
	case []any:
		out := slices.Clone(v)
		for i, item := range v {
			out[i] = clone(item)
		}
		return out
	}
	return value
}

func cloneMap(m map[string]any) map[string]any {
	out := maps.Clone(m)
	for key, value := range m {
		out[key] = clone(value)
	}
	return out
}

func (o *object) annotations() map[string]any {
	return valueAt[map[string]any](o.Object, annotationsAt)
}

var annotationsAt = workload.At("metadata", "annotations")

func annotationPath(key string) *field.Path {
	return field.NewPath("metadata", "annotations").Key(key)
}

// annotate sets an annotation, or removes it if value is empty.
func (o *object) annotate(key, value string) error {
	if value == "" {
		o.removeAnnotation(key)
		return nil
	}
	_, err := annotationsAt.Child(key).Set(o.Object, value)
	return err
}

func (o *object) removeAnnotation(key string) {
	if _, ok := o.annotations()[key]; ok {
		annotationsAt.Child(key).Remove(o.Object, 1)
	}
}

func malformed(err error) field.ErrorList {
	if invalid, ok := errors.AsType[*workload.InvalidError](err); ok {
		return invalid.Errors.WithOrigin(OriginMalformed)
	}
	return field.ErrorList{refusal(OriginMalformed, field.NewPath("object"), field.OmitValueType{}, "%v", err)}
}

// parent returns the controller from which o only inherits its annotations, or
// "". Injecting into such a child would set it against its controller: a
// Deployment would make one ReplicaSet after another.
func (s *Set) parent(o *object) string {
	owner := metav1.GetControllerOfNoCopy(o)
	if owner == nil {
		return ""
	}
	if !s.options.Workloads.Knows(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()) {
		// An operator may name a profile on what it creates. But a record made
		// for another kind was handed down, as through Knative's Revisions.
		if rec, err := o.readRecord(); err != nil || rec == nil || rec.Kind == o.kind.String() {
			return ""
		}
	}
	return cmp.Or(owner.Kind, "owner") + " " + owner.Name
}

// mayMakePods is for an object of a kind that is not known as a workload.
func (o *object) mayMakePods() bool {
	return kinds.Named(o.kind) == nil &&
		(undeclared.MayMakePods(o.kind) || undeclared.Find(o.Unstructured, o.kind) != nil)
}
