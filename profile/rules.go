package profile

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/decode"
)

const (
	queueLabel    = "kueue.x-k8s.io/queue-name"
	priorityLabel = "kueue.x-k8s.io/priority-class"
)

// rules are what one version of a profile injects. The record stores them, so
// that a workload can keep that version after the profile has changed or gone.
type rules struct {
	Namespace    string                           `json:"namespace,omitempty"`
	Name         string                           `json:"name"`
	Defaults     corev1.ResourceList              `json:"defaults,omitempty"`
	NodeSelector map[string]string                `json:"nodeSelector,omitempty"`
	Tolerations  []corev1.Toleration              `json:"tolerations,omitempty"`
	Required     packedTerms                      `json:"required,omitempty"`
	Preferred    []corev1.PreferredSchedulingTerm `json:"preferred,omitempty"`
	Labels       map[string]string                `json:"labels,omitempty"`

	// The rest is set by compile.
	ending    string // of the text of a record: the above as its last field
	defaults  []amount
	amounts   pairs // the defaults again
	selector  pairs
	termsSize int
	raw       struct{ tolerations, required, preferred []stamp } // the lists, unstructured
	objects   map[pairs]stamp                                    // of amounts and selector
}

// An amount is a quantity of one resource, in the forms that injection needs.
type amount struct {
	name  corev1.ResourceName
	milli int64
	text  string
}

func amountOf(name corev1.ResourceName, q resource.Quantity) amount {
	return amount{name: name, milli: milli(q), text: q.String()}
}

// resolve works out the rules of the document.
func (s *source) resolve(pl platform) *rules {
	node := s.Spec.nodeRules()
	r := &rules{
		Namespace: s.Namespace, Name: s.Name, Defaults: corev1.ResourceList{},
		NodeSelector: node.NodeSelector, Tolerations: slices.Clone(node.Tolerations),
	}
	pod := &corev1.PodSpec{Affinity: &corev1.Affinity{NodeAffinity: node.NodeAffinity}}
	r.Required, r.Preferred = requiredTerms(pod), preferredTerms(pod)
	if s.Spec.Accelerator != nil {
		s.resolveNeed(pl, r)
	}
	if n := len(r.Required); n > maxTerms {
		s.errs = append(s.errs, field.TooMany(s.nodePath().Child("nodeAffinity", requiredField, termsField), n, maxTerms))
	}
	if r.Required.size() > maxTermsSize {
		s.errs = append(s.errs, field.TooLong(s.nodePath().Child("nodeAffinity", requiredField, termsField), nil, maxTermsSize))
	}
	for _, id := range s.Spec.Identifiers {
		r.Defaults[id.Identifier] = id.DefaultCount
	}
	if s.Spec.Scheduling != nil && s.Spec.Scheduling.Kueue != nil {
		kueue := s.Spec.Scheduling.Kueue
		r.Labels = map[string]string{queueLabel: kueue.LocalQueueName}
		// Open Data Hub's dashboard stores "None" for no class.
		if kueue.PriorityClass != "" && kueue.PriorityClass != "None" {
			r.Labels[priorityLabel] = kueue.PriorityClass
		}
	}
	return r
}

// resolveNeed adds the terms and the toleration of spec.accelerator to r, and
// its resource to a document that lists no accelerator.
func (s *source) resolveNeed(pl platform, r *rules) {
	path := field.NewPath("spec", "accelerator")
	need, errs := pl.catalog.Select(*s.Spec.Accelerator, path)
	if s.errs = append(s.errs, errs...); len(errs) > 0 {
		return
	}
	if n := len(r.Required) * len(need.Terms); n > maxTerms {
		s.errs = append(s.errs, field.Forbidden(path, tooManyTerms(n)))
		return
	}
	r.Required = andTerms(r.Required, need.Terms)
	r.Tolerations = append(r.Tolerations, need.Toleration)

	listed := false
	for i, id := range s.Spec.Identifiers {
		listed = listed || id.ResourceType == Accelerator || id.Identifier == need.Resource
		known := pl.catalog.Resource(id.Identifier)
		if n := s.Spec.Accelerator; known.Kind == accel.Slice && (len(n.Models) > 0 || n.MinMemory+n.MinArchitecture != "") {
			s.warnings = append(s.warnings, fmt.Sprintf("%s is a slice or a share, but %s selects nodes with whole devices: "+
				"select the nodes by their labels instead", id.Identifier, path))
		}
		if known.IsDevice() && known.Vendor != "" && known.Vendor != need.Vendor {
			s.errs = append(s.errs, field.Invalid(s.identifierPath(i, "identifier"), string(id.Identifier),
				fmt.Sprintf("is a resource of %s, but %s asks for %s", known.Vendor, path, need.Vendor)))
		}
	}
	if !listed {
		s.Spec.Identifiers = append(s.Spec.Identifiers, oneOrMore(need.Resource))
		s.nameIdentifiers(pl)
	}
}

// compile does once what every injection of r would otherwise repeat.
func (r *rules) compile() error {
	if r.ending != "" {
		return nil
	}
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	r.ending = `,"profile":` + string(text) + "}"
	if text, err = json.Marshal(map[string]any{"tolerations": r.Tolerations, "required": []term(r.Required), "preferred": r.Preferred}); err != nil {
		return err
	}
	raw, err := decode.Object(text)
	if err != nil {
		return err
	}
	r.raw.tolerations, r.raw.required, r.raw.preferred = stampsOf(raw["tolerations"]), stampsOf(raw["required"]), stampsOf(raw["preferred"])
	r.selector, r.termsSize = pairsOf(r.NodeSelector), r.Required.size()
	for _, name := range slices.Sorted(maps.Keys(r.Defaults)) {
		a := amountOf(name, r.Defaults[name])
		r.defaults, r.amounts = append(r.defaults, a), r.amounts.with(string(name), a.text)
	}
	r.objects = map[pairs]stamp{r.amounts: stampOf(r.amounts.object()), r.selector: stampOf(r.selector.object())}
	return nil
}

// object returns a new object of the values, which are mostly all of r's.
func (r *rules) object(values pairs) map[string]any {
	if whole := r.objects[values]; whole != nil {
		return whole()
	}
	return values.object()
}

func (r *rules) String() string { return qualified(r.Namespace, r.Name) }
