package simulate

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/autoscale"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/workload"
)

// MaxNewNodes is the most that are started for one object.
const MaxNewNodes = 1000

// A grower starts nodes for pods that have none, as the autoscalers would.
type grower struct {
	// cluster holds the pods that have a node. If it is nil, the scheduler is
	// not asked, as the pods are all alike and need nothing but room.
	cluster *placement.Cluster
	pools   autoscale.Pools
	daemons []*live.Daemon
	most    int  // started nodes in all
	thrifty bool // take the smallest node that holds one pod

	refusals map[int][]autoscale.Refusal // by set
}

func (w World) grower() *grower {
	return &grower{
		pools: w.Pools, daemons: w.sureDaemons(), most: len(w.Pools.Started()) + MaxNewNodes,
		refusals: map[int][]autoscale.Refusal{},
	}
}

// left returns how many more nodes may be started.
func (g *grower) left() int { return g.most - len(g.pools.Started()) }

func (g *grower) isSpent() bool { return g.left() <= 0 }

// serve finds nodes for some pods of a set, and reports whether all have one.
func (g *grower) serve(set int, admitted *corev1.Pod, pods placement.PodSet) bool {
	if g.cluster != nil {
		nodes := g.cluster.Place(pods).Nodes[0]
		g.cluster = Assume(g.cluster, pods.Query, nodes)
		pods.Count -= len(nodes)
	}
	pod := autoscale.NewPod(admitted, g.daemons)
	for pods.Count > 0 && !g.isSpent() {
		placed, rejected := g.startNode(pod, pods)
		if placed == 0 {
			g.refusals[set] = g.pools.Refusals(pod, rejected)
			break
		}
		pods.Count -= placed
	}
	return pods.Count <= 0
}

// startNode takes the first offer that the scheduler would use, and returns how many pods that places.
func (g *grower) startNode(pod *autoscale.Pod, pods placement.PodSet) (placed int, rejected []autoscale.Refusal) {
	wanted := pods.Count
	if g.thrifty {
		wanted = 1
	}
	for offer := range g.pools.Offers(pod, wanted) {
		if refusal, isMisread := offer.Misread(); isMisread {
			return 0, append(rejected, refusal)
		}
		if g.cluster == nil {
			g.pools, placed = g.pools.Fill(offer, min(pods.Count, offer.Pods*g.left()))
			return placed, nil
		}
		var try probe
		for i, labels := range offer.Variants() {
			try = g.try(offer, labels, pods)
			if held := try.held(); held > 0 && held < offer.Pods { // a smaller node will do
				smaller := offer.For(held)
				try = g.try(smaller, smaller.Variants()[i], pods)
			}
			if try.held() > 0 {
				g.pools, g.cluster = try.pools, Assume(try.cluster, pods.Query, try.nodes)
				return len(try.nodes), nil
			}
		}
		rejected = append(rejected, try.refusal(pods.Query))
	}
	return 0, rejected
}

// A probe is a cluster with one more node, and where some pods then go.
type probe struct {
	cluster *placement.Cluster
	pools   autoscale.Pools
	node    *autoscale.Node
	nodes   []string
}

func (g *grower) try(offer *autoscale.Offer, labels map[string]string, pods placement.PodSet) probe {
	var a probe
	a.pools, a.node = g.pools.Start(offer, labels)
	a.cluster = withNodes(g.cluster, []*autoscale.Node{a.node}, g.daemons)
	a.nodes = a.cluster.Place(pods).Nodes[0]
	return a
}

// held returns how many of the pods are on the new node.
func (a probe) held() (pods int) {
	for _, name := range a.nodes {
		if name == a.node.Name {
			pods++
		}
	}
	return pods
}

