package admission

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/labelsyntax"
)

const (
	requiredField  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredField = "preferredDuringSchedulingIgnoredDuringExecution"
)

func (v *validator) toleration(t *corev1.Toleration, at *field.Path) {
	if t.Key != "" {
		v.labelKey(at.Child("key"), t.Key)
	}
	switch t.Operator {
	case corev1.TolerationOpExists:
		if t.Value != "" {
			const detail = "must be left out when the operator is Exists; use Equal to match a value"
			v.add(field.Invalid(at.Child("value"), t.Value, detail).WithOrigin(OriginValueWithExists))
		}
	case corev1.TolerationOpEqual, "":
		if t.Key == "" {
			v.add(field.Required(at.Child("key"),
				"only a toleration with the operator Exists may have no key, and it tolerates every taint"))
		}
		v.labelValue(at.Child("value"), t.Value)
	default:
		oneOf(v, at.Child("operator"), t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists)
	}
	known := t.Effect == "" || oneOf(v, at.Child("effect"), t.Effect, kinds.TaintEffects...)
	if known && t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute {
		v.invalid(at.Child("tolerationSeconds"), *t.TolerationSeconds, "may be set only when the effect is NoExecute")
	}
}

func (v *validator) affinity(a *corev1.Affinity) {
	if a == nil {
		return
	}
	at := specPath.Child("affinity")
	if a.NodeAffinity != nil {
		v.nodeAffinity(a.NodeAffinity, at.Child("nodeAffinity"))
	}
	if a.PodAffinity != nil {
		v.podAffinity(a.PodAffinity, at.Child("podAffinity"))
	}
	if a.PodAntiAffinity != nil {
		v.podAffinity((*corev1.PodAffinity)(a.PodAntiAffinity), at.Child("podAntiAffinity"))
	}
}

func (v *validator) nodeAffinity(a *corev1.NodeAffinity, at *field.Path) {
	if required := a.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		at := at.Child(requiredField, "nodeSelectorTerms")
		if len(required.NodeSelectorTerms) == 0 {
			v.add(field.Required(at, "required node affinity needs at least one term"))
		}
		for i := range required.NodeSelectorTerms {
			v.nodeTerm(&required.NodeSelectorTerms[i], true, at.Index(i))
		}
	}
	for i, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
		at := at.Child(preferredField).Index(i)
		v.weight(term.Weight, at)
		v.nodeTerm(&term.Preference, false, at.Child("preference"))
	}
}

func (v *validator) weight(weight int32, term *field.Path) {
	if weight < 1 || weight > 100 {
		v.invalid(term.Child("weight"), weight, "must be from 1 to 100")
	}
}

// nodeTerm checks the syntax of values only in a required term, as the API
// server does.
func (v *validator) nodeTerm(term *corev1.NodeSelectorTerm, required bool, at *field.Path) {
	for i, r := range term.MatchExpressions {
		before := len(v.errs)
		v.nodeRequirement(r, required)
		for _, err := range v.errs[before:] {
			err.Field = at.Child("matchExpressions").Index(i).String() + "." + err.Field
		}
	}
	for i, r := range term.MatchFields {
		at := at.Child("matchFields").Index(i)
		oneOf(v, at.Child("key"), r.Key, metav1.ObjectNameField)
		oneOf(v, at.Child("operator"), r.Operator, "In", "NotIn")
		if len(r.Values) != 1 {
			v.add(field.Required(at.Child("values"), "matchFields takes exactly one value"))
			continue
		}
		v.objectName(at.Child("values").Index(0), r.Values[0])
	}
}

var keyField, operatorField, valuesField = field.NewPath("key"), field.NewPath("operator"), field.NewPath("values")

// nodeRequirement gives paths within the requirement. A profile's need makes
// hundreds, and whole paths for the valid ones would cost more than their checks.
func (v *validator) nodeRequirement(r corev1.NodeSelectorRequirement, required bool) {
	v.labelKey(keyField, r.Key)
	if oneOf(v, operatorField, r.Operator, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt") {
		v.valueCount(string(r.Operator), len(r.Values), valuesField)
	}
	for j, value := range r.Values {
		if required && !labelsyntax.IsValue(value) {
			v.labelValue(valuesField.Index(j), value)
		}
	}
}

func (v *validator) valueCount(operator string, n int, at *field.Path) {
	switch operator {
	case "In", "NotIn":
		if n == 0 {
			v.add(field.Required(at, "the operator "+operator+" takes at least one value"))
		}
	case "Gt", "Lt":
		if n != 1 {
			v.add(field.Required(at, "the operator "+operator+" takes exactly one value"))
		}
	default:
		if n > 0 {
			v.add(field.Forbidden(at, "the operator "+operator+" takes no values"))
		}
	}
}

