package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/workload"
)

// A hold is a topology domain that one group has to itself.
type hold struct{ scope, domain, by string }

// scope is the same for groups that keep out of each other's domains.
func (t *Trial) scope(g workload.Group) string {
	among := t.Object.Meta.Namespace
	if g.ClusterWide {
		among = fmt.Sprint("priority ", t.priorityOf(g))
	}
	return among + " " + g.Label + " " + g.Topology
}

func (t *Trial) priorityOf(g workload.Group) int32 {
	return *cmp.Or(t.Object.Sets[g.Members[0].Set].Pod.Spec.Priority, new(int32))
}

// rivalPods returns the running pods of the groups that g keeps away from.
func (t *Trial) rivalPods(c *placement.Cluster, g workload.Group) []placement.Pod {
	inGroup := &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: g.Label, Operator: metav1.LabelSelectorOpExists}},
	}
	if !g.ClusterWide {
		pods, _ := c.Pods(t.Object.Meta.Namespace, inGroup) // a bad label has none
		return pods
	}
	pods, _ := c.PodsInAnyNamespace(inGroup)
	return slices.DeleteFunc(pods, func(pod placement.Pod) bool { return pod.Priority != t.priorityOf(g) })
}

// DomainHolders returns, by domain, the other workloads whose groups hold one.
func (t *Trial) DomainHolders(c *placement.Cluster, g workload.Group) map[string]string {
	holders := map[string]string{}
	for _, pod := range t.rivalPods(c, g) {
		if domain, ok := c.Label(pod.Node, g.Topology); ok && holders[domain] == "" {
			holders[domain] = t.Object.PodName(pod)
		}
	}
	scope := t.scope(g)
	for _, h := range t.Before.holds {
		if h.scope == scope {
			holders[h.domain] = h.by
		}
	}
	return holders
}

// holders is [Trial.DomainHolders], with the groups placed so far.
func (pl *planner) holders(g workload.Group) map[string]string {
	scope := pl.trial.scope(g)
	if pl.taken == nil {
		pl.taken = map[string]map[string]string{}
	}
	switch {
	case pl.taken[scope] != nil:
	case pl.draft.vacant:
		pl.taken[scope] = map[string]string{}
	default:
		pl.taken[scope] = pl.trial.DomainHolders(pl.draft.Cluster, g)
	}
	return pl.taken[scope]
}

func (pl *planner) hold(g workload.Group, domain string) {
	pl.holders(g)[domain] = pl.trial.Object.Name
	pl.plan.holds = append(pl.plan.holds, hold{pl.trial.scope(g), domain, pl.trial.Object.Name})
}

// placeGroups places whole groups out of the pods that are left.
func (pl *planner) placeGroups(g workload.Group) {
	switch {
	case g.Topology != "" && (pl.evict || len(g.Subgroups) > 0):
		pl.placeByDomain(pl.take(g))
	case len(g.Subgroups) > 0:
		for _, sub := range g.Subgroups {
			sub.Replicas *= g.Replicas
			pl.placeGroups(sub)
		}
	case !pl.evict: // with evictions, only a complete plan is of use, so the groups do not matter
		pl.placeWhole(pl.take(g))
	}
}

// take cuts g down to the pods that are left, and leaves those no longer.
func (pl *planner) take(g workload.Group) workload.Group {
	hasNone := func(m workload.Member) bool { return m.Count == 0 || pl.left[m.Set].Count == 0 }
	g.Members = slices.DeleteFunc(slices.Clone(g.Members), hasNone)
	if len(g.Members) == 0 {
		g.Replicas = 0
	}
	for _, m := range g.Members {
		g.Replicas = min(g.Replicas, pl.left[m.Set].Count/m.Count)
	}
	for _, m := range g.Members {
		pl.left[m.Set].Count -= g.Replicas * m.Count
	}
	return g
}