// refusal says why the new node takes no pod.
func (a probe) refusal(q *placement.Query) autoscale.Refusal {
	offer, reasons := a.node.Offer, a.cluster.Explain(q).Reasons(a.node.Name)
	if len(reasons) == 0 {
		return offer.Unscheduled("the scheduler can rank it", false)
	}
	switch r := reasons[0]; r.Kind {
	case placement.Volume:
		return offer.Unscheduled(r.Rule, offer.IsOpen(corev1.LabelTopologyZone))
	case placement.Spread, placement.PodAntiAffinity, placement.RunningAntiAffinity:
		return offer.Unscheduled(r.Rule, offer.IsOpen(r.Key))
	default:
		return offer.Unscheduled(r.Rule, r.Kind == placement.NodeFeature)
	}
}

// withNodes returns a fork of c with new nodes, each with the pods of the DaemonSets.
func withNodes(c *placement.Cluster, nodes []*autoscale.Node, daemons []*live.Daemon) *placement.Cluster {
	c = c.Fork()
	added := make([]string, len(nodes))
	for i, n := range nodes {
		added[i] = n.Name
		_ = c.Set(n.Node) // a node that is refused leaves the pods unplaced
		if like := n.Offer.Pool.Like; like != "" {
			c.CopyDevices(like, n.Name)
		}
	}
	for _, daemon := range daemons {
		startDaemon(c, daemon, added)
	}
	return c
}

// grown returns the world with the nodes that a grower has started since it set out from there.
func (w World) grown(g *grower) World {
	w.Cluster = withNodes(w.Cluster, g.pools.Started()[len(w.Pools.Started()):], g.daemons)
	w.Pools = g.pools
	return w
}

// A shortage is the pods of a workload that wait for a node.
type shortage struct {
	cluster func() *placement.Cluster // with those that have one
	parts   []Part                    // by set, with the count of those that wait
	placed  []int                     // by set
}

// shortageIn returns that of the first stage of a plan which has one.
func (t *Trial) shortageIn(d *Draft, plan Plan) shortage {
	s := shortage{parts: make([]Part, len(d.Parts)), placed: make([]int, len(d.Parts))}
	for _, stage := range t.Object.Workload.Stages {
		for _, i := range stage {
			s.placed[i] = len(plan.Nodes[i])
			if d.Parts[i].Query != nil && !t.Object.Sets[i].Source.PerNode {
				s.parts[i] = d.Parts[i]
				s.parts[i].Count = max(d.Parts[i].Count-s.placed[i], 0)
			}
		}
		s.cluster = func() *placement.Cluster {
			c := d.Cluster
			for _, i := range stage {
				if d.Parts[i].Query != nil {
					c = t.WithPods(c, i, d.Parts[i], plan.Nodes[i])
				}
			}
			return c
		}
		if len(s.sets()) > 0 {
			break
		}
	}
	return s
}

// sets returns those that have pods waiting.
func (s shortage) sets() (sets []int) {
	for i, part := range s.parts {
		if part.Count > 0 {
			sets = append(sets, i)
		}
	}
	return sets
}

// grow serves a shortage: whole groups first, and then the other pods. Unless it is
// careful, it does not ask the scheduler where that is unlikely to object.
func (t *Trial) grow(g *grower, s shortage, careful bool) {
	sets := s.sets()
	isPlain := len(sets) == 1 && t.groupOf(sets[0]) == nil &&
		autoscale.NewPod(s.parts[sets[0]].Admitted, nil).IsSelfContained()
	if careful || g.thrifty || !isPlain {
		g.cluster = s.cluster()
	}
	for _, group := range t.Object.Workload.Groups {
		t.growGroups(g, s, group)
	}
	for _, i := range s.sets() {
		for _, pods := range t.PodSets(i, s.parts[i], s.placed[i], s.parts[i].Count) {
			if !g.serve(i, s.parts[i].Admitted, pods) {
				break
			}
		}
	}
}

