package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// absenceEvidence says what nodes that have none of a resource have instead.
func (d *diagnosis) absenceEvidence(nodes fleet.Nodes, name corev1.ResourceName) []string {
	line, others := "no node offers "+string(name), d.view.Fleet.Offering()[name]
	if len(others) > 0 {
		line = fmt.Sprintf("%s no %s, which only %s", nodes.Have(), name, others.Subject("offers", "offer"))
	}
	if resources.IsHugePages(name) {
		line += "; huge pages are set aside on the node, before the kubelet starts"
	} else if !strings.Contains(string(name), "/") {
		return []string{line + "; a real node lists it, so add it to the allocatable of one written by hand"}
	}
	lines := []string{line}
	instead := nodes.GroupBy(func(n *fleet.Node) string { return text.Few(d.alternatives(n, name), 5) })
	for _, g := range instead[:min(len(instead), 3)] {
		lines = append(lines, g.Nodes.Subject("offers", "offer")+" "+g.Key)
	}
	driver := d.driverInstead(nodes, name)
	switch broken := nodes.Where((*fleet.Node).OffersNoneOfItsGPUs); {
	case driver != "":
		lines = append(lines, d.driverEvidence(name, driver))
	case len(broken) > 0 && d.catalog.IsAccelerator(name):
		lines = append(lines, broken.NoneOfferedText())
	case len(others) > 0:
	case d.catalog.Resource(name).Kind == accel.Portion:
		const sharer = "the GPU-sharing plugin and scheduler of its domain"
		lines = append(lines, "it is a part of a GPU, which only "+sharer+" hand out")
	case len(instead) == 0 && !resources.IsHugePages(name):
		lines = append(lines, "a node offers it only while a device plugin for it runs there")
	}
	return lines
}

// alternatives returns the resources of a node that could be meant by one it lacks.
func (d *diagnosis) alternatives(n *fleet.Node, name corev1.ResourceName) (names []string) {
	mayBeMeant := func(other corev1.ResourceName) bool {
		if resources.IsHugePages(name) {
			return resources.IsHugePages(other)
		}
		sameSort := d.catalog.IsAccelerator(other) == d.catalog.IsAccelerator(name)
		return resources.IsExtended(other) && (sameSort || spelling.IsNear(string(name), string(other)))
	}
	for other := range n.Offers {
		if mayBeMeant(other) {
			names = append(names, string(other))
		}
	}
	return text.Distinct(names)
}

// otherNames ask for a resource by a name under which the nodes offer it.
func (d *diagnosis) otherNames(nodes fleet.Nodes, name corev1.ResourceName) (edits []fix.Edit) {
	mayDrop := !d.catalog.IsAccelerator(name)
	groups := nodes.GroupBy(func(n *fleet.Node) string { return strings.Join(d.alternatives(n, name), " ") })
	for _, g := range groups[:min(len(groups), 4)] {
		others := strings.Fields(g.Key)
		slices.Reverse(others) // the largest slices first
		respelt := corev1.ResourceName(spelling.Respell(string(name), others))
		for _, other := range others {
			other := corev1.ResourceName(other)
			if podspec.TopRequester(d.pod, other).Request(other) > 0 {
				mayDrop = true // it is one too many, not another name
			} else if e, ok := d.rename(name, other, g.Nodes.First(), other == respelt); ok {
				edits = append(edits, e)
			}
		}
	}
	if mayDrop {
		edits = append(edits, fix.DropResource(name).GivingUp("the pod then gets none"))
	}
	return edits
}

