package placement

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A prospect is what becomes of a claim of a pod, as far as that can be said
// before the pod has a node. It follows the controller that binds volumes.
type prospect struct {
	podClaim
	*claim           // nil if it was not supplied
	className string // with the default applied
	shared    bool   // the next pod of the query mounts the same claim

	// At most one of these is set. With none, it binds as the last two say.
	volume  *volume // it has this one by the time that the pod is scheduled
	blocked string  // why nothing can bind it
	unknown string  // what it takes to tell

	candidates []*volume     // the free volumes that it may get with the pod's node, the smallest first
	storage    *storageClass // the class that provisions it otherwise, or nil
	field      string        // of the claim, that is to blame if it gets no volume
}

// A binding is the volume that a claim gets with an assumed pod.
type binding struct {
	volume string // a free one, or empty for one that is provisioned
	node   string // the first pod's
}

// prospects returns those of a query's claims, in the order in which the scheduler binds them.
func (s *state) prospects(q *Query) []prospect {
	all := make([]prospect, len(q.claims))
	for i, c := range q.claims {
		all[i] = s.find(q, c)
	}
	size := func(p prospect) int64 { return valueOf(p.claim).size }
	slices.SortStableFunc(all, func(a, b prospect) int { return cmp.Compare(size(a), size(b)) })
	for i := range all {
		s.settle(&all[i], q.namespace, all[:i])
	}
	return all
}

// find looks a claim up, or makes it from its template.
func (s *state) find(q *Query, c podClaim) prospect {
	key := objectKey{q.namespace, c.name}
	p := prospect{podClaim: c, claim: s.claim(key), shared: !c.isPerPod()}
	p.binding = nil
	if p.shared {
		p.binding = s.bindings.At(key).binding
	}
	isAnothers := c.isPerPod() && p.claim != nil && p.pod != q.name
	if c.template != nil && (p.claim == nil || isAnothers) {
		p.claim = c.template.claim
	}
	if p.claim == nil {
		return p
	}
	if p.class != nil {
		p.className = *p.class
	} else if class := s.defaultClass(); class != nil {
		p.className = class.name
	}
	return p
}

// settle works out a claim's prospect, after those of the pod's earlier claims.
func (s *state) settle(p *prospect, namespace string, earlier []prospect) {
	key := objectKey{namespace, p.name}
	switch {
	case p.claim == nil:
		p.unknown = "which was not supplied"
	case p.unusable != "":
		p.blocked = "which " + p.unusable
	case p.claim.volume != "":
		s.settleNamed(p, key)
	case p.binding != nil && p.binding.volume != "":
		p.volume = s.volumes.At(p.binding.volume)
	case p.binding != nil:
		p.storage = s.storageClasses.At(p.className)
	default:
		reserved := s.volumesOf(key, func(v *volume) bool { return v.mismatch(p.shape) == "" })
		if len(reserved) > 0 {
			p.volume = reserved[0] // whatever its class and labels
		} else {
			s.settleByClass(p, earlier)
		}
	}
}

// settleNamed settles a claim that names its volume.
func (s *state) settleNamed(p *prospect, key objectKey) {
	v := s.volumes.At(p.claim.volume)
	p.field = "spec.volumeName"
	var fault string
	switch {
	case v == nil:
		p.unknown = fmt.Sprintf("whose volume %s was not supplied", p.claim.volume)
		return
	case p.bound, v.isExcerpt():
	case v.retired:
		fault = "is released or being deleted"
	case v.claim == key:
	case v.claim != objectKey{}:
		fault = fmt.Sprintf("belongs to the claim %s/%s", v.claim.namespace, v.claim.name)
	case v.class == p.className:
		fault = v.mismatch(p.shape)
	case s.lacksClass(p) && p.class == nil:
		p.unknown = "whose default StorageClass was not supplied"
		return
	default:
		fault = fmt.Sprintf("has storageClassName %q, not %q", v.class, p.className)
	}
	if fault == "" {
		p.volume = v
	} else {
		p.blocked = fmt.Sprintf("whose volumeName %s %s", v.name, fault)
	}
}

const classField = "spec.storageClassName"

// settleByClass settles a claim that takes a free volume of its class, or else a new one.
func (s *state) settleByClass(p *prospect, earlier []prospect) {
	p.field = classField
	class := s.storageClasses.At(p.className)
	if class != nil && class.provisioner != "" {
		p.storage = class
	}
	// Of a class that was not supplied, the mode that rules out the fewest nodes is taken.
	waits := class != nil && class.waits || s.lacksClass(p)
	if !waits || p.selectedNode == "" {
		p.candidates = s.volumesOf(objectKey{}, func(v *volume) bool {
			isTaken := s.requested.At(v.name) > 0 || s.taken.At(v.name) > 0 ||
				slices.ContainsFunc(earlier, func(other prospect) bool { return other.volume == v })
			return !isTaken && v.class == p.className && v.mismatch(p.shape) == "" && p.selector.Matches(v.labels)
		})
	}
	switch {
	case len(p.candidates) > 0 && !waits:
		// The controller looks first among the volumes with the fewest access modes.
		p.volume = slices.MinFunc(p.candidates, func(a, b *volume) int { return len(a.modes) - len(b.modes) })
		p.candidates, p.storage = nil, nil
	case len(p.candidates) > 0, p.storage != nil:
	case s.lacksClass(p) && p.class == nil:
		p.unknown = "whose default StorageClass was not supplied"
	case s.lacksClass(p):
		p.unknown = fmt.Sprintf("whose StorageClass %s was not supplied", p.className)
	case p.isStatic(class) && !s.knowsFreeVolumes():
		p.unknown = "which needs a free PersistentVolume, and the cluster's were not supplied"
	default:
		p.blocked = p.whyUnprovisioned(class)
	}
}

