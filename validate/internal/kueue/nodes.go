package kueue

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// A Domain is the nodes with some values of a topology's labels, and the pods of a set that go there.
type Domain struct {
	Levels, Values []string
	Pods           int
}

// A domainKey names a lowest domain. Flavors share a host, and no wider domain.
type domainKey struct{ flavor, values string }

func (d Domain) key(flavor string) domainKey {
	if last := len(d.Levels) - 1; d.Levels[last] == corev1.LabelHostname {
		return domainKey{values: d.Values[last]}
	}
	return domainKey{flavor, strings.Join(d.Values, ",")}
}

// reservations are what the workloads that a topology has placed take of each domain, whether or not their pods run.
type reservations map[domainKey]amounts

func (r reservations) add(key domainKey, each amounts, pods int) {
	all := r[key].plus(corev1.ResourcePods, int64(pods))
	for _, a := range each {
		all = all.plus(a.name, times(a.value, pods))
	}
	r[key] = all
}

// eachReservation calls a function for each domain that a workload has pods in.
func (l *Ledger) eachReservation(do func(*Workload, *heldPods, Domain)) {
	for id := range int32(len(l.queues)) {
		for _, w := range l.holders.At(id) {
			for i := range w.pods {
				for _, d := range w.pods[i].domains {
					do(w, &w.pods[i], d)
				}
			}
		}
	}
}

// placerAmong returns the flavor that has a topology.
func (q *Queues) placerAmong(flavors []string) string {
	for _, name := range flavors {
		if f := q.flavors.At(name); f != nil && f.Topology != "" {
			return name
		}
	}
	return ""
}

// reservations returns those that Kueue sees from one flavor. Of the workloads
// that leave, it still sees what they hold through other flavors, or through one that their queue has lost.
func (l *Ledger) reservations(flavor string, leaving []candidate) reservations {
	all := reservations{}
	l.eachReservation(func(w *Workload, pods *heldPods, d Domain) {
		placer := l.placerAmong(pods.flavors)
		isFreed := func(c candidate) bool { return c.Workload == w && c.queue.hasFlavor(flavor) }
		if placer != flavor || !slices.ContainsFunc(leaving, isFreed) {
			all.add(d.key(placer), pods.each, d.Pods)
		}
	})
	return all
}

// Nodes are the cluster as topology-aware scheduling sees it. They are not safe for concurrent use.
type Nodes struct {
	Fleet   *fleet.Fleet
	Cluster *placement.Cluster
	// Ledger has the workloads whose pods are in Cluster, and must not be counted a second time.
	Ledger *Ledger
	// InService takes the nodes that are cordoned or have a transient taint to be back.
	InService bool

	trees map[string]*domain // by flavor

	// For [Nodes.placedOn]:
	levels   [][]string             // that reservations go by
	reserved map[string][]*reserved // by levels and values
	placed   map[*fleet.Node][]placement.Pod
}

// reserved are the pods of a workload in one domain that have not been found yet.
type reserved struct {
	by   *Workload
	pods int
}

// A domain is a node of a topology's tree.
type domain struct {
	values   []string // of the levels down to its own
	children []*domain

	// Of a lowest domain:
	nodes []*fleet.Node
	key   domainKey
	room  amounts // beside the pods that no topology has placed, for the resources asked about so far
	from  *Nodes

	capacity // for the search in progress
}

// assigned leaves out the levels above a host, as Kueue does.
func (d *domain) assigned(levels []string, pods int) Domain {
	if last := len(levels) - 1; levels[last] == corev1.LabelHostname {
		return Domain{levels[last:], d.values[last:], pods}
	}
	return Domain{levels, d.values, pods}
}

// treeOf returns the root above the widest domains of a flavor.
func (n *Nodes) treeOf(o *offer) *domain {
	if root := n.trees[o.Name]; root != nil {
		return root
	}
	if n.trees == nil {
		n.trees = map[string]*domain{}
	}
	root := &domain{from: n}
	n.trees[o.Name] = root
	type place struct {
		parent *domain
		value  string
	}
	known := map[place]*domain{}
	for _, node := range n.Fleet.List {
		if !o.Selects(node.Labels) || lackedLevel(node, o.levels) != "" || !n.InService && !isReady(node) {
			continue
		}
		d := root
		for _, level := range o.levels {
			at := place{d, node.Labels[level]}
			if known[at] == nil {
				known[at] = &domain{values: append(slices.Clip(d.values), at.value), from: n}
				d.children = append(d.children, known[at])
			}
			d = known[at]
		}
		d.nodes = append(d.nodes, node)
		d.key = d.assigned(o.levels, 0).key(o.Name)
	}
	return root
}

