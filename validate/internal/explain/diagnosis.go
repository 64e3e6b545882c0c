package explain

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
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
	stuck, culprit, found := firstUnplaced(f, edited)
	part := draft.Parts[culprit]
	d := &diagnosis{
		view: t.View, catalog: t.View.Catalog, object: t.Object,
		set: t.Object.Sets[culprit], written: part.Written, pod: part.Admitted, query: part.Query,
		placed: len(plan.Nodes[culprit]), wanted: plan.Wanted[culprit], stuck: stuck,
		prover: e.Prover, failure: f, fix: edited,
	}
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
func firstUnplaced(f *simulate.Failure, edited *fix.Fix) (_ *placement.Cluster, set int, ok bool) {
	d, plan := edited.Draft, edited.Plan
	c := d.Cluster
	for _, i := range f.Sets {
		c = simulate.Assume(c, d.Parts[i].Query, plan.Nodes[i])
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
	case r.Path != "":
		return d.set.Path(r.Path)
	}
	return d.set.Path("spec")
}
