package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/labelsyntax"
	"github.com/hwfit/hwfit/internal/plural"
)

const (
	requiredField  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredField = "preferredDuringSchedulingIgnoredDuringExecution"

	requiredNodesPath  = "spec.affinity.nodeAffinity." + requiredField
	preferredNodesPath = "spec.affinity.nodeAffinity." + preferredField

	maxWeight = 100
)

// nodeRules are a pod's node selector and node affinity.
type nodeRules struct {
	nodeSelector selector
	required     []selector // any one of them, unless nil
	preferred    []preference
}

type preference struct {
	selector selector
	weight   int64
	index    int
	invalid  bool // the API server accepts it, and the scheduler fails on it
}

func parseNodeRules(spec *corev1.PodSpec) (r nodeRules, err *field.Error) {
	if r.nodeSelector, err = parseEqualities(nil, spec.NodeSelector); err != nil {
		return r, within(err, "spec.nodeSelector")
	}
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return r, nil
	}
	affinity := spec.Affinity.NodeAffinity
	if r.required, err = parseNodeSelector(affinity.RequiredDuringSchedulingIgnoredDuringExecution); err != nil {
		return r, within(err, requiredNodesPath)
	}
	for i := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		term := &affinity.PreferredDuringSchedulingIgnoredDuringExecution[i]
		s, err := parseNodeTerm(&term.Preference, true)
		if err != nil {
			return r, within(err, preferredNodesPath+"[%d].preference", i)
		}
		if err := checkWeight(term.Weight); err != nil {
			return r, within(err, preferredNodesPath+"[%d]", i)
		}
		if term.Weight > 0 {
			r.preferred = append(r.preferred, preference{s, int64(term.Weight), i, slices.ContainsFunc(s, isUnparsable)})
		}
	}
	return r, nil
}

func isUnparsable(r requirement) bool {
	return !r.onName && r.key != "" &&
		(r.test == never || slices.ContainsFunc(r.values, func(v string) bool { return !labelsyntax.IsValue(v) }))
}

func checkWeight(weight int32) *field.Error {
	if weight < 0 || weight > maxWeight {
		return field.Invalid(field.NewPath("weight"), weight, "must be from 1 to 100")
	}
	return nil
}

func parseNodeSelector(ns *corev1.NodeSelector) ([]selector, *field.Error) {
	if ns == nil {
		return nil, nil
	}
	if len(ns.NodeSelectorTerms) == 0 {
		return []selector{selectNothing()}, nil
	}
	terms := make([]selector, len(ns.NodeSelectorTerms))
	for i := range terms {
		var err *field.Error
		if terms[i], err = parseNodeTerm(&ns.NodeSelectorTerms[i], false); err != nil {
			return nil, within(err, "nodeSelectorTerms[%d]", i)
		}
	}
	return terms, nil
}

// parseNodeTerm reads a term. An empty one matches nothing.
func parseNodeTerm(term *corev1.NodeSelectorTerm, anyValues bool) (selector, *field.Error) {
	size := len(term.MatchExpressions) + len(term.MatchFields)
	if size == 0 {
		return selectNothing(), nil
	}
	s := make(selector, 0, size)
	for i, expr := range term.MatchExpressions {
		r, err := parseRequirement(expr.Key, expr.Operator, expr.Values, nodeOperators)
		if err == nil && !anyValues {
			err = checkValues(expr.Values)
		}
		if err != nil {
			return nil, within(err, "matchExpressions[%d]", i)
		}
		s = append(s, r)
	}
	for i, expr := range term.MatchFields {
		r, err := parseRequirement(expr.Key, expr.Operator, expr.Values, fieldOperators)
		switch {
		case err != nil:
		case expr.Key != metav1.ObjectNameField:
			err = field.NotSupported(field.NewPath("key"), expr.Key, []string{metav1.ObjectNameField})
		case len(expr.Values) != 1:
			err = field.Invalid(field.NewPath("values"), r.values, "a field takes one value")
		}
		if err != nil {
			return nil, within(err, "matchFields[%d]", i)
		}
		r.onName = true
		s = append(s, r)
	}
	return s, nil
}

// Selects reports whether a node passes the pod's node selector and required
// node affinity.
func (q *Query) Selects(node *corev1.Node) bool {
	if node == nil {
		return false
	}
	passes := func(s selector) bool {
		return s.firstUnmet(node.Name, func(key string) (string, bool) {
			value, ok := node.Labels[key]
			return value, ok
		}) == nil
	}
	q = q.orNothing()
	return passes(q.nodeSelector) && (q.required == nil || slices.ContainsFunc(q.required, passes))
}

