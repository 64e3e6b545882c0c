// Package workload finds the pods inside a Kubernetes object: their templates,
// how many there are, and where to edit them.
//
// A [Reader] knows the built-in controllers, the kinds that commonly serve and
// train models, and any [Kind] that the caller declares. It merges in the
// runtimes and templates that an object refers to, and reduces every kind to
// one shape, the [Workload].
package workload

import (
	"errors"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/text"
)

// A Workload is the pods of one object. It is read-only, and may share memory
// with the object that it was read from.
type Workload struct {
	Kind schema.GroupKind
	// Meta is the object's metadata, with its namespace always filled in.
	Meta    metav1.ObjectMeta
	PodSets []PodSet
	// Groups are disjoint. The pods of a set in no group are independent.
	Groups []Group
	// Stages lists the indexes of the pod sets that run at once. There is one
	// stage unless a job waits for another to complete, or in a workflow.
	Stages [][]int

	// Whole says that a stage is useless unless all its pods run.
	Whole bool
	// Finite says that the pods end, as those of a job do.
	Finite bool
	// Ordered says that a pending pod keeps the later ones from being created.
	Ordered bool
	// Suspended says that the object makes no pods now. The counts are those
	// that it has once resumed.
	Suspended bool
	// Blueprint says that the object never makes pods itself: others are made
	// from it, as workflows are from a template. It is also Suspended.
	Blueprint bool
	// Immutable says that the pod specs of an existing object cannot be edited.
	Immutable bool
	// Queue is the Kueue queue that admits the pods, if any.
	Queue string
	// Selector finds the running pods in the workload's namespace. It is nil
	// where labels cannot; [Workload.Owns] works there too.
	Selector *metav1.LabelSelector
	// ManagedClaim, if set, is a template that the pods' resource claims name.
	ManagedClaim *ManagedClaim

	// Missing lists the references that were not supplied. With any, the pod
	// sets hold only what is known, and the real pods may need more.
	Missing []Reference
	// Caveats are other reasons why the real pods may differ.
	Caveats []Caveat
	// Refusals say why the API server or the controller would refuse an object
	// that is well typed. They do not cover the pod specs.
	Refusals field.ErrorList
	// UnknownFields covers all but the status of a built-in kind. Of a custom
	// kind it covers the pod templates, pod fields written outside them, and
	// the fields that are read, written in another case or in the singular.
	UnknownFields []UnknownField

	owns func(name string, labels map[string]string) bool
}

// A PodSet is a number of pods made from one template.
type PodSet struct {
	// Name is unique in the workload, and is "main" where a kind has one template.
	Name string
	// Count is the number of pods at minimum scale. It saturates at the largest
	// int32, and is 0 for a PerNode set.
	Count int
	// CountPath is the field that scales Count, or nil.
	CountPath *field.Path
	// PerJob is the pods of one Job, where CountPath counts Jobs. Otherwise it is 0.
	PerJob int
	// PerNode says that each eligible node gets one pod, as from a DaemonSet.
	PerNode bool
	// Auxiliary says that the pods do not run the model: a router, a submitter.
	Auxiliary bool

	// Template is the pod as the controller creates it: with references merged,
	// and with the controller's own labels, containers and defaults.
	Template corev1.PodTemplateSpec
	// Declared is what the object and its references say, without what the
	// controller adds.
	Declared *corev1.PodSpec
	// Main is the index of the main container in both, or -1 if there is none.
	Main int
	// Rivals are the indexes of other containers that are as likely to be the
	// main one. Main is then merely the first of them all.
	Rivals []int
	// Varying lists the keys of the controller's labels whose values differ
	// from pod to pod. Template lacks them. A generated value that all the pods
	// share, such as a revision hash, is there as a stand-in.
	Varying []string
	// Controller is the selector of the ReplicaSet or StatefulSet that owns the
	// pods, by which the scheduler spreads them. It is nil for other owners.
	Controller *metav1.LabelSelector
	// ClaimTemplates names the ephemeral volumes of Template that stand for a
	// StatefulSet's claim templates. The pods are numbered from FirstOrdinal.
	ClaimTemplates []string
	FirstOrdinal   int
	// Rollout is nil unless a Deployment replaces the pods by rolling update.
	Rollout *Rollout

	// Spec is where the node selector, tolerations and affinity are written in
	// the object. A list written there hides the one in Declared.
	Spec Location
	// Resources is where the main container's requests and limits are written.
	// Like Spec, it may not exist yet. It is zero if Main is -1.
	Resources Location
	// ReadOnly holds the parts that the object has no place for, each with the
	// reason. What is written for them is refused, dropped or overwritten.
	ReadOnly map[Part]string
	// Replaced lists the maps that do not merge by key with what is inherited.
	// Whoever writes one must copy into it all that Declared has.
	Replaced []Part

	metadata Location       // of the pod's labels and annotations; may be zero
	object   map[string]any // nil unless the object was read in unstructured form
	merged   bool           // whether Template's containers may differ from the object's
	origins  []origin       // of the fields that are written in another place than is usual
}

