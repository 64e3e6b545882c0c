package selector

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/labelsyntax"
)

type operator = corev1.NodeSelectorOperator

var nodeOperators = []operator{
	corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist,
	corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt,
}

// Label selectors and matchFields each take the first few of those.
var labelOperators, fieldOperators = nodeOperators[:4], nodeOperators[:2]

// parseRequirement reads an expression. Its errors, like those of the other
// parsers, have paths that start at what it was given: see [Within].
func parseRequirement(key string, op operator, values []string, allowed []operator) (Requirement, *field.Error) {
	r := Requirement{Key: key, Negate: op == corev1.NodeSelectorOpNotIn || op == corev1.NodeSelectorOpDoesNotExist}
	if !slices.Contains(allowed, op) {
		return r, field.NotSupported(field.NewPath("operator"), op, allowed)
	}
	if err := CheckKey(key); err != nil {
		return r, Within(err, "key")
	}
	r.Values = slices.Clone(values)
	switch op {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		if len(values) == 0 {
			return r, field.Required(field.NewPath("values"), fmt.Sprintf("operator %s needs a value", op))
		}
		slices.Sort(r.Values)
		r.Test, r.Values = OneOf, slices.Compact(r.Values)
	case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
		if len(values) > 0 {
			return r, field.Forbidden(field.NewPath("values"), fmt.Sprintf("operator %s takes no values", op))
		}
		r.Test = AnyValue
	default:
		if len(values) != 1 {
			return r, field.Invalid(field.NewPath("values"), r.Values, fmt.Sprintf("operator %s takes one value", op))
		}
		// The API server accepts a bound such as 16Gi, and no node passes it.
		if bound, err := strconv.ParseInt(values[0], 10, 64); err == nil {
			r.Test, r.bound = below, bound
			if op == corev1.NodeSelectorOpGt {
				r.Test = above
			}
		}
	}
	return r, nil
}

func checkValues(values []string) *field.Error {
	for i, value := range values {
		if err := CheckValue(value); err != nil {
			return Within(err, "values[%d]", i)
		}
	}
	return nil
}

// ParseEqualities returns a requirement for each label, by key.
func ParseEqualities(labels map[string]string) (Selector, *field.Error) {
	s, values := make(Selector, len(labels)), make([]string, len(labels))
	for i, l := range sorted(make([]label, 0, 8), labels) {
		values[i] = l.value
		if err := CheckKey(l.key); err != nil {
			return nil, err
		}
		if err := CheckValue(l.value); err != nil {
			return nil, Within(err, "[%s]", l.key)
		}
		s[i] = Requirement{Key: l.key, Test: OneOf, Values: values[i : i+1]}
	}
	return s, nil
}

// Parse reads a label selector. A nil one matches nothing, and an empty one everything.
func Parse(ls *metav1.LabelSelector) (Selector, *field.Error) {
	if ls == nil {
		return Nothing(), nil
	}
	s, err := ParseEqualities(ls.MatchLabels)
	if err != nil {
		return nil, Within(err, "matchLabels")
	}
	for i, expr := range ls.MatchExpressions {
		r, err := parseRequirement(expr.Key, operator(expr.Operator), expr.Values, labelOperators)
		if err == nil {
			err = checkValues(expr.Values)
		}
		if err != nil {
			return nil, Within(err, "matchExpressions[%d]", i)
		}
		s = append(s, r)
	}
	return s, nil
}

// ParseTerms reads a required node affinity, which may be nil.
func ParseTerms(ns *corev1.NodeSelector) (Terms, *field.Error) {
	if ns == nil {
		return nil, nil
	}
	if len(ns.NodeSelectorTerms) == 0 {
		return Terms{Nothing()}, nil
	}
	terms := make(Terms, len(ns.NodeSelectorTerms))
	for i := range terms {
		term, err := ParseTerm(&ns.NodeSelectorTerms[i], false)
		if err != nil {
			return nil, Within(err, "nodeSelectorTerms[%d]", i)
		}
		terms[i] = term
	}
	return terms, nil
}

// ParseTerm reads a term of node affinity. An empty one matches nothing. The API
// server lets a preferred one have any values: see [Selector.Unparsable].
func ParseTerm(term *corev1.NodeSelectorTerm, preferred bool) (Selector, *field.Error) {
	size := len(term.MatchExpressions) + len(term.MatchFields)
	if size == 0 {
		return Nothing(), nil
	}
	s := make(Selector, 0, size)
	for i, expr := range term.MatchExpressions {
		r, err := parseRequirement(expr.Key, expr.Operator, expr.Values, nodeOperators)
		if err == nil && !preferred {
			err = checkValues(expr.Values)
		}
		if err != nil {
			return nil, Within(err, "matchExpressions[%d]", i)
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
			err = field.Invalid(field.NewPath("values"), r.Values, "a field takes one value")
		}
		if err != nil {
			return nil, Within(err, "matchFields[%d]", i)
		}
		r.OnName = true
		s = append(s, r)
	}
	return s, nil
}

// Unparsable reports whether the scheduler would fail to parse a term.
func (s Selector) Unparsable() bool {
	return slices.ContainsFunc(s, func(r Requirement) bool {
		onLabel := !r.OnName && r.Key != ""
		return onLabel && (r.Test == Never || checkValues(r.Values) != nil)
	})
}

// CheckKey refuses a malformed label key. The error has no path yet.
func CheckKey(key string) *field.Error {
	if labelsyntax.IsKey(key) {
		return nil
	}
	return invalid(key, validation.IsQualifiedName(key))
}

// CheckValue is [CheckKey] for a value.
func CheckValue(value string) *field.Error {
	if labelsyntax.IsValue(value) {
		return nil
	}
	return invalid(value, validation.IsValidLabelValue(value))
}

func invalid(value string, faults []string) *field.Error {
	return &field.Error{Type: field.ErrorTypeInvalid, BadValue: value, Detail: strings.Join(faults, "; ")}
}

// Within puts a step before an error's path. Paths are built on the way out of a
// failed parse, because building them on the way in would cost more than the query.
func Within(err *field.Error, format string, args ...any) *field.Error {
	if err.Field != "" && err.Field[0] != '[' {
		err.Field = "." + err.Field
	}
	err.Field = fmt.Sprintf(format, args...) + err.Field
	return err
}
