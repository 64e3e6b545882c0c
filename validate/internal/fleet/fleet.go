// Package fleet holds the nodes as messages and rules see them: by their
// hardware, their faults and their names. Where pods go is placement's to say.
package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// A Fleet is the nodes at one moment. It never changes. A check of pods that
// fit asks little of it, so what takes a pass over the nodes' maps is worked
// out on first use. The zero value serves only for [Fleet.With].
type Fleet struct {
	List        []*Node // by name
	Written     []*Node // those of written pools
	HasPlain    bool    // some node is for pods that need no GPU
	HasExtender bool    // a scheduler extender, such as HAMi, hands out the GPUs of some node
	Slots       int64   // the pods that all nodes together take
	Platform    string  // as the first node that tells

	All       func() Nodes
	Keys      func() []string // of labels, sorted
	Offering  func() map[corev1.ResourceName]Nodes
	Devices   func() map[corev1.ResourceName]Supply
	GPUTaints func() []Tainted // the lasting taints that only GPU nodes have
	Faults    func() Faults

	keyed       map[string]int // the number of nodes with each label key
	byValue     sync.Map       // see Values
	partitioned sync.Once
	partition   placement.Partition[*Node] // by shape; see In
}

// A Supply is the nodes that offer one device.
type Supply struct {
	Kinds  []Group // by what one unit of it is
	Shared Nodes   // those on which one unit is a share or a slice
}

// Tainted are the nodes that have one taint.
type Tainted struct {
	Taint corev1.Taint
	Nodes Nodes
}

// With returns the fleet after some nodes were set, or where nil, deleted.
func (f *Fleet) With(changed map[string]*Node) *Fleet {
	next := &Fleet{List: make([]*Node, 0, len(f.List)+len(changed)), keyed: map[string]int{}}
	maps.Copy(next.keyed, f.keyed)
	rest := f.List
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		i, found := findNode(rest, name)
		next.List = append(next.List, rest[:i]...)
		rest = rest[i:]
		if found {
			next.countKeys(rest[0], -1)
			rest = rest[1:]
		}
		if n := changed[name]; n != nil {
			next.countKeys(n, 1)
			next.List = append(next.List, n)
		}
	}
	next.List = append(next.List, rest...)

	for _, n := range next.List {
		if !n.IsLive() {
			next.Written = append(next.Written, n)
		}
		next.HasPlain = next.HasPlain || n.plain
		next.HasExtender = next.HasExtender || n.hasExtender
		next.Slots = quantity.Add(next.Slots, n.slots)
		next.Platform = cmp.Or(next.Platform, n.platform)
	}
	next.All = sync.OnceValue(func() Nodes { return NodesOf(next.List) })
	next.Keys = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(next.keyed)) })
	next.Offering = sync.OnceValue(next.findOffers)
	next.Devices = sync.OnceValue(next.findDevices)
	next.GPUTaints = sync.OnceValue(next.findGPUTaints)
	next.Faults = sync.OnceValue(next.findFaults)
	return next
}

func (f *Fleet) countKeys(n *Node, delta int) {
	for key := range n.Labels {
		f.keyed[key] += delta
		if f.keyed[key] == 0 {
			delete(f.keyed, key)
		}
	}
}

func findNode(nodes []*Node, name string) (int, bool) {
	return slices.BinarySearchFunc(nodes, name, func(n *Node, name string) int { return strings.Compare(n.Name, name) })
}

// Node returns the node of a name, or nil.
func (f *Fleet) Node(name string) *Node {
	if i, found := findNode(f.List, name); found {
		return f.List[i]
	}
	return nil
}

// In returns the fleet's nodes among a set. The cluster has the same nodes as the fleet.
func (f *Fleet) In(cluster *placement.Cluster, set placement.NodeSet) Nodes {
	all := f.All()
	f.partitioned.Do(func() {
		parts := make([][]*Node, len(all))
		for i, alike := range all {
			parts[i] = alike.List
		}
		f.partition = placement.NewPartition(cluster, parts, (*Node).GetName)
	})
	var out Nodes
	for i, nodes := range f.partition.Within(set) {
		out = append(out, all[i].with(nodes))
	}
	return out.sorted(byName)
}

// HasLabel reports whether any node has a label key.
func (f *Fleet) HasLabel(key string) bool { return f.keyed[key] > 0 }

// Values returns the nodes by their value of a label.
func (f *Fleet) Values(key string) map[string][]*Node {
	if !f.HasLabel(key) {
		return nil // and what is remembered does not grow with the keys that are asked for
	}
	if known, ok := f.byValue.Load(key); ok {
		return known.(map[string][]*Node)
	}
	values := map[string][]*Node{}
	for _, n := range f.List {
		if value, ok := n.Labels[key]; ok {
			values[value] = append(values[value], n)
		}
	}
	f.byValue.Store(key, values)
	return values
}

// Offers reports whether any node offers a resource.
func (f *Fleet) Offers(name corev1.ResourceName) bool { return len(f.Offering()[name]) > 0 }

// ResourceNames returns the extended resources that some node offers and that pass a test.
func (f *Fleet) ResourceNames(test func(corev1.ResourceName) bool) []string {
	var out []string
	for name := range f.Offering() {
		if resources.IsExtended(name) && test(name) {
			out = append(out, string(name))
		}
	}
	return text.Distinct(out)
}

func (f *Fleet) findOffers() map[corev1.ResourceName]Nodes {
	offering := map[corev1.ResourceName]Nodes{}
	for _, alike := range f.All() {
		for name := range alike.Sample().Offers {
			offering[name] = append(offering[name], alike)
		}
	}
	return offering
}

func (f *Fleet) findDevices() map[corev1.ResourceName]Supply {
	devices := map[corev1.ResourceName]Supply{}
	for name, nodes := range f.Offering() {
		if slices.Contains(nodes.First().GPUs, name) {
			devices[name] = Supply{
				Kinds:  nodes.GroupBy(func(n *Node) string { return n.Hardware(name) }),
				Shared: nodes.Where(func(n *Node) bool { return n.Shares(name) }),
			}
		}
	}
	return devices
}

func (f *Fleet) findGPUTaints() []Tainted {
	var all []Tainted
	index := map[corev1.Taint]int{}
	for _, alike := range f.All() {
		for _, t := range alike.Sample().Spec.Taints {
			if _, ok := index[t]; !ok {
				index[t] = len(all)
				all = append(all, Tainted{Taint: t})
			}
			all[index[t]].Nodes = append(all[index[t]].Nodes, alike)
		}
	}
	return slices.DeleteFunc(all, func(t Tainted) bool {
		lasting := t.Taint.Effect != corev1.TaintEffectPreferNoSchedule && podspec.IsTolerable(t.Taint)
		return !lasting || t.Nodes.Any(func(n *Node) bool { return !n.IsGPU })
	})
}
