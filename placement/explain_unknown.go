package placement

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// An Unknown is something that was not evaluated, and could change an answer.
type Unknown struct {
	Kind UnknownKind
	Name string // of the claim, volume, scheduler, gate, resource or pod
}

// An UnknownKind is a sort of thing that placement does not model.
type UnknownKind string

// The things that placement does not model.
const (
	ResourceClaim  UnknownKind = "ResourceClaim"  // a claim whose devices cannot be told from what was supplied
	DeviceClass    UnknownKind = "DeviceClass"    // an extended resource that unknown devices may serve
	DeviceSearch   UnknownKind = "DeviceSearch"   // a claim with a selector that is not modelled, or too many choices
	DevicesInUse   UnknownKind = "DevicesInUse"   // without the cluster's ResourceClaims, every device looks free
	UnboundVolume  UnknownKind = "UnboundVolume"  // a claim whose volume cannot be told from what was supplied
	VolumeLimits   UnknownKind = "VolumeLimits"   // how many volumes a node can attach
	VolumeSharing  UnknownKind = "VolumeSharing"  // an inline disk that another pod may hold alone
	OtherScheduler UnknownKind = "OtherScheduler" // a schedulerName other than the default
	SchedulingGate UnknownKind = "SchedulingGate" // a gate that holds the pod back
	NominatedPod   UnknownKind = "NominatedPod"   // a pending pod that has room reserved
	PriorityClass  UnknownKind = "PriorityClass"  // for [Cluster.Preempt], a class whose priority the pod does not give
	TooManyPods    UnknownKind = "TooManyPods"    // the pods past [MaxPods]
)

var unknownFormats = map[UnknownKind]string{
	ResourceClaim:  "resource claim %s",
	DeviceClass:    "devices that serve %s through a DeviceClass",
	DeviceSearch:   "the search for the devices of %s",
	UnboundVolume:  "volume claim %s, which is not known to be bound",
	VolumeLimits:   "the nodes' limits on attached volumes, for %s",
	VolumeSharing:  "other pods' use of volume %s",
	OtherScheduler: "scheduler %s",
	SchedulingGate: "scheduling gate %s",
	NominatedPod:   "room reserved for pending pod %s",
	PriorityClass:  "the priority of class %s",
}

// String describes u in a few words.
func (u Unknown) String() string {
	switch u.Kind {
	case TooManyPods:
		return fmt.Sprintf("the pods after the first %d", MaxPods)
	case DevicesInUse:
		return "which devices are in use, since no ResourceClaim was supplied"
	}
	return fmt.Sprintf(cmp.Or(unknownFormats[u.Kind], string(u.Kind)+" %s"), u.Name)
}

// NotEvaluated lists what [Cluster.Feasible] and [Cluster.Best] leave out of
// account for a query. The other answers carry this list.
func (c *Cluster) NotEvaluated(q *Query) []Unknown {
	s := c.borrow()
	defer c.giveBack(s)
	return s.unknowns(q)
}

// unknownsOf lists what the spec alone shows.
func unknownsOf(spec *corev1.PodSpec) (list []Unknown) {
	if name := spec.SchedulerName; name != "" && name != corev1.DefaultSchedulerName && spec.NodeName == "" {
		list = append(list, Unknown{OtherScheduler, name})
	}
	for _, gate := range spec.SchedulingGates {
		list = append(list, Unknown{SchedulingGate, gate.Name})
	}
	for i := range spec.Volumes {
		switch v := &spec.Volumes[i]; {
		case v.GCEPersistentDisk != nil, v.AWSElasticBlockStore != nil, v.ISCSI != nil, v.RBD != nil:
			list = append(list, Unknown{VolumeSharing, v.Name})
		case v.AzureDisk != nil, v.Cinder != nil, v.VsphereVolume != nil, v.PortworxVolume != nil:
			list = append(list, Unknown{VolumeLimits, v.Name})
		}
	}
	return list
}

func (s *state) unknowns(q *Query) []Unknown {
	q = q.orNothing()
	list := slices.Clone(q.unknowns)
	if len(q.claims) > 0 {
		list = s.appendClaims(list, q)
	}
	if s.mayUseDevices(q) {
		list = append(list, s.deviceUnknowns(q)...)
	}
	for _, need := range q.demand.others {
		if s.mayBeServed(q, need.name) {
			list = append(list, Unknown{DeviceClass, string(need.name)})
		}
	}
	if s.nominated.Len() > 0 && q.nodeName == "" {
		list = s.appendNominated(list, q)
	}
	return sortUnknowns(list)
}

func (s *state) appendClaims(list []Unknown, q *Query) []Unknown {
	for _, p := range s.prospects(q) {
		if why, _ := s.whyUnknown(q, &p); why != "" {
			list = append(list, Unknown{UnboundVolume, p.name})
		}
		if p.volume != nil && p.volume.csi {
			list = append(list, Unknown{VolumeLimits, p.name})
		}
	}
	return list
}

// whyUnknown says what leaves it open whether a pod gets a claim's volume, if
// anything does, and which field is to blame.
func (s *state) whyUnknown(q *Query, p *prospect) (why, field string) {
	isNew := p.isOpen() && p.storage != nil && len(p.candidates) == 0
	waits := len(p.candidates) > 0 || isNew && p.storage.waits && p.selectedNode == ""
	switch {
	case q.nodeName != "" && p.blocked != "":
		return p.blocked, p.field
	case q.nodeName != "" && waits:
		return "which waits for the scheduler, and a pod with a nodeName goes past that", "spec.nodeName"
	case isNew && len(p.selector) > 0:
		return "which has a selector that no free volume matches, and that most provisioners refuse", "spec.selector"
	case isNew && !p.storage.waits && !p.spansNodes() && s.fitsOnlySomeZones(q, p.storage):
		const risk = "may make the volume in a zone where the pod does not fit"
		return fmt.Sprintf("whose StorageClass %s binds at once, and %s", p.className, risk), "volumeBindingMode"
	}
	return p.unknown, p.field
}

// fitsOnlySomeZones reports whether a pod fits in one zone that a class allows, and not in another.
func (s *state) fitsOnlySomeZones(q *Query, class *storageClass) bool {
	e := s.begin(q)
	defer e.end()
	e.filter(nil)
	allowed := e.allowedBy(class.topologies)
	for id := range s.labels.byKey.At(corev1.LabelTopologyZone).All() {
		if zone := s.labels.Row(id).Value; zone.Meets(allowed) && !zone.Meets(e.feasible) {
			return e.feasible.First() != 0
		}
	}
	return false
}

func sortUnknowns(list []Unknown) []Unknown {
	slices.SortFunc(list, func(a, b Unknown) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(list)
}

// appendNominated lists the pods that go first on a node that q could use.
func (s *state) appendNominated(list []Unknown, q *Query) []Unknown {
	e := s.begin(q)
	defer e.end()
	e.filterByNode()
	for key, nominee := range s.nominated.All() {
		itself := key == objectKey{q.namespace, q.name}
		if !itself && nominee.priority >= q.priority && e.feasible.Has(s.lookup(nominee.node)) {
			list = append(list, Unknown{NominatedPod, key.namespace + "/" + key.name})
		}
	}
	return list
}