// rename returns the edit that asks for what a node offers, if that may serve.
func (d *diagnosis) rename(from, to corev1.ResourceName, n *fleet.Node, misspelt bool) (fix.Edit, bool) {
	asked, offered := d.catalog.Resource(from), d.catalog.Resource(to)
	at := func(cost int, note string) (fix.Edit, bool) { return fix.RenameResource(from, to, cost, note), true }
	switch {
	case asked.Kind == accel.Portion && offered.Kind == accel.Accelerator:
		e := fix.RenameResource(from, to, fix.Drastic, "a whole GPU, if that will do")
		rename, one := e.Pod, fix.AskForOne(to)
		e.Snippet = one.Snippet
		e.Pod = func(pod *corev1.Pod) {
			rename(pod)
			one.Pod(pod)
		}
		return e, true
	case resources.IsHugePages(from):
		return at(fix.Modest, "if the program can use that page size")
	case to == from+".shared":
		return at(fix.Correction, "one unit is "+n.UnitText())
	case from == to+".shared", isSingleStrategy(n, from) && offered.Kind != accel.Slice, misspelt && !asked.IsDevice():
		return at(fix.Correction, "")
	case asked.Kind == accel.Network && offered.Kind == accel.Network:
		return at(fix.Modest, "")
	}
	if cost, note := d.costOfOtherDevice(from, to); cost > 0 {
		return at(cost, note)
	}
	return fix.Edit{}, false
}

// isSingleStrategy reports whether all of a node's GPUs are the slice of a name,
// which NVIDIA's plugin may then offer under the plain name.
func isSingleStrategy(n *fleet.Node, name corev1.ResourceName) bool {
	return len(n.Device.Slices) == 1 && strings.HasSuffix(string(name), "mig-"+n.Device.Slices[0])
}

// costOfOtherDevice returns 0 if one accelerator cannot stand in for the other.
func (d *diagnosis) costOfOtherDevice(from, to corev1.ResourceName) (cost int, note string) {
	asked, offered := d.catalog.Resource(from), d.catalog.Resource(to)
	sameVendor := asked.Vendor == offered.Vendor
	sameDomain := podspec.Domain(string(from)) == podspec.Domain(string(to))
	// Such as alpha.kubernetes.io/nvidia-gpu.
	unknownName := asked.Kind == accel.Other && d.catalog.IsAccelerator(from)
	namesVendor := strings.Contains(spelling.Fold(string(from)), string(offered.Vendor))
	hasOtherSizes := asked.Kind == accel.Slice || from == "nvidia.com/gpu"
	selected, _ := d.catalog.GPURequirement(d.pod)
	switch whole := offered.Kind == accel.Accelerator; {
	case unknownName && whole && (namesVendor || len(d.view.Fleet.Devices()) == 1):
		return fix.Small, ""
	case asked.Kind == accel.Accelerator && offered.Kind == accel.Slice && sameVendor:
		return fix.Small, "a slice, not a whole GPU"
	case asked.IsDevice() && offered.IsDevice() && sameVendor && hasOtherSizes:
		return fix.Large, "if that size will do"
	case d.catalog.IsAccelerator(from) && d.catalog.IsAccelerator(to) && offered.Kind != accel.Portion && sameDomain:
		return fix.Large, "if that device will do"
	case asked.IsDevice() && whole && !sameVendor && d.catalog.Vendor(selected) == offered.Vendor:
		return fix.Small, "that of the vendor which the pod selects"
	}
	return 0, ""
}

// repair has nodes offer the devices that they have and do not offer.
func (d *diagnosis) repair(all fleet.Nodes, name corev1.ResourceName, asked int64) []fix.Edit {
	device := d.catalog.Resource(name)
	has := func(n *fleet.Node) int64 {
		mayHaveVendor := n.Device.Vendor == "" || n.Device.Vendor == device.Vendor
		if n.OffersNoneOfItsGPUs() && mayHaveVendor && device.Kind != accel.Slice {
			return cmp.Or(n.Capacity(name), int64(n.Device.Count)*podspec.Unit, asked)
		}
		return n.Capacity(name)
	}
	nodes := all.Where(func(n *fleet.Node) bool { return device.IsDevice() && has(n) > n.Offers[name] })
	if len(nodes) == 0 {
		return nil
	}
	action := "repair the driver or device plugin on " + nodes.String()
	if label := maintenanceAmong(nodes); label != "" {
		action = awaitText(nodes, label)
	}
	return []fix.Edit{{
		Cost: fix.Small,
		Text: fmt.Sprintf("%s so that %s %s is allocatable", action, amount(name, has(nodes.First())), name),
		Draft: fix.EachNode(nodes, func(from *fleet.Node, n *corev1.Node) {
			n.Status.Allocatable = podspec.WithAmount(n.Status.Allocatable, name, resources.Quantity(name, has(from)))
		}),
	}}
}
