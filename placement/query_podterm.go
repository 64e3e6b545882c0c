package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/selector"
)

// A podTerm is a term of pod affinity or anti-affinity.
type podTerm struct {
	topologyKey string
	selector    selector.Selector

	namespaces        []string
	namespaceSelector selector.Selector // nil for none; an empty one is all

	anti, required bool
	index          int32 // in its list
	// What the term adds to a score, for each pod. A running pod's required
	// affinity draws the pods that it matches a little, too.
	weight int64
}

func (t *podTerm) attracts() bool { return t.required && !t.anti }
func (t *podTerm) repels() bool   { return t.required && t.anti }

// onlyNamespace returns the term's namespace, or "" unless it has just one.
func (t *podTerm) onlyNamespace() string {
	if len(t.namespaces) == 1 && t.namespaceSelector == nil {
		return t.namespaces[0]
	}
	return ""
}

func (t *podTerm) path() string {
	affinity, list := "podAffinity", requiredField+"[%d]"
	if t.anti {
		affinity = "podAntiAffinity"
	}
	if !t.required {
		list = preferredField + "[%d].podAffinityTerm"
	}
	return fmt.Sprintf("spec.affinity."+affinity+"."+list, t.index)
}

func (t *podTerm) describe() (rule, path string) {
	rule = "affinity to " + describeSelector(t.selector) + " on " + t.topologyKey
	if t.anti {
		rule = "anti-" + rule
	}
	return rule, t.path()
}

func describeSelector(s selector.Selector) string {
	if len(s) == 0 {
		return "all pods"
	}
	return s.String()
}

// parsePodTerms reads all four lists of terms into one.
func parsePodTerms(namespace string, a *corev1.Affinity, own selector.Labels) (terms []podTerm, _ *field.Error) {
	if a == nil {
		return nil, nil
	}
	for side, lists := range [...]*corev1.PodAffinity{a.PodAffinity, (*corev1.PodAffinity)(a.PodAntiAffinity)} {
		if lists == nil {
			continue
		}
		anti := side == 1
		for i := range lists.RequiredDuringSchedulingIgnoredDuringExecution {
			t := podTerm{anti: anti, required: true, index: int32(i), weight: 1}
			if err := t.parse(namespace, &lists.RequiredDuringSchedulingIgnoredDuringExecution[i], own); err != nil {
				return nil, selector.Within(err, "%s", t.path())
			}
			terms = append(terms, t)
		}
		for i, from := range lists.PreferredDuringSchedulingIgnoredDuringExecution {
			t := podTerm{anti: anti, index: int32(i), weight: int64(from.Weight)}
			if err := t.parse(namespace, &from.PodAffinityTerm, own); err != nil {
				return nil, selector.Within(err, "%s", t.path())
			}
			terms = append(terms, t)
		}
	}
	return terms, nil
}

func (t *podTerm) parse(namespace string, from *corev1.PodAffinityTerm, own selector.Labels) (err *field.Error) {
	if err := checkWeight(int32(t.weight)); err != nil {
		return err
	}
	if t.anti && !t.required {
		t.weight = -t.weight
	}
	if err := selector.CheckKey(from.TopologyKey); err != nil {
		return selector.Within(err, "topologyKey")
	}
	t.topologyKey = from.TopologyKey
	t.selector, err = selector.Parse(from.LabelSelector)
	if err != nil {
		return selector.Within(err, "labelSelector")
	}
	t.selector = t.selector.WithLabelKeys(from.MatchLabelKeys, own, false)
	t.selector = t.selector.WithLabelKeys(from.MismatchLabelKeys, own, true)

	t.namespaces = slices.Compact(slices.Sorted(slices.Values(from.Namespaces)))
	if from.NamespaceSelector != nil {
		t.namespaceSelector, err = selector.Parse(from.NamespaceSelector)
		if err != nil {
			return selector.Within(err, "namespaceSelector")
		}
	} else if len(t.namespaces) == 0 {
		t.namespaces = []string{namespace}
	}
	return nil
}

// A termOwner is the kind of pod that has a term. The two differ over a
// namespace that has no Namespace object.
type termOwner bool

const (
	incoming termOwner = false // its selectors see only the namespaces that exist
	running  termOwner = true  // to its selectors, such a namespace has no labels
)

func (x *objectIndex) covers(t *podTerm, owner termOwner, namespace string) bool {
	if slices.Contains(t.namespaces, namespace) {
		return true
	}
	if len(t.namespaceSelector) == 0 {
		return t.namespaceSelector != nil
	}
	labels := x.namespaces.At(namespace) // one that exists has at least its name
	return (labels != "" || owner == running) && t.namespaceSelector.Matches(labels)
}

func (x *objectIndex) termMatches(t *podTerm, owner termOwner, namespace string, labels selector.Labels) bool {
	return t.selector.Matches(labels) && x.covers(t, owner, namespace)
}
