// Package prepare takes a document through the steps that depend on no other
// workload: it is read, gets its hardware profile, and passes the API server's
// validation and admission.
package prepare

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/undeclared"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/state"
	"github.com/hwfit/hwfit/workload"
)

// An Input is one document of a call, and what is known of it at a glance.
type Input struct {
	Document *state.Document
	Index    int
	ID       state.ID
	Err      error // why it holds no object

	Earlier  *Input // the one that gave the same object before
	Replaced bool   // a later one gives it again
	Repeated bool   // and says the same

	// Scales is an autoscaler whose target is not among the inputs.
	Scales *live.Autoscaler

	faults Faults // of an object that is no workload
}

// Identify returns the input for one of some documents.
func Identify(view *state.View, docs []state.Document, i int) Input {
	in := Input{Document: &docs[i], Index: i, Err: docs[i].Err}
	if in.Err == nil {
		in.ID, in.Err = state.Identify(state.ObjectOf(in.Document), view.Namespace)
	}
	return in
}

// Share gives the view the profiles, policies and runtimes among the inputs,
// so that they bear on the others.
func Share(view *state.View, inputs []Input) {
	for i := range inputs {
		if in := &inputs[i]; in.ID.Row != nil && in.ID.Row.Applies && !in.ID.IsAboutDevices() {
			in.share(view)
		}
	}
	shareDevices(view, inputs)
	shareSources(view, inputs)
	markLoneAutoscalers(view, inputs)
}

func (in *Input) share(view *state.View) {
	unknown, err := view.Add(in.ID, in.Document)
	in.faults.Unknown = unknown
	in.faults.add(err)
}

func markLoneAutoscalers(view *state.View, inputs []Input) {
	byTarget := map[live.Key]*Input{}
	for i := range inputs {
		if a := view.AddedAutoscaler(inputs[i].ID); a != nil && view.Autoscaler(a.Target) == a {
			inputs[i].Scales = a
			byTarget[a.Target] = &inputs[i]
		}
	}
	for i := range inputs {
		if autoscaler := byTarget[inputs[i].ID.Key()]; autoscaler != nil {
			autoscaler.Scales = nil
		}
	}
}

// MarkRepeats marks the objects that are given more than once.
func MarkRepeats(inputs []Input) {
	type key struct {
		kind            schema.GroupKind
		namespace, name string
	}
	last := make(map[key]*Input, len(inputs))
	for i := range inputs {
		in := &inputs[i]
		if in.Err != nil || in.ID.Generated {
			continue
		}
		k := key{in.ID.Kind, in.ID.Namespace, in.ID.Name}
		if earlier := last[k]; earlier != nil {
			in.Earlier = earlier
			earlier.Replaced = true
			earlier.Repeated = in.Document.JSON != nil && bytes.Equal(in.Document.JSON, earlier.Document.JSON)
		}
		last[k] = in
	}
}

// ProfilePath is the path of the annotation that names a workload's profile.
const ProfilePath = "metadata.annotations[" + profile.NameAnnotation + "]"

// An Object is a document as the cluster would store it, with the pods that it would create.
type Object struct {
	Input *Input
	Name  string // as findings know it; empty for a malformed document
	Kind  schema.GroupKind
	Meta  *metav1.ObjectMeta // only the name and namespace, unless the object is a workload

	Faults     Faults
	Undeclared *undeclared.Sign   // that an object of an unknown kind makes pods
	Workload   *workload.Workload // with its profile applied; nil if the object is none

	Profile        profile.Result
	ProfileUnknown bool // it names a profile, and none was supplied
	Queue          Queue

	// Exists says that the cluster has the object, and MayExist that what was supplied does not tell.
	Exists, MayExist bool
	Update           Update

	Waiting *live.Waiting // the cluster's own pods that it stands for; nil in a check of documents

	Sets    []*Set // none if the pods of any are invalid
	Invalid []*Set // all the sets, in that case
	refused bool   // no pod is created
}

// Read prepares one input.
func Read(view *state.View, in *Input) *Object {
	o := &Object{Input: in, Kind: in.ID.Kind, Faults: in.faults}
	if in.Err != nil {
		return o
	}
	o.Name = in.ID.String()
	o.findLive(view)
	if !in.Repeated {
		o.readWorkload(view)
	}
	if o.Workload == nil {
		o.Meta = &metav1.ObjectMeta{Namespace: in.ID.Namespace, Name: in.ID.Name}
		o.findClaimChange(view)
		return o
	}
	o.Meta, o.Kind = &o.Workload.Meta, o.Workload.Kind
	if len(o.Faults.Errors) > 0 {
		return o
	}
	o.applyProfile(view)
	o.findQueue(view)
	o.validateNames()
	o.Faults.Errors = append(o.Faults.Errors, o.Workload.Refusals...)
	if len(o.Faults.Errors) == 0 {
		o.Faults.add(o.meetLive(view))
	}
	o.makeSets(view)
	switch {
	case !o.isUpdate() || o.Sets == nil || !o.IsComplete():
	case in.ID.Row == kinds.Pod:
		o.findPodChange(view)
	case o.Kind.Kind == "Job":
		o.findJobChange()
	}
	o.refused = o.refused || len(o.Faults.Errors)+len(o.Faults.Unknown)+len(o.Update.Immutable) > 0
	return o
}