// lackedLevel returns the first level that a node has no label for, or "".
func lackedLevel(node *fleet.Node, levels []string) string {
	if i := slices.IndexFunc(levels, func(level string) bool { return !node.HasLabel(level) }); i >= 0 {
		return levels[i]
	}
	return ""
}

func isReady(node *fleet.Node) bool {
	return !node.Spec.Unschedulable && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable
	})
}

// roomFor returns how much of a resource a lowest domain has, beside the pods that no topology has placed.
func (d *domain) roomFor(name corev1.ResourceName) int64 {
	if i := d.room.index(name); i >= 0 {
		return d.room[i].value
	}
	var room int64
	for _, node := range d.nodes {
		room = add(room, fromMilli(name, node.Offers[name])-valueOf(name, d.from.Cluster.Requested(node.Name, name)))
		for _, pod := range d.from.placedOn(node) {
			if name == corev1.ResourcePods {
				room++
			}
			room = add(room, valueOf(name, pod.Requests[name]))
		}
	}
	d.room = append(d.room, amount{name, room})
	return room
}

// placedOn returns the pods of a node that a topology has placed, on whichever flavor.
// Kueue counts the reservations of those in their stead.
func (n *Nodes) placedOn(node *fleet.Node) []placement.Pod {
	if n.placed == nil {
		n.findReserved()
	}
	pods, isKnown := n.placed[node]
	if isKnown {
		return pods
	}
	var held []*reserved
	for _, levels := range n.levels {
		values := text.Each(levels, func(level string) string { return node.Labels[level] })
		held = append(held, n.reserved[placeOf(levels, values)]...)
	}
	if len(held) > 0 {
		described, _ := n.Cluster.Node(node.Name)
		for _, pod := range described.Pods {
			if i := slices.IndexFunc(held, func(r *reserved) bool { return r.pods > 0 && r.by.owns(&pod) }); i >= 0 {
				held[i].pods--
				pods = append(pods, pod)
			}
		}
	}
	n.placed[node] = pods
	return pods
}

func placeOf(levels, values []string) string { return strings.Join(slices.Concat(levels, values), ",") }

func (n *Nodes) findReserved() {
	n.placed, n.reserved = map[*fleet.Node][]placement.Pod{}, map[string][]*reserved{}
	n.Ledger.eachReservation(func(w *Workload, _ *heldPods, d Domain) {
		if !slices.ContainsFunc(n.levels, func(levels []string) bool { return slices.Equal(levels, d.Levels) }) {
			n.levels = append(n.levels, d.Levels)
		}
		place := placeOf(d.Levels, d.Values)
		n.reserved[place] = append(n.reserved[place], &reserved{w, d.Pods})
	})
}

// untolerated returns the taints of a host that keep out a pod on a flavor.
func (n *Nodes) untolerated(t *Template, f *Flavor, host *fleet.Node) (taints []corev1.Taint) {
	for _, taint := range host.Spec.Taints {
		isLifted := n.InService && podspec.IsTransient(taint)
		if !isLifted && keepsOut(taint, t.pod.Spec.Tolerations, f.Tolerations) {
			taints = append(taints, taint)
		}
	}
	return taints
}

// selects reports whether a host meets the pod's selector and required affinity.
func (t *Template) selects(host *fleet.Node) bool {
	label := func(key string) (string, bool) {
		value, ok := host.Labels[key]
		return value, ok
	}
	if !(&Flavor{NodeLabels: t.pod.Spec.NodeSelector}).Selects(host.Labels) {
		return false
	}
	for _, term := range t.affinity {
		if term.FirstUnmet(host.Name, label) == nil {
			return true
		}
	}
	return t.affinity == nil
}
