package explain

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/placement"
)

// A deviceSupply says how near the nodes come to meeting the claims of one cause. Each set includes the next.
type deviceSupply struct {
	ofClass, matching, enough placement.NodeSet // the last once other pods have left
}

func (s deviceSupply) shortageOn(node string) shortage {
	switch {
	case s.enough.Has(node):
		return held
	case s.matching.Has(node):
		return tooSmall
	case s.ofClass.Has(node):
		return otherName
	}
	return noHardware
}

// findSupplies is needed because nodes of one shape may have different devices.
func (d *diagnosis) findSupplies() {
	d.supplies = map[*placement.Cause]deviceSupply{}
	for i := range d.filters.Causes {
		if cause := &d.filters.Causes[i]; cause.Kind == placement.Devices {
			d.supplies[cause] = d.supplyFor(cause)
		}
	}
}

func (d *diagnosis) supplyFor(cause *placement.Cause) deviceSupply {
	const mostProbes = 4
	all, none := d.filters.Nodes, d.filters.Nodes.Without(d.filters.Nodes)
	supply := deviceSupply{all, all, all}
	for _, bare := range d.bare {
		isSame := bare.Kind == placement.Devices && (bare.Key == cause.Key || bare.Key == "" || cause.Key == "")
		if isSame || bare.Kind == placement.DeviceError {
			supply.enough = supply.enough.Without(bare.Rejected)
		}
	}
	for _, claim := range d.claimsBehind(rejection{Cause: cause}, none) {
		if claim.Missing || claim.Allocated {
			return deviceSupply{all, all, none}
		}
		for i := range claim.Spec.Requests[:min(len(claim.Spec.Requests), mostProbes)] {
			alternatives := admission.Alternatives(&claim.Spec.Requests[i])
			supply.ofClass = supply.ofClass.Intersect(d.nodesWithOne(false, alternatives...))
			supply.matching = supply.matching.Intersect(d.nodesWithOne(true, alternatives...))
		}
	}
	return supply
}

// nodesWithOne returns the nodes that have a device, free or not, of the class of some
// alternative, or that also passes its selectors.
func (d *diagnosis) nodesWithOne(selects bool, alternatives ...resourcev1.DeviceSubRequest) placement.NodeSet {
	probe := resourcev1.DeviceRequest{Name: "any"}
	for i, r := range alternatives {
		one := resourcev1.DeviceSubRequest{Name: "way-" + strconv.Itoa(i), DeviceClassName: r.DeviceClassName}
		one.Tolerations = []resourcev1.DeviceToleration{{Operator: resourcev1.DeviceTolerationOpExists}}
		if selects {
			one.Selectors, one.Capacity = r.Selectors, r.Capacity
		}
		probe.FirstAvailable = append(probe.FirstAvailable, one)
	}
	template := d.template("hwfit-probe", resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{probe}})
	pod := new(corev1.Pod)
	pod.Namespace = template.Namespace
	pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "any", ResourceClaimTemplateName: &template.Name}}
	query, _ := placement.Compile(pod) // it is valid
	empty := d.stuck.Vacated()
	_ = empty.Set(template) // one that is refused leaves no node
	return empty.Feasible(query)
}

// splitBySupply divides a class so that the nodes of each part are short of devices in the same way.
func (d *diagnosis) splitBySupply(whole class) []class {
	parts := []class{whole}
	for _, cause := range whole.causes {
		supply, ok := d.supplies[cause]
		if !ok {
			continue
		}
		for _, nodes := range [...]placement.NodeSet{supply.ofClass, supply.matching, supply.enough} {
			for i, part := range parts {
				parts[i].nodes = part.nodes.Intersect(nodes)
				part.nodes = part.nodes.Without(nodes)
				parts = append(parts, part)
			}
			parts = slices.DeleteFunc(parts, func(part class) bool { return part.nodes.Len() == 0 })
		}
	}
	return parts
}
