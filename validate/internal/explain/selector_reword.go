package explain

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/nodepool"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// rewordings find the words in which some nodes say what a requirement means.
func (d *diagnosis) rewordings(r podspec.Requirement, nodes fleet.Nodes) (edits []fix.Edit) {
	switch {
	case !r.NeedsKey():
		return nil
	case r.Compares() && nodes.First().HasLabel(r.Key):
		return append(d.comparisonRemedies(r, nodes), fix.CompareInMiB(d.catalog, r)...)
	}
	meant := d.catalog.Meaning(r)
	if n := fleet.Synonym(r, meant, nodes); n != nil && r.IsIn() {
		sentence := "use the value that the nodes have" + sharingNote(n, meant)
		edits = append(edits, fix.Replace(r, r.With(r.Key, n.Labels[r.Key]), fix.Correction, sentence))
	}
	for _, n := range onePerPool(nodes) {
		if n.HasLabel(r.Key) {
			edits = slices.Concat(edits, d.otherValue(r, meant, n.Labels[r.Key]), otherDialect(r, meant, n))
			continue
		}
		keys := slices.Sorted(maps.Keys(n.Labels))
		if key := spelling.NearKey(r.Key, keys); key != "" {
			edits = append(edits, fix.Replace(r, r.With(key, r.Values...), fix.Correction, useTheirLabel))
		}
		if r.IsIn() {
			edits = slices.Concat(edits, otherDialect(r, meant, n), d.vendorLabels(r, meant, n), otherKey(r, n, keys))
		}
	}
	return edits
}

const useTheirLabel = "use the label that the nodes have"

// onePerPool returns a node of each pool and product, up to a limit.
func onePerPool(nodes fleet.Nodes) (samples []*fleet.Node) {
	const most = 16
	for _, alike := range nodes {
		n := alike.Sample()
		isLike := func(m *fleet.Node) bool { return m.Pool == n.Pool && m.Device.Product == n.Device.Product }
		if len(samples) < most && !slices.ContainsFunc(samples, isLike) {
			samples = append(samples, n)
		}
	}
	return samples
}

// otherValue settles for the value that a node has. A zone or a pool is a place,
// and another may do. A model is a need.
func (d *diagnosis) otherValue(r podspec.Requirement, meant podspec.Meaning, value string) []fix.Edit {
	if !r.IsIn() || podspec.IsYes(r.Values[0]) || podspec.IsYes(value) {
		return nil // the other value of a switch says the opposite
	}
	isNeed := d.catalog.NamesHardware(r.Key) || podspec.IsImageKey(r.Key) ||
		meant.Role == accel.RoleVendor || len(meant.Models) > 0
	isPlace := len(spelling.Designations(r.Values[0])) == 0 ||
		strings.Contains(r.Key, "topology") || r.Key == corev1.LabelHostname
	switch by := r.With(r.Key, value); {
	case isPlace && !isNeed:
		e := fix.Replace(r, by, fix.Large, "select nodes that can take the pod")
		return []fix.Edit{e.GivingUp("in place of " + r.String())}
	case r.Key == corev1.LabelArchStable && !slices.Contains(r.Values, value):
		return []fix.Edit{fix.Replace(r, by, fix.Drastic, "if the image is built for "+value+", select that")}
	}
	return nil
}

// otherDialect names the same model by the label that a node has for it.
func otherDialect(r podspec.Requirement, meant podspec.Meaning, n *fleet.Node) []fix.Edit {
	key := n.Device.Key
	if !r.IsIn() || !n.HasLabel(key) || key == r.Key || !n.MayBe(meant.Models) {
		return nil
	}
	sentence := "name the model as the nodes do" + sharingNote(n, meant)
	return []fix.Edit{fix.Replace(r, r.With(key, n.Labels[key]), fix.Correction, sentence)}
}

// vendorLabels are for a pod without GPUs that seeks a vendor's nodes.
func (d *diagnosis) vendorLabels(r podspec.Requirement, meant podspec.Meaning, n *fleet.Node) (edits []fix.Edit) {
	if d.set.Request.Any || meant.Role != accel.RolePresent {
		return nil
	}
	const sentence = "use the label by which the nodes show that vendor"
	for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
		l, _ := d.catalog.Label(key, "")
		if l.Role == accel.RolePresent && l.Vendor == meant.Vendor && podspec.IsYes(n.Labels[key]) {
			edits = append(edits, fix.Replace(r, r.With(key, n.Labels[key]), fix.Modest, sentence))
		}
	}
	return edits
}

// otherKey finds the key under which a node has the value that a requirement asks for.
func otherKey(r podspec.Requirement, n *fleet.Node, keys []string) []fix.Edit {
	for _, key := range slices.Concat(nodepool.Keys, keys) {
		if value := n.Labels[key]; slices.Contains(r.Values, value) && !podspec.IsFlag(value) {
			cost := fix.Small
			if podspec.IsPoolKey(key) {
				cost = fix.Correction
			}
			return []fix.Edit{fix.Replace(r, r.With(key, value), cost, useTheirLabel)}
		}
	}
	return nil
}

// sharingNote warns that a node splits a GPU that the pod may expect whole.
func sharingNote(n *fleet.Node, meant podspec.Meaning) string {
	hasSlice := meant.Slice == "" || slices.Contains(n.Device.Slices, meant.Slice)
	expected := meant.Sharing == n.Device.Sharing && hasSlice
	if len(n.GPUs) == 0 || !n.Shares(n.GPUs[0]) || expected {
		return ""
	}
	return " (one unit there is " + n.UnitText() + ")"
}

func (d *diagnosis) comparisonRemedies(r podspec.Requirement, nodes fleet.Nodes) []fix.Edit {
	n := nodes.First()
	value, isMemory := n.Labels[r.Key], d.catalog.Meaning(r).Role == accel.RoleMemory
	if number, err := strconv.ParseInt(value, 10, 64); err == nil {
		meansEqual := r.Values[0] == value || isMemory && n.HasMemory(r.Values[0])
		if r.Operator != corev1.NodeSelectorOpGt || !meansEqual {
			return nil
		}
		const sentence = "compare with less than the nodes report, as Gt leaves out an equal value"
		return []fix.Edit{fix.Replace(r, r.With(r.Key, strconv.FormatInt(number-1, 10)), fix.Correction, sentence)}
	}
	if mib, ok := podspec.Mebibytes(value); ok && isMemory {
		alike := nodes.WhereLabel(r.Key, func(other string) bool { return other == value })
		return []fix.Edit{fix.Label(alike, math.MaxInt, r.Key, strconv.FormatInt(mib, 10), fix.Modest)}
	}
	return nil
}
