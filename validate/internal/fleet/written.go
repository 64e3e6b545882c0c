package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/nodepool"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// WrittenPool returns the name of the written pool that the node was made of, or "" for a live node.
func (n *Node) WrittenPool() string { return n.Annotations[nodepool.MemberAnnotation] }

// IsLive reports whether there is a node, and it was not made of a written pool.
func (n *Node) IsLive() bool { return n != nil && n.WrittenPool() == "" }

// A writtenPool is the members of one, in order, and how many of them are yet to be added.
type writtenPool struct {
	members []*Node
	room    int
}

// YetToAdd returns, of all the members of the written pools, those that an
// autoscaler may still add. A pool's count includes its live nodes, each of
// which belongs to one pool: of those that describe it, the one that says most.
func (f *Fleet) YetToAdd(members map[string]*Node) map[string]bool {
	pools := writtenPools(members)
	for _, n := range f.List {
		takes := func(p *writtenPool) bool { return n.IsLive() && p.room > 0 && p.members[0].describes(n) }
		if i := slices.IndexFunc(pools, takes); i >= 0 {
			pools[i].room--
		}
	}
	toAdd := map[string]bool{}
	for _, p := range pools {
		unused := slices.DeleteFunc(p.members, func(m *Node) bool { return f.Node(m.Name).IsLive() })
		for _, m := range unused[:min(p.room, len(unused))] {
			toAdd[m.Name] = true
		}
	}
	return toAdd
}

// writtenPools sorts members into pools, those with the most labels first.
func writtenPools(members map[string]*Node) (pools []*writtenPool) {
	byNumber := func(a, b *Node) int { return cmp.Or(len(a.Name)-len(b.Name), byName(a, b)) }
	named := map[string]*writtenPool{}
	for _, m := range slices.SortedFunc(maps.Values(members), byNumber) {
		p := named[m.WrittenPool()]
		if p == nil {
			p = new(writtenPool)
			named[m.WrittenPool()] = p
			pools = append(pools, p)
		}
		p.members = append(p.members, m)
		p.room++
	}
	slices.SortStableFunc(pools, func(a, b *writtenPool) int {
		return len(b.members[0].Labels) - len(a.members[0].Labels)
	})
	return pools
}

// describes reports whether a live node belongs to the written pool of which n is a member.
func (n *Node) describes(live *Node) bool {
	shared, missing := 0, 0
	for key, value := range n.Labels {
		switch own, ok := live.Labels[key]; {
		case key == corev1.LabelHostname:
		case !ok:
			missing++
		case own != value:
			return false
		default:
			shared++
		}
	}
	if key, _ := nodepool.Label(n.Node); key != "" {
		return live.HasLabel(key) // a new node may be yet to get its other labels
	}
	return shared > 0 && missing == 0 && n.isSizedLike(live) && n.lastingTaints() == live.lastingTaints()
}

// isSizedLike allows for a written CPU count that is rounded, and for devices that are not offered now.
func (n *Node) isSizedLike(live *Node) bool {
	for _, name := range n.GPUs {
		if has := max(live.Offers[name], live.Capacity(name)); has > n.Offers[name] {
			return false
		}
	}
	a, b := n.Offers[corev1.ResourceCPU], live.Offers[corev1.ResourceCPU]
	isSimilar := max(a, b)-min(a, b) <= max(a, b)/4
	return n.IsGPU == live.IsGPU && isSimilar
}

// lastingTaints returns the keys of the taints that keep pods off the node for good.
func (n *Node) lastingTaints() string {
	var keys []string
	for _, t := range n.Spec.Taints {
		if t.Effect != corev1.TaintEffectPreferNoSchedule && !podspec.IsTransient(t) {
			keys = append(keys, t.Key)
		}
	}
	return strings.Join(text.Distinct(keys), " ")
}
