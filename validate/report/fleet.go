package report

import (
	"fmt"
	"io"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/nodepool"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// A Fleet reports the accelerators of a cluster: in text by pool, and in JSON by
// node.
type Fleet struct {
	nodes    []fleetNode // by name
	pods     int
	attached map[string]fleetDevice // the devices that several nodes reach
}

type fleetNode struct {
	Name string `json:"name"`
	Pool string `json:"pool,omitempty"`
	accel.Device
	Taints        []string      `json:"taints"`
	Unschedulable bool          `json:"unschedulable,omitempty"`
	Resources     []stock       `json:"resources"`
	Devices       []fleetDevice `json:"devices,omitempty"`
	// StrandedBy says why no pod can get the devices that are not in use.
	StrandedBy string `json:"strandedBy,omitempty"`
}

// stock is the amount of one accelerator resource, or of a driver's devices.
type stock struct {
	Name        corev1.ResourceName `json:"name"`
	Driver      string              `json:"driver,omitempty"`
	Allocatable int64               `json:"allocatable"`
	Used        int64               `json:"used"`
	Free        int64               `json:"free"`
	Stranded    int64               `json:"stranded"`
}

// NewFleet describes nodes. What is in use comes from cluster; a node that it lacks
// counts as empty, as all do if it is nil. A nil catalog is the default one. Of
// nodes with one name the last counts, and nil ones are left out.
func NewFleet(nodes []*corev1.Node, cluster *placement.Cluster, catalog *accel.Catalog) *Fleet {
	f := &Fleet{attached: map[string]fleetDevice{}}
	if cluster != nil {
		cluster = cluster.Fork() // one moment for all nodes
		f.pods = cluster.PodCount()
	}
	byName := make(map[string]*corev1.Node, len(nodes))
	for _, node := range nodes {
		if node != nil {
			byName[node.Name] = node
		}
	}
	f.nodes = make([]fleetNode, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		node := byName[name]
		_, pool := nodepool.Label(node)
		n := fleetNode{
			Name:          node.Name,
			Pool:          pool,
			Device:        catalog.Identify(node),
			Taints:        text.Each(node.Spec.Taints, func(t corev1.Taint) string { return t.ToString() }),
			Unschedulable: node.Spec.Unschedulable,
			Resources:     stocks(node, cluster, catalog),
		}
		slices.Sort(n.Taints)
		shortages := n.shortages(node, catalog)
		f.addDevices(&n, cluster, catalog)
		n.StrandedBy = n.deviceObstacle()
		n.strand(obstacle(node, cluster))
		n.Notes = slices.Concat(n.Notes, shortages, n.deviceNotes())
		f.nodes = append(f.nodes, n)
	}
	return f
}

// stocks returns the accelerator resources that a node has any of, by name.
func stocks(node *corev1.Node, cluster *placement.Cluster, catalog *accel.Catalog) []stock {
	out := []stock{}
	for _, name := range slices.Sorted(maps.Keys(node.Status.Allocatable)) {
		n, err := quantity.Units(node.Status.Allocatable[name])
		if err != nil || n <= 0 || !catalog.Resource(name).IsDevice() {
			continue
		}
		var used resource.Quantity
		if cluster != nil {
			used = cluster.Requested(node.Name, name)
		}
		out = append(out, stock{Name: name, Allocatable: n, Used: used.Value(), Free: max(n-used.Value(), 0)})
	}
	return out
}

// obstacle says why a node takes no further pod, or is empty.
func obstacle(node *corev1.Node, cluster *placement.Cluster) string {
	if node.Spec.Unschedulable {
		return "the node is cordoned"
	}
	for _, t := range node.Spec.Taints {
		if podspec.IsTransient(t) && t.Effect != corev1.TaintEffectPreferNoSchedule {
			return "the node is out of service (" + t.Key + ")"
		}
	}
	if cluster == nil {
		return ""
	}
	for _, need := range [...]struct {
		name corev1.ResourceName
		noun string
	}{{corev1.ResourceCPU, "CPU"}, {corev1.ResourceMemory, "memory"}, {corev1.ResourcePods, "pod slot"}} {
		allocatable, isKnown := node.Status.Allocatable[need.name]
		used := cluster.Requested(node.Name, need.name)
		if isKnown && podspec.Milli(used) >= podspec.Milli(allocatable) {
			return "no " + need.noun + " is left"
		}
	}
	return ""
}

// strand counts what is free as stranded, if there is a reason.
func (n *fleetNode) strand(reason string) {
	for i := range n.Resources {
		if st := &n.Resources[i]; reason != "" && st.Free > 0 {
			st.Stranded, st.Free = st.Stranded+st.Free, 0
			n.StrandedBy = reason
		}
	}
}

// shortages has a sentence for each device of which the node offers fewer than it has.
func (n *fleetNode) shortages(node *corev1.Node, catalog *accel.Catalog) (notes []string) {
	for _, name := range slices.Sorted(maps.Keys(node.Status.Capacity)) {
		has, _ := quantity.Units(node.Status.Capacity[name])
		offers, _ := quantity.Units(node.Status.Allocatable[name])
		if offers < has && len(node.Status.Allocatable) > 0 && catalog.Resource(name).IsDevice() {
			notes = append(notes, fmt.Sprintf("offers %d %s of a capacity of %d", offers, name, has))
		}
	}
	if len(notes) == 0 && n.Sharing == accel.Whole && len(n.Resources) == 1 {
		if st := n.Resources[0]; st.Allocatable < int64(n.Count) {
			return []string{fmt.Sprintf("offers %d %s, but its labels count %d", st.Allocatable, st.Name, n.Count)}
		}
	}
	return notes
}

// WriteJSON writes an object whose field nodes has one entry for each node, by
// name: its name, pool, taints and accelerator resources, and the fields of
// [accel.Device]. Vendor and model are "" where the labels do not settle them.
// Free is what a pod can get. Devices that are unused on a node which is out of
// service, or has no CPU, memory or pod slot left, are stranded.
//
// A node's devices are those of its own ResourceSlices, each with its state: free, used, shared, tainted or
// blocked. Its resources count them by driver. The field attached lists the devices that several nodes reach.
func (f *Fleet) WriteJSON(w io.Writer) error {
	return writeJSON(w, struct {
		Nodes    []fleetNode   `json:"nodes"`
		Pods     int           `json:"pods"`
		Attached []fleetDevice `json:"attached,omitempty"`
	}{orEmpty(f.nodes), f.pods, f.attachedDevices()})
}
