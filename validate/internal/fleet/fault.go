package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// Faults are the pools that have each fault.
type Faults struct{ Untainted, Unlabelled, NoneOffered, Degraded, BadTaint []Group }

func (f *Fleet) findFaults() Faults {
	gpuNodes := f.All().Where(func(n *Node) bool { return n.IsGPU })
	pools := func(hasFault func(*Node) bool) []Group {
		return gpuNodes.Where(hasFault).GroupBy(func(n *Node) string { return n.Pool })
	}
	return Faults{
		Untainted:   pools((*Node).isUntainted),
		Unlabelled:  pools((*Node).isUnlabelled),
		NoneOffered: pools((*Node).OffersNoneOfItsGPUs),
		Degraded:    pools(func(n *Node) bool { return len(n.GPUs) > 0 && n.LostDevice() != "" }),
		BadTaint:    f.All().Where((*Node).hasBadTaint).GroupBy(func(n *Node) string { return n.Pool }),
	}
}

// HasFault reports whether a finding may be about the node.
func (n *Node) HasFault() bool {
	return n.isUntainted() || n.isUnlabelled() || n.OffersNoneOfItsGPUs() || n.LostDevice() != "" || n.hasBadTaint()
}

// BadTaint returns the index of a taint whose effect is none that Kubernetes has, or -1.
func (n *Node) BadTaint() int {
	isBad := func(t corev1.Taint) bool { return !slices.Contains(kinds.TaintEffects, t.Effect) }
	return slices.IndexFunc(n.Spec.Taints, isBad)
}

func (n *Node) hasBadTaint() bool { return n.BadTaint() >= 0 }

// isUntainted reports whether the node has GPUs and no taint that keeps pods off.
func (n *Node) isUntainted() bool { return len(n.GPUs) > 0 && n.lastingTaints() == "" }

// isUnlabelled reports whether the node has GPUs and no label names their model.
func (n *Node) isUnlabelled() bool {
	hasLabeller := n.Device.Vendor == accel.NVIDIA || n.Device.Vendor == accel.AMD
	return len(n.GPUs) > 0 && hasLabeller && n.Model() == ""
}

// OffersNoneOfItsGPUs reports whether the node shows signs of GPUs, and offers none in any form.
func (n *Node) OffersNoneOfItsGPUs() bool {
	for name := range n.Offers {
		if n.catalog.IsAccelerator(name) {
			return false
		}
	}
	return n.showsGPUs(n.catalog.IsGPUTaint)
}

// showsGPUs reports whether labels, capacity or a taint mark the node as an accelerator node.
func (n *Node) showsGPUs(isSign func(corev1.Taint) bool) bool {
	return n.Device.Status != accel.None || n.LostDevice() != "" || slices.ContainsFunc(n.Spec.Taints, isSign)
}

// LostDevice returns a device of which the node has more than it offers, or "".
func (n *Node) LostDevice() corev1.ResourceName {
	for _, name := range slices.Sorted(maps.Keys(n.Status.Capacity)) {
		if n.catalog.IsDevice(name) && n.Capacity(name) > n.Offers[name] {
			return name
		}
	}
	return ""
}

// LostText says that the node offers less of a device than it has, or is empty.
func (n *Node) LostText(name corev1.ResourceName) string {
	if !resources.IsExtended(name) || n.Capacity(name) <= n.Offers[name] {
		return ""
	}
	return fmt.Sprintf(
		"%s has a capacity of %s %s but only %s allocatable: its device plugin reports the rest as unhealthy",
		n.Name, podspec.Amount(name, n.Capacity(name)), name, podspec.Amount(name, n.Offers[name]))
}

// NoneOfferedText describes nodes that show signs of GPUs and offer none.
func (ns Nodes) NoneOfferedText() string {
	n := ns.First()
	if name := n.LostDevice(); name != "" {
		return fmt.Sprintf(
			"%s a capacity of %s %s but 0 allocatable: the device plugin has stopped, or finds no healthy GPU",
			ns.Have(), podspec.Amount(name, n.Capacity(name)), name)
	}
	sign := cmp.Or(n.ModelLabel(), string(n.Device.Vendor))
	if sign == "" {
		return ns.Have() + " a GPU taint but no allocatable GPU: no device plugin runs there"
	}
	cause := "the driver or the device plugin does not run there"
	if n.Device.Sharing == accel.Unusable {
		cause = "the MIG layout is invalid"
	}
	return fmt.Sprintf("%s GPU labels (%s) but no allocatable GPU: %s", ns.Have(), sign, cause)
}
