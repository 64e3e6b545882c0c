package admission

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/quantity"
)

// claimObjects is the entry of a quota that counts ResourceClaims.
const claimObjects corev1.ResourceName = "count/resourceclaims.resource.k8s.io"

// Alternatives returns the ways in which a request can be met, the preferred first.
// That of an exact request has no name.
func Alternatives(request *resourcev1.DeviceRequest) []resourcev1.DeviceSubRequest {
	r := request.Exactly
	if r == nil {
		return request.FirstAvailable
	}
	return []resourcev1.DeviceSubRequest{{
		DeviceClassName: r.DeviceClassName, Selectors: r.Selectors, AllocationMode: r.AllocationMode,
		Count: r.Count, Tolerations: r.Tolerations, Capacity: r.Capacity,
	}}
}

// DevicesByClass returns the most devices of each class that a claim can get, as quotas count them:
// 32 for a request for all, and of alternatives the largest count in each class.
func DevicesByClass(claim *resourcev1.DeviceClaim) map[string]int64 {
	devices := map[string]int64{}
	for i := range claim.Requests {
		most := map[string]int64{}
		for _, r := range Alternatives(&claim.Requests[i]) {
			count := max(r.Count, 1)
			if r.AllocationMode == resourcev1.DeviceAllocationModeAll {
				count = resourcev1.AllocationResultsMaxSize
			}
			most[r.DeviceClassName] = max(most[r.DeviceClassName], count)
		}
		for class, count := range most {
			devices[class] = quantity.Add(devices[class], count)
		}
	}
	return devices
}

// claimUsage is what some ResourceClaims count against quotas. It is never changed.
type claimUsage struct {
	claims int64
	// The devices of each class. Those that stand for a pod's extended resources are apart,
	// as the pod's own requests count under the names of those.
	devices, forResources map[string]int64
}

// usageOfClaim returns that of one ResourceClaim.
func usageOfClaim(claim *resourcev1.ResourceClaim) claimUsage {
	if claim.Annotations[resourcev1.ExtendedResourceClaimAnnotation] == "true" {
		return claimUsage{claims: 1, forResources: DevicesByClass(&claim.Spec.Devices)}
	}
	return claimUsage{claims: 1, devices: DevicesByClass(&claim.Spec.Devices)}
}

// ResourceClaim returns a ResourceClaim.
func ResourceClaim(claim *resourcev1.ResourceClaim) Object {
	o := Counted(kinds.ResourceClaim.GroupKind(), claim.Name)
	o.devices = usageOfClaim(claim)
	if owner := metav1.GetControllerOfNoCopy(claim); owner != nil && owner.Kind == "Pod" {
		o.pod = owner.Name
	}
	return o
}

// usageOfTemplates returns that of the claims which are made from some templates.
func (p *Policies) usageOfTemplates(namespace string, templates []string) (u claimUsage) {
	for _, name := range templates {
		u.claims++
		if claim := p.devices.templates.find(orDefault(namespace), name); claim != nil {
			u.devices = sumByClass(u.devices, DevicesByClass(claim))
		}
	}
	return u
}

func templatesOf(spec *corev1.PodSpec) (names []string) {
	for _, claim := range spec.ResourceClaims {
		if claim.ResourceClaimTemplateName != nil {
			names = append(names, *claim.ResourceClaimTemplateName)
		}
	}
	return names
}

// awaitsClaims reports whether any claims that are made for a pod are yet to come.
func awaitsClaims(pod *corev1.Pod) bool {
	status := &pod.Status
	return pod.Spec.NodeName == "" &&
		len(status.ResourceClaimStatuses) == 0 && status.ExtendedResourceClaimStatus == nil
}

// AwaitsClaims reports whether a pod of the cluster has passed the quotas, and its claims have yet to.
func (l *Ledger) AwaitsClaims(namespace, name string) bool {
	key := podName{orDefault(namespace), name}
	if len(l.policies.Quotas(namespace)) == 0 || l.released.At(key) || l.claimed.At(key) {
		return false
	}
	held := l.policies.live().pods.usageOf(key)
	if held == nil || !held.awaitsClaims || len(l.policies.live().objects.claimsOf(key)) > 0 {
		return false
	}
	return l.claimsOfNew(namespace, &held.usage).claims > 0
}

