package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/workload"
)

const (
	recordVersion = 2 // the latest
	maxRecordSize = apivalidation.TotalAnnotationSizeLimitB
)

// A record is the content of [RecordAnnotation]. It is a stored format: every
// later release must read what this one writes. Readers ignore the fields that
// they do not know, so a change that they must not ignore takes a new version.
type record struct {
	Version int         `json:"version"`
	Kind    string      `json:"kind"` // of the object that it was made for, with its group
	Pinned  *pin        `json:"pinned,omitempty"`
	Edits   []podGroup  `json:"edits,omitempty"`
	Labels  []labelEdit `json:"labels,omitempty"`
	Profile *rules      `json:"profile,omitempty"`

	text string // that it was parsed from
}

// A pin says that we have set NamespaceAnnotation, to the profile's namespace.
type pin struct {
	Replaced string `json:"replaced,omitempty"`
}

// A podGroup is pod sets, next to each other, that were all edited alike.
type podGroup struct {
	Pods []site `json:"pods"`
	podEdits
}

// A site says where a pod set was edited.
type site struct {
	Name      string            `json:"name"`
	Resources workload.Location `json:"resources,omitzero"`
	Spec      workload.Location `json:"spec,omitzero"`
}

// podEdits are the changes to one pod set, in the order in which they were made.
type podEdits struct {
	Requests     *mapEdit                                  `json:"requests,omitempty"`
	Limits       *mapEdit                                  `json:"limits,omitempty"`
	NodeSelector *mapEdit                                  `json:"nodeSelector,omitempty"`
	Tolerations  *listEdit[corev1.Toleration]              `json:"tolerations,omitempty"`
	Required     *termsEdit                                `json:"required,omitempty"`
	Preferred    *listEdit[corev1.PreferredSchedulingTerm] `json:"preferred,omitempty"`

	PodClaim       *listEdit[corev1.PodResourceClaim] `json:"podClaim,omitempty"`
	ContainerClaim *listEdit[corev1.ResourceClaim]    `json:"containerClaim,omitempty"`
}

// within reports whether r has every item that e refers to.
func (e *podEdits) within(r *rules) bool {
	return e.Tolerations.within(r.Tolerations) && e.Preferred.within(r.Preferred) &&
		e.PodClaim.within(r.podClaim()) && e.ContainerClaim.within(r.containerClaim())
}

// recordVersion returns the least version that can hold r, so that earlier releases read all that they can.
func (r *rules) recordVersion() int {
	if r.ClaimTemplate != "" || r.Dialects != nil {
		return 2
	}
	return 1
}

type labelEdit struct {
	At workload.Location `json:"at"`
	mapEdit
}

func (r *record) add(at site, edits podEdits) {
	if n := len(r.Edits); n == 0 || !reflect.DeepEqual(r.Edits[n-1].podEdits, edits) {
		r.Edits = append(r.Edits, podGroup{podEdits: edits})
	}
	last := &r.Edits[len(r.Edits)-1]
	last.Pods = append(last.Pods, at)
}

// backward yields the edited pod sets, the last one first.
func (r *record) backward(yield func(site, *podEdits) bool) {
	for i := range slices.Backward(r.Edits) {
		for _, at := range slices.Backward(r.Edits[i].Pods) {
			if !yield(at, &r.Edits[i].podEdits) {
				return
			}
		}
	}
}

// filled reports whether r put resources into the main container of the set.
func (r *record) filled(set *workload.PodSet) bool {
	for pod := range r.backward {
		if pod.Name == set.Name && pod.Resources.Equal(set.Resources) {
			return true
		}
	}
	return false
}

// writeRecord stores r, whose rules are compiled, in o's annotation.
func (o *object) writeRecord(r record) error {
	ending := r.Profile.ending
	r.Profile = nil
	head, err := json.Marshal(r)
	if err != nil {
		return err
	}
	text := strings.TrimSuffix(string(head), "}") + ending
	if err := o.annotate(RecordAnnotation, text); err != nil {
		return err
	}
	// The API server limits the size of all the annotations together.
	total := 0
	for key, value := range o.annotations() {
		value, _ := value.(string)
		total += len(key) + len(value)
	}
	if total > maxRecordSize {
		return fmt.Errorf("with the %d bytes that record what is injected, "+
			"the annotations would take %d, and may take at most %d", len(text), total, maxRecordSize)
	}
	return nil
}

