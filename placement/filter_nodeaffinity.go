package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/selector"
)

const (
	requiredField  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredField = "preferredDuringSchedulingIgnoredDuringExecution"

	requiredNodesPath  = "spec.affinity.nodeAffinity." + requiredField
	requiredTermsPath  = requiredNodesPath + ".nodeSelectorTerms"
	preferredNodesPath = "spec.affinity.nodeAffinity." + preferredField

	maxWeight = 100
)

// nodeRules are a pod's node selector and node affinity.
type nodeRules struct {
	nodeSelector selector.Selector
	required     selector.Terms
	preferred    []preference
	// The first preferred term that the API server accepts and the scheduler's
	// scoring fails on, if any. Scoring runs only where there is a choice of nodes.
	invalidPreference *preference
}

type preference struct {
	selector selector.Selector
	weight   int64
	index    int
}

func parseNodeRules(spec *corev1.PodSpec) (r nodeRules, err *field.Error) {
	r.nodeSelector, err = selector.ParseEqualities(spec.NodeSelector)
	if err != nil {
		return r, selector.Within(err, "spec.nodeSelector")
	}
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return r, nil
	}
	affinity := spec.Affinity.NodeAffinity
	r.required, err = selector.ParseTerms(affinity.RequiredDuringSchedulingIgnoredDuringExecution)
	if err != nil {
		return r, selector.Within(err, requiredNodesPath)
	}
	for i := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		term := &affinity.PreferredDuringSchedulingIgnoredDuringExecution[i]
		s, err := selector.ParseTerm(&term.Preference, true)
		if err != nil {
			return r, selector.Within(err, preferredNodesPath+"[%d].preference", i)
		}
		if err := checkWeight(term.Weight); err != nil {
			return r, selector.Within(err, preferredNodesPath+"[%d]", i)
		}
		if term.Weight == 0 {
			continue
		}
		r.preferred = append(r.preferred, preference{s, int64(term.Weight), i})
		if r.invalidPreference == nil && s.Unparsable() {
			r.invalidPreference = &r.preferred[len(r.preferred)-1]
		}
	}
	return r, nil
}

func checkWeight(weight int32) *field.Error {
	if weight < 0 || weight > maxWeight {
		return field.Invalid(field.NewPath("weight"), weight, "must be from 1 to 100")
	}
	return nil
}

// Selects reports whether a node passes the pod's node selector and required
// node affinity.
func (q *Query) Selects(node *corev1.Node) bool {
	if node == nil {
		return false
	}
	label := labels.Set(node.Labels).Lookup
	passes := func(s selector.Selector) bool { return s.FirstUnmet(node.Name, label) == nil }
	q = q.orNothing()
	return passes(q.nodeSelector) && (q.required == nil || slices.ContainsFunc(q.required, passes))
}

// keepPassing leaves the nodes that pass a requirement.
func (e *evaluation) keepPassing(nodes nodeBits, r *selector.Requirement) {
	accepted := e.newSet()
	switch {
	case r.OnName:
		if n := e.lookup(r.Values[0]); n != 0 {
			accepted.Add(n)
		}
	case r.Test == selector.OneOf:
		for _, value := range r.Values {
			e.labels.nodesOf(pair{r.Key, value}).AddTo(accepted)
		}
	case r.Test == selector.AnyValue:
		e.topologies.At(r.Key).nodes.AddTo(accepted)
	default:
		for id := range e.labels.byKey.At(r.Key).All() {
			if row := e.labels.Row(id); r.Accepts(row.Key.value) {
				row.Value.AddTo(accepted)
			}
		}
	}
	if r.Negate {
		nodes.AndNot(accepted)
	} else {
		nodes.And(accepted)
	}
}

// failing returns the nodes that fail a requirement.
func (e *evaluation) failing(r *selector.Requirement) nodeBits {
	passing := e.copyOf(e.all)
	e.keepPassing(passing, r)
	return e.others(passing)
}

// requireOfNode rejects the nodes that fail a requirement.
func (e *evaluation) requireOfNode(r *selector.Requirement, describe func() Cause) {
	e.require(func(nodes nodeBits) { e.keepPassing(nodes, r) }, describe)
}

// matching returns the nodes that match any of the terms.
func (e *evaluation) matching(terms ...selector.Selector) nodeBits {
	nodes := e.newSet()
	for _, term := range terms {
		passing := e.copyOf(e.all)
		for i := range term {
			e.keepPassing(passing, &term[i])
		}
		nodes.Or(passing)
	}
	return nodes
}

// named returns the requirement that only one node meets.
func named(node string) *selector.Requirement {
	return &selector.Requirement{Key: "metadata.name", Test: selector.OneOf, Values: []string{node}, OnName: true}
}

func (e *evaluation) filterName() {
	if name := e.q.nodeName; name != "" {
		e.requireOfNode(named(name), func() Cause {
			return Cause{Kind: NodeName, Rule: "nodeName " + name, Path: "spec.nodeName"}
		})
	}
}

func (e *evaluation) filterSelectors() {
	for i := range e.q.nodeSelector {
		r := &e.q.nodeSelector[i]
		e.requireOfNode(r, func() Cause {
			path := "spec.nodeSelector[" + r.Key + "]"
			return Cause{Kind: NodeSelector, Key: r.Key, Rule: "nodeSelector " + r.String(), Path: path}
		})
	}
	switch terms := e.q.required; {
	case len(terms) == 1:
		for i := range terms[0] {
			r := &terms[0][i]
			e.requireOfNode(r, func() Cause {
				path := expressionPath(terms[0], i)
				return Cause{Kind: NodeAffinity, Key: r.Key, Rule: "node affinity " + r.String(), Path: path}
			})
		}
	case len(terms) > 1:
		e.reject(e.others(e.matching(terms...)), func() Cause {
			return Cause{Kind: NodeAffinity, Rule: "node affinity " + terms.String(), Path: requiredTermsPath}
		})
	}
	e.selected = e.copyOf(e.feasible)
}

func testsName(r selector.Requirement) bool { return r.OnName }

func expressionPath(term selector.Selector, i int) string {
	const path = requiredTermsPath + "[0]"
	switch {
	case term[i].Key == "":
		return path
	case term[i].OnName:
		firstField := slices.IndexFunc(term, testsName)
		return fmt.Sprintf("%s.matchFields[%d]", path, i-firstField)
	}
	return fmt.Sprintf("%s.matchExpressions[%d]", path, i)
}

// preferredNodes returns the nodes of each preferred term, with its weight.
func (e *evaluation) preferredNodes() (sets weightedSets) {
	for _, p := range e.q.preferred {
		sets = append(sets, weightedSet{e.matching(p.selector), p.weight})
	}
	return sets
}
