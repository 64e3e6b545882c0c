package workload

import (
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
)

// The kinds that workloads refer to.
var (
	servingRuntime         = schema.GroupKind{Group: kserveGroup, Kind: "ServingRuntime"}
	clusterServingRuntime  = schema.GroupKind{Group: kserveGroup, Kind: "ClusterServingRuntime"}
	llmConfig              = schema.GroupKind{Group: kserveGroup, Kind: "LLMInferenceServiceConfig"}
	odinBase               = schema.GroupKind{Group: odinGroup, Kind: "RuntimeBase"}
	odinTemplate           = schema.GroupKind{Group: odinGroup, Kind: "InferenceServiceTemplate"}
	clusterOdinTemplate    = schema.GroupKind{Group: odinGroup, Kind: "ClusterInferenceServiceTemplate"}
	trainingRuntime        = schema.GroupKind{Group: trainerGroup, Kind: "TrainingRuntime"}
	clusterTrainingRuntime = schema.GroupKind{Group: trainerGroup, Kind: "ClusterTrainingRuntime"}
)

type storedKind struct {
	namespaced bool
	newSpec    func() any
}

var referenceKinds = map[schema.GroupKind]storedKind{
	servingRuntime:         {true, newSpec[runtimeSpec]},
	clusterServingRuntime:  {false, newSpec[runtimeSpec]},
	llmConfig:              {true, newSpec[llmSpec]},
	odinBase:               {false, newSpec[odinSpec]},
	odinTemplate:           {true, newSpec[odinSpec]},
	clusterOdinTemplate:    {false, newSpec[odinSpec]},
	trainingRuntime:        {true, newSpec[trainingRuntimeSpec]},
	clusterTrainingRuntime: {false, newSpec[trainingRuntimeSpec]},
}

func newSpec[S any]() any { return new(S) }

// ReferenceKinds returns the kinds that [Reader.Set] keeps, sorted.
func ReferenceKinds() []schema.GroupKind {
	return slices.SortedFunc(maps.Keys(referenceKinds), compareKinds)
}

type storeKey struct {
	kind            schema.GroupKind
	namespace, name string
}

// stored is a referenced object. It is never changed.
type stored struct {
	storeKey
	created time.Time
	object  map[string]any // holds only the spec
	spec    any            // a pointer to the typed spec
}

// Set adds or replaces a runtime, template or config, and ignores an object of
// any other kind. It keeps no pointer into obj, and none of its containers'
// commands, environment or probes. One that names no namespace serves them all.
// One that cannot be read gives an [*InvalidError], and counts as missing.
func (r *Reader) Set(obj runtime.Object) error {
	s, content, err := identify(obj, referenceKinds)
	if s == nil {
		return err
	}
	s.spec = referenceKinds[s.kind].newSpec()
	s.object = map[string]any{"spec": forScheduling.value(content["spec"], "")}
	if errs := decode.Value(s.object["spec"], s.spec, field.NewPath("spec")); len(errs) > 0 {
		return errors.Join(&InvalidError{errs}, r.store(s.storeKey, nil))
	}
	return r.store(s.storeKey, s)
}

// Delete forgets what [Reader.Set] kept. For any other object nothing happens.
func (r *Reader) Delete(obj runtime.Object) error {
	s, _, err := identify(obj, referenceKinds)
	if s == nil {
		return err
	}
	return r.store(s.storeKey, nil)
}

// identify returns nil for an object that has none of the kinds.
func identify(obj runtime.Object, kinds map[schema.GroupKind]storedKind) (*stored, map[string]any, error) {
	src, err := open(obj)
	kind, referenced := kinds[src.kind]
	if !referenced {
		return nil, nil, err
	}
	content, err := src.content()
	if err != nil {
		return nil, nil, err
	}
	var meta struct {
		Name      string      `json:"name"`
		Namespace string      `json:"namespace"`
		Created   metav1.Time `json:"creationTimestamp"`
	}
	errs := decode.Value(content["metadata"], &meta, field.NewPath("metadata"))
	if len(errs) == 0 && meta.Name == "" {
		errs = append(errs, field.Required(field.NewPath("metadata", "name"), ""))
	}
	if len(errs) > 0 {
		return nil, nil, &InvalidError{errs}
	}
	if !kind.namespaced {
		meta.Namespace = ""
	}
	key := storeKey{src.kind, meta.Namespace, meta.Name}
	return &stored{storeKey: key, created: meta.Created.Time}, content, nil
}

func (r *Reader) store(key storeKey, s *stored) error {
	if r == nil {
		return errors.New("a nil Reader holds no objects")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if s == nil {
		delete(r.stored, key)
		return nil
	}
	if r.stored == nil {
		r.stored = map[storeKey]*stored{}
	}
	r.stored[key] = s
	return nil
}

// Clone returns a reader with the same kinds and objects. Later changes to
// either do not reach the other.
func (r *Reader) Clone() *Reader {
	if r == nil {
		return &Reader{}
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return &Reader{declared: r.declared, stored: maps.Clone(r.stored)}
}

// find looks in each namespace in turn, and then among the objects with none.
func (r *Reader) find(kind schema.GroupKind, name string, namespaces ...string) *stored {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, namespace := range namespaces {
		if s := r.stored[storeKey{kind, namespace, name}]; s != nil {
			return s
		}
	}
	return r.stored[storeKey{kind, "", name}]
}

// list returns the objects of a kind that a namespace sees, in no order.
func (r *Reader) list(kind schema.GroupKind, namespace string) (found []*stored) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for key, s := range r.stored {
		if (key.namespace == namespace || key.namespace == "") && key.kind == kind {
			found = append(found, s)
		}
	}
	return found
}

// forScheduling copies a value, but for the parts of its containers that have
// no bearing on scheduling. They are most of a runtime, and may hold secrets.
var forScheduling = copier{drop: func(list, name string) bool {
	switch name {
	case "args", "command", "env", "envFrom", "lifecycle", "livenessProbe", "readinessProbe", "startupProbe":
		return list == "containers" || list == "initContainers"
	}
	return false
}}
