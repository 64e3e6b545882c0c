package profile

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/accel"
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

	// A record with any of these is of version 2.
	ClaimTemplate string `json:"claimTemplate,omitempty"`
	// These are set where the need is written in a cluster's dialects. Digests then stand for Required in JSON.
	Need     *accel.Need `json:"need,omitempty"`
	Dialects []string    `json:"dialects,omitempty"`
	Digests  []string    `json:"digests,omitempty"`

	// The rest is set by compile.
	ending            string // of the text of a record: the above as its last field
	unstructuredTerms []any  // Required, which a need can make long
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
	termsPath := s.nodePath().Child("nodeAffinity", requiredField, termsField)
	if n := len(r.Required); n > maxTerms {
		s.errs = append(s.errs, field.TooMany(termsPath, n, maxTerms))
	}
	if r.Required.size() > maxTermsSize {
		s.errs = append(s.errs, field.TooLong(termsPath, nil, maxTermsSize))
	}
	for _, id := range s.Spec.Identifiers {
		r.Defaults[id.Identifier] = id.DefaultCount
	}
	if s.Spec.DRA != nil {
		r.ClaimTemplate = s.Spec.DRA.ResourceClaimTemplateName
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
// its resource to a document that neither lists nor claims an accelerator.
func (s *source) resolveNeed(pl platform, r *rules) {
	path := field.NewPath("spec", "accelerator")
	need, errs := pl.catalog.Select(*s.Spec.Accelerator, path)
	if len(errs) > 0 {
		s.errs = append(s.errs, errs...)
		return
	}
	if n := len(r.Required) * len(need.Terms); n > maxTerms {
		s.errs = append(s.errs, field.Forbidden(path, tooManyTerms(n)))
		return
	}
	s.spellings = newSpellings(pl.catalog, *s.Spec.Accelerator, r.Required, r)
	r.Required = andTerms(r.Required, need.Terms)
	r.Tolerations = append(r.Tolerations, need.Toleration)

	asked := s.Spec.Accelerator
	wholeDevices := len(asked.Models) > 0 || asked.MinMemory != "" || asked.MinArchitecture != ""
	listed := false
	for i, id := range s.Spec.Identifiers {
		listed = listed || id.ResourceType == Accelerator || id.Identifier == need.Resource
		known := pl.catalog.Resource(id.Identifier)
		if known.Kind == accel.Slice && wholeDevices {
			s.warn("%s is a slice or a share, but %s selects nodes with whole devices: "+
				"select the nodes by their labels instead", id.Identifier, path)
		}
		if known.IsDevice() && known.Vendor != "" && known.Vendor != need.Vendor {
			s.errs = append(s.errs, field.Invalid(s.identifierPath(i, "identifier"), string(id.Identifier),
				fmt.Sprintf("is a resource of %s, but %s asks for %s", known.Vendor, path, need.Vendor)))
		}
	}
	if !listed && s.Spec.DRA == nil {
		s.Spec.Identifiers = append(s.Spec.Identifiers, oneOrMore(need.Resource))
		s.nameIdentifiers(pl)
	}
}

// compile does once what every injection of r would repeat. Stored digests hash
// the ending, so its spelling must never change.
func (r *rules) compile() {
	r.unstructuredTerms = toUnstructured(r.Required)
	stored := *r
	if r.Dialects != nil {
		stored.Required, stored.Digests = nil, each(r.Required, termDigests)
	}
	text, _ := json.Marshal(&stored) // cannot fail: it holds only strings, integers and quantities
	r.ending = `,"profile":` + string(text) + "}"
}

func (r *rules) String() string { return qualified(r.Namespace, r.Name) }
