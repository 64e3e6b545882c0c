package profile

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/workload"
)

const (
	requiredField  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredField = "preferredDuringSchedulingIgnoredDuringExecution"
	termsField     = "nodeSelectorTerms"

	// maxTerms bounds the product of two required affinities.
	maxTerms = 1024
)

type (
	term        = corev1.NodeSelectorTerm
	requirement = corev1.NodeSelectorRequirement
)

func requiredAt(spec workload.Location) workload.Location {
	return spec.Child("affinity", "nodeAffinity", requiredField, termsField)
}

func preferredAt(spec workload.Location) workload.Location {
	return spec.Child("affinity", "nodeAffinity", preferredField)
}

func nodeAffinity(pod *corev1.PodSpec) *corev1.NodeAffinity {
	if pod.Affinity == nil || pod.Affinity.NodeAffinity == nil {
		return &corev1.NodeAffinity{}
	}
	return pod.Affinity.NodeAffinity
}

func requiredTerms(pod *corev1.PodSpec) []term {
	if required := nodeAffinity(pod).RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		return required.NodeSelectorTerms
	}
	return nil
}

func preferredTerms(pod *corev1.PodSpec) []corev1.PreferredSchedulingTerm {
	return nodeAffinity(pod).PreferredDuringSchedulingIgnoredDuringExecution
}

func isEmpty(t term) bool { return len(t.MatchExpressions)+len(t.MatchFields) == 0 }

func sameRequirement(a, b requirement) bool {
	return a.Key == b.Key && a.Operator == b.Operator && slices.Equal(a.Values, b.Values)
}

func sameTerm(a, b term) bool {
	return slices.EqualFunc(a.MatchExpressions, b.MatchExpressions, sameRequirement) &&
		slices.EqualFunc(a.MatchFields, b.MatchFields, sameRequirement)
}

func indexOf(list []requirement, r requirement) int {
	return slices.IndexFunc(list, func(other requirement) bool { return sameRequirement(r, other) })
}

// includes reports whether t has every requirement of part.
func includes(t, part term) bool {
	all := func(list, wanted []requirement) bool {
		return !slices.ContainsFunc(wanted, func(r requirement) bool { return indexOf(list, r) < 0 })
	}
	return all(t.MatchExpressions, part.MatchExpressions) && all(t.MatchFields, part.MatchFields)
}

// implies reports whether ANDing ours to t would change nothing. That holds for
// an empty term too, which matches no node and must stay so.
func implies(t term, ours []term) bool {
	return isEmpty(t) || slices.ContainsFunc(ours, func(part term) bool { return includes(t, part) })
}

// andTerms returns terms that a node matches if it matches one of theirs and
// one of ours. No terms of theirs means no constraint.
func andTerms(theirs, ours []term) []term {
	if len(theirs) == 0 {
		return ours
	}
	var out []term
	for _, t := range theirs {
		if implies(t, ours) {
			out = append(out, t)
			continue
		}
		for _, part := range ours {
			out = append(out, product(t, part))
		}
	}
	return out
}

func product(a, b term) term {
	a.MatchExpressions = slices.Concat(a.MatchExpressions, b.MatchExpressions)
	a.MatchFields = slices.Concat(a.MatchFields, b.MatchFields)
	return a
}

func tooManyTerms(n int) string {
	return fmt.Sprintf("ANDing the required node affinities would give %d terms, and at most %d are allowed",
		n, maxTerms)
}

// contradiction returns a label of selector that rules out one of the terms,
// provided that every term is ruled out by some label.
func contradiction(selector map[string]string, terms []term) (label string, found bool) {
	for _, t := range terms {
		i := slices.IndexFunc(t.MatchExpressions, func(r requirement) bool {
			value, ok := selector[r.Key]
			return ok && !allows(r, value)
		})
		if i < 0 {
			return "", false
		}
		label = t.MatchExpressions[i].Key + "=" + selector[t.MatchExpressions[i].Key]
	}
	return label, len(terms) > 0
}

// allows reports whether r matches a node that has its key with this value.
func allows(r requirement, value string) bool {
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpNotIn:
		return !slices.Contains(r.Values, value)
	}
	return r.Operator != corev1.NodeSelectorOpDoesNotExist
}
