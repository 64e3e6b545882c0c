package state

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/kinds"
)

// dialectCounts follow the label dialects in which nodes name their accelerators.
type dialectCounts struct {
	byNode map[string][]string // of the nodes that have any
	nodes  map[string]int      // by dialect
}

// noteDialects tells the profiles when a dialect comes or goes with a node. It needs the lock held.
func (s *Store) noteDialects(op operation, node *corev1.Node) {
	var dialects []string
	if op == set {
		dialects = s.catalog.DialectsOf(node.Labels)
	}
	if s.dialects.replace(node.Name, dialects) {
		s.Profiles.SetDialects(slices.Sorted(maps.Keys(s.dialects.nodes))...)
	}
}

// replace sets the dialects of one node, and reports whether they have changed.
func (c *dialectCounts) replace(node string, dialects []string) bool {
	before := c.byNode[node]
	if slices.Equal(before, dialects) {
		return false
	}
	if c.byNode == nil {
		c.byNode, c.nodes = map[string][]string{}, map[string]int{}
	}
	for _, d := range before {
		c.nodes[d]--
	}
	for _, d := range dialects {
		c.nodes[d]++
	}
	maps.DeleteFunc(c.nodes, func(_ string, n int) bool { return n == 0 })
	c.byNode[node] = dialects
	if len(dialects) == 0 {
		delete(c.byNode, node)
	}
	return true
}

// countClaims gives the profiles an object that tells how many accelerators a pod claims.
func (h *holders) countClaims(op operation, row *kinds.Kind, obj runtime.Object) {
	if row.CountsClaims() {
		_ = op.on(h.Profiles, obj) // a typed one is never refused
	}
}
