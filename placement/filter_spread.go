package placement

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/selector"
)

type spreadConstraint struct {
	topologyKey         string
	selector            selector.Selector
	maxSkew, minDomains int64
	hard                bool
	// Which nodes count: by default those that the pod selects, tainted or not.
	ignoreAffinity, honorTaints bool
}

func (c *spreadConstraint) describe(index int) (rule, path string) {
	return fmt.Sprintf("spread of %s over %s with maxSkew %d", describeSelector(c.selector), c.topologyKey, c.maxSkew),
		fmt.Sprintf("spec.topologySpreadConstraints[%d]", index)
}

func parseSpread(all []corev1.TopologySpreadConstraint, own selector.Labels) ([]spreadConstraint, *field.Error) {
	parsed := make([]spreadConstraint, len(all))
	for i := range all {
		if err := parsed[i].parse(&all[i], own); err != nil {
			return nil, selector.Within(err, "spec.topologySpreadConstraints[%d]", i)
		}
	}
	return parsed, nil
}

func (c *spreadConstraint) parse(from *corev1.TopologySpreadConstraint, own selector.Labels) (err *field.Error) {
	c.topologyKey, c.maxSkew = from.TopologyKey, int64(from.MaxSkew)
	c.minDomains = int64(*cmp.Or(from.MinDomains, new(int32(1))))
	affinity := *cmp.Or(from.NodeAffinityPolicy, new(corev1.NodeInclusionPolicyHonor))
	taints := *cmp.Or(from.NodeTaintsPolicy, new(corev1.NodeInclusionPolicyIgnore))
	c.hard = from.WhenUnsatisfiable == corev1.DoNotSchedule
	switch {
	case c.topologyKey == "":
		return field.Required(field.NewPath("topologyKey"), "")
	case c.maxSkew < 1:
		return field.Invalid(field.NewPath("maxSkew"), c.maxSkew, "must be at least 1")
	case c.minDomains < 1:
		return field.Invalid(field.NewPath("minDomains"), c.minDomains, "must be at least 1")
	case !c.hard && from.WhenUnsatisfiable != corev1.ScheduleAnyway:
		return field.NotSupported(field.NewPath("whenUnsatisfiable"), from.WhenUnsatisfiable,
			[]corev1.UnsatisfiableConstraintAction{corev1.DoNotSchedule, corev1.ScheduleAnyway})
	case !slices.Contains(policies, affinity):
		return field.Invalid(field.NewPath("nodeAffinityPolicy"), string(affinity), "must be Honor or Ignore")
	case !slices.Contains(policies, taints):
		return field.Invalid(field.NewPath("nodeTaintsPolicy"), string(taints), "must be Honor or Ignore")
	}
	c.ignoreAffinity = affinity == corev1.NodeInclusionPolicyIgnore
	c.honorTaints = taints == corev1.NodeInclusionPolicyHonor
	c.selector, err = selector.Parse(from.LabelSelector)
	if err != nil {
		return selector.Within(err, "labelSelector")
	}
	c.selector = c.selector.WithLabelKeys(from.MatchLabelKeys, own, false)
	return nil
}

var policies = []corev1.NodeInclusionPolicy{corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore}

// withSpreadKeys returns the nodes that have the key of every hard constraint,
// or of every soft one.
func (e *evaluation) withSpreadKeys(hard bool) nodeBits {
	nodes := e.copyOf(e.all)
	for i := range e.q.spread {
		if c := &e.q.spread[i]; c.hard == hard {
			nodes.And(e.topologies.At(c.topologyKey).nodes.AddTo(e.newSet()))
		}
	}
	return nodes
}

// included returns those of some nodes whose pods a constraint counts.
func (e *evaluation) included(c *spreadConstraint, nodes nodeBits) nodeBits {
	nodes = e.copyOf(nodes)
	if !c.ignoreAffinity {
		nodes.And(e.selected)
	}
	if c.honorTaints {
		nodes.AndNot(e.tainted)
	}
	return nodes
}

// countReplicas adds the pods that a selector spreads, on some nodes, to
// tallies. An empty selector counts none.
func (e *evaluation) countReplicas(s selector.Selector, on nodeBits, tallies ...*tally) {
	for _, t := range tallies {
		t.on = on
	}
	if len(s) == 0 {
		return
	}
	e.selectPods(&e.podIndex, []string{e.q.namespace}, s, func(c cohort, pods countable) {
		if c.terminating || c.namespace != e.q.namespace {
			return
		}
		for _, t := range tallies {
			t.addAll(pods, 1)
		}
	})
}

// A skew follows the emptiest domain of a hard constraint.
type skew struct {
	inPlay    int   // domains with an included node
	allowance int64 // how many pods above the floor a domain may hold, and take another
	pinned    bool  // there are too few domains, so the floor stays at 0
	atFloor   int
}

// countSpread adds a rule for each hard constraint.
func (e *evaluation) countSpread() {
	var keyed nodeBits
	for i := range e.q.spread {
		c := &e.q.spread[i]
		if !c.hard {
			continue
		}
		if keyed == nil {
			keyed = e.withSpreadKeys(true)
		}
		r := countRule{tally: e.newWholeTally(c.topologyKey), kind: Spread, index: i, needsKey: true}
		r.skew.allowance = c.maxSkew
		if c.selector.Matches(e.q.labels) {
			r.skew.allowance--
		}
		e.countReplicas(c.selector, e.included(c, keyed), r.tally)
		r.skew.inPlay = e.domainsOf(r.tally, r.on)
		r.skew.pinned = int64(r.skew.inPlay) < c.minDomains
		r.findFloor()
		e.countRules = append(e.countRules, r)
	}
}

// domainsOf counts the domains of some nodes, all of which have the key.
func (e *evaluation) domainsOf(t *tally, nodes nodeBits) (domains int) {
	if t.perNode {
		return nodes.Len()
	}
	for id := range e.labels.byKey.At(t.key).All() {
		if e.labels.Row(id).Value.Meets(nodes) {
			domains++
		}
	}
	return domains
}

func (r *countRule) findFloor() {
	var floor int64
	r.skew.atFloor = r.skew.inPlay - len(r.touched)
	if r.skew.atFloor == 0 && !r.skew.pinned {
		floor = math.MaxInt64
		for _, d := range r.touched {
			if pods := r.counts[d]; pods < floor {
				floor, r.skew.atFloor = pods, 1
			} else if pods == floor {
				r.skew.atFloor++
			}
		}
	}
	r.most = floor + r.skew.allowance
}

// raiseFloor notes that a domain has gained a pod, and now has so many.
func (r *countRule) raiseFloor(pods int64) {
	if floor := r.most - r.skew.allowance; pods == floor+1 && !r.skew.pinned {
		r.skew.atFloor--
		if r.skew.atFloor == 0 {
			r.findFloor()
		}
	}
}
