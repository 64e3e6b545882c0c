package profile

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/workload"
)

// A podClaim is the devices that a pod asks for in one place.
type podClaim struct {
	path     *field.Path
	source   string // in words
	requests []deviceRequest
}

// claimedDevices are the accelerators of one identifier that a pod's claims may take.
type claimedDevices struct {
	count   int64
	sources []string
	path    *field.Path // of the first claim
}

// checkClaims holds the accelerators that a pod claims, together with those
// that it requests, to the profile's list and its maximum.
func (in *injection) checkClaims(set *workload.PodSet, namespace string) {
	p := in.profile
	if len(p.accelerators) == 0 {
		return
	}
	totals, _ := resources.Requests(set.Declared) // one that is malformed is refused on its own
	claimed := map[corev1.ResourceName]*claimedDevices{}
	claims := slices.Concat(in.claimsOf(set, namespace), p.classRequests(set, totals))
	if !set.Auxiliary {
		claims = append(claims, in.obj.kserveClaim()...)
	}
	for _, claim := range claims {
		for _, request := range claim.requests {
			in.countRequest(claim, request, claimed)
		}
	}
	for _, id := range p.doc.Spec.Identifiers {
		devices := claimed[id.Identifier]
		if devices == nil {
			continue
		}
		requested, _ := totals.Get(id.Identifier)
		if total := quantity.Add(requested, min(devices.count, maxClaimed)*1000); id.exceeds(total) {
			sources := devices.sources
			if requested > 0 {
				const format = "%d as a resource of its containers (where they name none, the profile adds its default)"
				sources = append(sources, fmt.Sprintf(format, requested/1000))
			}
			in.refuse(refusal(OriginBounds, devices.path, fmt.Sprint(total/1000),
				"the pod's %s with its claims is above the maximum: profile %s allows %s, and the pod takes %s",
				id.Identifier, p, id.Range(), strings.Join(sources, " and ")))
		}
	}
}

// maxClaimed keeps a count of devices from overflowing in thousandths.
const maxClaimed = 1 << 50

// countRequest adds the most that a request may take of each identifier.
func (in *injection) countRequest(claim podClaim, r deviceRequest, claimed map[corev1.ResourceName]*claimedDevices) {
	p := in.profile
	most := map[corev1.ResourceName]deviceCount{}
	for _, alternative := range r {
		name := in.acceleratorOf(alternative)
		id := p.identifierOf(name)
		switch {
		case name == "":
		case id == "":
			in.refuse(refusal(OriginBounds, claim.path, field.OmitValueType{},
				"%s asks for devices of the class %s, and profile %s allows no accelerator but %s",
				claim.source, alternative.class, p, strings.Join(p.accelerators, " and ")))
		case alternative.count > most[id].count:
			most[id] = alternative
		}
	}
	for _, id := range slices.Sorted(maps.Keys(most)) {
		if claimed[id] == nil {
			claimed[id] = &claimedDevices{path: claim.path}
		}
		devices, amount := claimed[id], fmt.Sprint(most[id].count)
		if most[id].all {
			amount = "all of a node's, up to " + amount + ","
		}
		devices.count = quantity.Add(devices.count, most[id].count)
		devices.sources = append(devices.sources, amount+" by "+claim.source)
	}
}

// claimsOf returns the pod's claims as far as they were supplied, and warns of the others.
func (in *injection) claimsOf(set *workload.PodSet, namespace string) (claims []podClaim) {
	shared := map[claimRef]bool{}
	for i, c := range set.Declared.ResourceClaims {
		var ref claimRef
		switch {
		case c.ResourceClaimTemplateName != nil:
			ref = claimRef{templateKind, namespace, *c.ResourceClaimTemplateName}
		case c.ResourceClaimName != nil:
			ref = claimRef{claimKind, namespace, *c.ResourceClaimName}
		}
		if ref.name == "" || shared[ref] {
			continue
		}
		shared[ref] = ref.kind == claimKind
		source := in.set.claimSource(ref)
		if source == nil {
			in.warnUncounted(ref)
			continue
		}
		path := inPod(set, "spec.resourceClaims[%d]", i)
		if isProfilesClaim(c) && in.rules.ClaimTemplate != "" {
			path = annotationPath(NameAnnotation) // the user's object lacks that claim
		}
		claims = append(claims, podClaim{path, ref.String(), source.requests})
	}
	return claims
}