// readRecord returns nil and no error if o has none. The rules are not yet compiled.
func (o *object) readRecord() (*record, error) {
	text := o.record
	if text == "" {
		return nil, nil
	}
	if len(text) > maxRecordSize {
		return nil, fmt.Errorf("it is longer than %d bytes", maxRecordSize)
	}
	r := record{text: text}
	err := decode.JSON([]byte(text), &r)
	switch {
	case r.Version > recordVersion:
		return nil, fmt.Errorf("it has version %d, which takes a later release of hwfit", r.Version)
	case err != nil:
		return nil, err
	case r.Version < 1 || r.Profile == nil:
		return nil, errors.New("it lacks a version or a profile")
	}
	for name, q := range r.Profile.Defaults {
		if _, err := quantity.Milli(q); err != nil {
			return nil, fmt.Errorf("its default for %s %w", name, err)
		}
	}
	pods := 0
	for at, edits := range r.backward {
		pods++
		if pods > maxPodSets {
			return nil, errors.New("it has too many pods")
		}
		if !edits.within(r.Profile) {
			return nil, fmt.Errorf("pod %q refers to an item that its profile lacks", at.Name)
		}
	}
	if err := r.findTerms(o.Object); err != nil {
		return nil, err
	}
	return &r, nil
}

// takeBack undoes the edits of r, if any, except what the user has since changed or written.
func (s *Set) takeBack(o *object, r *record) {
	if r == nil {
		return
	}
	for _, edit := range slices.Backward(r.Labels) {
		edit.undo(o.Object, edit.At, sameText)
	}
	moved, manifests := s.movedResources(o, r), o.manifests()
	for pod, recorded := range r.backward {
		if at, ok := moved[pod.Name]; ok {
			pod.Resources = at
		}
		edits := *recorded
		if o.rewrote(recorded, pod.Resources) {
			edits.Requests, edits.Limits = nil, nil
		}
		for _, manifest := range manifests {
			edits = edits.without(manifest, pod, r.Profile)
		}
		edits.ContainerClaim.undo(o.Object, pod.Resources.Child(containerClaims), r.Profile.containerClaim(), alike)
		edits.PodClaim.undo(o.Object, pod.Spec.Child(podClaims), r.Profile.podClaim(), alike)
		edits.Preferred.undo(o.Object, preferredAt(pod.Spec), r.Profile.Preferred, samePreference)
		edits.Required.undo(o.Object, requiredAt(pod.Spec), r.Profile.Required)
		edits.Tolerations.undo(o.Object, pod.Spec.Child("tolerations"), r.Profile.Tolerations, sameToleration)
		edits.NodeSelector.undo(o.Object, pod.Spec.Child("nodeSelector"), sameText)
		edits.Limits.undo(o.Object, pod.Resources.Child(limits), sameQuantity)
		edits.Requests.undo(o.Object, pod.Resources.Child(requests), sameQuantity)
	}
}

// movedResources finds, by pod set, the resources that are no longer where r
// left them: the user renamed the container, or KServe rewrote sklearn to model.
func (s *Set) movedResources(o *object, r *record) map[string]workload.Location {
	lost := map[string]bool{}
	for pod := range r.backward {
		if _, ok := pod.Resources.Get(o.Object); !ok {
			lost[pod.Name] = true
		}
	}
	if len(lost) == 0 {
		return nil
	}
	w, errs := s.readPods(o)
	if len(errs) > 0 {
		return nil
	}
	moved := map[string]workload.Location{}
	for set := range modelPods(w) {
		if _, ok := set.Resources.Get(o.Object); ok && set.Main >= 0 && lost[set.Name] {
			moved[set.Name] = set.Resources
		}
	}
	return moved
}
