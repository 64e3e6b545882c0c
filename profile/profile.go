package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Profile is a valid hardware profile, ready to be applied. It comes from
// [Load] or a [Set], never changes, and is safe for concurrent use.
type Profile struct {
	doc      HardwareProfile
	format   format
	warnings []string
	platform platform
	rules    *rules

	accelerators []string // the names of those among the identifiers

	spellings *spellings // nil unless it has a need
	deduced   atomic.Pointer[[]deduction]
}

// InvalidError lists all that is wrong with a profile, by the paths that its
// own document uses.
type InvalidError struct {
	Name   string // as [Profile.String] gives it
	Errors field.ErrorList
}

func (e *InvalidError) Error() string {
	return fmt.Sprintf("hardware profile %q is invalid: %v", e.Name, e.Errors.ToAggregate())
}

// Load validates a *[HardwareProfile], or an unstructured object of one of the
// [Kinds]. The error for an invalid profile is an *[InvalidError].
func Load(obj runtime.Object, builtins ...Builtin) (*Profile, error) {
	return NewSet(Options{Builtins: builtins}).Load(obj)
}

func (s *source) load(pl platform) (*Profile, error) {
	s.readAnnotations()
	s.validate()
	s.nameIdentifiers(pl)
	r := s.resolve(pl)
	if len(s.errs) > 0 {
		return nil, &InvalidError{Name: qualified(s.Namespace, s.Name), Errors: s.errs}
	}
	r.compile()
	s.ManagedFields = nil
	p := &Profile{
		doc: *s.HardwareProfile, format: s.format, warnings: s.warnings, platform: pl, rules: r, spellings: s.spellings,
	}
	for _, id := range s.Spec.Identifiers {
		if id.ResourceType == Accelerator {
			p.accelerators = append(p.accelerators, string(id.Identifier))
		}
	}
	return p, nil
}

// nameIdentifiers gives every identifier its type and a display name.
func (s *source) nameIdentifiers(pl platform) {
	for i := range s.Spec.Identifiers {
		id := &s.Spec.Identifiers[i]
		actual := pl.typeOf(id.Identifier, id.ResourceType)
		if id.ResourceType != "" && id.ResourceType != actual {
			path := s.identifierPath(i, "resourceType")
			s.warn("%s is ignored: %s is built in, with type %s", path, id.Identifier, actual)
		}
		id.ResourceType = actual
		id.DisplayName = cmp.Or(id.DisplayName, pl.builtin(id.Identifier).DisplayName, string(id.Identifier))
	}
}

func qualified(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// Name returns the name by which workloads select p.
func (p *Profile) Name() string { return p.doc.Name }

// Namespace is empty for a profile from a file that names none.
func (p *Profile) Namespace() string { return p.doc.Namespace }

// String returns "namespace/name", or the name alone.
func (p *Profile) String() string { return qualified(p.doc.Namespace, p.doc.Name) }

// DisplayName returns the name to show to people.
func (p *Profile) DisplayName() string { return cmp.Or(p.doc.Spec.DisplayName, p.doc.Name) }

// Description says what p is for, and may be empty.
func (p *Profile) Description() string { return p.doc.Spec.Description }

// Enabled reports whether new workloads may use p.
func (p *Profile) Enabled() bool { return p.doc.Spec.Enabled == nil || *p.doc.Spec.Enabled }

// IsOpenDataHub reports whether p was read from one of Open Data Hub's formats, legacy or not.
func (p *Profile) IsOpenDataHub() bool { return p.format != native }

// Queue returns the name of p's Kueue queue, or "".
func (p *Profile) Queue() string { return p.rules.Labels[queueLabel] }

// Warnings name the fields of p's document that have no effect, or an unlikely one.
func (p *Profile) Warnings() []string { return slices.Clone(p.warnings) }

// Spec returns a copy of p's content, in which every identifier has its type
// and a display name.
func (p *Profile) Spec() Spec { return p.doc.Spec.deepCopy() }

// Document returns a copy of p in our own format, whichever it was read from.
func (p *Profile) Document() *HardwareProfile { return p.doc.DeepCopy() }

// Pod returns the pod that p stands for: one container with the defaults, the
// claim and the node rules. Placing it tells how many such pods fit, unless p has a
// [Profile.Queue], which adds node rules of its own.
func (p *Profile) Pod() *corev1.Pod {
	r := p.rules
	pod := standIn(r.Defaults)
	pod.Name, pod.Namespace, pod.Labels = p.Name(), p.Namespace(), maps.Clone(r.Labels)
	pod.Spec.NodeSelector, pod.Spec.Tolerations = r.NodeSelector, r.Tolerations
	pod.Spec.ResourceClaims, pod.Spec.Containers[0].Resources.Claims = r.podClaim(), r.containerClaim()
	if len(r.Required)+len(r.Preferred) > 0 {
		affinity := &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: r.Preferred}
		if len(r.Required) > 0 {
			required := &corev1.NodeSelector{NodeSelectorTerms: r.Required}
			affinity.RequiredDuringSchedulingIgnoredDuringExecution = required
		}
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: affinity}
	}
	return pod.DeepCopy()
}

// standIn returns a pod whose requests and limits are both the given map.
func standIn(amounts corev1.ResourceList) *corev1.Pod {
	return &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: "profile"},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "main", Image: "main", Resources: corev1.ResourceRequirements{Requests: amounts, Limits: amounts},
		}}},
	}
}
