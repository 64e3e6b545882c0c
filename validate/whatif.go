package validate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/spelling"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// A Change is something to suppose of a cluster's nodes.
type Change struct {
	// Drain names nodes that are cordoned, and lose all their pods but those of DaemonSets
	// and static ones. The replacements compete for room like any Pending pod. Disruption
	// budgets only slow a drain, and are not read.
	Drain []string
	// Add gives, by the name of a node, how many more like it there are. Those like gpu-1 are
	// gpu-1-new-1 and so on. They are in service, and run the same DaemonSets.
	Add map[string]int
}

// maxAdded is as many nodes as Kubernetes supports.
const maxAdded = 5000

// WhatIf returns a checker that answers as if a change had been made, while c answers as before.
// The two share the cluster, so what is set or deleted in one shows in both. The error is for a
// node that the cluster lacks, or a count that is out of range.
func (c *Checker) WhatIf(change Change) (*Checker, error) {
	nodes, added := c.store.View().Fleet, 0
	for _, name := range slices.Concat(change.Drain, slices.Sorted(maps.Keys(change.Add))) {
		if nodes.Node(name) == nil {
			return nil, errNoNode(name, nodes)
		}
	}
	for _, n := range change.Add {
		if n < 0 || n > maxAdded-added {
			return nil, fmt.Errorf("the nodes to add must number from 0 to %d in all", maxAdded)
		}
		added += n
	}
	supposing := *c
	own := state.Change{Drain: slices.Clone(change.Drain), Add: maps.Clone(change.Add)}
	supposing.store.Changes = append(slices.Clip(c.store.Changes), own)
	return &supposing, nil
}

func errNoNode(name string, nodes *fleet.Fleet) error {
	if near := spelling.Closest(name, text.Each(nodes.List, (*fleet.Node).GetName)); near != "" {
		return fmt.Errorf("the cluster has no node %q: did you mean %q?", name, near)
	}
	return fmt.Errorf("the cluster has no node %q", name)
}