// growGroups takes the groups that wait out of a shortage, one by one.
func (t *Trial) growGroups(g *grower, s shortage, group workload.Group) {
	members := slices.DeleteFunc(slices.Clone(group.Members), func(m workload.Member) bool {
		return m.Count == 0 || s.parts[m.Set].Count == 0
	})
	if len(members) == 0 {
		return
	}
	var domains []string
	if group.Topology != "" {
		held := t.DomainHolders(g.cluster, group)
		isHeld := func(domain string) bool { return held[domain] != "" }
		domains = slices.DeleteFunc(g.pools.Values(group.Topology), isHeld)
	}
	for isServed := true; isServed && s.parts[members[0].Set].Count > 0; {
		isServed = false
		for len(domains) > 0 && !isServed {
			isServed = g.serveWithin(s, members, labels.Set{group.Topology: domains[0]})
			domains = domains[1:]
		}
		isServed = isServed || g.serveWithin(s, members, nil)
		for _, m := range members {
			s.parts[m.Set].Count -= m.Count
		}
	}
	for _, m := range members {
		s.parts[m.Set].Count = 0
	}
}

// serveWithin finds nodes with some labels for all the members of one group, or starts none.
func (g *grower) serveWithin(s shortage, members []workload.Member, within labels.Set) bool {
	next := *g
	next.refusals = map[int][]autoscale.Refusal{}
	isServed := true
	for _, m := range members {
		pod, query := s.parts[m.Set].Admitted, s.parts[m.Set].Query
		if within != nil {
			pinned := *pod
			pinned.Spec.NodeSelector = labels.Merge(within, pod.Spec.NodeSelector)
			pod = &pinned
			query, _ = placement.Compile(pod) // a nil query fits nowhere
		}
		isServed = next.serve(m.Set, pod, placement.PodSet{Query: query, Count: m.Count}) && isServed
	}
	switch {
	case isServed:
		g.cluster, g.pools = next.cluster, next.pools
	case next.isSpent():
		g.most = 0
	case within == nil:
		maps.Copy(g.refusals, next.refusals)
	}
	return isServed
}

// growForPending starts the nodes that the cluster's own waiting pods get, as those use up the pools' limits first.
func (w *World) growForPending() {
	if len(w.pending) == 0 || w.Pools.IsEmpty() {
		return
	}
	g := w.grower()
	g.cluster = w.Cluster
	for rest := w.pending; len(rest) > 0; {
		p, n := rest[0], 1
		isSibling := func(other *live.Pending) bool { return other.Owner == p.Owner && other.Namespace == p.Namespace }
		for n < len(rest) && p.Owner.Kind == "ReplicaSet" && isSibling(rest[n]) {
			n++
		}
		if w.wantsRoom(p) && p.Owner.Kind != "DaemonSet" {
			g.serve(0, p.Object, placement.PodSet{Query: p.Query, Count: n})
		}
		rest = rest[n:]
	}
	if len(g.pools.Started()) > len(w.Pools.Started()) {
		*w = w.grown(g)
		w.schedule()
	}
}

// MayGetNode reports whether an autoscaler would start a node for one more of a pod, or might.
func (w World) MayGetNode(pod *corev1.Pod) bool {
	if w.Pools.IsEmpty() {
		return false
	}
	query, err := placement.Compile(pod)
	g := w.grower()
	if !autoscale.NewPod(pod, nil).IsSelfContained() {
		g.cluster = w.Cluster
	}
	return err == nil && g.serve(0, pod, placement.PodSet{Query: query, Count: 1}) ||
		slices.ContainsFunc(g.refusals[0], autoscale.Refusal.IsDoubtful)
}

// Refusals says why each pool starts no node for one more of a pod.
func (w World) Refusals(pod *corev1.Pod) []autoscale.Refusal {
	return w.Pools.Refusals(autoscale.NewPod(pod, w.sureDaemons()), nil)
}

// sureDaemons are those that are known to come to a new node which they select.
func (w World) sureDaemons() []*live.Daemon {
	unsure := w.unsureDaemons()
	if len(unsure) == 0 {
		return w.daemons
	}
	return slices.DeleteFunc(slices.Clone(w.daemons), func(d *live.Daemon) bool { return slices.Contains(unsure, d) })
}