func (o *Object) readWorkload(view *state.View) {
	obj := state.ObjectOf(o.Input.Document)
	if raw, ok := obj.(*runtime.Unknown); ok {
		typ := runtime.TypeMeta{APIVersion: o.Input.ID.APIVersion, Kind: o.Kind.Kind}
		obj = &runtime.Unknown{TypeMeta: typ, Raw: raw.Raw}
	}
	w, err := view.Reader.Read(obj, view.Namespace)
	if errors.Is(err, workload.ErrUnknownKind) {
		if o.Input.ID.Row == nil {
			o.Undeclared = undeclared.Find(obj, o.Kind)
		}
		if len(o.Faults.Errors) == 0 { // or it was read in full
			o.Faults.Errors = nonStrings(obj, o.Kind)
		}
		return
	}
	o.Faults.add(err)
	o.Workload = w
	if w != nil {
		for _, u := range w.UnknownFields {
			o.Faults.Unknown = append(o.Faults.Unknown, decode.Unknown(u))
		}
	}
}

// applyProfile replaces the workload by the one that its profile makes of it.
func (o *Object) applyProfile(view *state.View) {
	if !profile.Managed(o.Meta.Annotations) {
		return
	}
	obj, err := state.Decoded(state.ObjectOf(o.Input.Document))
	if err != nil {
		o.Faults.add(err)
		return
	}
	o.Profile = view.Profiles.Apply(obj)
	if o.Profile.Object == nil {
		isMissing := func(e *field.Error) bool { return e.Origin == profile.OriginMissing }
		isRefusal := func(e *field.Error) bool { return e.Origin != profile.OriginMalformed } // validation has those
		o.ProfileUnknown = slices.ContainsFunc(o.Profile.Errors, isMissing) && view.Profiles.Len() == 0
		o.refused = slices.ContainsFunc(o.Profile.Errors, isRefusal) && !o.ProfileUnknown
		return
	}
	o.Profile = o.inRunningDialects(view, obj)
	o.Faults.add(o.reread(view, o.Profile.Object))
}

// validateNames refuses a workload that has no name, or a namespace that cannot
// exist. Only in a file: a program may well check an object before naming it.
func (o *Object) validateNames() {
	if o.Input.Document.File == "" {
		return
	}
	id := o.Input.ID
	if id.Name == "" {
		o.Faults.add(field.Required(field.NewPath("metadata", "name"), "an object needs a name or a generateName"))
	}
	if !id.Defaulted && id.Namespace != "" && len(validation.IsDNS1123Label(id.Namespace)) > 0 {
		const detail = "must be at most 63 lower-case letters, digits and inner dashes"
		o.Faults.add(field.Invalid(field.NewPath("metadata", "namespace"), id.Namespace, detail))
	}
}

// Err says why the object is no workload that the cluster would take, or is nil.
func (o *Object) Err() error {
	errs := slices.Concat(o.Faults.Errors, o.Profile.Errors)
	for _, u := range o.Faults.Unknown {
		errs = append(errs, field.Forbidden(u.Path, "unknown field"))
	}
	for _, change := range o.Update.Immutable {
		errs = append(errs, field.Forbidden(field.NewPath(change.Path), "field is immutable"))
	}
	switch {
	case o.Input.Err != nil:
		return o.Input.Err
	case o.IsPlaceable():
		return nil
	case len(errs) > 0:
		return fmt.Errorf("%s: %w", o.Name, errs.ToAggregate())
	}
	return fmt.Errorf("%s: %w", o.Name, workload.ErrUnknownKind)
}

// IsPlaceable reports whether the object creates pods, and no later one replaces it.
func (o *Object) IsPlaceable() bool { return o.Sets != nil && !o.refused && !o.Input.Replaced }

// IsComplete reports whether the pods are known in full, and so can be judged for what they lack.
func (o *Object) IsComplete() bool {
	w := o.Workload
	return w != nil && !o.refused && !o.ProfileUnknown && len(w.Missing)+len(w.Caveats) == 0
}

// HasNeed reports whether the object's profile names its hardware by a need.
func (o *Object) HasNeed() bool {
	return o.Profile.Profile != nil && o.Profile.Profile.Spec().Accelerator != nil
}
