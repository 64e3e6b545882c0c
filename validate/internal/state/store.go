// Package state holds what is known of the cluster. A [Store] follows it as it
// changes, and each call that checks objects takes a [View] of one moment.
package state

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/nodepool"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/workload"
)

// holders hold the objects of a cluster, each the kinds that it reads.
type holders struct {
	Cluster  *placement.Cluster
	Policies *admission.Policies
	Reader   *workload.Reader
	Profiles *profile.Set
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
	case kinds.Runtime:
		return op.on(h.Reader, obj)
	}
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

	mu      sync.Mutex
	fleet   *fleet.Fleet
	changed map[string]*fleet.Node     // the nodes that fleet is yet to take in; nil if deleted
	pools   map[string]int             // the sizes of the written pools
	pooled  int                        // their sum
	classes map[string]map[string]bool // by kind, the names of the objects whose mere presence matters
	origins map[string]Origin          // by object name, of those that a finding may be about
}

// NewStore returns an empty store. An empty platform is recognised from the nodes.
func NewStore(options profile.Options, platform string) (*Store, error) {
	cluster, err := placement.NewCluster()
	return &Store{
		holders:   holders{cluster, new(admission.Policies), options.Workloads, profile.NewSet(options)},
		namespace: cmp.Or(options.Namespace, metav1.NamespaceDefault),
		platform:  platform,
		catalog:   podspec.Catalog{Catalog: options.Catalog},
		fleet:     new(fleet.Fleet).With(nil),
		changed:   map[string]*fleet.Node{},
		pools:     map[string]int{},
		classes:   map[string]map[string]bool{},
		origins:   map[string]Origin{},
	}, err
}

// Set adds or replaces an object, or the items of a list. It ignores a kind that is not in the table.
func (s *Store) Set(obj runtime.Object, from Origin) error { return s.update(set, obj, from) }

// Delete forgets an object, or the items of a list.
func (s *Store) Delete(obj runtime.Object) error { return s.update(remove, obj, Origin{}) }

func (s *Store) update(op operation, obj runtime.Object, from Origin) error {
	if pod, ok := obj.(*corev1.Pod); ok && pod != nil && pod.Namespace != "" {
		return s.change(op, kinds.Pod, pod) // nearly all of a dump
	}
	id, err := Identify(obj, s.namespace)
	switch {
	case err != nil:
		return err
	case id.isList(obj):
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
		return s.updateNodeOrPool(op, node, from)
	}
	if err := s.change(op, id.Row, obj); err != nil {
		return err
	}
	switch {
	case id.Row == kinds.ResourceQuota:
		s.remember(id.String(), from)
	case id.Is(kinds.Class):
		s.updateClass(op, id.Kind.Kind, id.Name)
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

func (s *Store) updateClass(op operation, kind, name string) {
	switch {
	case op == remove:
		delete(s.classes[kind], name)
	case s.classes[kind] == nil:
		s.classes[kind] = map[string]bool{name: true}
	default:
		s.classes[kind][name] = true
	}
}

// remember keeps the origin of an object, or forgets it for one without.
func (s *Store) remember(object string, from Origin) {
	if from.File == "" && from.Line == 0 && from.Locate == nil {
		delete(s.origins, object)
	} else {
		s.origins[object] = from
	}
}

// updateNodeOrPool replaces whatever had the node's name: one node, or the
// nodes of a written pool. It needs the lock held.
func (s *Store) updateNodeOrPool(op operation, node *corev1.Node, from Origin) error {
	size, old := 0, s.pools[node.Name]
	if op == set {
		var err error
		size, err = nodepool.Size(node, nodepool.MaxNodes-s.pooled+old)
		if err != nil {
			return fmt.Errorf("pool %s: %w", node.Name, err)
		}
	}
	isOneNode := size == 0 && (op == set || old == 0)
	if isOneNode {
		if err := s.updateNode(op, node, from); err != nil {
			return err
		}
	}
	for i := range max(size, old) {
		memberOp := set
		if i >= size {
			memberOp = remove
		}
		if err := s.updateNode(memberOp, nodepool.Member(node, i), from); err != nil {
			return err
		}
	}
	s.pooled += size - old
	if size == 0 {
		delete(s.pools, node.Name)
		return nil
	}
	s.pools[node.Name] = size
	if s.isMember(node.Name) {
		return nil
	}
	return s.updateNode(remove, node, Origin{})
}

// isMember reports whether a written pool has a node of a name, as the pool gpu may have gpu-2.
func (s *Store) isMember(name string) bool {
	dash := strings.LastIndex(name, "-")
	n, _ := strconv.Atoi(name[dash+1:])
	return dash > 0 && n > 0 && n <= s.pools[name[:dash]] && name == nodepool.MemberName(name[:dash], n-1)
}

func (s *Store) updateNode(op operation, in *corev1.Node, from Origin) error {
	if err := s.change(op, kinds.Node, in); err != nil {
		return err
	}
	var node *fleet.Node
	if op == set {
		node = fleet.NewNode(in, s.catalog)
	}
	// Most updates of a node are heartbeats, which leave the fleet as it is.
	old := s.fleet.Node(in.Name)
	if node == old || node != nil && old != nil && node.Equal(old) {
		delete(s.changed, in.Name)
	} else {
		s.changed[in.Name] = node
	}
	if node == nil || !node.HasFault() {
		from = Origin{} // it may hold the text of a whole file
	}
	s.remember("Node/"+in.Name, from)
	return nil
}
