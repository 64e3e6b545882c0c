package fleet

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// Synonym returns a node that names what a requirement names, under the same key
// but by another value. It returns nil if there is none.
func Synonym(r podspec.Requirement, meant podspec.Meaning, nodes iter.Seq[*Node]) *Node {
	byValue := firstByValue(r, nodes)
	values := slices.Sorted(maps.Keys(byValue))
	find := func(test func(n *Node) bool) *Node {
		if i := slices.IndexFunc(values, func(value string) bool { return test(byValue[value]) }); i >= 0 {
			return byValue[values[i]]
		}
		return nil
	}
	for _, own := range r.Values {
		if n := find(func(n *Node) bool { return n.saysSame(r.Key, own, meant.Role) }); n != nil {
			return n
		}
	}

	namesModel := len(meant.Models) > 0 && !podspec.IsInstanceTypeKey(r.Key)
	switch {
	case namesModel && meant.Known && meant.Role != accel.RoleModel:
		return nil // the nodes' value would take in other models
	case namesModel:
		return cmp.Or(
			find(func(n *Node) bool { return n.MayBe(meant.Models) && n.isSlicedAs(meant.Slice) }),
			find(func(n *Node) bool { return n.MayBe(meant.Models) }))
	case meant.Role == accel.RoleVendor && meant.Vendor != "":
		return nil
	}
	for _, own := range r.Values {
		if value := spelling.Respell(own, values); value != "" {
			return byValue[value]
		}
	}
	return nil
}

// firstByValue returns the first node with each value of a requirement's key, but for its own values.
func firstByValue(r podspec.Requirement, nodes iter.Seq[*Node]) map[string]*Node {
	byValue := map[string]*Node{}
	for n := range nodes {
		value, ok := n.Labels[r.Key]
		if !ok || slices.Contains(r.Values, value) {
			continue
		}
		if first := byValue[value]; first == nil || n.Name < first.Name {
			byValue[value] = n
		}
	}
	return byValue
}

// saysSame reports whether the node's label differs from a value only in how it is written.
func (n *Node) saysSame(key, value string, role accel.Role) bool {
	own := n.Labels[key]
	return spelling.Fold(own) == spelling.Fold(value) ||
		podspec.IsYes(own) && podspec.IsYes(value) ||
		role == accel.RoleMemory && n.HasMemory(value)
}

// isSlicedAs reports whether the node has a slice, or for "", whole devices.
func (n *Node) isSlicedAs(slice string) bool {
	return slice == "" && n.Device.Sharing == accel.Whole || slices.Contains(n.Device.Slices, slice)
}

// Separator finds a requirement that all of wanted meet and none of avoid. It prefers a
// label that describes the accelerator, and then one that names the pool.
func Separator(wanted, avoid Nodes) (podspec.Requirement, bool) {
	if len(wanted) == 0 {
		return podspec.Requirement{}, false
	}
	first := wanted.First()
	keys := slices.SortedFunc(maps.Keys(first.Labels), func(a, b string) int {
		return cmp.Or(first.keyRank(a)-first.keyRank(b), cmp.Compare(a, b))
	})
	separates := func(key string, meets func(*Node) bool) bool {
		return !avoid.anyByLabel(key, meets) && !wanted.anyByLabel(key, func(n *Node) bool { return !meets(n) })
	}
	for _, key := range keys {
		if separates(key, func(n *Node) bool { return n.HasLabel(key) && n.Labels[key] == first.Labels[key] }) {
			return podspec.Selector(key, first.Labels[key]), true
		}
	}
	for _, key := range keys {
		if separates(key, func(n *Node) bool { return n.HasLabel(key) }) {
			exists := corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpExists}
			return podspec.Requirement{NodeSelectorRequirement: exists, Site: podspec.InRequired}, true
		}
	}
	return podspec.Requirement{}, false
}

func (n *Node) keyRank(key string) int {
	switch _, known := n.catalog.Label(key, ""); {
	case key == "nvidia.com/gpu.present" || key == "nvidia.com/gpu.sharing-strategy":
		return 0
	case key == n.Device.Key:
		return 1
	case podspec.IsPoolKey(key):
		return 2
	case known:
		return 3
	case key == corev1.LabelHostname:
		return 5
	}
	return 4
}
