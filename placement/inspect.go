package placement

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/selector"
)

// A Node is what a cluster knows of a node.
type Node struct {
	Name          string
	Labels        map[string]string
	Taints        []corev1.Taint
	Unschedulable bool
	// Free is what is left of each allocatable resource, never below zero.
	Allocatable, Free corev1.ResourceList
	Pods              []Pod
}

// A Pod is what a cluster knows of a pod that holds room.
type Pod struct {
	Namespace, Name, Node string
	Labels                map[string]string
	Owner                 Owner
	Priority              int32
	Terminating           bool
	Assumed               bool // it comes from [Cluster.Assume], so its name need not be unique
	Requests              corev1.ResourceList
}

// An Owner is a pod's controller, if it has one. That of a static pod is its Node.
type Owner struct {
	Kind, Name string
}

// Nodes returns all the nodes.
func (c *Cluster) Nodes() NodeSet {
	s := c.borrow()
	defer c.giveBack(s)
	return s.stored(s.present)
}

func (s *state) stored(p posting) NodeSet {
	return NodeSet{s.nodes, p.AddTo(make(nodeBits, s.words()))}
}

// Node describes one node and its pods.
func (c *Cluster) Node(name string) (Node, bool) {
	s := c.borrow()
	defer c.giveBack(s)
	n := s.lookup(name)
	if n == 0 {
		return Node{}, false
	}
	row := s.nodes.Row(n).Value
	node := Node{
		Name: name, Labels: make(map[string]string, len(row.labels)), Unschedulable: s.cordoned.Has(n),
		Taints: slices.Clone(row.taints), Allocatable: corev1.ResourceList{}, Free: corev1.ResourceList{},
		Pods: s.describePods(s.podsWhere(n, func(*pod) bool { return true })),
	}
	for _, id := range row.labels {
		label := s.labels.Row(id).Key
		node.Labels[label.key] = label.value
	}
	for _, a := range row.allocatable {
		node.Allocatable[a.name] = quantityOf(a.name, a.value)
		node.Free[a.name] = quantityOf(a.name, max(s.column(a.name).free.At(n), 0))
	}
	return node, true
}

// Label returns one label of a node, at less cost than [Cluster.Node].
func (c *Cluster) Label(node, key string) (value string, ok bool) {
	s := c.borrow()
	defer c.giveBack(s)
	return s.label(s.lookup(node), key)
}

// Requested returns how much of a resource the pods of a node hold, at less cost
// than [Cluster.Node]. After a device fails, that can be more than is allocatable.
func (c *Cluster) Requested(node string, name corev1.ResourceName) resource.Quantity {
	s := c.borrow()
	defer c.giveBack(s)
	col, n := s.column(name), s.lookup(node)
	return quantityOf(name, col.allocatable.At(n)-col.free.At(n))
}

// PodCount returns the number of pods that hold room: bound and not finished.
func (c *Cluster) PodCount() int {
	s := c.borrow()
	defer c.giveBack(s)
	return s.podCount
}

// Pods returns the pods of a namespace that match a selector, by name. A nil
// selector matches none, and an empty one all.
func (c *Cluster) Pods(namespace string, selector *metav1.LabelSelector) ([]Pod, error) {
	s := c.borrow()
	defer c.giveBack(s)
	pods, err := s.selectPods(inNamespace(namespace), selector)
	return s.describePods(pods), err
}

// PodsInAnyNamespace is [Cluster.Pods] for all namespaces.
func (c *Cluster) PodsInAnyNamespace(selector *metav1.LabelSelector) ([]Pod, error) {
	s := c.borrow()
	defer c.giveBack(s)
	pods, err := s.selectPods(nil, selector)
	return s.describePods(pods), err
}

func inNamespace(name string) []string { return []string{cmp.Or(name, metav1.NamespaceDefault)} }

// selectPods takes nil for all namespaces.
func (s *state) selectPods(namespaces []string, ls *metav1.LabelSelector) (pods []*pod, _ error) {
	sel, err := selector.Parse(ls)
	if err != nil {
		return nil, selector.Within(err, "selector")
	}
	s.selectCohorts(namespaces, sel, func(c cohort, found countable) {
		if namespaces == nil || slices.Contains(namespaces, c.namespace) {
			for n := range found.nodes.All() {
				pods = append(pods, s.podsWhere(n, func(p *pod) bool { return p.cohort == found.id })...)
			}
		}
	})
	s.sortPods(pods)
	return pods, nil
}

func (x *podIndex) cohortOf(p *pod) cohort { return x.cohorts.Row(p.cohort).Key }
func (x *podIndex) rulesOf(p *pod) *rules  { return x.templates.Row(p.template).Value.rules }

// podsWhere returns some of a node's pods, sorted.
func (s *state) podsWhere(n nodeID, keep func(*pod) bool) (pods []*pod) {
	for p := range s.podsOn.At(n).All() {
		if keep(p) {
			pods = append(pods, p)
		}
	}
	s.sortPods(pods)
	return pods
}

// sortPods orders by namespace and name. The rest tells assumed pods apart.
func (s *state) sortPods(pods []*pod) {
	slices.SortFunc(pods, func(a, b *pod) int {
		return cmp.Or(cmp.Compare(s.cohortOf(a).namespace, s.cohortOf(b).namespace), cmp.Compare(a.name, b.name),
			cmp.Compare(s.name(a.node), s.name(b.node)), cmp.Compare(a.template, b.template))
	})
}

// sortByPriority puts the most important pods first.
func (s *state) sortByPriority(pods []*pod) {
	s.sortPods(pods)
	slices.SortStableFunc(pods, func(a, b *pod) int { return cmp.Compare(b.priority, a.priority) })
}

func (s *state) describePods(pods []*pod) (described []Pod) {
	for _, p := range pods {
		described = append(described, s.describePod(p))
	}
	return described
}

func (s *state) describePod(p *pod) Pod {
	c := s.cohortOf(p)
	requests := corev1.ResourceList{}
	for a := range p.demand.all() {
		if a.name != corev1.ResourcePods {
			requests[a.name] = quantityOf(a.name, a.value)
		}
	}
	return Pod{
		Namespace: c.namespace, Name: p.name, Node: s.name(p.node), Labels: maps.Collect(c.labels.All()),
		Owner: c.controller, Priority: p.priority, Terminating: c.terminating, Assumed: c.assumed, Requests: requests,
	}
}
