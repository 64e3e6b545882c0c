package profile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/nilness"
	"github.com/hwfit/hwfit/workload"
)

// An object is our own copy of a workload, which we edit in place.
type object struct {
	*unstructured.Unstructured
	kind   schema.GroupKind
	known  bool // whether that is a kind of workload
	ref    reference
	record string // the annotation as it came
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
	if o.known = s.options.Workloads.Knows(o.kind); !o.known {
		// It is none of our business whether this one is well formed.
		o.ref.name, _ = o.annotations()[NameAnnotation].(string)
		return o, nil
	}

	var errs field.ErrorList
	annotations := o.annotations()
	text := func(key string) (value string) {
		switch v := annotations[key].(type) {
		case nil:
		case string:
			value = v
		default:
			errs = append(errs, decode.Value(v, new(string), annotationPath(key))...)
		}
		return value
	}
	o.ref.name, o.ref.named, o.record = text(NameAnnotation), text(NamespaceAnnotation), text(RecordAnnotation)
	if annotations == nil {
		errs = append(errs, decode.Value(o.metadata()["annotations"], new(map[string]string), field.NewPath("metadata", "annotations"))...)
	}
	return o, withOrigin(errs, OriginMalformed)
}

// convert makes a typed object unstructured.
func (s *Set) convert(obj runtime.Object, o *object) error {
	scratch := s.borrow()
	defer s.giveBack(scratch)
	w, err := s.options.Workloads.Outline(obj, "", &scratch.pods)
	if err != nil && !errors.Is(err, workload.ErrUnknownKind) {
		return err
	}
	// The way through JSON is quicker than apimachinery's converter.
	text, err := json.Marshal(obj)
	if err != nil {
		return err
	}
	if o.Object, err = decode.Object(text); err == nil && o.GetKind() == "" && w != nil {
		// Clients leave the kind out, and every built-in workload is at v1.
		o.SetGroupVersionKind(w.Kind.WithVersion("v1"))
	}
	return err
}

func (o *object) clone() *object {
	out := *o
	out.Unstructured = &unstructured.Unstructured{Object: cloneMap(o.Object)}
	return &out
}

func (o *object) metadata() map[string]any {
	metadata, _ := o.Object["metadata"].(map[string]any)
	return metadata
}

func (o *object) annotations() map[string]any {
	annotations, _ := o.metadata()["annotations"].(map[string]any)
	return annotations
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
	if annotations := o.annotations(); annotations != nil {
		annotations[key] = value
		return nil
	}
	_, err := annotationsAt.Child(key).Set(o.Object, value)
	return err
}

// checkAnnotationsSize refuses annotations that the API server would, given
// the size of the record among them.
func (o *object) checkAnnotationsSize(record int) error {
	total := 0
	for key, value := range o.annotations() {
		text, _ := value.(string)
		total += len(key) + len(text)
	}
	if total > maxRecordSize {
		return fmt.Errorf("with the %d bytes that record what is injected, the annotations would take %d, and may take at most %d", record, total, maxRecordSize)
	}
	return nil
}

func (o *object) removeAnnotation(key string) {
	if _, ok := o.annotations()[key]; ok {
		annotationsAt.Child(key).Remove(o.Object, 1)
	}
}

// outline finds the pods of o as it now is, and reads of them what a profile
// bears on. Scratch may be nil.
func (s *Set) outline(o *object, scratch *workload.Scratch) (*workload.Workload, field.ErrorList) {
	w, err := s.options.Workloads.Outline(o.Unstructured, s.options.Namespace, scratch)
	if err != nil {
		return nil, malformed(err)
	}
	return w, nil
}

func malformed(err error) field.ErrorList {
	if invalid, ok := errors.AsType[*workload.InvalidError](err); ok {
		return withOrigin(invalid.Errors, OriginMalformed)
	}
	return field.ErrorList{refusal(OriginMalformed, field.NewPath("object"), field.OmitValueType{}, "%v", err)}
}

func withOrigin(errs field.ErrorList, origin string) field.ErrorList {
	for _, err := range errs {
		err.Origin = origin
	}
	return errs
}

// parent returns the controller from which o only inherits its annotations, or
// "". Injecting into such a child would set it against its controller: a
// Deployment would make one ReplicaSet after another.
func (s *Set) parent(o *object) string {
	if o.metadata()["ownerReferences"] == nil {
		return ""
	}
	owner := metav1.GetControllerOfNoCopy(o)
	if owner == nil {
		return ""
	}
	if !s.options.Workloads.Knows(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()) {
		// An operator may name a profile on what it creates. But a record made
		// for another kind was handed down, as through Knative's Revisions.
		if rec, err := parseRecord(o.record, nil); err != nil || rec == nil || rec.Kind == o.kind.String() {
			return ""
		}
	}
	return fmt.Sprintf("%s %s", cmp.Or(owner.Kind, "owner"), owner.Name)
}