func (v *validator) podAffinity(a *corev1.PodAffinity, at *field.Path) {
	for i, term := range a.RequiredDuringSchedulingIgnoredDuringExecution {
		v.podTerm(&term, at.Child(requiredField).Index(i))
	}
	for i, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
		at := at.Child(preferredField).Index(i)
		v.weight(term.Weight, at)
		v.podTerm(&term.PodAffinityTerm, at.Child("podAffinityTerm"))
	}
}

func (v *validator) podTerm(term *corev1.PodAffinityTerm, at *field.Path) {
	v.labelKey(at.Child("topologyKey"), term.TopologyKey)
	v.selector(term.LabelSelector, at.Child("labelSelector"))
	v.selector(term.NamespaceSelector, at.Child("namespaceSelector"))
	for i, namespace := range term.Namespaces {
		v.dnsLabel(at.Child("namespaces").Index(i), namespace)
	}
	v.labelKeys(term.MatchLabelKeys, term.MismatchLabelKeys, term.LabelSelector, at)
}

func (v *validator) selector(s *metav1.LabelSelector, at *field.Path) {
	if s == nil {
		return
	}
	v.labels(s.MatchLabels, at.Child("matchLabels"))
	for i, r := range s.MatchExpressions {
		at := at.Child("matchExpressions").Index(i)
		v.labelKey(at.Child("key"), r.Key)
		if oneOf(v, at.Child("operator"), r.Operator, "In", "NotIn", "Exists", "DoesNotExist") {
			v.valueCount(string(r.Operator), len(r.Values), at.Child("values"))
		}
		for j, value := range r.Values {
			v.labelValue(at.Child("values").Index(j), value)
		}
	}
}

// labelKeys checks the keys whose values the selector takes from the pod. The
// API server first adds each that the pod has to the selector, and then refuses
// one that the selector names twice.
func (v *validator) labelKeys(match, mismatch []string, s *metav1.LabelSelector, at *field.Path) {
	if len(match)+len(mismatch) == 0 {
		return
	}
	if s == nil {
		v.add(field.Required(at.Child("labelSelector"),
			"matchLabelKeys and mismatchLabelKeys only narrow a labelSelector"))
		return
	}
	uses := map[string]int{}
	for key := range s.MatchLabels {
		uses[key]++
	}
	for _, r := range s.MatchExpressions {
		uses[r.Key]++
	}
	for _, key := range match {
		if _, ok := v.podLabels[key]; ok {
			uses[key]++
		}
	}
	for i, key := range mismatch {
		v.labelKey(at.Child("mismatchLabelKeys").Index(i), key)
	}
	mismatched := sets.New(mismatch...)
	for i, key := range match {
		at := at.Child("matchLabelKeys").Index(i)
		v.labelKey(at, key)
		if mismatched.Has(key) {
			v.invalid(at, key, "must not be in mismatchLabelKeys too")
		} else if uses[key] > 1 {
			v.invalid(at, key, "must not be repeated, or be in labelSelector too")
		}
	}
}

func (v *validator) spread(constraints []corev1.TopologySpreadConstraint) {
	earlier := sets.New[[2]string]()
	for i, c := range constraints {
		at := specPath.Child("topologySpreadConstraints").Index(i)
		if c.MaxSkew < 1 {
			v.invalid(at.Child("maxSkew"), c.MaxSkew, "must be at least 1")
		}
		kind := [2]string{c.TopologyKey, string(c.WhenUnsatisfiable)}
		if c.TopologyKey == "" {
			v.add(field.Required(at.Child("topologyKey"), ""))
		} else if earlier.Has(kind) {
			v.invalid(at.Child("topologyKey"), c.TopologyKey,
				"an earlier constraint has the same topologyKey and whenUnsatisfiable")
		}
		earlier.Insert(kind)
		oneOf(v, at.Child("whenUnsatisfiable"), c.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
		switch n := c.MinDomains; {
		case n == nil:
		case *n < 1:
			v.invalid(at.Child("minDomains"), *n, "must be at least 1")
		case c.WhenUnsatisfiable != corev1.DoNotSchedule:
			v.invalid(at.Child("minDomains"), *n, "may be set only when whenUnsatisfiable is DoNotSchedule")
		}
		if policy := c.NodeAffinityPolicy; policy != nil {
			oneOf(v, at.Child("nodeAffinityPolicy"), *policy, "Honor", "Ignore")
		}
		if policy := c.NodeTaintsPolicy; policy != nil {
			oneOf(v, at.Child("nodeTaintsPolicy"), *policy, "Honor", "Ignore")
		}
		v.selector(c.LabelSelector, at.Child("labelSelector"))
		v.labelKeys(c.MatchLabelKeys, nil, c.LabelSelector, at)
	}
}
