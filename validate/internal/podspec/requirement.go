package podspec

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/labelsyntax"
	"github.com/hwfit/hwfit/internal/nodepool"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
)

// A Requirement is one thing that a pod asks of a node's labels.
type Requirement struct {
	corev1.NodeSelectorRequirement
	Site       Site
	Term, item int
}

// A Site is a part of a pod that holds requirements.
type Site byte

// The sites.
const (
	InSelector Site = iota
	InRequired
	InPreferred
)

// Selector returns an entry of a nodeSelector.
func Selector(key, value string) Requirement {
	var r Requirement
	r.Key, r.Operator, r.Values = key, corev1.NodeSelectorOpIn, []string{value}
	return r
}

// NodeAffinity returns the terms of a pod's node affinity.
func NodeAffinity(pod *corev1.Pod) (required []corev1.NodeSelectorTerm, preferred []corev1.PreferredSchedulingTerm) {
	a := pod.Spec.Affinity
	if a == nil || a.NodeAffinity == nil {
		return nil, nil
	}
	if r := a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; r != nil {
		required = r.NodeSelectorTerms
	}
	return required, a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
}

// Requiring returns a node affinity of some required terms.
func Requiring(terms ...corev1.NodeSelectorTerm) *corev1.NodeAffinity {
	required := &corev1.NodeSelector{NodeSelectorTerms: terms}
	return &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}
}

// IsEmpty reports whether a term asks for nothing, and so matches no node.
func IsEmpty(term corev1.NodeSelectorTerm) bool {
	return len(term.MatchExpressions)+len(term.MatchFields) == 0
}

// Requirements returns all that a pod asks of labels: its selector by key, and
// then its required and preferred terms.
func Requirements(pod *corev1.Pod) []Requirement {
	var requirements []Requirement
	for _, key := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
		requirements = append(requirements, Selector(key, pod.Spec.NodeSelector[key]))
	}
	return append(requirements, InTerms(NodeAffinity(pod))...)
}

// InTerms returns the requirements of a node affinity.
func InTerms(required []corev1.NodeSelectorTerm, preferred []corev1.PreferredSchedulingTerm) []Requirement {
	var requirements []Requirement
	for i, term := range required {
		for j, r := range term.MatchExpressions {
			requirements = append(requirements, Requirement{r, InRequired, i, j})
		}
	}
	for i, term := range preferred {
		for j, r := range term.Preference.MatchExpressions {
			requirements = append(requirements, Requirement{r, InPreferred, i, j})
		}
	}
	return requirements
}

// Binding returns a requirement that passes test in the selector, or else in
// every required term, so that it binds whichever node takes the pod.
func Binding(pod *corev1.Pod, test func(Requirement) bool) (found Requirement, ok bool) {
	for key, value := range pod.Spec.NodeSelector {
		if r := Selector(key, value); (!ok || key < found.Key) && test(r) {
			found, ok = r, true
		}
	}
	if ok {
		return found, true
	}
	required, _ := NodeAffinity(pod)
	for i, term := range slices.Backward(required) {
		j := slices.IndexFunc(term.MatchExpressions, func(expr corev1.NodeSelectorRequirement) bool {
			return test(Requirement{NodeSelectorRequirement: expr})
		})
		if j < 0 {
			return Requirement{}, false
		}
		found = Requirement{term.MatchExpressions[j], InRequired, i, j}
	}
	return found, len(required) > 0
}

// NamedNodes returns the nodes that a pod's required terms ask for by name.
func NamedNodes(pod *corev1.Pod) (names []string) {
	required, _ := NodeAffinity(pod)
	for _, term := range required {
		for _, f := range term.MatchFields {
			if f.Operator == corev1.NodeSelectorOpIn {
				names = append(names, f.Values...)
			}
		}
	}
	return names
}

// TermsPath is the path of the required terms in a pod.
const TermsPath = "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"