// Rollout is the room that a rolling update has, in pods.
type Rollout struct {
	MaxSurge, MaxUnavailable int
	// Path is that of the strategy, which the object may lack.
	Path *field.Path
}

// A Group is pods that are useless unless all of them run.
type Group struct {
	// Replicas is the number of such groups.
	Replicas int
	Members  []Member
	// Topology is a node label, or empty. A group keeps to one value of that
	// label, and shares it with no other group.
	Topology string
	// Label is the pod label that has one value for each group.
	Label string
	// ClusterWide says that the other groups are those of any namespace that
	// have the same priority. Otherwise they are those of the same namespace.
	ClusterWide bool
	// Subgroups are the parts of one group that have a Topology of their own.
	Subgroups []Group
	// Rollout counts in groups. It is nil unless they are replaced by rolling update.
	Rollout *Rollout
}

// A Member is the pods that one group takes from a pod set.
type Member struct {
	Set   int // an index of Workload.PodSets
	Count int
}

// A Reference names a runtime, template or config that an object needs.
type Reference struct {
	// Name is empty where the controller would choose by model format.
	Kind, Namespace, Name string
	// Path is the field that refers to it.
	Path *field.Path
}

// String returns a phrase such as "ServingRuntime ml/vllm".
func (r Reference) String() string {
	switch {
	case r.Name == "":
		return "a " + r.Kind + " for the model's format"
	case r.Namespace == "":
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// A Caveat is something about the pods that cannot be told from the object.
type Caveat struct {
	Path   *field.Path
	Reason string
	// AddsNodes says that the controller creates the nodes that its pods need.
	AddsNodes bool
}

// An UnknownField is a field that the API server drops or refuses.
type UnknownField struct {
	Path *field.Path // ends in Name
	Name string
	In   reflect.Type // the struct that lacks the field
}

// ErrUnknownKind is the error for an object whose kind makes no pods that the
// reader knows of.
var ErrUnknownKind = errors.New("not a known kind of workload")

// An InvalidError lists the fields of an object that could not be read: wrong
// types, bad quantities and negative counts.
type InvalidError struct {
	Errors field.ErrorList
}

// Error names every field.
func (e *InvalidError) Error() string {
	return strings.Join(text.Each(e.Errors, (*field.Error).Error), "; ")
}

// Owns reports whether a running pod belongs to the workload, or to an earlier
// version of it.
func (w *Workload) Owns(namespace, name string, podLabels map[string]string) bool {
	return namespace == w.Meta.Namespace && w.owns != nil && w.owns(name, podLabels)
}

// Pod returns Template as a pod. The two share memory.
func (s *PodSet) Pod() *corev1.Pod {
	return &corev1.Pod{ObjectMeta: s.Template.ObjectMeta, Spec: s.Template.Spec}
}
