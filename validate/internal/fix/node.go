package fix

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// EachNode returns the change of a draft that sets edited copies of nodes.
func EachNode(nodes fleet.Nodes, change func(from *fleet.Node, to *corev1.Node)) func(*simulate.Draft) {
	return func(d *simulate.Draft) {
		for _, alike := range nodes {
			for _, n := range alike.List {
				edited := n.DeepCopy()
				change(n, edited)
				_ = d.Cluster.Set(edited) // a node that is refused leaves the pods unplaced
			}
		}
	}
}

// Label sets a label on nodes. To try that out, it is enough to label so many of them.
func Label(nodes fleet.Nodes, enough int, key, value string, cost int) Edit {
	argument := key + "=" + value
	if nodes.First().HasLabel(key) {
		argument += " --overwrite"
	}
	const cheap = 64 // so few nodes are all labelled
	tried := nodes
	if n := max(enough, cheap); n < nodes.Size() {
		tried = fleet.NodesOf(nodes.Head(n))
	}
	return Edit{
		Cost: cost, Text: fmt.Sprintf("label %s with %s=%s", nodes, key, value),
		Snippet: nodes.Command("label node", argument),
		Draft: EachNode(tried, func(_ *fleet.Node, n *corev1.Node) {
			metav1.SetMetaDataLabel(&n.ObjectMeta, key, value)
		}),
	}
}

// LabelToMeet gives nodes the label that a requirement asks for, unless it would lie about them.
func LabelToMeet(catalog podspec.Catalog, r podspec.Requirement, all fleet.Nodes, enough int) []Edit {
	meant, choosesHardware := catalog.Meaning(r), catalog.ChoosesHardware(r)
	setByHand := []accel.Role{accel.RoleModel, accel.RoleVendor, accel.RolePresent}
	isMeasured := meant.Known && !slices.Contains(setByHand, meant.Role)
	if !r.NeedsKey() || r.Compares() || podspec.IsPlatformKey(r.Key) || isMeasured {
		return nil
	}
	nodes := all.Where(func(n *fleet.Node) bool {
		mayHaveVendor := meant.Vendor == "" || n.IsGPU && (n.Device.Vendor == "" || n.Device.Vendor == meant.Vendor)
		mayHaveModel := !choosesHardware || n.MayBe(meant.Models) || n.Model() == ""
		return !n.HasLabel(r.Key) && mayHaveVendor && mayHaveModel
	})
	if len(nodes) == 0 {
		return nil
	}
	value := "true"
	if len(r.Values) > 0 {
		value = r.Values[0]
	}
	e, n := Label(nodes, enough, r.Key, value, Large), nodes.First()
	if meant.Vendor != "" && !n.MayBe(meant.Models) && (choosesHardware || len(n.GPUs) == 0) {
		e.Text = "if that is their hardware, " + e.Text
	}
	return []Edit{e}
}
