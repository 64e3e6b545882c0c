package admission

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

// An Object is what quotas count of an object that is no pod.
type Object struct {
	objectName
	// MayExist says that the cluster may have it already, and a quota's status then includes it.
	MayExist bool
	// Resizes says that a claim which exists is to get this size, as that of a template is not.
	Resizes bool

	class        string // of a claim
	storage      int64  // in thousandths
	nodePorts    int64  // of a service
	loadBalancer bool
	devices      claimUsage // of a ResourceClaim
	pod          string     // that owns it
}

type objectName struct {
	kind schema.GroupKind
	name string // empty if it is generated
}

var claimKind = schema.GroupKind{Kind: "PersistentVolumeClaim"}

// Counted returns an object of which only the number counts.
func Counted(kind schema.GroupKind, name string) Object {
	return Object{objectName: objectName{kind, name}}
}

// Claim returns a PersistentVolumeClaim, which gets defaultClass if it names none.
func Claim(claim *corev1.PersistentVolumeClaim, defaultClass string) Object {
	o := Counted(claimKind, claim.Name)
	o.storage = capped(claim.Spec.Resources.Requests[corev1.ResourceStorage])
	o.class = *cmp.Or(claim.Spec.StorageClassName, &defaultClass)
	if annotated, ok := claim.Annotations[corev1.BetaStorageClassAnnotation]; ok {
		o.class = annotated
	}
	return o
}

// Service returns a Service.
func Service(service *corev1.Service) Object {
	o, spec := Counted(schema.GroupKind{Kind: "Service"}, service.Name), &service.Spec
	o.loadBalancer = spec.Type == corev1.ServiceTypeLoadBalancer
	allocates := spec.Type == corev1.ServiceTypeNodePort ||
		o.loadBalancer && *cmp.Or(spec.AllocateLoadBalancerNodePorts, new(true))
	for _, port := range spec.Ports {
		if allocates || o.loadBalancer && port.NodePort != 0 {
			o.nodePorts++
		}
	}
	return o
}

// Unnamed returns the object with a generated name, so that it is no other.
func (o Object) Unnamed() Object {
	o.name = ""
	return o
}

// resourceOf returns the name by which a quota counts a kind, such as "deployments.apps".
func resourceOf(kind schema.GroupKind) string {
	plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	if name := strings.ToLower(kind.Kind); strings.HasSuffix(name, "ay") || strings.HasSuffix(name, "ey") {
		plural.Resource = name + "s" // the guess is "gatewaies"
	}
	return plural.GroupResource().String()
}

// of returns the thousandths that the object takes of an entry of a quota.
func (o Object) of(entry corev1.ResourceName, p *Policies) int64 {
	if o.devices.claims > 0 {
		return o.devices.of(entry, p)
	}
	if class, rest, ok := strings.Cut(string(entry), ".storageclass.storage.k8s.io/"); ok {
		if class != o.class {
			return 0
		}
		entry = corev1.ResourceName(rest)
	}
	switch entry {
	case corev1.ResourceRequestsStorage:
		return o.storage
	case corev1.ResourceServicesNodePorts:
		return o.nodePorts * one
	case corev1.ResourceServicesLoadBalancers:
		if o.loadBalancer {
			return one
		}
	case corev1.ResourceServices, corev1.ResourceConfigMaps, corev1.ResourceSecrets, corev1.ResourceQuotas,
		corev1.ResourceReplicationControllers, corev1.ResourcePersistentVolumeClaims:
		entry = "count/" + entry
	}
	if counted, ok := strings.CutPrefix(string(entry), "count/"); ok && counted == resourceOf(o.kind) {
		return one
	}
	return 0
}

// liveObjects holds the cluster's objects that quotas may count, but for pods.
type liveObjects struct {
	mu         sync.RWMutex
	namespaces map[string]map[objectName]Object
	podClaims  map[podName]map[string]claimUsage // the ResourceClaims that each pod owns, by name
}

func (l *liveObjects) update(obj runtime.Object, keep bool) {
	named, isNamed := obj.(metav1.Object)
	row := kinds.Of(obj)
	if !isNamed || row == nil || row.ClusterScoped {
		return
	}
	o := Counted(row.GroupKind(), named.GetName())
	switch claim := obj.(type) {
	case *corev1.PersistentVolumeClaim:
		o = Claim(claim, "")
	case *resourcev1.ResourceClaim:
		o = ResourceClaim(claim)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	namespace := orDefault(named.GetNamespace())
	objects := l.namespaces[namespace]
	l.noteOwner(namespace, objects[o.objectName], false)
	l.noteOwner(namespace, o, keep)
	put(&objects, o.objectName, o, keep)
	put(&l.namespaces, namespace, objects, len(objects) > 0)
}

func (l *liveObjects) noteOwner(namespace string, o Object, keep bool) {
	if owner := (podName{namespace, o.pod}); o.pod != "" {
		claims := l.podClaims[owner]
		put(&claims, o.name, o.devices, keep)
		put(&l.podClaims, owner, claims, len(claims) > 0)
	}
}

func (l *liveObjects) claimsOf(pod podName) []claimUsage {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Collect(maps.Values(l.podClaims[pod]))
}

func (l *liveObjects) find(namespace string, name objectName) (Object, bool) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	o, ok := l.namespaces[namespace][name]
	return o, ok
}

