package state

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/nodepool"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fleet"
)

// A nodeStore is the part of a [Store] that follows the nodes.
type nodeStore struct {
	fleet   *fleet.Fleet
	changed map[string]*fleet.Node // the nodes that fleet is yet to take in; nil if deleted
	pools   map[string]int         // the sizes of the written pools
	pooled  int                    // their sum
}

func newNodeStore() nodeStore {
	return nodeStore{fleet: new(fleet.Fleet).With(nil), changed: map[string]*fleet.Node{}, pools: map[string]int{}}
}

// nodesNow returns the fleet, and a fork of the cluster with the same nodes. It needs the lock held.
func (s *Store) nodesNow() (*fleet.Fleet, *placement.Cluster) {
	if len(s.changed) > 0 {
		s.fleet = s.fleet.With(s.changed)
		s.changed = map[string]*fleet.Node{}
	}
	return s.fleet, s.Cluster.Fork()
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
