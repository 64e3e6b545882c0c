package profile

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/nilness"
)

// Open Data Hub keeps these on a profile, and we honour them in every format.
const (
	displayNameAnnotation = "opendatahub.io/display-name"
	descriptionAnnotation = "opendatahub.io/description"
	disabledAnnotation    = "opendatahub.io/disabled"
)

// A format is a kind of profile document. Where a migration has left one name
// in several formats, the least one counts.
type format int

const (
	native format = iota
	openDataHub
	legacyHardware
	legacyAccelerator
	formatCount
)

var formats = [formatCount]struct {
	group, kind string
	versions    []string // preferred first
}{
	native:            {group, Kind, []string{version}},
	openDataHub:       {"infrastructure.opendatahub.io", Kind, []string{"v1", "v1alpha1"}},
	legacyHardware:    {"dashboard.opendatahub.io", Kind, []string{"v1alpha1"}},
	legacyAccelerator: {"dashboard.opendatahub.io", "AcceleratorProfile", []string{"v1", "v1alpha"}},
}

// Kinds returns the kinds of document that [Load] reads.
func Kinds() []schema.GroupKind {
	kinds := make([]schema.GroupKind, 0, len(formats))
	for _, f := range formats {
		kinds = append(kinds, schema.GroupKind{Group: f.group, Kind: f.kind})
	}
	return kinds
}

// A source is a document on its way to being a profile.
type source struct {
	*HardwareProfile
	format   format
	errs     field.ErrorList
	warnings []string

	spellings *spellings
}

