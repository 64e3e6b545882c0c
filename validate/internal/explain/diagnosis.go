package explain

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// A diagnosis says why the next pod of a set has no node.
//
// The scheduler's filters run in a fixed order, so the last one to reject a
// node is seldom the cause: where a taint turns away the GPU nodes, it is the
// other nodes' lack of GPUs. A diagnosis instead looks for the nodes that come
// nearest to taking the pod, and at everything that keeps it off those.
type diagnosis struct {
	view    *state.View
	catalog podspec.Catalog
	object  *prepare.Object

	set            *prepare.Set
	written, pod   *corev1.Pod // before and after admission
	query          *placement.Query
	placed, wanted int // pods of the set

	stuck      *placement.Cluster // with the pods placed so far
	filters    placement.Explanation
	bare       []placement.Cause // on nodes that hold only DaemonSets' pods
	supplies   map[*placement.Cause]deviceSupply
	candidates []candidate // nearest first; none if only a group's topology is at fault

	// Remedies and groups need these too.
	prover  *fix.Prover
	failure *simulate.Failure
	fix     *fix.Fix // the edits made so far
}

// diagnoseOn diagnoses the unedited workload, as a plan has placed it on a cluster.
func (e *Explainer) diagnoseOn(f *simulate.Failure, c *placement.Cluster, plan simulate.Plan) *diagnosis {
	return e.diagnose(f, &fix.Fix{Draft: e.Prover.Trial.DraftOf(c, plan, f.Sets...), Plan: plan})
}

// diagnose looks at the first pod of a draft that its plan does not place.
func (e *Explainer) diagnose(f *simulate.Failure, edited *fix.Fix) *diagnosis {
	t, draft, plan := e.Prover.Trial, edited.Draft, edited.Plan
	stuck, culprit, found := firstUnplaced(t, f, edited)
	part := draft.Parts[culprit]
	d := &diagnosis{
		view: t.View, catalog: t.View.Catalog, object: t.Object,
		set: t.Object.Sets[culprit], written: part.Written, pod: part.Admitted,
		placed: len(plan.Nodes[culprit]), wanted: plan.Wanted[culprit], stuck: stuck,
		prover: &e.Prover, failure: f, fix: edited,
	}
	d.query = t.NextPod(draft.Cluster, culprit, part, d.placed)
	if d.set.Source.PerNode {
		d.stuck = draft.Cluster // a node takes one, whatever the others hold
	}
	if found {
		d.findCandidates()
	}
	return d
}

// firstUnplaced returns the set of the first pod that has no node, and the cluster
// as that pod meets it. It finds none if each pod of one more group has a node.
func firstUnplaced(t *simulate.Trial, f *simulate.Failure, edited *fix.Fix) (_ *placement.Cluster, set int, ok bool) {
	d, plan := edited.Draft, edited.Plan
	c := d.Cluster
	for _, i := range f.Sets {
		c = t.WithPods(c, i, d.Parts[i], plan.Nodes[i])
	}
	if f.Group == nil {
		return c, f.Sets[0], true
	}
	// Groups are placed whole, so begin one more and see where it stops.
	for _, m := range f.Group.Members {
		q := d.Parts[m.Set].Query
		if q == nil || m.Count == 0 {
			continue
		}
		n := min(m.Count, plan.Wanted[m.Set]-len(plan.Nodes[m.Set])) // some of its subgroups may be placed
		nodes := c.Place(placement.PodSet{Query: q, Count: n}).Nodes[0]
		c = simulate.Assume(c, q, nodes)
		if len(nodes) < n {
			return c, m.Set, true
		}
	}
	return c, f.Sets[0], false
}

// path returns the field of the object that is most to blame.
func (d *diagnosis) path() string {
	if len(d.candidates) == 0 {
		return d.set.CountPath()
	}
	switch r := d.candidates[0].rejections[0]; {
	case r.isHeld() && d.placed > 0 && d.set.Source.CountPath != nil:
		return d.set.CountPath()
	case r.Kind == placement.Resource && r.resource() != corev1.ResourcePods:
		if top := podspec.TopRequester(d.pod, r.resource()); top.Container != nil {
			if own, ok := podspec.Named(d.written, top.Name); ok {
				return d.set.Path(own.RequestPath(r.resource()))
			}
		}
	case r.Kind == placement.Taint:
		if i, _ := d.catalog.NearToleration(d.written.Spec.Tolerations, r.Taint); i >= 0 {
			return d.set.Path(podspec.TolerationPath(i))
		}
		return d.set.Path("spec.tolerations")
	case r.Kind == placement.Devices, r.Kind == placement.DeviceError:
		return d.devicePath(r)
	case r.Path != "":
		return d.set.Path(r.Path)
	}
	return d.set.Path("spec")
}

// A candidate is some nodes that reject a pod for the same reasons.
type candidate struct {
	nodes      fleet.Nodes
	rejections []rejection
	distance   int
}

// A rejection is one reason why nodes reject a pod.
type rejection struct {
	*placement.Cause
	shortage shortage // for a resource, or for devices
}

func (r rejection) resource() corev1.ResourceName { return corev1.ResourceName(r.Key) }

func (r rejection) isShortage() bool {
	return r.Kind == placement.Resource || r.Kind == placement.Devices
}

// isHeld reports whether the nodes have enough of a resource or of devices, but other pods hold it.
func (r rejection) isHeld() bool { return r.isShortage() && r.shortage == held }

// A shortage is the way in which a node is short of a resource.
type shortage byte

const (
	held        shortage = iota // other pods have it
	tooSmall                    // the node has too little, once DaemonSets have their share
	otherName                   // it offers none, but has hardware of the kind
	otherVendor                 // it has another vendor's accelerators
	noHardware
)

func (d *diagnosis) shortageOf(n *fleet.Node, name corev1.ResourceName, asked int64) shortage {
	switch vendor := d.catalog.Resource(name).Vendor; {
	case n.Offers[name] >= asked && !d.daemonsLeaveTooLittle(n, name):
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

func (d *diagnosis) daemonsLeaveTooLittle(n *fleet.Node, name corev1.ResourceName) bool {
	return slices.ContainsFunc(d.bare, func(c placement.Cause) bool {
		return c.Kind == placement.Resource && c.Key == string(name) && c.Rejected.Has(n.Name)
	})
}

// distance weighs a rejection by how unlikely it is that the pod was meant for
// nodes that have it. A pod wastes a node whose GPUs it does not use.
func (d *diagnosis) distance(r rejection, wastes bool) int {
	selects := r.Kind == placement.NodeSelector || r.Kind == placement.NodeAffinity
	switch {
	case r.isShortage():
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
	d.bare = d.stuck.Bare().Explain(d.query).Causes
	d.findSupplies()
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
		for _, part := range d.splitBySupply(c) {
			found = append(found, d.candidatesOf(part)...)
		}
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
		if n.IsDrained() {
			c.distance = slack + 1 // the question is how to do without it
		}
		for _, cause := range of.causes {
			r := rejection{Cause: cause}
			if cause.Kind == placement.Resource {
				r.shortage = d.shortageOf(n, r.resource(), podspec.Milli(cause.Request))
			} else if supply, ok := d.supplies[cause]; ok {
				r.shortage = supply.shortageOn(n.Name)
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