func (pl *planner) placeWhole(g workload.Group) {
	if g.Replicas == 0 {
		return
	}
	group := placement.Group{Count: g.Replicas, TopologyKey: g.Topology, Exclusive: g.Topology != ""}
	for _, m := range g.Members {
		group.Sets = append(group.Sets, placement.PodSet{Query: pl.left[m.Set].Query, Count: m.Count})
	}
	if group.Exclusive {
		group.Taken = slices.Collect(maps.Keys(pl.holders(g)))
	}
	placed := pl.now.PlaceGroups(group)
	fitsRearranged := placed.Rearranged != nil && placed.Rearranged.Groups == g.Replicas
	pl.plan.Reorderable = pl.plan.Reorderable || placed.Undecided || fitsRearranged
	pl.plan.Unknown = append(pl.plan.Unknown, placed.NotEvaluated...)
	for _, domain := range placed.Domains {
		pl.hold(g, domain)
	}
	for j, nodes := range placed.Nodes {
		pl.keep(g.Members[j].Set, nodes)
	}
}

// keep has some pods of a set hold their room against those placed later.
func (pl *planner) keep(set int, nodes []string) {
	pl.plan.Nodes[set] = append(pl.plan.Nodes[set], nodes...)
	pl.now = Assume(pl.now, pl.left[set].Query, nodes)
}

// placeByDomain tries one group in each domain, by name. It serves where
// [placement.Cluster.PlaceGroups] does not: for subgroups within a domain, and
// for evictions, which it makes only once no domain has room without.
func (pl *planner) placeByDomain(g workload.Group) {
	g.Replicas -= pl.fillDomains(g, pl.now, false)
	if pl.evict {
		pl.fillDomains(g, pl.now.Vacated(), true)
	}
}

// fillDomains places groups in the free domains where open has room, and returns how many.
func (pl *planner) fillDomains(g workload.Group, open *placement.Cluster, evict bool) (placed int) {
	if g.Replicas == 0 {
		return 0
	}
	holders := pl.holders(g)
	var domains []string
	for _, node := range open.Feasible(pl.left[g.Members[0].Set].Query).Names() {
		if domain, ok := open.Label(node, g.Topology); ok && holders[domain] == "" {
			domains = append(domains, domain)
		}
	}
	for _, domain := range text.Distinct(domains) {
		if placed < g.Replicas && pl.placeIn(domain, g, evict) {
			placed++
		}
	}
	return placed
}

// placeIn places one group within a domain, whole or not at all.
func (pl *planner) placeIn(domain string, g workload.Group, evict bool) bool {
	n := len(pl.left)
	one := &planner{
		trial: pl.trial, draft: pl.draft, evict: evict, now: pl.now, taken: pl.taken,
		plan: Plan{Wanted: make([]int, n), Nodes: make([][]string, n)}, left: make([]Part, n),
	}
	for _, m := range g.Members {
		pod := *pl.left[m.Set].Admitted
		if own, ok := pod.Spec.NodeSelector[g.Topology]; ok && own != domain {
			return false
		}
		pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, labels.Set{g.Topology: domain})
		q, err := placement.Compile(&pod)
		if err != nil {
			return false
		}
		one.plan.Wanted[m.Set] = m.Count
		one.left[m.Set] = Part{PodSet: placement.PodSet{Query: q, Count: m.Count}, Admitted: &pod}
	}
	for _, sub := range g.Subgroups {
		one.placeByDomain(one.take(sub))
	}
	one.placeRest()
	if !one.plan.IsComplete() {
		for _, h := range one.plan.holds {
			delete(pl.taken[h.scope], h.domain)
		}
		pl.plan.Reorderable = pl.plan.Reorderable || one.plan.Reorderable
		return false
	}

	pl.hold(g, domain)
	pl.plan.holds = append(pl.plan.holds, one.plan.holds...)
	pl.plan.Victims = append(pl.plan.Victims, one.plan.Victims...)
	pl.plan.Unknown = append(pl.plan.Unknown, one.plan.Unknown...)
	pl.now = pl.now.Fork()
	Remove(pl.now, one.plan.Victims...)
	for set, nodes := range one.plan.Nodes {
		pl.keep(set, nodes)
	}
	return true
}