// Path returns the requirement's path in the pod.
func (r Requirement) Path() string {
	if r.Site == InSelector {
		return "spec.nodeSelector[" + r.Key + "]"
	}
	return fmt.Sprintf("%s[%d]", r.listPath(), r.item)
}

// listPath returns the path of the expressions among which a requirement of a node affinity stands.
func (r Requirement) listPath() string {
	const preferred = "spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution"
	if r.Site == InPreferred {
		return fmt.Sprintf("%s[%d].preference.matchExpressions", preferred, r.Term)
	}
	return fmt.Sprintf("%s[%d].matchExpressions", TermsPath, r.Term)
}

// String writes the requirement as a selector does: "zone in (a, b)".
func (r Requirement) String() string {
	values := text.Few(r.Values, 5)
	switch {
	case r.IsIn() && len(r.Values) == 1:
		return r.Key + "=" + values
	case r.IsIn(), r.Operator == corev1.NodeSelectorOpNotIn:
		return r.Key + " " + strings.ToLower(string(r.Operator)) + " (" + values + ")"
	}
	return strings.TrimSpace(r.Key + " " + string(r.Operator) + " " + values)
}

// String names the site for a message.
func (s Site) String() string {
	if s == InSelector {
		return "nodeSelector"
	}
	return "node affinity"
}

// IsIn reports whether the requirement lists the values that will do.
func (r Requirement) IsIn() bool { return r.Operator == corev1.NodeSelectorOpIn }

// Compares reports whether the operator is Gt or Lt.
func (r Requirement) Compares() bool {
	return r.Operator == corev1.NodeSelectorOpGt || r.Operator == corev1.NodeSelectorOpLt
}

// NeedsKey reports whether only nodes that have the key can meet the requirement.
func (r Requirement) NeedsKey() bool {
	return r.Operator != corev1.NodeSelectorOpNotIn && r.Operator != corev1.NodeSelectorOpDoesNotExist
}

// Matches reports whether a node meets the requirement, by the scheduler's rules.
func (r Requirement) Matches(node *corev1.Node) bool {
	var pod corev1.Pod
	r.AddTo(&pod)
	q, err := placement.Compile(&pod)
	return err == nil && q.Selects(node)
}

// With returns the requirement with another key and values.
func (r Requirement) With(key string, values ...string) Requirement {
	r.Key, r.Values = key, values
	return r
}

// AddTo adds the requirement to every required term of a pod's node affinity.
func (r Requirement) AddTo(pod *corev1.Pod) {
	required, preferred := NodeAffinity(pod)
	if len(required) == 0 {
		required = make([]corev1.NodeSelectorTerm, 1)
	}
	for i := range required {
		required[i].MatchExpressions = append(required[i].MatchExpressions, r.NodeSelectorRequirement)
	}
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	pod.Spec.Affinity.NodeAffinity = Requiring(required...)
	pod.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution = preferred
}

// ReplaceIn puts others in the place of the requirement, wherever its site has it.
func (r Requirement) ReplaceIn(pod *corev1.Pod, others ...Requirement) {
	required, preferred := NodeAffinity(pod)
	switch r.Site {
	case InSelector:
		if value, ok := pod.Spec.NodeSelector[r.Key]; !ok || value != r.Values[0] {
			return
		}
		delete(pod.Spec.NodeSelector, r.Key)
		for _, other := range others {
			pod.Spec.NodeSelector[other.Key] = other.Values[0]
		}
	case InRequired:
		for i := range required {
			// An empty term matches nothing, but a term that asks for nothing should match all.
			if r.replaceInTerm(&required[i], others) && IsEmpty(required[i]) {
				pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
			}
		}
	case InPreferred:
		for i := range preferred {
			r.replaceInTerm(&preferred[i].Preference, others)
		}
	}
}

// IsAmong reports whether one of some expressions says the same as the requirement.
func (r Requirement) IsAmong(expressions []corev1.NodeSelectorRequirement) bool {
	return slices.ContainsFunc(expressions, r.is)
}

