package placement

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/nilness"
)

// Apply is [Cluster.Set] for a typed claim, volume or class from a manifest,
// which lacks what the cluster has since decided. A claim or a volume that is
// bound or allocated stays as it is, and a class keeps its age.
func (c *Cluster) Apply(obj runtime.Object) error {
	if nilness.IsNil(obj) {
		return c.Set(obj)
	}
	switch written := obj.(type) {
	case *corev1.PersistentVolumeClaim:
		if old := valueOf(c.read().claim(keyOf(written))); old.volume != "" || old.selectedNode != "" {
			return nil
		}
	case *corev1.PersistentVolume:
		if old := valueOf(c.read().volumes.At(written.Name)); old.claim != (objectKey{}) {
			return nil
		}
	case *storagev1.StorageClass:
		aged := *written
		aged.CreationTimestamp = valueOf(c.read().storageClasses.At(written.Name)).created
		obj = &aged
	case *resourcev1.ResourceClaim:
		if c.read().allocations.At(keyOf(written)) != nil {
			return nil
		}
	case *resourcev1.DeviceClass:
		aged := *written
		aged.CreationTimestamp = valueOf(c.read().deviceClasses.At(written.Name)).Created
		obj = &aged
	}
	return c.Set(obj)
}

// SetComplete says whether the cluster has been given every object of a kind:
// "StorageClass", "PersistentVolume", "ResourceSlice", "DeviceClass",
// "ResourceClaim" or "ResourceClaimTemplate". If so, a claim that needs another
// is never met; if not, it is not evaluated. By default a kind is complete once
// there is one of it.
func (c *Cluster) SetComplete(kind string, complete bool) {
	_ = c.write(func(s *state) error {
		store(s, &s.complete, kind, complete, true)
		return nil
	})
}

// A Claim is what a cluster knows of a claim that a pod mounts.
type Claim struct {
	Name string
	// Template names the pod's ephemeral volume, if the claim is yet to be made from it.
	Template string
	// Shared says that every pod of the query mounts this one claim.
	Shared bool

	// What it asks for, with the default class applied.
	Class       string
	Size        resource.Quantity
	AccessModes []corev1.PersistentVolumeAccessMode

	// Volume is the one that it has or gets, if that does not depend on the pod's node.
	Volume string
	// SingleNode says that only one node at a time can mount it.
	SingleNode bool
	// Nodes are those of the pods that mount it, sorted.
	Nodes []string
	// Field is the one to look at if it gets no volume, or is not evaluated: the claim's
	// "spec.storageClassName", "spec.volumeName" or "spec.selector", its class's
	// "volumeBindingMode", or the pod's "spec.nodeName".
	Field string
	// NotEvaluated is a clause that says why it is an [UnboundVolume], if it is.
	NotEvaluated string
	// Missing says that it was not supplied.
	Missing bool
}

// Claims describes the claims of a pod of the query, the smallest first.
func (c *Cluster) Claims(q *Query) (claims []Claim) {
	s := c.read()
	q = q.orNothing()
	for _, p := range s.prospects(q) {
		asked := valueOf(p.claim).shape
		out := Claim{
			Name: p.name, Shared: p.shared, Class: p.className, AccessModes: slices.Clone(asked.modes),
			Size: *resource.NewQuantity(asked.size, resource.BinarySI), Volume: valueOf(p.volume).name,
			Missing: p.claim == nil,
		}
		out.NotEvaluated, out.Field = s.whyUnknown(q, &p)
		if p.template != nil && p.claim == p.template.claim {
			out.Template = p.template.volume
		}
		// It is the volume's modes that decide whether it can be attached twice.
		out.SingleNode = len(asked.modes) > 0 && !asked.spansNodes() && !valueOf(p.volume).spansNodes()
		if p.shared {
			out.Nodes = s.nodesMounting(objectKey{q.namespace, p.name})
		}
		claims = append(claims, out)
	}
	return claims
}

// ClaimNames yields, in no order, the names of a namespace's claims and of
// those that a volume is kept for.
func (c *Cluster) ClaimNames(namespace string) iter.Seq[string] {
	s := c.read()
	return func(yield func(string) bool) {
		claims := s.claims.At(namespace)
		for name := range claims.All() {
			if !yield(name) {
				return
			}
		}
		for name := range s.volumesFor.At(namespace).All() {
			if claims.At(name) == nil && !yield(name) {
				return
			}
		}
	}
}

// StorageClasses returns the names of the classes that provision volumes: the
// default one, and then the rest in order.
func (c *Cluster) StorageClasses() (names []string) {
	s := c.read()
	first := s.defaultClass()
	for name, class := range s.storageClasses.All() {
		if class.provisioner != "" && class != first {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	if first != nil && first.provisioner != "" {
		names = slices.Insert(names, 0, first.name)
	}
	return names
}
