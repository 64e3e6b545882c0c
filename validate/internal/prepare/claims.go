package prepare

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// The kinds whose controllers make ResourceClaimTemplates.
var (
	computeDomainKind = schema.GroupKind{Group: "resource.nvidia.com", Kind: "ComputeDomain"}
	llmServiceKind    = schema.GroupKind{Group: "serving.kserve.io", Kind: "LLMInferenceService"}
)

// shareDevices gives the view the claims, templates and classes among the inputs, and the templates that
// their controllers make. It comes last, as a namespace among the inputs may allow a claim.
func shareDevices(view *state.View, inputs []Input) {
	for i := range inputs {
		switch in := &inputs[i]; {
		case in.ID.IsAboutDevices():
			in.share(view)
		case in.ID.Kind == computeDomainKind:
			in.faults.add(in.shareChannel(view))
		case in.ID.Kind == llmServiceKind:
			in.faults.add(in.shareManagedClaim(view))
		}
	}
}

// decodeInto returns those of the input's fields that a struct has.
func decodeInto[T any](in *Input) (fields T, err error) {
	obj, err := state.Decoded(state.ObjectOf(in.Document))
	if err != nil {
		return fields, err
	}
	content, err := live.Content(obj)
	if err != nil {
		return fields, err
	}
	return fields, decode.Value(content, &fields, nil).ToAggregate()
}

// shareChannel adds the template that NVIDIA's driver makes for a ComputeDomain.
func (in *Input) shareChannel(view *state.View) error {
	domain, err := decodeInto[struct {
		Spec struct {
			Channel struct {
				Template metav1.ObjectMeta `json:"resourceClaimTemplate"`
			} `json:"channel"`
		} `json:"spec"`
	}](in)
	name := domain.Spec.Channel.Template.Name
	if err != nil || name == "" {
		return err
	}
	template := new(resourcev1.ResourceClaimTemplate)
	template.Namespace, template.Name = in.ID.Namespace, name
	channel := &resourcev1.ExactDeviceRequest{DeviceClassName: "compute-domain-default-channel.nvidia.com"}
	template.Spec.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "channel", Exactly: channel}}
	return view.AddTemplate(template)
}

// shareManagedClaim adds the template that a workload's controller makes, if it makes one.
func (in *Input) shareManagedClaim(view *state.View) error {
	w, err := view.Reader.Read(state.ObjectOf(in.Document), view.Namespace)
	isSound := err == nil && len(w.Refusals) == 0 // other faults are reported when it is read again
	if !isSound || w.ManagedClaim == nil {
		return nil
	}
	errs := view.ValidateDevices(&w.ManagedClaim.Template)
	for _, err := range errs {
		err.Field = w.ManagedClaim.SelectorsPath.String()
	}
	if len(errs) > 0 {
		return errs.ToAggregate()
	}
	return view.AddTemplate(&w.ManagedClaim.Template)
}

// findClaimChange refuses a claim or a template that asks for other devices than the cluster's does.
func (o *Object) findClaimChange(view *state.View) {
	id := o.Input.ID
	var named corev1.PodResourceClaim
	path := "spec.devices"
	switch id.Row {
	case kinds.ResourceClaim:
		named.ResourceClaimName = &id.Name
	case kinds.ResourceClaimTemplate:
		named.ResourceClaimTemplateName, path = &id.Name, "spec.spec.devices"
	default:
		return
	}
	was, is := view.LivePolicies.DeviceClaim(id.Namespace, named), view.Policies.DeviceClaim(id.Namespace, named)
	if was == nil || o.Input.Replaced || equality.Semantic.DeepEqual(was, is) {
		return
	}
	written, _ := decodeInto[metav1.PartialObjectMetadata](o.Input) // it has been read in full
	o.Meta.Annotations = written.Annotations
	if !o.IsRecreated() {
		o.Update.Immutable = []ImmutableChange{{path, "the cluster's has other requests or constraints"}}
	}
}

// meetClaims counts the accelerators that a set's pod claims. No pod runs whose claim or template is refused.
func (o *Object) meetClaims(view *state.View, s *Set) {
	for _, named := range s.Written.Spec.ResourceClaims {
		o.refused = o.refused || view.IsRefused(o.Meta.Namespace, named)
		claim := view.Policies.DeviceClaim(o.Meta.Namespace, named)
		if claim == nil {
			continue
		}
		for class, count := range admission.DevicesByClass(claim) {
			if view.IsAcceleratorClass(class) {
				s.Claimed = quantity.Add(s.Claimed, count)
			}
		}
	}
}

// IsManaged reports whether a ResourceClaimTemplate is the one that the workload's controller makes.
func (o *Object) IsManaged(template string) bool {
	return o.Workload.ManagedClaim != nil && o.Workload.ManagedClaim.Template.Name == template
}

// ClaimPath returns the field of the object that asks for one of the resource claims of a set's pod.
func (o *Object) ClaimPath(s *Set, claim corev1.PodResourceClaim) string {
	if _, source := state.ClaimSource(claim); o.IsManaged(source) {
		return o.Workload.ManagedClaim.Path.String()
	}
	isNamed := func(own corev1.PodResourceClaim) bool { return own.Name == claim.Name }
	if i := slices.IndexFunc(s.Source.Declared.ResourceClaims, isNamed); i >= 0 {
		return s.Path(fmt.Sprintf("spec.resourceClaims[%d]", i))
	}
	return s.Path("spec.resourceClaims")
}

// hasSameClaims reports whether a running pod has the resource claims that are written.
// It may have more if the controller of a custom kind, or a profile that is not known, may have added them.
func (o *Object) hasSameClaims(s *Set, running []corev1.PodResourceClaim) bool {
	written := s.Written.Spec.ResourceClaims
	lacks := func(claim corev1.PodResourceClaim) bool {
		isSame := func(own corev1.PodResourceClaim) bool { return equality.Semantic.DeepEqual(claim, own) }
		return !slices.ContainsFunc(running, isSame)
	}
	mayHaveMore := o.Input.ID.Row == nil || o.ProfileUnknown
	return !slices.ContainsFunc(written, lacks) && (mayHaveMore || len(running) == len(written))
}
