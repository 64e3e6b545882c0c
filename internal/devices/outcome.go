package devices

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// A Verdict says whether claims get their devices on a node.
type Verdict byte

// The verdicts.
const (
	NoFit     Verdict = iota
	Fits              // they do
	Failed            // an error, for which the scheduler gives up on the pod
	Undecided         // the answer is not known
)

// passes reports whether the node is to be kept.
func (v Verdict) passes() bool { return v == Fits || v == Undecided }

// An Outcome is the result of a search. It is shared by the nodes that are alike, and must not be changed.
type Outcome struct {
	Verdict Verdict
	// IsPlain says that the claims can neither take a device that another node
	// sees nor end in an error, whichever devices are in use.
	IsPlain bool
	Score   int    // for the alternatives that were chosen
	Err     *Error // if it is Failed or Undecided

	layout *layout
	group  *group
	picks  []pick
	next   *Outcome // of one more pod, under the solver's lock

	once  sync.Once
	after *Usage
}

// An Error is what ended a search.
type Error struct {
	Claim      int
	Request    string
	Class      string // if it is one of the class's selectors
	Selector   int    // or -1
	Expression string
	Err        error

	device int // or -1
}

func (o *option) fail(device int, err error) *Error {
	return &Error{Claim: o.Claim, Request: o.Name, Selector: -1, Err: err, device: device}
}

// Device names the device that the error is about, if any, on a node that has the error.
func (e *Error) Device(v *View) string {
	if e.device < 0 {
		return ""
	}
	return v.at(e.device).id().String()
}

func (o *Outcome) accept(picks []pick) {
	o.Verdict, o.picks = Fits, slices.Clone(picks)
	for i, p := range picks {
		if i == 0 || picks[i-1].option != p.option {
			o.Score += p.option.score
		}
	}
}

// After returns the usage once the claims have their devices.
func (o *Outcome) After() *Usage {
	o.once.Do(func() {
		after := new(Usage)
		after.copy(o.group.usage)
		for _, p := range o.picks {
			if d := o.layout.devices[p.device]; !p.option.admin {
				after.hold(d, d.shareable, o.costOf(p))
			}
		}
		o.after = after.sealed()
	})
	return o.after
}

// HasDevices reports whether the claims get any.
func (o *Outcome) HasDevices() bool { return len(o.picks) > 0 }

// OfClass counts the node's devices that are of the first request's class, and those of them that nothing held.
func (o *Outcome) OfClass() (all, unused int64) {
	for d, c := range o.layout.candidates[0] {
		if c.ofClass && !o.layout.view.elsewhere[d] {
			all++
			unused += int64(one(o.group.usage.marks[d] == 0))
		}
	}
	return all, unused
}

func (o *Outcome) costOf(p pick) Amounts { return o.layout.candidates[p.option.index][p.device].cost }

// Results returns the allocation of each claim on a node that has the outcome, which fits.
func (o *Outcome) Results(node string, v *View) []resourcev1.AllocationResult {
	results := make([]resourcev1.AllocationResult, o.layout.claims)
	picked := make([][]seenDevice, len(results))
	for _, p := range o.picks {
		d, claim := v.at(p.device), p.option.Claim
		result := resourcev1.DeviceRequestAllocationResult{
			Request: p.option.Name, Driver: d.Pool.Driver, Pool: d.Pool.Name, Device: d.name,
		}
		if p.option.admin {
			result.AdminAccess = new(true)
		}
		if d.shareable {
			result.ShareID = new(types.UID)
		}
		if cost := o.costOf(p); d.shareable && len(cost) > 0 {
			result.ConsumedCapacity = Amounts{}.plus(cost)
		}
		results[claim].Devices.Results = append(results[claim].Devices.Results, result)
		picked[claim] = append(picked[claim], d)
	}
	for i := range results {
		results[i].NodeSelector = nodesSeeing(picked[i], node)
	}
	return results
}

// nodesSeeing returns the nodes from which devices that were allocated for one can be used, or nil for all.
func nodesSeeing(devices []seenDevice, node string) *corev1.NodeSelector {
	var joined corev1.NodeSelectorTerm
	for _, d := range devices {
		if d.reach.Node != "" || d.bindsToNode {
			joined = corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{
				{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}},
			}}
			break
		}
		for _, term := range valueOf(d.reach.written).NodeSelectorTerms { // the API allows one
			joined.MatchFields = appendNew(joined.MatchFields, term.MatchFields)
			joined.MatchExpressions = appendNew(joined.MatchExpressions, term.MatchExpressions)
		}
	}
	if len(joined.MatchFields)+len(joined.MatchExpressions) == 0 {
		return nil
	}
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{joined}}
}

func appendNew(list, more []corev1.NodeSelectorRequirement) []corev1.NodeSelectorRequirement {
	for _, r := range more {
		isSame := func(other corev1.NodeSelectorRequirement) bool {
			sameValues := sets.New(r.Values...).Equal(sets.New(other.Values...))
			return r.Key == other.Key && r.Operator == other.Operator && sameValues
		}
		if !slices.ContainsFunc(list, isSame) {
			list = append(list, *r.DeepCopy())
		}
	}
	return list
}
