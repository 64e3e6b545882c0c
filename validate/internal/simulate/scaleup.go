package simulate

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/autoscale"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/workload"
)

// Growth is what the autoscalers did for a workload.
type Growth struct {
	// Refusals say, by set, why each pool starts no node for a pod that waits.
	Refusals map[int][]autoscale.Refusal
	// IsSpent says that [MaxNewNodes] were not enough.
	IsSpent bool
	// IsUnused says that nodes could be started for all pods that wait, and yet no more were placed.
	IsUnused bool
	// NeedsThrift says that the limits hold all pods only if the smallest instance types are chosen.
	NeedsThrift bool

	surge []string // the nodes that let an update through
	from  *World   // as the trial found it, if nodes were started
}

// mostRounds bounds how often nodes are started and the pods placed again. One is nearly always enough.
const mostRounds = 8

// run applies the object, with the nodes that its pods would have started.
func (t *Trial) run() {
	blank := *t
	t.attempt()
	if t.lacking() == 0 || t.start.Pools.IsEmpty() {
		return
	}
	first := *t
	t.scaleUp(blank, false)
	if !t.isLimited() {
		return
	}
	if t.Growth.from != nil {
		first.scaleUp(blank, true)
		if first.lacking() == 0 {
			*t = first
			t.Growth.NeedsThrift = true
			return
		}
	}
	t.tryEmptiedPools()
}

// lacking counts the pods that have no node and could have one started, and the updates that stall.
func (t *Trial) lacking() int {
	n := len(t.Stalls)
	for _, s := range t.Object.Sets {
		if s.Query != nil && !s.Source.PerNode && t.View.HasNodes() {
			n += max(t.admitted(s)-len(t.Placed(s)), 0)
		}
	}
	return n
}

func (t *Trial) admitted(s *prepare.Set) int { return min(t.Wanted(s), t.Quota[s.Index].Admitted) }

// scaleUp starts nodes for the pods that wait and applies the object anew, for as long as that gets it further.
func (t *Trial) scaleUp(blank Trial, thrifty bool) {
	var growth Growth
	most := len(t.start.Pools.Started()) + MaxNewNodes
	for round := 0; round < mostRounds && t.lacking() > 0; round++ {
		g := t.start.grower()
		g.most, g.thrifty = most, thrifty
		t.grow(g, t.shortage(round), round > 0)
		growth.Refusals, growth.IsSpent = g.refusals, g.isSpent()
		started := g.pools.Started()[len(t.start.Pools.Started()):]
		if len(started) == 0 {
			break
		}
		next := blank
		next.start = t.start.grown(g)
		next.attempt()
		if next.lacking() >= t.lacking() {
			if round > 0 {
				growth.IsUnused = len(g.refusals) == 0
				break
			}
			continue
		}
		if len(t.Stalls) > 0 {
			growth.surge = append(growth.surge, namesOf(started)...)
		}
		growth.from = &blank.start
		*t = next
	}
	t.Growth = growth
}

func namesOf(nodes []*autoscale.Node) (names []string) {
	for _, n := range nodes {
		names = append(names, n.Name)
	}
	return names
}

// shortage returns the pods that wait in the end. An update that stalls first gets room for one pod or group.
func (t *Trial) shortage(round int) shortage {
	d := t.draft(t.Before.Cluster)
	for _, s := range t.Object.Sets {
		d.Parts[s.Index].Count = t.admitted(s)
	}
	if t.running == nil && len(t.Stalls) == 0 {
		return t.shortageIn(d, t.Plan)
	}
	s := t.shortageIn(d, Plan{Nodes: t.updated()})
	world := t.end
	for _, stall := range t.Stalls {
		world = &stall.World
		part := &s.parts[stall.Set]
		switch group := t.groupOf(stall.Set); {
		case len(stall.Quota) > 0:
			part.Count = 0
		case group != nil:
			part.Count = min(part.Count, group.Members[slices.Index(setsOf(*group), stall.Set)].Count)
		case round == 0:
			part.Count = min(part.Count, 1)
		}
	}
	s.cluster = func() *placement.Cluster { return world.Cluster }
	return s
}

