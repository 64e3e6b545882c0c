package state

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/validate/internal/kueue"
)

// addToQueues gives this view alone one of Kueue's objects, or the labels of a namespace.
func (v *View) addToQueues(id ID, obj runtime.Object) error {
	v.origins[id.Ref().String()] = Origin{}
	store := v.Queues.Edit()
	err := store.Apply(obj)
	v.Queues = store.Queues()
	return err
}

// IsAdded reports whether one of Kueue's objects is among the checked ones.
func (v *View) IsAdded(ref kueue.Ref) bool {
	_, ok := v.origins[ref.String()]
	return ok
}

// Ref names the object among Kueue's.
func (id ID) Ref() kueue.Ref {
	return kueue.Ref{Kind: id.Kind.Kind, Namespace: id.Namespace, Name: id.Name}
}

// IsInDoubt reports whether an obstacle rests on something that was not supplied, or is not modelled.
func (v *View) IsInDoubt(o *kueue.Obstacle) bool {
	return o.Unknown || o.Missing.Kind != "" && !v.KnowsAll(o.Missing.Kind)
}
