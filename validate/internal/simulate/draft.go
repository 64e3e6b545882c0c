package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/workload"
)

// A Draft is what is to be placed: some pod sets of a workload, and a cluster.
// A fix is tried by editing one.
type Draft struct {
	Cluster *placement.Cluster
	Parts   []Part // one for each pod set; zero for those left out
	Groups  []workload.Group
	vacant  bool // the cluster has been emptied, so no domain is held
}

// A Part is one pod set of a draft.
type Part struct {
	placement.PodSet
	Written, Admitted *corev1.Pod
}

// draft returns some sets of the workload as they are, or with none given, all.
func (t *Trial) draft(c *placement.Cluster, sets ...int) *Draft {
	d := &Draft{Cluster: c, Parts: make([]Part, len(t.Object.Sets)), Groups: t.Object.Workload.Groups}
	for i, s := range t.Object.Sets {
		if len(sets) == 0 || slices.Contains(sets, i) {
			d.Parts[i] = Part{placement.PodSet{Query: s.Query, Count: t.Wanted(s)}, s.Written, s.Pod}
		}
	}
	return d
}

// DraftOf returns some sets of the workload, on a cluster that also holds what
// a plan has placed of the other sets that run at the same time.
func (t *Trial) DraftOf(c *placement.Cluster, plan Plan, sets ...int) *Draft {
	for _, other := range t.concurrent(sets) {
		c = Assume(c, t.Object.Sets[other].Query, plan.Nodes[other])
	}
	return t.draft(c, sets...)
}

// concurrent returns the other sets of the stage in which some sets start.
func (t *Trial) concurrent(sets []int) []int {
	for _, stage := range t.Object.Workload.Stages {
		if slices.Contains(stage, sets[0]) {
			return slices.DeleteFunc(slices.Clone(stage), func(set int) bool { return slices.Contains(sets, set) })
		}
	}
	return nil
}

// Assume returns a fork of c that holds a pod of q on each of nodes.
func Assume(c *placement.Cluster, q *placement.Query, nodes []string) *placement.Cluster {
	if len(nodes) == 0 {
		return c
	}
	c = c.Fork()
	_ = c.Assume(q, nodes...) // it fails only for a node that c lacks, and these came from c
	return c
}