func (t *Trial) updated() (nodes [][]string) {
	for _, s := range t.Object.Sets {
		nodes = append(nodes, t.Updated(s))
	}
	return nodes
}

// isLimited reports whether a pool would start a node for a pod that waits, but for a limit.
func (t *Trial) isLimited() bool {
	isLimit := func(r autoscale.Refusal) bool { return r.Cause == autoscale.OverLimit }
	for _, refusals := range t.Growth.Refusals {
		if slices.ContainsFunc(refusals, isLimit) {
			return t.lacking() > 0
		}
	}
	return false
}

// tryEmptiedPools finds the failures that would be gone if other pods left, and their nodes with them.
func (t *Trial) tryEmptiedPools() {
	pools, nodes := t.Before.Pools.Emptied()
	holdsWorkloads := func(name string) bool {
		n, _ := t.Before.Cluster.Node(name)
		return slices.ContainsFunc(n.Pods, func(pod placement.Pod) bool {
			return pod.Owner.Kind != "DaemonSet" && pod.Owner.Kind != "Node"
		})
	}
	if len(t.Failures) == 0 || !slices.ContainsFunc(nodes, holdsWorkloads) {
		return
	}
	d := t.draft(withoutNodes(t.inService().Bare(), nodes))
	d.vacant = true
	plan := t.Growing(pools).Place(d)
	for _, f := range t.Failures {
		f.FitsEmpty = f.FitsEmpty || !slices.ContainsFunc(f.Sets, plan.isShort)
	}
}

func withoutNodes(c *placement.Cluster, names []string) *placement.Cluster {
	c = c.Fork()
	for _, name := range names {
		_ = c.Delete(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}) // a node is always accepted
	}
	return c
}

// Growing returns the trial with a [Trial.Place] that has some pools start nodes for the pods that are short of one.
func (t *Trial) Growing(pools autoscale.Pools) *Trial {
	growing := *t
	growing.pools = &pools
	return &growing
}

// placeGrowing also returns what the pools last said.
func (t *Trial) placeGrowing(d *Draft) (Plan, map[int][]autoscale.Refusal) {
	world, grown := t.Before, *d
	world.Cluster, world.Pools = d.Cluster, *t.pools
	plan := (&planner{trial: t, draft: d}).run()
	var refusals map[int][]autoscale.Refusal
	for round := 0; round < 2 && !plan.IsComplete() && !world.Pools.IsEmpty(); round++ {
		g := world.grower()
		t.grow(g, t.shortageIn(&grown, plan), round > 0)
		refusals = g.refusals
		world = world.grown(g)
		grown.Cluster = world.Cluster
		plan = (&planner{trial: t, draft: &grown}).run()
	}
	return plan, refusals
}

// RefusalsOf returns, for a trial that is [Trial.Growing], why the pools leave pods of a draft without a node, by set.
func (t *Trial) RefusalsOf(d *Draft) map[int][]autoscale.Refusal {
	_, refusals := t.placeGrowing(d)
	return refusals
}

// PodOf returns a pod as the autoscalers see it.
func (t *Trial) PodOf(admitted *corev1.Pod) *autoscale.Pod {
	return autoscale.NewPod(admitted, t.Before.sureDaemons())
}

var unlimited = "no limit, so only " + strconv.Itoa(MaxNewNodes) + " new nodes are counted"

// MayOutgrow reports whether more pods of a set may run than a capacity with this limit says.
func (t *Trial) MayOutgrow(s *prepare.Set, limitedBy string) bool {
	isDoubtful := slices.ContainsFunc(t.Before.Refusals(s.Pod), autoscale.Refusal.IsDoubtful)
	return isDoubtful || limitedBy == unlimited
}

