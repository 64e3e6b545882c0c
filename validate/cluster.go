package validate

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/nilness"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// Set adds an object of the cluster, or replaces the one of its name, as an
// informer reports it. The object may be typed, unstructured or a list. One of
// a kind that is not among [Checker.Kinds] is ignored. No pointer into it is kept.
//
// A Node annotated hwfit.io/count stands for a pool of that many, named after it.
// A profile or a runtime that names no namespace serves them all.
func (c *Checker) Set(obj runtime.Object) error { return c.SetDocument(Document{Object: obj}) }

// SetDocument is [Checker.Set] for an object that has a position, which
// findings about it then carry.
func (c *Checker) SetDocument(d Document) error {
	if d.Err != nil {
		return d.Err
	}
	return c.store.Set(state.ObjectOf(&d), state.OriginOf(&d))
}

// Delete forgets an object of the cluster. For an unknown one nothing happens.
func (c *Checker) Delete(obj runtime.Object) error { return c.store.Delete(obj) }

// Kinds returns the kinds that [Checker.Set] reads, in any version. Watch those
// that the cluster serves.
func (c *Checker) Kinds() []schema.GroupKind {
	var names []schema.GroupKind
	for _, kind := range kinds.All {
		if kind.Role != kinds.Record {
			names = append(names, kind.GroupKind())
		}
	}
	return names
}

// Transform is a transform for informers. It returns an object of one of
// [Checker.Kinds] in the same Go type, with only the fields that are read. The result
// may share memory with item, which is unchanged. All else is returned as it is.
func (c *Checker) Transform(item any) (any, error) {
	obj, ok := item.(runtime.Object)
	if !ok || nilness.IsNil(obj) {
		return item, nil
	}
	return kinds.Trim(obj), nil
}

// Cluster returns a private copy of the nodes and pods as they are now, to ask
// what package placement can answer. It takes constant time, but after
// [Checker.WhatIf], where the pods that wait first take what room there is.
func (c *Checker) Cluster() *placement.Cluster {
	view := c.store.View()
	if view.IsSupposed {
		return simulate.Start(view).Cluster
	}
	return view.Cluster
}

// Nodes returns a copy of each node, by name, with the fields that are read.
func (c *Checker) Nodes() []*corev1.Node {
	var nodes []*corev1.Node
	for _, n := range c.store.View().Fleet.List {
		nodes = append(nodes, n.DeepCopy())
	}
	return nodes
}