// firstUnmet returns the first requirement that one node fails, or nil.
func (s selector) firstUnmet(name string, label func(key string) (string, bool)) *requirement {
	for i := range s {
		r := &s[i]
		if r.onName && !r.matches(name, true) || !r.onName && !r.matches(label(r.key)) {
			return r
		}
	}
	return nil
}

// failing returns the nodes that fail a requirement.
func (e *evaluation) failing(r *requirement) bitset {
	accepted := e.newSet()
	switch {
	case r.onName:
		if n := e.lookup(r.values[0]); n != 0 {
			accepted.add(n)
		}
	case r.test == oneOf:
		for _, value := range r.values {
			e.labels.nodesOf(pair{r.key, value}).addTo(accepted)
		}
	case r.test == anyValue:
		e.topologies.At(r.key).nodes.addTo(accepted)
	default:
		for id := range e.labels.byKey.At(r.key).All() {
			if row := e.labels.Row(id); r.accepts(row.Key.value) {
				row.Value.addTo(accepted)
			}
		}
	}
	if r.negate {
		return accepted
	}
	return e.others(accepted)
}

// matching returns the nodes that match any of the terms.
func (e *evaluation) matching(terms ...selector) bitset {
	nodes := e.newSet()
	for _, term := range terms {
		passing := e.copyOf(e.all)
		for i := range term {
			passing.andNot(e.failing(&term[i]))
		}
		nodes.or(passing)
	}
	return nodes
}

func (e *evaluation) filterName() {
	if name := e.q.nodeName; name != "" {
		e.reject(e.failing(&requirement{test: oneOf, values: []string{name}, onName: true}), func() Cause {
			return Cause{Kind: NodeName, Rule: "nodeName " + name, Path: "spec.nodeName"}
		})
	}
}

func (e *evaluation) filterSelectors() {
	for i := range e.q.nodeSelector {
		r := &e.q.nodeSelector[i]
		e.reject(e.failing(r), func() Cause {
			return Cause{Kind: NodeSelector, Key: r.key, Rule: "nodeSelector " + r.String(), Path: "spec.nodeSelector[" + r.key + "]"}
		})
	}
	switch terms := e.q.required; {
	case len(terms) == 1:
		for i := range terms[0] {
			r := &terms[0][i]
			e.reject(e.failing(r), func() Cause {
				return Cause{Kind: NodeAffinity, Key: r.key, Rule: "node affinity " + r.String(), Path: expressionPath(terms[0], i)}
			})
		}
	case len(terms) > 1:
		e.reject(e.others(e.matching(terms...)), func() Cause {
			return Cause{Kind: NodeAffinity, Rule: "node affinity " + describeTerms(terms), Path: requiredNodesPath + ".nodeSelectorTerms"}
		})
	}
	e.selected = e.copyOf(e.feasible)
}

func expressionPath(term selector, i int) string {
	const path = requiredNodesPath + ".nodeSelectorTerms[0]"
	switch {
	case term[i].key == "":
		return path
	case term[i].onName:
		return fmt.Sprintf("%s.matchFields[%d]", path, i-slices.IndexFunc(term, func(r requirement) bool { return r.onName }))
	}
	return fmt.Sprintf("%s.matchExpressions[%d]", path, i)
}

// describeTerms keeps to about a line, since generated affinities run to pages.
func describeTerms(terms []selector) string {
	const line = 120
	text := terms[0].String()
	for i, term := range terms[1:] {
		next := term.String()
		if len(text)+len(next) > line {
			return fmt.Sprintf("%s or %d more %s", text, len(terms)-1-i, plural.Of(len(terms)-1-i, "term"))
		}
		text += " or " + next
	}
	return text
}

// invalidPreference returns a preferred term that makes the scheduler's scoring
// fail, or nil. Scoring runs only where there is a choice of nodes.
func (r *nodeRules) invalidPreference() *preference {
	for i := range r.preferred {
		if r.preferred[i].invalid {
			return &r.preferred[i]
		}
	}
	return nil
}

// preferredNodes returns the nodes of each preferred term, with its weight.
func (e *evaluation) preferredNodes() (sets weightedSets) {
	for _, p := range e.q.preferred {
		sets = append(sets, weightedSet{e.matching(p.selector), p.weight})
	}
	return sets
}
