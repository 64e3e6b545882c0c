package kueue

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// NodesOf returns the nodes that have a flavor's labels.
func NodesOf(f *Flavor, all *fleet.Fleet) []*fleet.Node {
	nodes := all.List
	for key, value := range f.NodeLabels {
		if labelled := all.Values(key)[value]; len(labelled) < len(nodes) {
			nodes = labelled
		}
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(n *fleet.Node) bool { return !f.Selects(n.Labels) })
}

// UnlistedTaints returns the lasting taints of a flavor's nodes that it neither lists nor
// tolerates. A flavor without labels stands for any node, so there a taint counts only if all have it.
func UnlistedTaints(f *Flavor, all *fleet.Fleet) (taints []corev1.Taint) {
	const most = 8
	nodes := NodesOf(f, all)
	for _, n := range nodes {
		for _, taint := range n.Spec.Taints {
			isListed := slices.ContainsFunc(f.NodeTaints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
			isNew := len(taints) < most && !slices.Contains(taints, taint)
			if isNew && !isListed && podspec.IsTolerable(taint) && keepsOut(taint, nil, f.Tolerations) {
				taints = append(taints, taint)
			}
		}
	}
	return slices.DeleteFunc(taints, func(taint corev1.Taint) bool {
		lacksIt := func(n *fleet.Node) bool { return !slices.Contains(n.Spec.Taints, taint) }
		return len(f.NodeLabels) == 0 && slices.ContainsFunc(nodes, lacksIt)
	})
}

// Respell returns the edit of a label of a flavor that no node has, if some have one that is spelt nearly so.
func Respell(f *Flavor, all *fleet.Fleet) (Edit, bool) {
	for _, key := range slices.Sorted(maps.Keys(f.NodeLabels)) {
		value, values := f.NodeLabels[key], all.Values(key)
		if len(values[value]) > 0 {
			continue
		}
		if meant := spelling.Respell(value, slices.Sorted(maps.Keys(values))); meant != "" {
			return relabel(f, key, key, meant), true
		}
		if meant := spelling.NearKey(key, all.Keys()); meant != "" && len(all.Values(meant)[value]) > 0 {
			return relabel(f, key, meant, value), true
		}
	}
	return Edit{}, false
}

func relabel(f *Flavor, oldKey, key, value string) Edit {
	const format = "in the nodeLabels of ResourceFlavor %s, write %s=%s in place of %s=%s"
	return Edit{Text: fmt.Sprintf(format, f.Name, key, value, oldKey, f.NodeLabels[oldKey]), apply: func(s *Store) {
		edited := *s.flavors.At(f.Name)
		edited.NodeLabels = maps.Clone(edited.NodeLabels)
		delete(edited.NodeLabels, oldKey)
		edited.NodeLabels[key] = value
		put(s, &s.flavors, f.Name, &edited)
	}}
}
