package admission

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1beta2 "k8s.io/api/resource/v1beta2"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/resources"
)

// The origins of the errors of [Policies.ValidateDevices].
const (
	OriginDevices    = "devices"
	OriginExpression = "expression" // a selector that does not compile
)

// A deviceValidator checks the objects of dynamic resource allocation.
type deviceValidator struct {
	validator
	compile      func(expression string) error
	refusesAdmin bool // the namespace is known, and lacks the label for admin access
}

// ValidateDevices returns what the API server would refuse in a new ResourceClaim, ResourceClaimTemplate,
// DeviceClass or DeviceTaintRule, sorted by path. It finds nothing in other objects. The object may lack its defaults.
func (p *Policies) ValidateDevices(obj runtime.Object, compile func(expression string) error) field.ErrorList {
	v := deviceValidator{validator: validator{origin: OriginDevices}, compile: compile}
	switch o := obj.(type) {
	case *resourcev1.ResourceClaim:
		v.refusesAdmin = p.refusesAdminAccess(o.Namespace)
		v.claim(&o.Spec.Devices, specPath.Child("devices"))
	case *resourcev1.ResourceClaimTemplate:
		v.refusesAdmin = p.refusesAdminAccess(o.Namespace)
		v.labels(o.Spec.Labels, specPath.Child("metadata", "labels"))
		v.claim(&o.Spec.Spec.Devices, specPath.Child("spec", "devices"))
	case *resourcev1.DeviceClass:
		v.class(&o.Spec)
	case *resourcev1beta2.DeviceTaintRule:
		at, taint := specPath.Child("taint"), &o.Spec.Taint
		v.labelKey(at.Child("key"), taint.Key)
		v.labelValue(at.Child("value"), taint.Value)
		v.effect(at, resourcev1.DeviceTaintEffect(taint.Effect))
	}
	return v.sorted()
}

func (v *deviceValidator) atMost(at *field.Path, n, most int) {
	if n > most {
		v.add(field.Invalid(at, field.OmitValueType{}, fmt.Sprintf("must have at most %d items, not %d", most, n)))
	}
}

func (v *deviceValidator) class(spec *resourcev1.DeviceClassSpec) {
	v.selectors(spec.Selectors, specPath.Child("selectors"))
	for i, config := range spec.Config {
		v.opaque(config.Opaque, specPath.Child("config").Index(i).Child("opaque"))
	}
	if name := spec.ExtendedResourceName; name != nil && !resources.IsExtended(corev1.ResourceName(*name)) {
		v.invalid(specPath.Child("extendedResourceName"), *name,
			"must be a name with a domain, such as example.com/gpu")
	}
}

func (v *deviceValidator) claim(written *resourcev1.DeviceClaim, at *field.Path) {
	claim := defaultedClaim(written)
	v.atMost(at.Child("requests"), len(claim.Requests), resourcev1.DeviceRequestsMaxSize)
	v.atMost(at.Child("constraints"), len(claim.Constraints), resourcev1.DeviceConstraintsMaxSize)
	v.atMost(at.Child("config"), len(written.Config), resourcev1.DeviceConfigMaxSize)
	if len(v.errs) > 0 {
		return // and the work stays bounded
	}
	var names []string
	for i := range claim.Requests {
		names = v.request(&claim.Requests[i], at.Child("requests").Index(i), names)
	}
	for i, constraint := range claim.Constraints {
		at := at.Child("constraints").Index(i)
		v.references(constraint.Requests, at.Child("requests"), names)
		v.constraint(constraint, at)
	}
	for i, config := range written.Config {
		at := at.Child("config").Index(i)
		v.references(config.Requests, at.Child("requests"), names)
		v.opaque(config.Opaque, at.Child("opaque"))
	}
}

// request adds to names those by which constraints may refer to the request and its alternatives.
func (v *deviceValidator) request(request *resourcev1.DeviceRequest, at *field.Path, names []string) []string {
	declare := func(at *field.Path, parent, name string) {
		v.dnsLabel(at.Child("name"), name)
		if slices.Contains(names, parent+name) {
			v.add(field.Duplicate(at.Child("name"), name))
		}
		names = append(names, parent+name)
	}
	declare(at, "", request.Name)
	switch exact := request.Exactly; {
	case exact == nil && len(request.FirstAvailable) == 0:
		v.add(field.Required(at.Child("exactly"), "a request has either that or firstAvailable"))
	case exact != nil && len(request.FirstAvailable) > 0:
		v.add(field.Forbidden(at.Child("firstAvailable"), "a request has either that or one class of its own"))
	case exact != nil:
		v.alternative(Alternatives(request)[0], at.Child("exactly"))
		if exact.AdminAccess != nil && *exact.AdminAccess && v.refusesAdmin {
			const detail = "the namespace lacks the label " + resourcev1.DRAAdminNamespaceLabelKey + `: "true"`
			v.add(field.Forbidden(at.Child("exactly", "adminAccess"), detail))
		}
	case len(request.FirstAvailable) > resourcev1.FirstAvailableDeviceRequestMaxSize:
		v.atMost(at.Child("firstAvailable"), len(request.FirstAvailable), resourcev1.FirstAvailableDeviceRequestMaxSize)
	default:
		for i, alternative := range request.FirstAvailable {
			at := at.Child("firstAvailable").Index(i)
			declare(at, request.Name+"/", alternative.Name)
			v.alternative(alternative, at)
		}
	}
	return names
}