// withAllNodes returns the trial with the nodes that could be started for up to so many more
// units of pods, and what ends that growth, if a pool is of use to them at all.
func (t *Trial) withAllNodes(unit workload.Group, units int) (_ *Trial, limitedBy string) {
	if t.Before.Pools.IsEmpty() {
		return t, ""
	}
	d := t.DraftOf(t.Before.Cluster, t.Plan, setsOf(unit)...)
	for _, m := range unit.Members {
		d.Parts[m.Set].Count = units * m.Count
	}
	g := t.Before.grower()
	t.grow(g, t.shortageIn(d, t.Place(d)), false)
	grown := *t
	grown.Before = t.Before.grown(g)
	if g.isSpent() {
		return &grown, unlimited
	}
	for _, set := range setsOf(unit) {
		if refusals := g.refusals[set]; len(refusals) > 0 && refusals[0].Cause == autoscale.OverLimit {
			limitedBy = refusals[0].Limit()
		}
	}
	return &grown, limitedBy
}

// isFuture reports whether a node is yet to be started. A cluster that has nothing
// but written pools is taken to be written as it is.
func (t *Trial) isFuture(name string) bool {
	if t.start.Pools.Node(name) != nil {
		return true
	}
	nodes := t.View.Fleet
	return len(nodes.Written) > 0 && len(nodes.Written) < len(nodes.List) && !nodes.Node(name).IsLive()
}

// today returns c without the nodes that are yet to be started, if a plan uses
// one of those where some node of today has room. Otherwise it returns nil.
func (t *Trial) today(c *placement.Cluster, q *placement.Query, plan [][]string) *placement.Cluster {
	usesFuture := slices.ContainsFunc(plan, func(nodes []string) bool { return slices.ContainsFunc(nodes, t.isFuture) })
	if !usesFuture || !slices.ContainsFunc(c.Feasible(q).Names(), func(name string) bool { return !t.isFuture(name) }) {
		return nil
	}
	future := namesOf(t.start.Pools.Started())
	for _, n := range t.View.Fleet.Written {
		if t.isFuture(n.Name) {
			future = append(future, n.Name)
		}
	}
	return withoutNodes(c, future)
}

// preferToday adopts a plan on today's nodes if they hold every pod, as no autoscaler then acts.
func (t *Trial) preferToday(d *Draft) {
	i := slices.IndexFunc(t.Object.Sets, func(s *prepare.Set) bool { return !s.Source.PerNode && s.Query != nil })
	if i < 0 || !t.Plan.IsComplete() {
		return
	}
	if c := t.today(d.Cluster, d.Parts[i].Query, t.Plan.Nodes); c != nil {
		if plan := t.Place(t.draft(c)); plan.IsComplete() {
			plan.HasSpare = t.Plan.HasSpare
			t.Plan = plan
		}
	}
}

// placePreferringToday is [placement.Cluster.Place], on today's nodes if they hold every pod.
func (t *Trial) placePreferringToday(c *placement.Cluster, pods []placement.PodSet) placement.Plan {
	plan := c.Place(pods...)
	if today := t.today(c, pods[0].Query, plan.Nodes); today != nil {
		if other := today.Place(pods...); len(slices.Concat(other.Nodes...)) == len(slices.Concat(plan.Nodes...)) {
			return other
		}
	}
	return plan
}

// NewNodes returns the nodes that must be started for the pods of a set, each once.
func (t *Trial) NewNodes(s *prepare.Set) (names []string) {
	if s.Source.PerNode || !t.Ran() {
		return nil // no autoscaler acts for a DaemonSet
	}
	seen := map[string]bool{}
	for _, name := range t.Updated(s) {
		if t.isFuture(name) && !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	if names == nil {
		return t.Growth.surge
	}
	return names
}

// Node returns a node of the cluster, or one that was started.
func (t *Trial) Node(name string) *fleet.Node {
	if n := t.start.Pools.Node(name); n != nil {
		return fleet.NewNode(n.Node, t.View.Catalog)
	}
	return t.View.Fleet.Node(name)
}

// Started returns the node of a name that a pool has started, or nil.
func (t *Trial) Started(name string) *autoscale.Node { return t.start.Pools.Node(name) }
