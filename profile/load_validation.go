package profile

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

// maxItems is the most identifiers, tolerations or preferred terms in a profile.
const maxItems = 256

// validate adds every problem of the document to those found in decoding it.
func (s *source) validate() {
	undecoded := map[string]bool{}
	for _, err := range s.errs {
		undecoded[err.Field] = true
	}
	// A field that could not be decoded is zero, which is no second problem.
	errs := slices.Concat(s.validateNames(), s.validateIdentifiers(undecoded), s.validateDRA(), s.validateScheduling())
	s.errs = append(s.errs, slices.DeleteFunc(errs, func(err *field.Error) bool { return undecoded[err.Field] })...)
}

func (s *source) validateNames() field.ErrorList {
	path := field.NewPath("metadata")
	if s.Name == "" {
		return field.ErrorList{field.Required(path.Child("name"), "")}
	}
	errs := invalidFor(path.Child("name"), s.Name, apivalidation.NameIsDNSSubdomain(s.Name, false))
	if s.Namespace != "" {
		reasons := apivalidation.ValidateNamespaceName(s.Namespace, false)
		errs = append(errs, invalidFor(path.Child("namespace"), s.Namespace, reasons)...)
	}
	return errs
}

func invalidFor(path *field.Path, value string, reasons []string) field.ErrorList {
	return each(reasons, func(reason string) *field.Error { return field.Invalid(path, value, reason) })
}

func (s *source) validateIdentifiers(undecoded map[string]bool) field.ErrorList {
	if n := len(s.Spec.Identifiers); n > maxItems {
		s.Spec.Identifiers = nil
		return field.ErrorList{field.TooMany(field.NewPath("spec", "identifiers"), n, maxItems)}
	}
	var errs field.ErrorList
	seen := map[corev1.ResourceName]bool{}
	for i, id := range s.Spec.Identifiers {
		at := func(name string) *field.Path { return s.identifierPath(i, name) }
		switch {
		case id.Identifier == "":
			errs = append(errs, field.Required(at("identifier"), ""))
		case seen[id.Identifier]:
			errs = append(errs, field.Duplicate(at("identifier"), string(id.Identifier)))
		default:
			reasons := refusals(id.Identifier, resource.Quantity{})
			errs = append(errs, invalidFor(at("identifier"), string(id.Identifier), reasons)...)
		}
		seen[id.Identifier] = true
		if types := resourceTypes(); id.ResourceType != "" && !slices.Contains(types, id.ResourceType) {
			errs = append(errs, field.NotSupported(at("resourceType"), string(id.ResourceType), types))
		}
		errs = append(errs, validateCounts(id, at, undecoded)...)
		if means, meant := resources.WrongUnit(id.Identifier, id.DefaultCount); means != "" {
			s.warn("%s: %s; write the unit that was meant, such as %s", at("defaultCount"), means, meant)
		}
	}
	return errs
}

func resourceTypes() []ResourceType { return []ResourceType{CPU, Memory, Accelerator, Other} }

// validateCounts checks each count, and that none is below one before it.
func validateCounts(id Identifier, at func(string) *field.Path, undecoded map[string]bool) field.ErrorList {
	type count struct {
		name  string
		value *resource.Quantity
	}
	var errs field.ErrorList
	var greatest count
	ofName := refusals(id.Identifier, resource.Quantity{})
	counts := []count{{"minCount", &id.MinCount}, {"defaultCount", &id.DefaultCount}, {"maxCount", id.MaxCount}}
	for _, c := range counts {
		path := at(c.name)
		if c.value == nil || undecoded[path.String()] {
			continue
		}
		if _, err := quantity.Milli(*c.value); err != nil {
			errs = append(errs, field.Invalid(path, field.OmitValueType{}, err.Error()))
			continue
		}
		if len(ofName) == 0 {
			errs = append(errs, invalidFor(path, c.value.String(), refusals(id.Identifier, *c.value))...)
		}
		if greatest.value != nil && milli(*c.value) < milli(*greatest.value) {
			detail := fmt.Sprintf("must be at least %s, which is %s", greatest.name, greatest.value)
			errs = append(errs, field.Invalid(path, c.value.String(), detail))
		} else {
			greatest = c
		}
	}
	return errs
}

