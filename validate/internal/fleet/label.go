package fleet

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// Synonym returns a node that names what a requirement names, under the same key
// but by another value. It returns nil if there is none.
func Synonym(r podspec.Requirement, meant podspec.Meaning, nodes Nodes) *Node {
	c := nodes.column(r.Key)
	isOwn := func(t tally) bool { return slices.Contains(r.Values, c.values[t.value]) }
	others := slices.DeleteFunc(c.tallies(nodes), isOwn)
	if len(others) == 0 {
		return nil
	}
	find := func(test func(n *Node, value spelling.Form) bool) *Node {
		forms := c.spellings()
		if i := slices.IndexFunc(others, func(t tally) bool { return test(t.first, forms[t.value]) }); i >= 0 {
			return others[i].first
		}
		return nil
	}
	for _, own := range spelling.FormsOf(r.Values) {
		if n := find(func(n *Node, value spelling.Form) bool { return n.saysSame(value, own, meant.Role) }); n != nil {
			return n
		}
	}

	namesModel := len(meant.Models) > 0 && !podspec.IsInstanceTypeKey(r.Key)
	switch {
	case namesModel && meant.Known && meant.Role != accel.RoleModel:
		return nil // the nodes' value would take in other models
	case namesModel:
		return cmp.Or(
			find(func(n *Node, _ spelling.Form) bool { return n.MayBe(meant.Models) && n.isSlicedAs(meant.Slice) }),
			find(func(n *Node, _ spelling.Form) bool { return n.MayBe(meant.Models) }))
	case meant.Role == accel.RoleVendor && meant.Vendor != "":
		return nil
	}
	for _, own := range spelling.FormsOf(r.Values) {
		var alike []string
		for _, t := range others {
			if value := c.spellings()[t.value]; own.MayMean(value) {
				alike = append(alike, value.Word)
			}
		}
		if closest := spelling.Closest(own.Word, alike); closest != "" {
			return find(func(_ *Node, value spelling.Form) bool { return value.Word == closest })
		}
	}
	return nil
}

// saysSame reports whether the node's value of a label differs from another only in how it is written.
func (n *Node) saysSame(own, other spelling.Form, role accel.Role) bool {
	return own.Folded == other.Folded ||
		podspec.IsYes(other.Word) && podspec.IsYes(own.Word) ||
		role == accel.RoleMemory && n.HasMemory(other.Word)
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
	for _, key := range keys {
		same := func(value string) bool { return value == first.Labels[key] }
		if wanted.WhereLabel(key, same).Size() == wanted.Size() && avoid.WhereLabel(key, same) == nil {
			return podspec.Selector(key, first.Labels[key]), true
		}
	}
	for _, key := range keys {
		has := func(n *Node) bool { return n.HasLabel(key) }
		if len(wanted.Where(has)) == len(wanted) && !avoid.Any(has) {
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