func (s *source) warn(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

// legacySpec holds the fields of both legacy kinds.
type legacySpec struct {
	DisplayName  string              `json:"displayName"`
	Description  string              `json:"description"`
	Enabled      *bool               `json:"enabled"`
	Identifier   corev1.ResourceName `json:"identifier"`
	Identifiers  []Identifier        `json:"identifiers"`
	NodeSelector map[string]string   `json:"nodeSelector"`
	Tolerations  []corev1.Toleration `json:"tolerations"`
}

// read converts obj to our format. It fails only if obj is no profile at all.
func read(obj runtime.Object) (*source, error) {
	if nilness.IsNil(obj) {
		return nil, errors.New("the profile is nil")
	}
	switch obj := obj.(type) {
	case *HardwareProfile:
		return &source{HardwareProfile: obj.DeepCopy()}, nil
	case *unstructured.Unstructured:
		return readUnstructured(obj)
	}
	return nil, fmt.Errorf("a profile must be a *HardwareProfile or an *Unstructured, not a %T", obj)
}

func readUnstructured(obj *unstructured.Unstructured) (*source, error) {
	gvk := obj.GroupVersionKind()
	f := format(slices.Index(Kinds(), gvk.GroupKind()))
	if f < 0 {
		return nil, fmt.Errorf("kind %q of %q is not a hardware profile", obj.GetKind(), obj.GetAPIVersion())
	}
	s := &source{HardwareProfile: &HardwareProfile{}, format: f}
	if versions := formats[f].versions; !slices.Contains(versions, gvk.Version) {
		s.errs = append(s.errs, field.NotSupported(field.NewPath("apiVersion"), gvk.Version, versions))
	}
	s.errs = append(s.errs, decode.Value(obj.Object["metadata"], &s.ObjectMeta, field.NewPath("metadata"))...)
	s.strayAtRoot(obj.Object)

	spec := obj.Object["spec"]
	switch f {
	case native:
		s.decode(spec, &s.Spec)
	case openDataHub:
		s.decode(spec, &s.Spec)
		s.dropExtensions()
	default:
		var legacy legacySpec
		s.decode(spec, &legacy)
		fields, _ := spec.(map[string]any)
		s.convert(legacy, fields)
	}
	return s, nil
}

// decode fills into from the document's spec.
func (s *source) decode(spec, into any) {
	path := field.NewPath("spec")
	if spec == nil {
		s.errs = append(s.errs, field.Required(path, ""))
	}
	unknown, errs := decode.Strict(spec, into, path)
	s.errs = append(s.errs, errs...)
	fields, _ := spec.(map[string]any)
	if s.format == openDataHub && isBlank(fields["dra"]) {
		s.Spec.DRA = nil
	}
	for _, u := range unknown {
		s.stray(fields, u.Path, u.Name)
	}

	// Only the document tells a missing count from a 0.
	identifiers, _ := fields["identifiers"].([]any)
	for i, item := range identifiers {
		for _, name := range []string{"minCount", "defaultCount"} {
			if id, ok := item.(map[string]any); ok && id[name] == nil {
				s.errs = append(s.errs, field.Required(s.identifierPath(i, name), ""))
			}
		}
	}
}

// dropExtensions removes what Open Data Hub's schema lacks. Its API server
// would too, and a file must mean what it will mean in the cluster.
func (s *source) dropExtensions() {
	const why = "needs apiVersion " + APIVersion
	if s.Spec.Enabled != nil && !*s.Spec.Enabled {
		s.warn(`spec.enabled disables nothing in this API group: annotate the profile with %s: "true"`,
			disabledAnnotation)
	}
	s.Spec.Enabled = nil
	if s.Spec.Accelerator != nil {
		s.refuseField(field.NewPath("spec", "accelerator"), why)
		s.Spec.Accelerator = nil
	}
	if node := s.Spec.nodeRules(); node.NodeAffinity != nil {
		s.refuseField(s.nodePath().Child("nodeAffinity"), why)
		node.NodeAffinity = nil
	}
}

func (s *source) convert(legacy legacySpec, spec map[string]any) {
	node := &NodeRules{NodeSelector: legacy.NodeSelector, Tolerations: legacy.Tolerations}
	s.Spec = Spec{
		DisplayName: legacy.DisplayName,
		Description: legacy.Description,
		Enabled:     legacy.Enabled,
		Identifiers: legacy.Identifiers,
		Scheduling:  &Scheduling{Type: ByNode, Node: node},
	}
	stray := func(name string, present bool) {
		if present {
			s.stray(spec, field.NewPath("spec", name), name)
		}
	}
	if s.format == legacyHardware {
		stray("identifier", legacy.Identifier != "")
		return
	}
	stray("identifiers", legacy.Identifiers != nil)
	stray("nodeSelector", legacy.NodeSelector != nil)
	node.NodeSelector = nil
	s.Spec.Identifiers = []Identifier{oneOrMore(legacy.Identifier)}
}

// oneOrMore is the identifier of an accelerator for which no counts are given.
func oneOrMore(name corev1.ResourceName) Identifier {
	one := *resource.NewQuantity(1, resource.DecimalSI)
	return Identifier{Identifier: name, ResourceType: Accelerator, MinCount: one, DefaultCount: one}
}

// readAnnotations moves what Open Data Hub says in annotations into the spec.
func (s *source) readAnnotations() {
	s.TypeMeta = metav1.TypeMeta{APIVersion: APIVersion, Kind: Kind}
	pick := func(text *string, annotation string) {
		// In Open Data Hub's format the annotation is the field, and the text a leftover.
		if value := s.Annotations[annotation]; value != "" && (*text == "" || s.format == openDataHub) {
			*text = value
		}
	}
	pick(&s.Spec.DisplayName, displayNameAnnotation)
	pick(&s.Spec.Description, descriptionAnnotation)
	if value, ok := s.Annotations[disabledAnnotation]; ok && value != "false" {
		s.Spec.Enabled = new(false)
	}
}

// identifierPath and nodePath give paths as the user's document has them.

func (s *source) identifierPath(i int, name string) *field.Path {
	if s.format == legacyAccelerator {
		return field.NewPath("spec", name)
	}
	return field.NewPath("spec", "identifiers").Index(i).Child(name)
}

func (s *source) nodePath() *field.Path {
	if s.format >= legacyHardware {
		return field.NewPath("spec")
	}
	return field.NewPath("spec", "scheduling", "node")
}

// nodeRules returns the node rules, or empty ones.
func (s *Spec) nodeRules() *NodeRules {
	if s.Scheduling == nil || s.Scheduling.Node == nil {
		return &NodeRules{}
	}
	return s.Scheduling.Node
}
