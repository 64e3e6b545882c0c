package explain

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// A candidate is some nodes that reject a pod for the same reasons.
type candidate struct {
	nodes      fleet.Nodes
	rejections []rejection
	distance   int
}

// A rejection is one reason why nodes reject a pod.
type rejection struct {
	*placement.Cause
	shortage shortage // for a resource
}

func (r rejection) resource() corev1.ResourceName { return corev1.ResourceName(r.Key) }

// isHeld reports whether the nodes have enough of a resource, but other pods hold it.
func (r rejection) isHeld() bool { return r.Kind == placement.Resource && r.shortage == held }

// A shortage is the way in which a node is short of a resource.
type shortage byte

const (
	held        shortage = iota // other pods have it
	tooSmall                    // the node has too little
	otherName                   // it offers none, but has hardware of the kind
	otherVendor                 // it has another vendor's accelerators
	noHardware
)

func (d *diagnosis) shortageOf(n *fleet.Node, name corev1.ResourceName, asked int64) shortage {
	switch vendor := d.catalog.Resource(name).Vendor; {
	case n.Offers[name] >= asked:
		return held
	case n.Offers[name] > 0:
		return tooSmall
	case !d.catalog.IsAccelerator(name):
		return otherName
	case !n.IsGPU:
		return noHardware
	case vendor != "" && n.Device.Vendor != "" && vendor != n.Device.Vendor:
		return otherVendor
	}
	return otherName
}

// distance weighs a rejection by how unlikely it is that the pod was meant for
// nodes that have it. A pod wastes a node whose GPUs it does not use.
func (d *diagnosis) distance(r rejection, wastes bool) int {
	selects := r.Kind == placement.NodeSelector || r.Kind == placement.NodeAffinity
	switch {
	case r.Kind == placement.Resource:
		return [...]int{held: 1, tooSmall: 3, otherName: 5, otherVendor: 12, noHardware: 20}[r.shortage]
	case r.Kind == placement.NodeName:
		return 40
	case selects && d.catalog.NamesHardware(r.Key):
		return 9
	case selects:
		return 6
	case r.Kind != placement.Taint:
		return 2
	case r.isCordon():
		return 1 // it comes with the cordon itself
	case podspec.IsSystem(r.Taint) || wastes:
		return 7
	}
	return 3
}

// Only candidates within slack of the nearest are looked at, and at most maxCandidates.
const maxCandidates, slack = 3, 9

// A class is the nodes that the same causes reject.
type class struct {
	nodes  placement.NodeSet
	causes []*placement.Cause
	least  int // a lower bound of their distance
}

// classes splits nodes by the causes that reject them, and returns the nearest first.
func (d *diagnosis) classes(nodes placement.NodeSet) []class {
	const most = 64 // a taint of its own on each node must not make this quadratic
	classes := []class{{nodes: nodes}}
	for i := range d.filters.Causes {
		cause := &d.filters.Causes[i]
		distance := d.distance(rejection{Cause: cause}, false)
		for j, c := range classes {
			rejected := c.nodes.Intersect(cause.Rejected)
			if rejected.Len() == 0 {
				continue
			}
			split := class{rejected, append(slices.Clip(c.causes), cause), c.least + distance}
			if rejected.Len() == c.nodes.Len() {
				classes[j] = split
			} else {
				classes[j].nodes = c.nodes.Without(rejected)
				classes = append(classes, split)
			}
		}
		slices.SortStableFunc(classes, func(a, b class) int { return a.least - b.least })
		classes = classes[:min(len(classes), most)]
	}
	return slices.DeleteFunc(classes, func(c class) bool { return len(c.causes) == 0 })
}

func (d *diagnosis) findCandidates() {
	d.filters = d.stuck.Explain(d.query)
	nodes := d.filters.Nodes
	if d.set.Source.PerNode && d.wanted > 0 {
		nodes = simulate.DaemonNodes(d.filters)
	}
	var found []candidate
	isFar := func(distance int) bool { return len(found) > 0 && distance > found[0].distance+slack }
	for _, c := range d.classes(nodes) {
		if isFar(c.least) || len(found) >= maxCandidates && c.least > found[maxCandidates-1].distance {
			break
		}
		found = append(found, d.candidatesOf(c)...)
		slices.SortStableFunc(found, func(a, b candidate) int {
			return cmp.Or(a.distance-b.distance, b.nodes.Size()-a.nodes.Size())
		})
	}
	found = found[:min(len(found), maxCandidates)]
	d.candidates = slices.DeleteFunc(found, func(c candidate) bool { return isFar(c.distance) })
}

// candidatesOf splits a class by the ways in which its nodes are short of resources.
func (d *diagnosis) candidatesOf(of class) (candidates []candidate) {
	for _, alike := range d.view.NodesIn(of.nodes) {
		n, c := alike.Sample(), candidate{nodes: fleet.Nodes{alike}}
		wastes := n.IsGPU && !d.set.Request.Any && !d.set.Source.PerNode
		for _, cause := range of.causes {
			r := rejection{Cause: cause}
			if cause.Kind == placement.Resource {
				r.shortage = d.shortageOf(n, r.resource(), podspec.Milli(cause.Request))
			}
			c.rejections = append(c.rejections, r)
			c.distance += d.distance(r, wastes)
		}
		i := slices.IndexFunc(candidates, func(other candidate) bool {
			return other.distance == c.distance && slices.Equal(other.rejections, c.rejections)
		})
		if i < 0 {
			candidates = append(candidates, c)
		} else {
			candidates[i].nodes = append(candidates[i].nodes, alike)
		}
	}
	return candidates
}

// reason returns the details of a rejection on one node.
func (d *diagnosis) reason(r rejection, n *fleet.Node) placement.Reason {
	for _, reason := range d.filters.Reasons(n.Name) {
		if reason.Kind == r.Kind && reason.Key == r.Key && reason.Rule == r.Rule {
			return reason
		}
	}
	return placement.Reason{}
}

// isCrowded reports whether only other pods keep the pod off these nodes.
func (c candidate) isCrowded() bool {
	return !slices.ContainsFunc(c.rejections, func(r rejection) bool {
		switch r.Kind {
		case placement.HostPort, placement.PodAntiAffinity, placement.RunningAntiAffinity:
			return false
		}
		return !r.isHeld()
	})
}
