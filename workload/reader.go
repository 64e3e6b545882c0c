package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/decode"
)

const (
	kserveGroup   = "serving.kserve.io"
	odinGroup     = "odin.moreh.io"
	trainerGroup  = "trainer.kubeflow.org"
	kubeflowGroup = "kubeflow.org"
	kthenaGroup   = "workload.serving.volcano.sh"
	argoGroup     = "argoproj.io"
)

// A readFunc finds the pods of one kind.
type readFunc func(*builder, source) error

// builtin reads a kind whose Go type is complete, so that every field that the
// type lacks is a mistake.
func builtin[S any](read func(*builder, *S)) readFunc {
	return func(b *builder, src source) error {
		if spec, ok := src.spec.(*S); ok {
			b.begin(src.meta)
			read(b, spec)
			return nil
		}
		if src.json != nil { // a sound document need not be made unstructured first
			if doc := new(document[S]); decode.Exact(src.json, doc) {
				b.begin(&doc.Metadata.ObjectMeta)
				read(b, &doc.Spec)
				return nil
			}
		}
		b.complete = true
		return custom(read)(b, src)
	}
}

// custom reads a kind whose Go type has only the fields that decide the pods.
func custom[S any](read func(*builder, *S)) readFunc {
	return func(b *builder, src source) (err error) {
		b.object, err = src.content()
		if err != nil {
			return err
		}
		doc := new(document[S])
		b.decode(Location{}, doc)
		b.begin(&doc.Metadata.ObjectMeta)
		read(b, &doc.Spec)
		return nil
	}
}

// A Reader finds the pods in objects, and holds the runtimes and templates that
// they refer to. It is safe for concurrent use. The zero Reader knows the stock
// kinds; a nil one does too, but holds nothing.
type Reader struct {
	declared map[schema.GroupKind]readFunc // never changed

	mu     sync.RWMutex
	stored map[storeKey]*stored
}

// NewReader returns a reader that also knows the given kinds. One that has the
// name of a stock kind replaces it.
func NewReader(kinds ...Kind) (*Reader, error) {
	r := &Reader{declared: make(map[schema.GroupKind]readFunc, len(kinds))}
	for _, k := range kinds {
		name := schema.GroupKind{Group: k.Group, Kind: k.Kind}
		if r.declared[name] != nil {
			return nil, fmt.Errorf("kind %q is declared twice", name)
		}
		declared, errs := k.compile()
		if len(errs) > 0 {
			return nil, fmt.Errorf("kind %q: %w", name, &InvalidError{errs})
		}
		r.declared[name] = declared.reader(nil)
	}
	return r, nil
}

func (r *Reader) readerOf(kind schema.GroupKind) readFunc {
	if r != nil && r.declared[kind] != nil {
		return r.declared[kind]
	}
	return stockReader(kind)
}

// Knows reports whether the reader finds pods in the kind.
func (r *Reader) Knows(kind schema.GroupKind) bool { return r.readerOf(kind) != nil }

// Kinds returns the kinds that the reader finds pods in, sorted.
func (r *Reader) Kinds() []schema.GroupKind {
	all := maps.Clone(coded)
	maps.Copy(all, plain())
	if r != nil {
		maps.Copy(all, r.declared)
	}
	return slices.SortedFunc(maps.Keys(all), compareKinds)
}

func compareKinds(a, b schema.GroupKind) int {
	return cmp.Or(strings.Compare(a.Group, b.Group), strings.Compare(a.Kind, b.Kind))
}

// Read finds the pods of obj, which is typed, unstructured, or JSON in a
// [runtime.Unknown]. A typed object of a custom kind needs its TypeMeta. If obj
// names no namespace it is in the one given, or else in "default".
//
// The error is [ErrUnknownKind] if obj is no workload. With an [*InvalidError]
// the workload is returned too, but only its Kind, Meta and UnknownFields can
// be relied on.
func (r *Reader) Read(obj runtime.Object, namespace string) (*Workload, error) {
	b := &builder{reader: cmp.Or(r, &Reader{}), namespace: cmp.Or(namespace, metav1.NamespaceDefault)}
	return b.read(obj)
}

func (b *builder) read(obj runtime.Object) (*Workload, error) {
	src, err := open(obj)
	if err != nil {
		return nil, err
	}
	read := b.reader.readerOf(src.kind)
	if read == nil {
		return nil, ErrUnknownKind
	}
	b.Kind = src.kind
	if err := read(b, src); err != nil {
		return nil, err
	}
	return b.finish()
}
