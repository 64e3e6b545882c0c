package autoscale

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// A Cause is a kind of reason why a pool starts no node. A later one comes nearer to a node.
type Cause byte

// The causes.
const (
	none         Cause = iota
	NotChosen          // the pod does not select the pool's class
	NoMachine          // the pool's own requirements leave no instance type
	Mismatch           // a label has other values
	Ignored            // the pool is closed, or its autoscaler passes the pod over
	NotOffered         // no machine has the resource
	Undeclared         // the pool does not know a label
	Tainted            // a taint is not tolerated
	TooLarge           // no machine has enough of a resource
	TooFewValues       // the machines that are left fall short of minValues
	Preference         // Karpenter gives up the term that would do before a preference that does not
	OverLimit          // the pool may not grow by that much
	Misread            // Karpenter starts a node that the pod cannot use
	Unscheduled        // the scheduler would not put the pod on the new node
)

// A Refusal says why a pool starts no node for a pod, or that it may.
type Refusal struct {
	Pool  *Pool
	Cause Cause
	// Doubt, if set, says what was not evaluated and may yet bring a node. Hint says how to settle that.
	Doubt, Hint string

	Requirement corev1.NodeSelectorRequirement // for Mismatch, Undeclared and Misread
	Taints      []corev1.Taint                 // for Tainted
	// For NotOffered and TooLarge: what the pod asks for, and the most that it could have.
	Resource      corev1.ResourceName
	Request, Most int64

	detail    string
	room      *room // the nearest
	rank      int   // of Resource among the pod's requests
	limit     *limit
	left      int64 // of the limit
	minValues *minValues
}

// lacks records that the room has too little of a resource.
func (r *Refusal) lacks(pod *Pod, name corev1.ResourceName) {
	r.Cause, r.Resource = TooLarge, name
	r.Request, _ = pod.requests.Get(name)
	r.Most, _ = r.room.free.Get(name)
	if r.room.allocatable[name] == 0 && r.Request > 0 {
		r.Cause = NotOffered
	}
	for r.rank < len(pod.requests) && pod.requests[r.rank].Name != name {
		r.rank++
	}
}

// compare is positive if r comes nearer to a node than another.
func (r *Refusal) compare(other *Refusal) int {
	return cmp.Or(cmp.Compare(r.Cause, other.Cause), r.rank-other.rank, cmp.Compare(r.Most, other.Most))
}

// Unscheduled returns the refusal of an offer whose node fails one of the scheduler's rules.
// Open says that a node with other labels might pass.
func (o *Offer) Unscheduled(rule string, open bool) Refusal {
	r := Refusal{Pool: o.Pool, Cause: Unscheduled, detail: "can start a node, which would fail the rule: " + rule}
	if open {
		r.Doubt = fmt.Sprintf("whether %s can start a node that meets the rule: %s", o.Pool, rule)
		r.Hint = "if the pool keeps to some zones, name them in its requirements"
	}
	return r
}

// Refusals says for each pool why it makes no offer, the nearest first. Rejected are the
// offers that it did make, and that the scheduler would not use.
func (ps Pools) Refusals(pod *Pod, rejected []Refusal) []Refusal {
	var all []Refusal
	if i := slices.IndexFunc(rejected, func(r Refusal) bool { return r.Cause == Misread }); i >= 0 {
		return rejected[i : i+1] // no other pool is asked
	}
	for _, p := range ps.all() {
		if i := slices.IndexFunc(rejected, func(r Refusal) bool { return r.Pool == p }); i >= 0 {
			all = append(all, rejected[i])
		} else if r := ps.refusal(p, pod); r.Doubt != "" || !p.opaque {
			all = append(all, r)
		}
	}
	slices.SortStableFunc(all, func(a, b Refusal) int { return b.compare(&a) })
	return slices.CompactFunc(all, func(a, b Refusal) bool { // a ComputeClass has a pool for each priority
		return a.Cause == TooLarge && b.Cause == TooLarge && a.Pool.String() == b.Pool.String() && a.Doubt == b.Doubt
	})
}

