package explain

import (
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// requestOf returns a request of a claim, or the alternative "request/name".
func requestOf(claim *resourcev1.DeviceClaim, name string) resourcev1.DeviceSubRequest {
	parent, child, _ := strings.Cut(name, "/")
	for i := range claim.Requests {
		for _, r := range admission.Alternatives(&claim.Requests[i]) {
			if claim.Requests[i].Name == parent && r.Name == child {
				return r
			}
		}
	}
	return resourcev1.DeviceSubRequest{}
}

// setRequest is the inverse of [requestOf].
func setRequest(claim *resourcev1.DeviceClaim, name string, to resourcev1.DeviceSubRequest) {
	parent, child, _ := strings.Cut(name, "/")
	for _, request := range claim.Requests {
		isChild := func(r resourcev1.DeviceSubRequest) bool { return r.Name == child }
		i := slices.IndexFunc(request.FirstAvailable, isChild)
		switch r := request.Exactly; {
		case request.Name != parent:
		case r != nil:
			r.DeviceClassName, r.Count = to.DeviceClassName, to.Count
			r.Selectors, r.Tolerations = to.Selectors, to.Tolerations
		case i >= 0:
			request.FirstAvailable[i] = to
		}
	}
}

func (d *diagnosis) template(name string, devices resourcev1.DeviceClaim) *resourcev1.ResourceClaimTemplate {
	template := new(resourcev1.ResourceClaimTemplate)
	template.Namespace, template.Name = d.object.Meta.Namespace, name
	template.Spec.Spec.Devices = devices
	return template
}

// editClaim changes what the ResourceClaim or the template of one of the pod's claims asks for.
func (d *diagnosis) editClaim(
	claim placement.DeviceClaim, cost int, sentence string, change func(*resourcev1.DeviceClaim),
) fix.Edit {
	devices := claim.Spec.DeepCopy()
	change(devices)
	return fix.Edit{Cost: cost, Text: d.whereToEdit(claim) + ", " + sentence, Draft: func(draft *simulate.Draft) {
		// One that is refused leaves the pods unplaced.
		if claim.Template != "" {
			_ = draft.Cluster.Set(d.template(claim.Template, *devices))
		}
		if claim.Claim != "" {
			edited := &resourcev1.ResourceClaim{Spec: resourcev1.ResourceClaimSpec{Devices: *devices}}
			edited.Namespace, edited.Name = d.object.Meta.Namespace, claim.Claim
			_ = draft.Cluster.Set(edited)
		}
	}}
}

func (d *diagnosis) whereToEdit(claim placement.DeviceClaim) string {
	if d.object.IsManaged(claim.Template) {
		return "in the annotations that ask for the devices"
	}
	key := live.Key{Kind: "ResourceClaimTemplate", Namespace: d.object.Meta.Namespace, Name: claim.Template}
	if claim.Template == "" {
		key.Kind, key.Name = "ResourceClaim", claim.Claim
	}
	if d.view.Live.Has(key) { // it is immutable
		return "create the " + key.Kind + " " + key.Name + " again and, in it"
	}
	return "in the " + key.Kind + " " + key.Name
}

func (d *diagnosis) editRequest(
	claim placement.DeviceClaim, name string, cost int, sentence string, change func(*resourcev1.DeviceSubRequest),
) fix.Edit {
	if len(claim.Requests) > 1 {
		sentence = "for the request " + name + ", " + sentence
	}
	return d.editClaim(claim, cost, sentence, func(devices *resourcev1.DeviceClaim) {
		r := requestOf(devices, name)
		change(&r)
		setRequest(devices, name, r)
	})
}
