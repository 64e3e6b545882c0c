package kueue

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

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
func (l *Ledger) eachReservation(do func(w *Workload, key domainKey, each amounts, pods int)) {
	for id := range int32(len(l.queues)) {
		for _, w := range l.holders.At(id) {
			for i := range w.pods {
				pods := &w.pods[i]
				for _, d := range pods.domains {
					do(w, d.key(l.placerAmong(pods.flavors)), pods.each, d.Pods)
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

func (l *Ledger) reservations(leaving []candidate) reservations {
	all := reservations{}
	l.eachReservation(func(w *Workload, key domainKey, each amounts, pods int) {
		if !slices.ContainsFunc(leaving, func(c candidate) bool { return c.Workload == w }) {
			all.add(key, each, pods)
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
	held  map[domainKey][]reserved
}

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
	room  amounts         // beside the pods that no topology has placed, for the resources asked about so far
	pods  []placement.Pod // see reservedPods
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
	}
	for _, pod := range d.reservedPods() {
		if name == corev1.ResourcePods {
			room++
		}
		room = add(room, valueOf(name, pod.Requests[name]))
	}
	d.room = append(d.room, amount{name, room})
	return room
}

// reservedPods returns the pods of a lowest domain that a reservation stands for.
func (d *domain) reservedPods() []placement.Pod {
	held := d.from.heldIn(d.key)
	if len(held) == 0 || d.pods != nil {
		return d.pods
	}
	d.pods = []placement.Pod{}
	held = slices.Clone(held)
	for _, node := range d.nodes {
		described, _ := d.from.Cluster.Node(node.Name)
		for _, pod := range described.Pods {
			if i := slices.IndexFunc(held, func(r reserved) bool { return r.pods > 0 && r.by.owns(&pod) }); i >= 0 {
				held[i].pods--
				d.pods = append(d.pods, pod)
			}
		}
	}
	return d.pods
}

func (n *Nodes) heldIn(key domainKey) []reserved {
	if n.held == nil {
		n.held = map[domainKey][]reserved{}
		n.Ledger.eachReservation(func(w *Workload, key domainKey, _ amounts, pods int) {
			n.held[key] = append(n.held[key], reserved{w, pods})
		})
	}
	return n.held[key]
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