// refusal is that of the term which comes nearest.
func (ps Pools) refusal(p *Pool, pod *Pod) Refusal {
	if why := p.turnsAway(pod); why != "" {
		return Refusal{Pool: p, Cause: Ignored, detail: why}
	}
	var nearest Refusal
	for i, t := range pod.terms {
		r := ps.refusalOf(p, pod, t)
		if r.Doubt != "" {
			return r
		}
		// Of a profile's terms, those in other platforms' labels tell least.
		isForeign := r.Cause == Undeclared && len(pod.terms) > 1
		if i == 0 || !isForeign && (nearest.Cause == Undeclared || r.compare(&nearest) > 0) {
			nearest = r
		}
	}
	if name := p.neverOffers(pod); name != "" && nearest.Cause >= NotOffered {
		return Refusal{Pool: p, Cause: NotOffered, Resource: name} // no label or toleration would help
	}
	return nearest
}

// neverOffers returns a resource that a pod asks for and no node of the pool can have, or "".
func (p *Pool) neverOffers(pod *Pod) corev1.ResourceName {
	if p.opaque || p.provider.hasUnlisted(narrowing{pool: p}, pod) {
		return ""
	}
	for _, request := range pod.requests {
		hasIt := func(m *machine) bool { return m.allocatable[request.Name] > 0 }
		if !slices.ContainsFunc(p.machines, hasIt) && !p.mayHave(string(request.Name)) {
			return request.Name
		}
	}
	return ""
}

func (ps Pools) refusalOf(p *Pool, pod *Pod, t term) Refusal {
	labels, admitted := p.admit(pod, attempt{term: t})
	switch {
	case admitted.Cause != none:
		return admitted
	case p.opaque:
		return Refusal{Pool: p, Doubt: p.doubt, Hint: p.hint}
	}
	candidates, r := ps.candidates(pod, labels, p.roomsBeside(pod.daemons))
	r.Pool = p
	switch {
	case len(candidates) == 0:
		r.Doubt, r.Hint = ps.doubt(pod, labels, &r)
	case p.doubt != "" || admitted.Doubt != "":
		r.Doubt, r.Hint = cmp.Or(p.doubt, admitted.Doubt), cmp.Or(admitted.Hint, p.hint)
	case p.hidesDevicesFrom(pod):
		r.Doubt = "the devices that a new node of " + p.String() + " would publish"
	default:
		r.Cause = Preference
	}
	return r
}

// leastMachine is smaller than any that a cloud sells.
var leastMachine = &machine{
	capacity: amounts{corev1.ResourceCPU: podspec.Unit, corev1.ResourceMemory: podspec.Mebibyte},
}

// doubt says what could give a pod a node of a pool, though none of the pool's known machines takes it.
func (ps Pools) doubt(pod *Pod, labels narrowing, r *Refusal) (what, hint string) {
	p := labels.pool
	atLeast := func(name corev1.ResourceName) int64 {
		request, _ := pod.requests.Get(name)
		return max(request, leastMachine.counts(name))
	}
	if l := ps.exceeded(p, atLeast); l != nil {
		if r.Cause < TooLarge && p.provider.hasUnlisted(labels, pod) {
			*r = Refusal{Pool: p, Cause: OverLimit, limit: l, left: ps.left(l)}
		}
		return "", ""
	}
	rooms := slices.Clone(p.roomsBeside(pod.daemons))
	for i := range rooms {
		rooms[i] = rooms[i].atUtmost()
	}
	if candidates, _ := ps.candidates(pod, labels, rooms); len(candidates) > 0 {
		return p.provider.reserves(p, cmp.Or(r.Resource, corev1.ResourceMemory))
	}
	lacksDisk := r.Resource == corev1.ResourceEphemeralStorage && r.room.utmost[r.Resource] == 0
	switch {
	case r.Cause == NotOffered && p.provider == nil && p.mayHave(string(r.Resource)):
		return fmt.Sprintf("whether the nodes of %s offer %s", p, r.Resource), p.hint
	case !lacksDisk && p.provider.hasUnlisted(labels, pod):
		return p.String() + ", which may start an instance type that the catalog lacks", ""
	}
	return "", ""
}

// IsDoubtful reports whether the pool may start a node after all.
func (r Refusal) IsDoubtful() bool { return r.Doubt != "" }

// IsLikeLiveNodes reports whether the pool is known only from its nodes, so that a new one mends no plain mistake.
func (r Refusal) IsLikeLiveNodes() bool { return r.Pool.isLikeLiveNodes }
