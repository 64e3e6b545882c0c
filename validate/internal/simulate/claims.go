package simulate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

// withClaims returns a cluster in which the workload's claims can be settled. A
// class or a volume among the checked objects says nothing of the cluster's own.
func (t *Trial) withClaims(c *placement.Cluster) *placement.Cluster {
	hasVolumes := func(s *prepare.Set) bool { return len(s.Pod.Spec.Volumes) > 0 }
	if !slices.ContainsFunc(t.Object.Sets, hasVolumes) {
		return c
	}
	c = c.Fork()
	for _, kind := range [...]string{"StorageClass", "PersistentVolume"} {
		c.SetComplete(kind, t.View.KnowsAll(kind))
	}
	return c
}

// PodSets returns count pods of a part, from an ordinal on, as runs of pods that
// are alike. A replica of a StatefulSet stands alone if the cluster has a claim
// of its name. Ordinals count from 0, wherever the pods' names start.
func (t *Trial) PodSets(set int, part Part, from, count int) (runs []placement.PodSet) {
	s := t.Object.Sets[set]
	if len(s.Source.ClaimTemplates) == 0 || part.Query == nil || count <= 0 {
		return []placement.PodSet{{Query: part.Query, Count: count}}
	}
	alone := []int{from}
	if count > 1 {
		alone = t.claimedOrdinals(s)
	}
	next, end := from, from+count
	for _, ordinal := range alone {
		if ordinal < from || ordinal >= end {
			continue
		}
		if ordinal > next {
			runs = append(runs, placement.PodSet{Query: part.Query, Count: ordinal - next})
		}
		runs = append(runs, placement.PodSet{Query: t.replica(s, part.Query, ordinal), Count: 1})
		next = ordinal + 1
	}
	if next < end {
		runs = append(runs, placement.PodSet{Query: part.Query, Count: end - next})
	}
	return runs
}

// replica returns the query of one pod of a StatefulSet.
func (t *Trial) replica(s *prepare.Set, q *placement.Query, ordinal int) *placement.Query {
	names := map[string]string{}
	for _, template := range s.Source.ClaimTemplates {
		names[template] = t.claimPrefix(template) + strconv.Itoa(s.Source.FirstOrdinal+ordinal)
	}
	return q.WithClaimNames(names)
}

func (t *Trial) claimPrefix(template string) string { return template + "-" + t.Object.Meta.Name + "-" }

// claimedOrdinals returns, in order, those of the replicas for which the cluster has a claim.
func (t *Trial) claimedOrdinals(s *prepare.Set) (ordinals []int) {
	for _, template := range s.Source.ClaimTemplates {
		prefix := t.claimPrefix(template)
		for name := range t.View.Cluster.ClaimNames(t.Object.Meta.Namespace) {
			if ordinal, ok := ordinalOf(s, name, prefix); ok {
				ordinals = append(ordinals, ordinal)
			}
		}
	}
	slices.Sort(ordinals)
	return slices.Compact(ordinals)
}

func ordinalOf(s *prepare.Set, claim, prefix string) (int, bool) {
	suffix, ok := strings.CutPrefix(claim, prefix)
	if !ok {
		return 0, false
	}
	number, err := strconv.Atoi(suffix)
	return number - s.Source.FirstOrdinal, err == nil
}

// Claim describes a claim of a set's pods, given its name in a plan. One that
// stands for those of many replicas gets the name of the first that is yet to be made.
func (t *Trial) Claim(s *prepare.Set, name string) placement.Claim {
	find := func(q *placement.Query, is func(placement.Claim) bool) placement.Claim {
		claims := t.Before.Cluster.Claims(q)
		if i := slices.IndexFunc(claims, is); i >= 0 {
			return claims[i]
		}
		return placement.Claim{Name: name}
	}
	isNamed := func(c placement.Claim) bool { return c.Name == name }
	for _, template := range s.Source.ClaimTemplates {
		if ordinal, ok := ordinalOf(s, name, t.claimPrefix(template)); ok {
			return find(t.replica(s, s.Query, ordinal), isNamed)
		}
	}
	claim := find(s.Query, isNamed)
	if !slices.Contains(s.Source.ClaimTemplates, claim.Template) {
		return claim
	}
	first := 0
	for _, ordinal := range t.claimedOrdinals(s) {
		if ordinal == first {
			first++
		}
	}
	return find(t.replica(s, s.Query, first), func(c placement.Claim) bool { return c.Template == claim.Template })
}

// isParallel reports whether the workload is a StatefulSet whose pods do not wait for those of lower ordinals.
func (t *Trial) isParallel() bool { return t.Object.Kind == statefulSet && !t.Object.Workload.Ordered }

// placedPods returns the pods of a part that have a node in c, given how many do,
// and the first ordinal that has none. In a parallel StatefulSet, later ones may.
func (t *Trial) placedPods(c *placement.Cluster, set int, part Part, placed int) (_ []placement.PodSet, next int) {
	first := t.PodSets(set, part, 0, placed)
	if !t.isParallel() || placed == 0 || placed >= part.Count {
		return first, placed
	}
	all := t.PodSets(set, part, 0, part.Count)
	if len(all) == 1 {
		return first, placed
	}
	total, hasGap := 0, false
	for i, nodes := range c.Place(all...).Nodes {
		total += len(nodes)
		if !hasGap {
			next = total
		}
		hasGap = hasGap || len(nodes) < all[i].Count
		all[i].Count = len(nodes)
	}
	if total != placed { // it is not the nodes that hold the others back
		return first, placed
	}
	return all, next
}

// WithPods returns a fork of c that holds the placed pods of a part, on the nodes, each with its own claims.
func (t *Trial) WithPods(c *placement.Cluster, set int, part Part, nodes []string) *placement.Cluster {
	runs, _ := t.placedPods(c, set, part, len(nodes))
	for _, run := range runs {
		c = Assume(c, run.Query, nodes[:run.Count])
		nodes = nodes[run.Count:]
	}
	return c
}

// NextPod returns the first pod of a part that has no node in c, given how many have one.
func (t *Trial) NextPod(c *placement.Cluster, set int, part Part, placed int) *placement.Query {
	_, next := t.placedPods(c, set, part, placed)
	return t.PodSets(set, part, next, 1)[0].Query
}
