package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/cow"
	"github.com/hwfit/hwfit/internal/devices"
	"github.com/hwfit/hwfit/internal/selector"
)

// A deviceUse says which claims and pods hold which devices.
type deviceUse struct {
	allocations cow.Map[objectKey, *allocation] // by claim
	holds       cow.Map[devices.PoolID, cow.Map[*devices.Hold, *allocation]]
	usages      cow.Vec[*devices.Usage] // by node

	devicesOf   cow.Map[*pod, *podDevices]
	podsOfClaim cow.Map[objectKey, set[*pod]]
	residents   set[*pod] // those with claims that stay on a bare node
}

// A resourceClaim is what a claim asks for. It is immutable.
type resourceClaim struct {
	spec        devices.Spec
	owner       string   // the pod that it was made for, if any
	listed      []string // that pod, and those that it was reserved for
	terminating bool
}

// An allocation is the devices of one claim. It is immutable.
type allocation struct {
	devices.Allocation
	claim objectKey
	pod   *pod // if the claim is that pod's alone, and is not in the cluster

	reservedFor []string // pods by name, and anything else as resource/name
	binding     devices.Binding
	// transient says that it lasts only while pods of the cluster use it. One
	// that came with its claim stays until another version of the claim is set.
	transient bool
}

// podDevices are the claims of a pod.
type podDevices struct {
	namespace string
	claims    []string      // those in the cluster, by name
	own       []*allocation // of the others
}

func (s *state) setResourceClaim(obj *resourcev1.ResourceClaim) error {
	key := keyOf(obj)
	claim := &resourceClaim{spec: devices.SpecOf(&obj.Spec.Devices), terminating: obj.DeletionTimestamp != nil}
	for _, user := range obj.Status.ReservedFor {
		if user.Resource == "pods" || user.Resource == "" {
			claim.listed = append(claim.listed, user.Name)
		} else {
			claim.listed = append(claim.listed, user.Resource+"/"+user.Name)
		}
	}
	var held *allocation
	if result := obj.Status.Allocation; result != nil {
		parsed, err := devices.ParseAllocation(result, claim.spec)
		if err != nil {
			return selector.Within(err, "status.allocation")
		}
		held = &allocation{
			Allocation: parsed, claim: key,
			reservedFor: slices.Clip(claim.listed), binding: devices.BindingOf(&obj.Status),
		}
	} else if old := s.allocations.At(key); old != nil && old.transient {
		held = old
	}
	if owner := metav1.GetControllerOfNoCopy(obj); owner != nil && owner.Kind == "Pod" {
		claim.owner = owner.Name
		if !slices.Contains(claim.listed, owner.Name) {
			claim.listed = append(claim.listed, owner.Name)
		}
	}

	s.deleteResourceClaim(key)
	*s.resourceClaims.Edit(s.owner, key) = claim
	for _, pod := range claim.listed {
		s.claimsListing.Edit(s.owner, objectKey{key.namespace, pod}).Edit(s.owner, key.name)
	}
	s.setAllocation(key, held)
	return nil
}

func (s *state) deleteResourceClaim(key objectKey) {
	for _, pod := range valueOf(s.resourceClaims.At(key)).listed {
		deleteNested(s.owner, &s.claimsListing, objectKey{key.namespace, pod}, key.name)
	}
	s.resourceClaims.Delete(s.owner, key)
	s.setAllocation(key, nil)
}

// setAllocation replaces that of a claim. Nil frees its devices.
func (s *state) setAllocation(claim objectKey, a *allocation) {
	if old := s.allocations.At(claim); old != nil {
		s.countHolds(old, false)
	}
	store(s, &s.allocations, claim, a, a != nil)
	if a != nil {
		s.countHolds(a, true)
	}
}

func (s *state) countHolds(a *allocation, held bool) {
	for i := range a.Holds {
		h := &a.Holds[i]
		s.staleUsages.Edit(s.owner, h.ID.Pool)
		if held {
			*s.holds.Edit(s.owner, h.ID.Pool).Edit(s.owner, h) = a
		} else {
			deleteNested(s.owner, &s.holds, h.ID.Pool, h)
		}
	}
}

// runningDevices returns the claims that a running pod names, or nil.
func runningDevices(namespace string, obj *corev1.Pod) *podDevices {
	extended := obj.Status.ExtendedResourceClaimStatus
	if len(obj.Spec.ResourceClaims) == 0 && extended == nil {
		return nil
	}
	d := &podDevices{namespace: namespace}
	for _, c := range deviceClaimsOf(&obj.Spec, obj.Status.ResourceClaimStatuses) {
		if name := c.claim + c.generated; name != "" {
			d.claims = append(d.claims, name)
		}
	}
	if extended != nil {
		d.claims = append(d.claims, extended.ResourceClaimName)
	}
	return d
}

// attachDevices records the claims of a pod that has just been counted in.
func (s *state) attachDevices(p *pod, d *podDevices) {
	if d == nil {
		return
	}
	*s.devicesOf.Edit(s.owner, p) = d
	if s.cohortOf(p).controller.isPerNode() {
		s.residents.Edit(s.owner, p)
	}
	for _, name := range d.claims {
		s.podsOfClaim.Edit(s.owner, objectKey{d.namespace, name}).Edit(s.owner, p)
	}
	for _, a := range d.own {
		s.countHolds(a, true)
	}
}

