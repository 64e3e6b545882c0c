package state

import (
	"fmt"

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

	// members are the nodes of the written pools, with those that live nodes keep out of the fleet.
	members        map[string]*fleet.Node
	membersChanged bool
}

func newNodeStore() nodeStore {
	return nodeStore{
		fleet:   new(fleet.Fleet).With(nil),
		changed: map[string]*fleet.Node{},
		pools:   map[string]int{},
		members: map[string]*fleet.Node{},
	}
}

// nodesNow returns the fleet, and a fork of the cluster with the same nodes. It needs the lock held.
func (s *Store) nodesNow() (*fleet.Fleet, *placement.Cluster) {
	isStale := len(s.changed) > 0 || s.membersChanged
	s.takeInChanges()
	if isStale && len(s.members) > 0 {
		s.resizePools()
		s.takeInChanges()
	}
	s.membersChanged = false
	return s.fleet, s.Cluster.Fork()
}

func (s *nodeStore) takeInChanges() {
	if len(s.changed) > 0 {
		s.fleet = s.fleet.With(s.changed)
		s.changed = map[string]*fleet.Node{}
	}
}

// resizePools leaves each written pool the nodes that its count has room for beside its live ones.
func (s *Store) resizePools() {
	toAdd := s.fleet.YetToAdd(s.members)
	for name, member := range s.members {
		switch present := s.fleet.Node(name); {
		case present == nil && toAdd[name]:
			if s.Cluster.Set(member.Node) == nil { // it may never have been tried
				s.changed[name] = member
			}
		case present != nil && !present.IsLive() && !toAdd[name]:
			_ = s.Cluster.Delete(member.Node) // a node is always accepted
			s.changed[name] = nil
		}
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
	if s.members[node.Name] != nil {
		return nil // it is another pool's node, as the pool gpu has gpu-2
	}
	return s.updateNode(remove, node, Origin{})
}

// updateNode sets or removes one node. A live node is never replaced by a
// written pool's node of the same name.
func (s *Store) updateNode(op operation, in *corev1.Node, from Origin) error {
	var node *fleet.Node
	if op == set {
		node = fleet.NewNode(in, s.catalog)
	}
	isMember, isLive := in.Annotations[nodepool.MemberAnnotation] != "", s.nodeNamed(in.Name).IsLive()
	if !isMember || !isLive {
		if err := s.change(op, kinds.Node, in); err != nil {
			return err
		}
		s.noteChange(in.Name, node)
		if node == nil || !node.HasFault() {
			from = Origin{} // it may hold the text of a whole file
		}
		s.remember("Node/"+in.Name, from)
	}
	switch {
	case op == set && isMember:
		s.members[in.Name] = node
		s.membersChanged = true
	case op == remove && (isMember || !isLive):
		delete(s.members, in.Name)
		s.membersChanged = true
	}
	return nil
}

// nodeNamed returns a node as it is now, or nil.
func (s *nodeStore) nodeNamed(name string) *fleet.Node {
	if node, ok := s.changed[name]; ok {
		return node
	}
	return s.fleet.Node(name)
}

// noteChange leaves out what changes nothing, as most updates of a node are heartbeats.
func (s *nodeStore) noteChange(name string, node *fleet.Node) {
	old := s.fleet.Node(name)
	if node == old || node != nil && old != nil && node.Equal(old) {
		delete(s.changed, name)
	} else {
		s.changed[name] = node
	}
}