// objectsTotal returns the thousandths of an entry that the objects of a namespace take, but for its pods.
func (p *Policies) objectsTotal(namespace string, entry corev1.ResourceName) (milli int64) {
	l := &p.live().objects
	l.mu.RLock()
	defer l.mu.RUnlock()
	for _, o := range l.namespaces[namespace] {
		milli = quantity.Add(milli, o.of(entry, p))
	}
	return milli
}

// HasObject reports whether the cluster has an object of a kind whose name passes a test.
func (p *Policies) HasObject(namespace string, kind schema.GroupKind, test func(name string) bool) bool {
	l := &p.live().objects
	l.mu.RLock()
	defer l.mu.RUnlock()
	for o := range l.namespaces[orDefault(namespace)] {
		if o.kind == kind && test(o.name) {
			return true
		}
	}
	return false
}

// A demand is the thousandths of an entry that some objects take.
type demand struct{ certain, uncertain int64 }

func (d demand) plus(other demand) demand {
	return demand{quantity.Add(d.certain, other.certain), quantity.Add(d.uncertain, other.uncertain)}
}

// least returns the least that can be in use after the demand is met. The
// objects that may exist can be any part of what is reported, but no more.
func (d demand) least(reported int64) int64 {
	return quantity.Add(d.certain, max(d.uncertain, reported))
}

// most is [demand.least] if none of the objects exists.
func (d demand) most(reported int64) int64 {
	return quantity.Add(d.certain, quantity.Add(d.uncertain, reported))
}

// Create charges the quotas of a namespace for objects that are created
// together. It returns the entries that have no room for them, after which the
// ledger is of no use, and those that have room only if some of them exist
// already. One that is known to exist costs nothing, unless it is a claim that grows.
func (l *Ledger) Create(namespace string, objects []Object) (refused, inDoubt []Shortfall) {
	namespace = orDefault(namespace)
	for _, q := range l.policies.Quotas(namespace) {
		if isScoped(q) {
			continue
		}
		for _, entry := range sortedNames(q.Spec.Hard) {
			need := l.demandOf(namespace, objects, entry)
			if need == (demand{}) {
				continue
			}
			switch short, isCertain := l.meet(q, entry, need); {
			case short != nil && isCertain:
				refused = append(refused, *short)
			case short != nil:
				inDoubt = append(inDoubt, *short)
			}
		}
	}
	for i := range objects {
		*l.created.Edit(l.owner, namespacedObject{namespace, objects[i].objectName}) = objects[i].name != ""
	}
	return refused, inDoubt
}

type namespacedObject struct {
	namespace string
	objectName
}

func (l *Ledger) demandOf(namespace string, objects []Object, entry corev1.ResourceName) (sum demand) {
	live := l.policies.live()
	for _, o := range objects {
		switch old, exists := live.objects.find(namespace, o.objectName); {
		case l.created.At(namespacedObject{namespace, o.objectName}):
		case exists && !o.Resizes:
		case exists:
			grown := old
			grown.storage = max(old.storage, o.storage)
			sum = sum.plus(demand{certain: grown.of(entry, l.policies) - old.of(entry, l.policies)})
		case o.MayExist:
			sum = sum.plus(demand{uncertain: o.of(entry, l.policies)})
		default:
			sum = sum.plus(demand{certain: o.of(entry, l.policies)})
		}
	}
	return sum
}

// meet charges one entry, and returns its shortfall if it may have no room.
func (l *Ledger) meet(q *corev1.ResourceQuota, entry corev1.ResourceName, need demand) (_ *Shortfall, isCertain bool) {
	hard, reported := capped(q.Spec.Hard[entry]), l.usedBefore(q, entry, l.policies.objectsTotal)
	total := l.demands.Edit(l.owner, account{quotaSource(q), entry})
	before := *total
	*total = before.plus(need)
	if total.most(reported) <= hard || hard == math.MaxInt64 {
		return nil, false
	}
	unit := corev1.ResourcePods
	if strings.HasSuffix(string(entry), string(corev1.ResourceRequestsStorage)) {
		unit = corev1.ResourceEphemeralStorage
	}
	short := &Shortfall{
		Source:   quotaSource(q),
		Resource: entry,
		Hard:     resources.Quantity(unit, hard),
		Used:     resources.Quantity(unit, before.least(reported)),
		PerPod:   resources.Quantity(unit, need.most(0)),
		Never:    need.most(0) > hard,
	}
	return short, total.least(reported) > max(hard, before.least(reported))
}