// classRequests returns the extended resources that name a device class, which the scheduler turns into a claim.
func (p *Profile) classRequests(set *workload.PodSet, totals resources.List) (claims []podClaim) {
	for _, total := range totals {
		class, namesClass := strings.CutPrefix(string(total.Name), resourcev1.ResourceDeviceClassPrefix)
		if _, listed := p.rules.Defaults[total.Name]; namesClass && !listed && total.Milli > 0 {
			request := deviceRequest{{class: class, count: total.Milli / 1000}}
			path := inPod(set, "spec.containers")
			claims = append(claims, podClaim{path, string(total.Name), []deviceRequest{request}})
		}
	}
	return claims
}

// acceleratorOf returns the resource name of some devices, or "" if they are not known to be accelerators.
func (in *injection) acceleratorOf(d deviceCount) corev1.ResourceName {
	p, ref := in.profile, claimRef{kind: classKind, name: d.class}
	if class := in.set.claimSource(ref); class != nil {
		names := slices.Concat(class.names, d.names, []corev1.ResourceName{resourceOf(d.class)})
		if i := slices.IndexFunc(names, p.isAccelerator); i >= 0 {
			return names[i]
		}
		return ""
	}
	// Without the class, only the name of a known driver is certain.
	for _, name := range slices.Concat([]corev1.ResourceName{resourceOf(d.class)}, d.names) {
		if p.platform.catalog.Resource(name).IsDevice() || p.identifierOf(name) != "" {
			return name
		}
	}
	isChannel := strings.HasPrefix(d.class, "compute-domain-")
	if !isChannel && p.platform.catalog.DeviceClass(d.class).Kind != accel.Network {
		in.warnUncounted(ref)
	}
	return ""
}

// identifierOf returns p's accelerator that the devices of a resource name count as, or "".
func (p *Profile) identifierOf(name corev1.ResourceName) corev1.ResourceName {
	if name == "" || slices.Contains(p.accelerators, string(name)) {
		return name
	}
	domain, local, _ := strings.Cut(string(name), "/")
	for _, id := range p.accelerators {
		isVariant := strings.HasPrefix(id, strings.TrimSuffix(string(name), "*")) // as nvidia.com/gpu.shared is
		isOfDriver := strings.HasPrefix(id, local+"."+domain+"/")                 // as gpu.intel.com/xe is
		if isVariant || isOfDriver {
			return corev1.ResourceName(id)
		}
	}
	return ""
}

func (in *injection) warnUncounted(ref claimRef) {
	warning := fmt.Sprintf("%s was not supplied, so its devices are not counted against profile %s", ref, in.rules)
	if !slices.Contains(in.warnings, warning) {
		in.warnings = append(in.warnings, warning)
	}
}

// asksForDevices reports whether a pod has a claim, or an extended resource that stands for one.
func asksForDevices(set workload.PodSet) bool {
	namesClass := func(c corev1.Container) bool {
		for name := range c.Resources.Limits {
			if strings.HasPrefix(string(name), resourcev1.ResourceDeviceClassPrefix) {
				return true
			}
		}
		return false
	}
	pod := set.Declared
	return len(pod.ResourceClaims) > 0 ||
		slices.ContainsFunc(pod.Containers, namesClass) || slices.ContainsFunc(pod.InitContainers, namesClass)
}

// kserveDRA starts the annotations from which KServe makes a claim for each pod of an LLMInferenceService.
const kserveDRA = "serving.kserve.io/exp-dra-"

// kserveClaim returns that claim, if o asks for it.
func (o *object) kserveClaim() []podClaim {
	class, _ := o.annotations()[kserveDRA+"device-class"].(string)
	if class == "" || o.kind.Kind != "LLMInferenceService" {
		return nil
	}
	written, _ := o.annotations()[kserveDRA+"device-count"].(string)
	count, _ := strconv.ParseInt(strings.TrimSpace(written), 10, 64) // KServe refuses any other text
	request := deviceRequest{{class: strings.TrimSpace(class), count: max(count, 1)}}
	return []podClaim{{annotationPath(kserveDRA + "device-class"), "KServe's claim", []deviceRequest{request}}}
}
