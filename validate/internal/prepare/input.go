// Package prepare takes a document through the steps that depend on no other
// workload: it is read, gets its hardware profile, and passes the API server's
// validation and admission.
package prepare

import (
	"bytes"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/validate/internal/state"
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
		if in := &inputs[i]; in.ID.Row != nil && in.ID.Row.Applies {
			unknown, err := view.Add(in.ID, in.Document)
			in.faults.Unknown = unknown
			in.faults.add(err)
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