// lacksClass reports whether a claim's class, or the default one, may exist and was not supplied.
func (s *state) lacksClass(p *prospect) bool {
	wantsNone := p.class != nil && *p.class == ""
	return !wantsNone && s.storageClasses.At(p.className) == nil && !s.hasAll(storageClassKind)
}

// knowsFreeVolumes reports whether every free volume was supplied, with its spec.
func (s *state) knowsFreeVolumes() bool {
	isUnread := func(v *volume) bool { return v.isExcerpt() && s.requested.At(v.name) == 0 }
	return s.hasAll(volumeKind) && s.volumesOf(objectKey{}, isUnread) == nil
}

// isExcerpt reports whether a volume lacks what the API server requires, as in an older snapshot.
func (v *volume) isExcerpt() bool { return len(v.modes) == 0 }

// isStatic reports whether a claim that nothing provisions was meant for a volume made by hand.
func (p *prospect) isStatic(class *storageClass) bool {
	return class != nil || p.class != nil && *p.class == ""
}

func (p *prospect) whyUnprovisioned(class *storageClass) string {
	switch {
	case class != nil:
		return fmt.Sprintf("whose storageClassName %s has no provisioner", class.name)
	case p.class == nil:
		return "which has no storageClassName, and no class is the default"
	case *p.class == "":
		return `whose storageClassName "" turns provisioning off`
	}
	return fmt.Sprintf("whose storageClassName %s is no class of the cluster", *p.class)
}

// volumesOf returns some of the volumes that are kept for a claim, or that are free, the smallest first.
func (s *state) volumesOf(claim objectKey, keep func(*volume) bool) (volumes []*volume) {
	for v := range s.volumesFor.At(claim.namespace).At(claim.name).All() {
		if !v.retired && keep(v) {
			volumes = append(volumes, v)
		}
	}
	slices.SortFunc(volumes, func(a, b *volume) int {
		return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.name, b.name))
	})
	return volumes
}

// mismatch says how a volume falls short of what a claim asks for, if it does.
func (v *volume) mismatch(want shape) string {
	lacks := func(mode accessMode) bool { return !slices.Contains(v.modes, mode) }
	switch {
	case v.size < want.size:
		return "is smaller than the claim's request"
	case slices.ContainsFunc(want.modes, lacks):
		return "lacks one of the claim's accessModes"
	case v.block != want.block:
		return "has another volumeMode"
	case v.attributes != want.attributes:
		return "has another volumeAttributesClassName"
	}
	return ""
}

// isExclusive reports whether only one pod can mount the volume.
func (s shape) isExclusive() bool { return slices.Contains(s.modes, corev1.ReadWriteOncePod) }

// spansNodes reports whether several nodes can mount the volume at once.
func (s shape) spansNodes() bool {
	return slices.Contains(s.modes, corev1.ReadWriteMany) || slices.Contains(s.modes, corev1.ReadOnlyMany)
}

// isOpen reports whether the claim has no volume yet, and gets one with the pod.
func (p *prospect) isOpen() bool {
	switch {
	case p.binding != nil:
		return false
	case p.volume != nil:
		return p.claim.volume == "" && p.volume.claim == objectKey{}
	}
	return len(p.candidates) > 0 || p.storage != nil
}

// bindsVolumes reports whether a pod of the query changes, through its claims, where the next can go.
func (s *state) bindsVolumes(q *Query) bool {
	if q == nil || len(q.claims) == 0 {
		return false
	}
	return slices.ContainsFunc(s.prospects(q), func(p prospect) bool {
		if p.shared {
			return p.isOpen() || p.claim != nil && p.isExclusive()
		}
		return p.isOpen() && (p.volume != nil || len(p.candidates) > 0)
	})
}

// claimsOn returns the claims of a pod of the query, with the volumes that they get on a node.
func (s *state) claimsOn(q *Query, n nodeID) *[]podClaim {
	e := s.begin(q)
	defer e.end()
	prospects := s.prospects(q)
	offers := e.offerVolumes(prospects)
	claims := make([]podClaim, len(prospects))
	for i := range prospects {
		p := &prospects[i]
		claims[i] = p.podClaim
		if !p.isOpen() {
			continue
		}
		got := p.volume
		for _, o := range offers {
			if o.to == p && o.nodes.Has(n) {
				got = o.volume
			}
		}
		if got != nil || p.storage != nil {
			claims[i].binding = &binding{volume: valueOf(got).name, node: s.name(n)}
		}
	}
	return &claims
}

// A heldBinding lasts as long as the assumed pods that mount its claim.
type heldBinding struct {
	*binding
	pods int32
}

// countClaims counts a pod's claims in or out.
func (s *state) countClaims(p *pod, delta int32) {
	namespace := s.cohortOf(p).namespace
	for _, c := range *p.claims {
		if c.binding != nil && c.binding.volume != "" {
			count(s.owner, &s.taken, c.binding.volume, delta)
		}
		if c.isPerPod() {
			continue
		}
		key := objectKey{namespace, c.name}
		users := s.claimUsers.Edit(s.owner, key)
		count(s.owner, users, p.node, delta)
		if users.Len() == 0 {
			s.claimUsers.Delete(s.owner, key)
		}
		if c.binding != nil {
			held := heldBinding{c.binding, s.bindings.At(key).pods + delta}
			store(s, &s.bindings, key, held, held.pods > 0)
		}
	}
}
