// Package state holds what is known of the cluster. A [Store] follows it as it
// changes, and each call that checks objects takes a [View] of one moment.
package state

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/dra"
	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/autoscale"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/workload"
)

// holders hold the objects of a cluster, each the kinds that it reads.
type holders struct {
	Cluster  *placement.Cluster
	Policies *admission.Policies
	Reader   *workload.Reader
	Profiles *profile.Set
	// Autoscalers is replaced, and never changed.
	Autoscalers *autoscale.Objects
}

// An operation is what an informer reports of an object.
type operation bool

const (
	set    operation = true
	remove operation = false
)

type holder interface {
	Set(runtime.Object) error
	Delete(runtime.Object) error
}

func (op operation) on(h holder, obj runtime.Object) error {
	if op == set {
		return h.Set(obj)
	}
	return h.Delete(obj)
}

// change hands an object that [ID.convert] returned to those that read its kind.
func (h *holders) change(op operation, row *kinds.Kind, obj runtime.Object) error {
	switch row.Role {
	case kinds.Profile:
		return op.on(h.Profiles, obj)
	case kinds.Pool:
		return h.changePools(op, row, obj)
	case kinds.Runtime:
		return op.on(h.Reader, obj)
	}
	h.countClaims(op, row, obj)
	if err := op.on(h.Cluster, obj); err != nil && !errors.Is(err, placement.ErrUnsupported) {
		return err
	}
	return op.on(h.Policies, obj)
}

// A Store is safe for concurrent use.
type Store struct {
	holders
	namespace string
	platform  string
	catalog   podspec.Catalog
	live      *live.Index
	queues    kueue.Store

	mu sync.Mutex
	nodeStore
	dialects dialectCounts
	supply   supply
	origins  map[string]Origin // by object name, of those that a finding may be about
}

// NewStore returns an empty store. An empty platform is recognised from the nodes.
func NewStore(options profile.Options, platform string) (*Store, error) {
	cluster := new(placement.Cluster)
	cluster.SetSelectorCompiler(dra.Compile)
	return &Store{
		holders: holders{
			cluster, new(admission.Policies), options.Workloads, profile.NewSet(options), new(autoscale.Objects),
		},
		namespace: cmp.Or(options.Namespace, metav1.NamespaceDefault),
		platform:  platform,
		catalog:   podspec.Catalog{Catalog: options.Catalog},
		live:      live.NewIndex(),
		nodeStore: newNodeStore(),
		origins:   map[string]Origin{},
	}, nil
}

// Set adds or replaces an object, or the items of a list. It ignores a kind that is not in the table.
func (s *Store) Set(obj runtime.Object, from Origin) error { return s.update(set, obj, from) }

// Delete forgets an object, or the items of a list.
func (s *Store) Delete(obj runtime.Object) error { return s.update(remove, obj, Origin{}) }

func (s *Store) update(op operation, obj runtime.Object, from Origin) error {
	if pod, ok := obj.(*corev1.Pod); ok && pod != nil && pod.Namespace != "" {
		s.supply.notePod(op, pod)
		return s.updateObject(op, ID{Row: kinds.Pod}, pod) // nearly all of a dump
	}
	id, err := Identify(obj, s.namespace)
	switch {
	case err != nil:
		return err
	case id.isList(obj):
		s.noteList(op, id)
		return s.updateList(op, obj, from)
	case id.Row == nil:
		return nil
	case id.Is(kinds.Runtime):
		id.Defaulted = false // like a profile, one that names no namespace serves them all
	}
	obj, _, err = id.convert(obj)
	if err != nil {
		return fmt.Errorf("%s: %w", id, err)
	}

	s.mu.Lock() // so that a view has the same nodes in the fleet and in the cluster
	defer s.mu.Unlock()
	if node, ok := obj.(*corev1.Node); ok {
		s.noteDialects(op, node)
		return s.updateNodeOrPool(op, node, from)
	}
	if err := s.updateObject(op, id, obj); err != nil {
		return err
	}
	if id.Row == kinds.ResourceQuota {
		s.remember(id.String(), from)
	}
	if id.Is(kinds.Pool) {
		s.notePoolDialects()
	}
	s.supply.note(op, id, obj)
	return nil
}

// updateObject is for all but nodes.
func (s *Store) updateObject(op operation, id ID, obj runtime.Object) error {
	if err := s.change(op, id.Row, obj); err != nil {
		return err
	}
	if kueue.Reads(id.Row) {
		if err := op.on(&s.queues, obj); err != nil {
			return err
		}
	}
	switch pod, isPod := obj.(*corev1.Pod); {
	case isPod && op == set:
		s.live.SetPod(pod)
	case isPod:
		s.live.DeletePod(pod)
	case op == set:
		return s.live.Set(id.Key(), id.Row.Role, obj)
	default:
		s.live.Delete(id.Key())
	}
	return nil
}

func (s *Store) updateList(op operation, list runtime.Object, from Origin) error {
	list, err := Decoded(list)
	if err != nil {
		return err
	}
	from.Locate = nil // its paths are not those of the items
	return meta.EachListItem(list, func(item runtime.Object) error { return s.update(op, item, from) })
}

// remember keeps the origin of an object, or forgets it for one without.
func (s *Store) remember(object string, from Origin) {
	if from.File == "" && from.Line == 0 && from.Locate == nil {
		delete(s.origins, object)
	} else {
		s.origins[object] = from
	}
}