// refusals returns the API server's reasons against a container with this limit.
func refusals(name corev1.ResourceName, q resource.Quantity) []string {
	var reasons []string
	// Huge pages are valid only together with cpu or memory.
	for _, err := range admission.Validate(standIn(corev1.ResourceList{corev1.ResourceCPU: {}, name: q})) {
		if !slices.Contains(reasons, err.Detail) {
			reasons = append(reasons, err.Detail)
		}
	}
	return reasons
}

func (s *source) validateDRA() field.ErrorList {
	if s.Spec.DRA == nil {
		return nil
	}
	path, name := field.NewPath("spec", "dra", "resourceClaimTemplateName"), s.Spec.DRA.ResourceClaimTemplateName
	if name == "" {
		return field.ErrorList{field.Required(path, "")}
	}
	return invalidFor(path, name, validation.IsDNS1123Subdomain(name))
}

func (s *source) validateScheduling() field.ErrorList {
	scheduling, path := s.Spec.Scheduling, field.NewPath("spec", "scheduling")
	if scheduling == nil {
		return nil
	}
	errs := s.validateNodeRules()
	switch types := []SchedulingType{ByNode, ByQueue}; scheduling.Type {
	case ByNode:
		if scheduling.Kueue != nil {
			errs = append(errs, field.Forbidden(path.Child("kueue"), "needs type Queue"))
		} else if scheduling.Node == nil {
			errs = append(errs, field.Required(path.Child("node"), "the type is Node"))
		}
	case ByQueue:
		const why = "in a profile of type Queue, the queue picks the nodes"
		if scheduling.Node != nil {
			errs = append(errs, field.Forbidden(path.Child("node"), why))
		}
		if s.Spec.Accelerator != nil {
			errs = append(errs, field.Forbidden(field.NewPath("spec", "accelerator"), why))
		}
		errs = append(errs, validateKueue(scheduling.Kueue, path.Child("kueue"))...)
	default:
		errs = append(errs, field.NotSupported(path.Child("type"), string(scheduling.Type), types))
	}
	return errs
}

// validateKueue checks names that become the values of labels.
func validateKueue(k *Kueue, path *field.Path) field.ErrorList {
	if k == nil || k.LocalQueueName == "" {
		return field.ErrorList{field.Required(path.Child("localQueueName"), "the type is Queue")}
	}
	reasons := validation.IsValidLabelValue(k.LocalQueueName)
	if len(reasons) == 0 {
		reasons = validation.IsDNS1123Subdomain(k.LocalQueueName) // or no queue could have the name
	}
	return slices.Concat(
		invalidFor(path.Child("localQueueName"), k.LocalQueueName, reasons),
		invalidFor(path.Child("priorityClass"), k.PriorityClass, validation.IsValidLabelValue(k.PriorityClass)))
}

// validateNodeRules puts the rules in a pod, and asks what the API server would say.
func (s *source) validateNodeRules() field.ErrorList {
	node, path := s.Spec.nodeRules(), s.nodePath()
	if n := len(node.Tolerations); n > maxItems {
		return field.ErrorList{field.TooMany(path.Child("tolerations"), n, maxItems)}
	}
	pod := standIn(nil)
	pod.Spec.NodeSelector, pod.Spec.Tolerations = node.NodeSelector, node.Tolerations
	pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: node.NodeAffinity}
	errs := admission.Validate(pod)
	for _, err := range errs {
		err.Field = path.String() + strings.TrimPrefix(strings.TrimPrefix(err.Field, "spec"), ".affinity")
	}

	path = path.Child("nodeAffinity")
	if n := len(preferredTerms(&pod.Spec)); n > maxItems {
		errs = append(errs, field.TooMany(path.Child(preferredField), n, maxItems))
	}
	for i, term := range requiredTerms(&pod.Spec) {
		if isEmpty(term) {
			termPath := path.Child(requiredField, termsField).Index(i)
			errs = append(errs, field.Required(termPath, "an empty term matches no node"))
		}
	}
	return errs
}