// MakeClaims charges the claims that a pod awaits, if the quotas have room for them.
func (l *Ledger) MakeClaims(pod *corev1.Pod) {
	if !l.AwaitsClaims(pod.Namespace, pod.Name) {
		return
	}
	if _, short := l.Check(pod, 1); slices.ContainsFunc(short, func(s Shortfall) bool { return s.OfClaims }) {
		return
	}
	*l.claimed.Edit(l.owner, podName{orDefault(pod.Namespace), pod.Name}) = true
	claims := l.claimsOfNew(pod.Namespace, new(newUsage(&pod.Spec)))
	for _, q := range l.policies.Quotas(pod.Namespace) {
		for entry := range q.Spec.Hard {
			total := l.charged.Edit(l.owner, account{quotaSource(q), entry})
			*total = quantity.Add(*total, claims.against(q, entry, l.policies))
		}
	}
}

// claimsOfNew returns the usage of the claims that are made for a new pod.
func (l *Ledger) claimsOfNew(namespace string, pod *usage) claimUsage {
	u := l.policies.usageOfTemplates(namespace, pod.templates)
	for _, request := range pod.requests {
		mayBeServed := strings.Contains(string(request.Name), "/") && request.Milli > 0
		if !mayBeServed || l.HasDevicePlugin == nil {
			continue
		}
		if class := l.policies.ClassServing(request.Name); class != "" && !l.HasDevicePlugin(request.Name) {
			u.forResources = sumByClass(u.forResources, map[string]int64{class: request.Milli / one})
		}
	}
	if len(u.forResources) > 0 {
		u.claims++
	}
	return u
}

// claimsOfRunning returns the usage of the claims that go with a running pod. If they
// were not supplied it goes by the pod's templates, as a quota's status counts them all the same.
func (l *Ledger) claimsOfRunning(name podName, pod *usage) (u claimUsage, areSupplied bool) {
	for _, own := range l.policies.live().objects.claimsOf(name) {
		u.claims += own.claims
		u.devices = sumByClass(u.devices, own.devices)
		u.forResources = sumByClass(u.forResources, own.forResources)
	}
	isMade := l.claimed.At(name)
	if !isMade && (u.claims > 0 || pod.awaitsClaims) {
		return u, true
	}
	return l.claimsOfNew(name.namespace, pod), isMade
}

// sumByClass adds more to sum, which may be nil.
func sumByClass(sum, more map[string]int64) map[string]int64 {
	for class, count := range more {
		put(&sum, class, quantity.Add(sum[class], count), true)
	}
	return sum
}

// countsClaims reports whether claims may count against an entry of a quota.
func countsClaims(entry corev1.ResourceName) bool {
	name, isRequest := strings.CutPrefix(string(entry), corev1.DefaultResourceRequestsPrefix)
	return entry == claimObjects || strings.HasSuffix(name, corev1.ResourceClaimsPerClass) ||
		isRequest && strings.Contains(name, "/")
}

// against returns the thousandths that the claims take of an entry of a quota.
func (u claimUsage) against(q *corev1.ResourceQuota, entry corev1.ResourceName, p *Policies) int64 {
	if u.claims == 0 || isScoped(q) {
		return 0
	}
	return u.of(entry, p)
}

// of is [claimUsage.against] for a quota that has no scope.
func (u claimUsage) of(entry corev1.ResourceName, p *Policies) (milli int64) {
	if entry == claimObjects {
		return u.claims * one
	}
	if class, ok := strings.CutSuffix(string(entry), corev1.ResourceClaimsPerClass); ok {
		return quantity.Mul(quantity.Add(u.devices[class], u.forResources[class]), one)
	}
	for class, count := range u.devices {
		served := p.extendedResourceOf(class)
		names := []corev1.ResourceName{served, corev1.ResourceName(resourcev1.ResourceDeviceClassPrefix + class)}
		isEntry := func(name corev1.ResourceName) bool { return entry == corev1.DefaultResourceRequestsPrefix+name }
		if served != "" && slices.ContainsFunc(names, isEntry) {
			milli = quantity.Add(milli, quantity.Mul(count, one))
		}
	}
	return milli
}