func (v *deviceValidator) alternative(r resourcev1.DeviceSubRequest, at *field.Path) {
	if r.DeviceClassName == "" {
		v.add(field.Required(at.Child("deviceClassName"), ""))
	} else {
		v.objectName(at.Child("deviceClassName"), r.DeviceClassName)
	}
	v.selectors(r.Selectors, at.Child("selectors"))
	const exactCount, all = resourcev1.DeviceAllocationModeExactCount, resourcev1.DeviceAllocationModeAll
	switch {
	case !oneOf(&v.validator, at.Child("allocationMode"), r.AllocationMode, all, exactCount):
	case r.AllocationMode == all && r.Count != 0:
		v.invalid(at.Child("count"), r.Count, "must be left out where allocationMode is All")
	case r.Count < 0:
		v.invalid(at.Child("count"), r.Count, "must be at least 1")
	}
	v.atMost(at.Child("tolerations"), len(r.Tolerations), resourcev1.DeviceTolerationsMaxLength)
	for i, t := range r.Tolerations {
		v.toleration(t, at.Child("tolerations").Index(i))
	}
}

func (v *deviceValidator) selectors(selectors []resourcev1.DeviceSelector, at *field.Path) {
	if len(selectors) > resourcev1.DeviceSelectorsMaxSize {
		v.atMost(at, len(selectors), resourcev1.DeviceSelectorsMaxSize)
		return
	}
	for i, selector := range selectors {
		at := at.Index(i).Child("cel")
		if selector.CEL == nil {
			v.add(field.Required(at, ""))
		} else if err := v.compile(selector.CEL.Expression); err != nil {
			fault := field.Invalid(at.Child("expression"), selector.CEL.Expression, err.Error())
			v.add(fault.WithOrigin(OriginExpression))
		}
	}
}

func (v *deviceValidator) toleration(t resourcev1.DeviceToleration, at *field.Path) {
	if t.Key != "" {
		v.labelKey(at.Child("key"), t.Key)
	}
	const equal, exists = resourcev1.DeviceTolerationOpEqual, resourcev1.DeviceTolerationOpExists
	switch {
	case !oneOf(&v.validator, at.Child("operator"), t.Operator, equal, exists):
	case t.Operator == equal:
		v.labelValue(at.Child("value"), t.Value)
	case t.Value != "":
		const detail = "must be empty where the operator is Exists"
		v.add(field.Invalid(at.Child("value"), t.Value, detail).WithOrigin(OriginValueWithExists))
	}
	if t.Effect != "" {
		v.effect(at, t.Effect)
	}
}

func (v *deviceValidator) effect(at *field.Path, effect resourcev1.DeviceTaintEffect) {
	oneOf(&v.validator, at.Child("effect"), effect,
		resourcev1.DeviceTaintEffectNoExecute, resourcev1.DeviceTaintEffectNoSchedule, resourcev1.DeviceTaintEffectNone)
}

func (v *deviceValidator) references(listed []string, at *field.Path, names []string) {
	if len(listed) > resourcev1.DeviceRequestsMaxSize {
		v.atMost(at, len(listed), resourcev1.DeviceRequestsMaxSize)
		return
	}
	for i, name := range listed {
		if !slices.Contains(names, name) {
			v.add(field.NotSupported(at.Index(i), name, names))
		} else if slices.Contains(listed[:i], name) {
			v.add(field.Duplicate(at.Index(i), name))
		}
	}
}

var attributeName = regexp.MustCompile(`^[A-Za-z_]\w{0,31}$`)

func (v *deviceValidator) constraint(c resourcev1.DeviceConstraint, at *field.Path) {
	name, fieldName := c.MatchAttribute, "matchAttribute"
	if name == nil {
		name, fieldName = c.DistinctAttribute, "distinctAttribute"
	}
	if name == nil {
		v.add(field.Required(at.Child("matchAttribute"), "a constraint has either that or distinctAttribute"))
		return
	}
	if domain, local, _ := strings.Cut(string(*name), "/"); !isDriverName(domain) || !attributeName.MatchString(local) {
		const detail = "must be a domain, a slash and an identifier, such as resource.kubernetes.io/pcieRoot"
		v.invalid(at.Child(fieldName), string(*name), detail)
	}
}

func isDriverName(name string) bool {
	return len(name) <= resourcev1.DriverNameMaxLength && len(validation.IsDNS1123Subdomain(strings.ToLower(name))) == 0
}

// opaque never quotes the parameters, which may hold anything.
func (v *deviceValidator) opaque(config *resourcev1.OpaqueDeviceConfiguration, at *field.Path) {
	if config == nil {
		v.add(field.Required(at, ""))
		return
	}
	if config.Driver == "" {
		v.add(field.Required(at.Child("driver"), ""))
	} else if !isDriverName(config.Driver) {
		v.invalid(at.Child("driver"), config.Driver, "must be a domain of at most 63 characters")
	}
	switch raw := bytes.TrimSpace(config.Parameters.Raw); {
	case config.Parameters.Object != nil:
	case len(raw) == 0:
		v.add(field.Required(at.Child("parameters"), ""))
	case raw[0] != '{' || len(raw) > resourcev1.OpaqueParametersMaxLength:
		v.invalid(at.Child("parameters"), field.OmitValueType{}, "must be an object of at most 10 KiB")
	}
}
