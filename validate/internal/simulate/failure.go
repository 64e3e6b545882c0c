package simulate

import (
	"maps"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/workload"
)

// A Failure is some pod sets that stand or fall together, and are not all placed.
type Failure struct {
	Sets      []int
	Group     *workload.Group // nil for one set of independent pods
	Empty     Plan            // the workload on nodes that are in service and hold only DaemonSets' pods
	FitsEmpty bool            // there, these sets are placed, or might be
}

// IsBoundless reports whether a workload has filled a large cluster and wants more
// pods than any rule could let in. To place them again would tell nothing new.
func (t *Trial) IsBoundless() bool {
	const many = 1000
	return t.Plan.Placed() >= many && int64(slices.Max(t.Plan.Wanted)) > t.View.Fleet.Slots
}

func (t *Trial) findFailures() (failures []*Failure) {
	empty := t.Plan
	c := t.inService()
	couldDiffer := c != t.Before.Cluster || c.PodCount() > 0 || t.View.KnowsAll("ResourceClaim")
	if couldDiffer && !t.IsBoundless() {
		d := t.draft(c.Bare())
		d.vacant = true
		empty = t.Place(d)
	}
	seen := make([]bool, len(t.Object.Sets))
	for i := range t.Object.Sets {
		if seen[i] || !t.Plan.isShort(i) {
			continue
		}
		f := &Failure{Sets: []int{i}, Group: t.groupOf(i), Empty: empty}
		if f.Group != nil {
			f.Sets = slices.DeleteFunc(setsOf(*f.Group), func(set int) bool { return t.Plan.Wanted[set] == 0 })
		}
		f.FitsEmpty = empty.Reorderable || !slices.ContainsFunc(f.Sets, empty.isShort)
		for _, j := range f.Sets {
			seen[j] = true
		}
		failures = append(failures, f)
	}
	return failures
}

// inService returns the cluster once the nodes that turn the pods away for a time have come back.
func (t *Trial) inService() *placement.Cluster {
	c := t.Before.Cluster
	for _, s := range t.Object.Sets {
		if s.Query == nil || s.Source.PerNode {
			continue // a DaemonSet makes no pod for a node that turns it away
		}
		filters := c.Explain(s.Query)
		open := filters.Nodes
		for _, cause := range filters.Causes {
			if cause.Kind == placement.Cordon || cause.Kind == placement.Taint && podspec.IsTransient(cause.Taint) {
				open = open.Without(cause.Rejected)
			}
		}
		if closed := append(filters.Nodes.Without(open).Names(), t.pausedFor(s)...); len(closed) > 0 {
			c = t.restored(c, closed)
		}
	}
	return c
}

// pausedFor returns the nodes that fail a requirement of a set's pods on a label which an operator has paused.
func (t *Trial) pausedFor(s *prepare.Set) (nodes []string) {
	for _, r := range podspec.Requirements(s.Pod) {
		if r.Site == podspec.InPreferred {
			continue
		}
		paused := t.View.Fleet.All().WhereLabel(r.Key, podspec.IsPaused)
		for _, n := range paused.Head(paused.Size()) {
			if !r.Matches(n.Node) {
				nodes = append(nodes, n.Name)
			}
		}
	}
	return nodes
}

// resumed returns a node's labels once an operator has finished its work. It
// pauses a label by replacing "true", or by adding a suffix to another value.
func resumed(labels map[string]string) map[string]string {
	labels = maps.Clone(labels)
	for key, value := range labels {
		if before, _, hasSuffix := strings.Cut(value, "_paused-for-"); hasSuffix {
			labels[key] = before
		} else if podspec.IsPaused(value) {
			labels[key] = "true"
		}
	}
	return labels
}

// restored returns a fork of c in which some nodes have no cordon, no transient taint and no paused label.
func (t *Trial) restored(c *placement.Cluster, nodes []string) *placement.Cluster {
	c = c.Fork()
	for _, name := range nodes {
		if n := t.View.Fleet.Node(name); n != nil {
			back := *n.Node
			back.Labels = resumed(n.Labels)
			back.Spec.Unschedulable = false
			back.Spec.Taints = slices.DeleteFunc(slices.Clone(n.Spec.Taints), podspec.IsTransient)
			_ = c.Set(&back) // it was accepted before
		}
	}
	return c
}

// FailureOf returns the failure of a set, or nil.
func (t *Trial) FailureOf(s *prepare.Set) *Failure {
	for _, f := range t.Failures {
		if slices.Contains(f.Sets, s.Index) {
			return f
		}
	}
	return nil
}