func (r Requirement) is(expr corev1.NodeSelectorRequirement) bool {
	return expr.Key == r.Key && expr.Operator == r.Operator && slices.Equal(expr.Values, r.Values)
}

func (r Requirement) replaceInTerm(term *corev1.NodeSelectorTerm, others []Requirement) (found bool) {
	i := slices.IndexFunc(term.MatchExpressions, r.is)
	if i < 0 {
		return false
	}
	term.MatchExpressions = slices.Delete(term.MatchExpressions, i, i+1)
	for _, other := range others {
		term.MatchExpressions = slices.Insert(term.MatchExpressions, i, other.NodeSelectorRequirement)
	}
	return true
}

// IsPlatformKey reports whether a label is the kubelet's or the cloud's to set.
func IsPlatformKey(key string) bool {
	switch Domain(key) {
	case "kubernetes.io", "beta.kubernetes.io", "topology.kubernetes.io", "failure-domain.beta.kubernetes.io",
		"cloud.google.com", "eks.amazonaws.com", "kubernetes.azure.com",
		"karpenter.sh", "karpenter.k8s.aws", "karpenter.azure.com":
		return true
	}
	return IsPoolKey(key) || IsInstanceTypeKey(key) || IsSystem(corev1.Taint{Key: key})
}

// IsPoolKey reports whether a label names a node's pool.
func IsPoolKey(key string) bool { return slices.Contains(nodepool.Keys, key) }

// IsInstanceTypeKey reports whether a label names a node's instance type.
func IsInstanceTypeKey(key string) bool { return strings.HasSuffix(key, "/instance-type") }

// IsImageKey reports whether a label says which images a node can run.
func IsImageKey(key string) bool { return key == corev1.LabelOSStable || key == corev1.LabelArchStable }

// Domain returns what comes before the slash of a label key or a resource name.
func Domain(name string) string {
	domain, _, _ := strings.Cut(name, "/")
	return domain
}

// IsYes reports whether a label value says only that the label is there.
func IsYes(value string) bool {
	return slices.Contains([]string{"", "true", "yes", "on", "enabled", "present"}, strings.ToLower(value))
}

// IsFlag reports whether a label value says nothing without its key.
func IsFlag(value string) bool {
	return IsYes(value) || IsInteger(value) || slices.Contains([]string{"false", "no", "off", "none"}, value)
}

// IsPaused reports whether a label value is one by which an operator keeps its
// pods off a node while it works there, such as paused-for-driver-upgrade.
func IsPaused(value string) bool { return value == "paused" || strings.Contains(value, "paused-for-") }

// IsInteger reports whether Gt and Lt can compare a label value.
func IsInteger(value string) bool {
	_, err := strconv.ParseInt(value, 10, 64)
	return err == nil
}

// YAML writes the requirement as it stands in a manifest.
func (r Requirement) YAML() string {
	if r.Site == InSelector {
		return EntryYAML(r.Key, r.Values[0])
	}
	fields := EntryYAML("key", r.Key) + ", operator: " + string(r.Operator)
	if len(r.Values) > 0 {
		fields += ", values: [" + strings.Join(text.Each(r.Values, scalar), ", ") + "]"
	}
	return "- {" + fields + "}"
}

// scalar writes s as a YAML string that can stand inside braces.
func scalar(s string) string {
	if len(s) > len("false") && unicode.IsLetter(rune(s[0])) && labelsyntax.IsKey(s) {
		return s // too long for a word that YAML reserves
	}
	plain, err := yaml.Marshal(s)
	if err != nil || string(plain) != s+"\n" || strings.ContainsAny(s, ",[]{}") {
		return strconv.Quote(s)
	}
	return s
}

// EntryYAML writes one entry of a map of strings.
func EntryYAML[K ~string](key K, value string) string {
	return scalar(string(key)) + ": " + scalar(value)
}