// detachDevices undoes that, and frees what was allocated only for the pod's sake.
func (s *state) detachDevices(p *pod) {
	d := s.devicesOf.At(p)
	if d == nil {
		return
	}
	s.devicesOf.Delete(s.owner, p)
	s.residents.Delete(s.owner, p)
	for _, name := range d.claims {
		key := objectKey{d.namespace, name}
		deleteNested(s.owner, &s.podsOfClaim, key, p)
		s.freeIfUnused(key)
	}
	for _, a := range d.own {
		s.countHolds(a, false)
	}
}

func (s *state) freeIfUnused(claim objectKey) {
	if a := s.allocations.At(claim); a != nil && a.transient && s.podsOfClaim.Find(claim) == nil {
		s.setAllocation(claim, nil)
	}
}

// claimsOf returns the claims that a pod names, or that name it.
func (s *state) claimsOf(key objectKey, d *podDevices) []string {
	return slices.AppendSeq(slices.Clone(valueOf(d).claims), s.claimsListing.At(key).Keys())
}

// dismiss evicts a pod, and then does to its claims what their controller would.
func (s *state) dismiss(p *pod) {
	c := s.cohortOf(p)
	claims := s.devicesOf.At(p)
	s.evict(p)
	if !c.assumed {
		s.releaseClaims(objectKey{c.namespace, p.name}, claims)
	}
}

// releaseClaims deletes the claims of a pod that is gone, and frees those that it was the last to share.
func (s *state) releaseClaims(pod objectKey, d *podDevices) {
	isPod := func(user string) bool { return user == pod.name }
	for _, name := range s.claimsOf(pod, d) {
		key := objectKey{pod.namespace, name}
		if valueOf(s.resourceClaims.At(key)).owner == pod.name {
			s.deleteResourceClaim(key)
		} else if old := s.allocations.At(key); old != nil {
			a := *old
			a.reservedFor = slices.DeleteFunc(slices.Clone(a.reservedFor), isPod)
			a.transient = len(a.reservedFor) == 0
			s.setAllocation(key, &a)
			s.freeIfUnused(key)
		}
	}
}

// keepResidents gives a vacated cluster the devices of the pods that stay on a bare node.
func (s *state) keepResidents(from *deviceUse) {
	for p := range from.residents.Keys() {
		d := from.devicesOf.At(p)
		for _, a := range d.own {
			s.countHolds(a, true)
		}
		for _, name := range s.claimsOf(objectKey{d.namespace, p.name}, d) {
			key := objectKey{d.namespace, name}
			if a := from.allocations.At(key); a != nil {
				kept := *a
				kept.transient = false
				s.setAllocation(key, &kept)
			}
		}
	}
	s.refreshDevices()
}

// allocateFor gives a pod of the query that has just been counted in the devices
// that it gets on its node. If there are not enough, it gets none.
func (s *state) allocateFor(q *Query, p *pod) {
	e := s.begin(q)
	defer e.end()
	e.findDeviceClaims()
	if e.wants == nil {
		return
	}
	d := &podDevices{namespace: q.namespace}
	for _, c := range e.wants.claims {
		if c.object != "" {
			d.claims = append(d.claims, c.object)
		}
	}
	problem, outcome := e.outcomeOn(p.node)
	for i, result := range e.resultsOf(outcome, p.node) {
		c := problem.claims[i]
		parsed, _ := devices.ParseAllocation(&result, c.spec) // its selector is made of ones that were parsed
		a := &allocation{Allocation: parsed, claim: objectKey{q.namespace, c.object}, transient: true}
		if c.object != "" {
			s.setAllocation(a.claim, a)
		} else {
			a.claim.name, a.pod = c.key(), p
			d.own = append(d.own, a)
		}
	}
	s.attachDevices(p, d)
	s.refreshDevices()
}

// usersOf returns the pods that use an allocation, sorted.
func (s *state) usersOf(a *allocation) []*pod {
	if a.pod != nil {
		if s.devicesOf.At(a.pod) == nil {
			return nil // a bare cluster keeps its devices, and does not list it
		}
		return []*pod{a.pod}
	}
	pods := slices.Collect(s.podsOfClaim.At(a.claim).Keys())
	for _, name := range valueOf(s.resourceClaims.At(a.claim)).listed {
		if p := s.podsByName.At(a.claim.namespace).At(name); p != nil && !slices.Contains(pods, p) {
			pods = append(pods, p)
		}
	}
	s.sortPods(pods)
	return pods
}

// reservations returns how many use a claim, or have it reserved.
func (s *state) reservations(a *allocation) int {
	total := len(a.reservedFor)
	for p := range s.podsOfClaim.At(a.claim).Keys() {
		if s.cohortOf(p).assumed || !slices.Contains(a.reservedFor, p.name) {
			total++
		}
	}
	return total
}
