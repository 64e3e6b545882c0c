package verdict

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/validate/internal/autoscale"
	"github.com/hwfit/hwfit/validate/internal/explain"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// NewNodes is a validate.NewNodes.
type NewNodes struct {
	Pool          string
	Kind          string
	InstanceType  string
	Count         int
	InstanceTypes []string
}

// newNodes counts the nodes that must be started for a set, by pool and instance type.
func newNodes(t *simulate.Trial, names []string) (all []NewNodes) {
	fullest := map[int]int{} // the most pods on a node of each entry
	for _, name := range names {
		var next NewNodes
		started := t.Started(name)
		if started != nil {
			offer := started.Offer
			next = NewNodes{Pool: offer.Pool.Name, Kind: offer.Pool.Kind, InstanceType: offer.InstanceType()}
		} else {
			n := t.Node(name)
			next = NewNodes{Pool: n.WrittenPool(), Kind: "Node", InstanceType: n.Labels[corev1.LabelInstanceTypeStable]}
		}
		i := slices.IndexFunc(all, func(old NewNodes) bool {
			return old.Pool == next.Pool && old.Kind == next.Kind && old.InstanceType == next.InstanceType
		})
		if i < 0 {
			i = len(all)
			all = append(all, next)
		}
		if started != nil && started.Offer.Pods > fullest[i] {
			fullest[i], all[i].InstanceTypes = started.Offer.Pods, started.Offer.InstanceTypes()
		}
		all[i].Count++
	}
	return all
}

// growthUnknowns are what could bring nodes for the pods of a set that wait, or keep away those that were found.
func growthUnknowns(t *simulate.Trial, why *explain.Explainer, s *prepare.Set) (unknowns []NotEvaluated) {
	add := func(what, hint string) {
		unknowns = append(unknowns, NotEvaluated{What: what, Path: s.Path("spec"), Fix: hint, mayHelp: true})
	}
	if t.Growth.NeedsThrift {
		add("which instance types are chosen, as the pools' limits hold all pods only on the smallest", "")
	}
	f := t.FailureOf(s)
	if f == nil && t.StallOf(s) == nil || s.Source.PerNode {
		return unknowns
	}
	for _, r := range doubts(t, s, f) {
		// A new node that is like those of its pool mends no mistake.
		if !r.IsLikeLiveNodes() || f == nil || !why.Explain(f).IsMistake {
			add(r.Doubt, r.Hint)
		}
	}
	switch {
	case t.Growth.IsSpent:
		add(fmt.Sprintf("the pods that need more than %d new nodes", simulate.MaxNewNodes), "")
	case t.Growth.IsUnused && f != nil && mayShareDomain(t, f):
		add("whether the nodes that are started let the pods run together", "")
	case f != nil && lacksOnlyDomain(t, f) && mayShareDomain(t, f) && t.Before.Pools.MayServe(t.PodOf(s.Pod)):
		add("whether an autoscaler starts nodes with a value of "+f.Group.Topology+" for each group", "")
	}
	return unknowns
}

// doubts returns the pools that may start a node for a set. The sets of a group need one for each.
func doubts(t *simulate.Trial, s *prepare.Set, f *simulate.Failure) (all []autoscale.Refusal) {
	sets := []int{s.Index}
	if f != nil {
		sets = f.Sets
	}
	for _, set := range sets {
		refusals, isRefused := t.Growth.Refusals[set]
		if isRefused && !slices.ContainsFunc(refusals, autoscale.Refusal.IsDoubtful) {
			return nil
		}
		for _, r := range refusals {
			if r.IsDoubtful() {
				all = append(all, r)
			}
		}
	}
	return all
}

// lacksOnlyDomain reports whether the pods of a group have room, though not within one value of a label.
func lacksOnlyDomain(t *simulate.Trial, f *simulate.Failure) bool {
	return f.Group != nil && f.Group.Topology != "" && len(t.Growth.Refusals) == 0
}

// mayShareDomain reports false for a group that must share a label which no new node has.
func mayShareDomain(t *simulate.Trial, f *simulate.Failure) bool {
	if f.Group == nil || f.Group.Topology == "" {
		return true
	}
	return f.Group.Topology == corev1.LabelHostname || t.Before.Pools.MayLabel(f.Group.Topology)
}
