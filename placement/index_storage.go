package placement

import (
	"cmp"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/cow"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/selector"
)

// A storageIndex holds claims, volumes and their classes. Each is immutable.
type storageIndex struct {
	claims         cow.Map[string, cow.Map[string, *claim]] // by namespace, then name
	volumes        cow.Map[string, *volume]
	storageClasses cow.Map[string, *storageClass]

	// By the namespace and name in their claimRef, which are empty for the free ones.
	volumesFor cow.Map[string, cow.Map[string, set[*volume]]]
	requested  cow.Map[string, int32] // by volume, the claims that name it
	complete   cow.Map[string, bool]  // by kind: see [Cluster.SetComplete]
}

// The kinds of which a cluster may have been given all or only some.
const (
	storageClassKind = "StorageClass"
	volumeKind       = "PersistentVolume"
)

const (
	boundAnnotation        = "pv.kubernetes.io/bind-completed"
	selectedNodeAnnotation = "volume.kubernetes.io/selected-node"
	noProvisioner          = "kubernetes.io/no-provisioner"
)

// A shape is what a claim asks for, or what a volume offers.
type shape struct {
	size       int64
	modes      []accessMode
	block      bool
	attributes string // the VolumeAttributesClass
}

type claim struct {
	shape
	class    *string // nil for the default one
	selector selector.Selector

	volume       string // the one that it names
	bound        bool
	selectedNode string
	pod          string // that owns it, if it is an ephemeral volume's
	unusable     string // why, if it is
}

type volume struct {
	shape
	name, class string
	labels      selector.Labels
	claim       objectKey // from its claimRef
	retired     bool      // released, failed or being deleted, so that it binds no more

	affinity selector.Terms
	zones    selector.Selector // from the volume's zone and region labels
	csi      bool
}

type storageClass struct {
	name        string
	provisioner string // empty if it has none
	waits       bool   // WaitForFirstConsumer
	topologies  selector.Terms
	isDefault   bool
	created     metav1.Time
}

// valueOf returns what p points to, or for nil the zero value.
func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

type accessMode = corev1.PersistentVolumeAccessMode

func shapeOf(list corev1.ResourceList, modes []accessMode, mode *corev1.PersistentVolumeMode, attrs *string) shape {
	size, err := quantity.Units(list[corev1.ResourceStorage])
	if err != nil && list.Storage().Sign() > 0 {
		size = math.MaxInt64
	}
	return shape{size, slices.Clone(modes), valueOf(mode) == corev1.PersistentVolumeBlock, valueOf(attrs)}
}

func claimOf(obj *corev1.PersistentVolumeClaim) (*claim, *field.Error) {
	spec := &obj.Spec
	c := &claim{
		shape:  shapeOf(spec.Resources.Requests, spec.AccessModes, spec.VolumeMode, spec.VolumeAttributesClassName),
		volume: spec.VolumeName, selectedNode: obj.Annotations[selectedNodeAnnotation],
		bound: obj.Status.Phase == corev1.ClaimBound || metav1.HasAnnotation(obj.ObjectMeta, boundAnnotation),
	}
	if class, ok := obj.Annotations[corev1.BetaStorageClassAnnotation]; ok {
		c.class = &class
	} else if spec.StorageClassName != nil {
		c.class = new(*spec.StorageClassName)
	}
	if owner := metav1.GetControllerOfNoCopy(obj); owner != nil && owner.Kind == "Pod" {
		c.pod = owner.Name
	}
	switch {
	case obj.Status.Phase == corev1.ClaimLost:
		c.unusable = "has lost its volume"
	case obj.DeletionTimestamp != nil:
		c.unusable = "is being deleted"
	}
	var err *field.Error
	c.selector, err = selector.Parse(cmp.Or(spec.Selector, &metav1.LabelSelector{}))
	if err != nil {
		return nil, selector.Within(err, "spec.selector")
	}
	return c, nil
}

func volumeOf(obj *corev1.PersistentVolume) (*volume, *field.Error) {
	spec, phase := &obj.Spec, obj.Status.Phase
	v := &volume{
		shape: shapeOf(spec.Capacity, spec.AccessModes, spec.VolumeMode, spec.VolumeAttributesClassName),
		name:  obj.Name, class: cmp.Or(obj.Annotations[corev1.BetaStorageClassAnnotation], spec.StorageClassName),
		labels: selector.LabelsOf(obj.Labels), csi: spec.CSI != nil,
		retired: obj.DeletionTimestamp != nil || phase == corev1.VolumeReleased || phase == corev1.VolumeFailed,
	}
	if ref := spec.ClaimRef; ref != nil {
		v.claim = objectKey{cmp.Or(ref.Namespace, metav1.NamespaceDefault), ref.Name}
	}
	if spec.NodeAffinity != nil {
		terms, err := selector.ParseTerms(spec.NodeAffinity.Required)
		if err != nil {
			return nil, selector.Within(err, "spec.nodeAffinity.required")
		}
		// The scheduler matches a volume against a node's labels alone.
		for _, term := range terms {
			v.affinity = append(v.affinity, slices.DeleteFunc(term, testsName))
		}
	}
	for _, zone := range zoneKeys {
		// A volume in several zones joins them with two underscores.
		if zones := strings.Split(obj.Labels[zone.key], "__"); !slices.Contains(zones, "") {
			v.zones = append(v.zones, selector.Requirement{Key: zone.key, Test: selector.OneOf, Values: zones})
		}
	}
	return v, nil
}

func storageClassOf(obj *storagev1.StorageClass) *storageClass {
	c := &storageClass{
		name: obj.Name, waits: valueOf(obj.VolumeBindingMode) == storagev1.VolumeBindingWaitForFirstConsumer,
		isDefault: obj.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" ||
			obj.Annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true",
		created: obj.CreationTimestamp,
	}
	if obj.Provisioner != noProvisioner {
		c.provisioner = obj.Provisioner
	}
	for _, term := range obj.AllowedTopologies {
		var allowed selector.Selector
		for _, e := range term.MatchLabelExpressions {
			values := slices.Compact(slices.Sorted(slices.Values(e.Values)))
			allowed = append(allowed, selector.Requirement{Key: e.Key, Test: selector.OneOf, Values: values})
		}
		if allowed == nil {
			allowed = selector.Nothing()
		}
		c.topologies = append(c.topologies, allowed)
	}
	return c
}

func (s *state) setClaim(key objectKey, obj *corev1.PersistentVolumeClaim, exists bool) error {
	c, err := claimOf(obj)
	if err != nil && exists {
		return err
	}
	if old := s.claim(key); old != nil {
		count(s.owner, &s.requested, old.volume, -1)
		deleteNested(s.owner, &s.claims, key.namespace, key.name)
	}
	if exists {
		count(s.owner, &s.requested, c.volume, 1)
		*s.claims.Edit(s.owner, key.namespace).Edit(s.owner, key.name) = c
	}
	return nil
}

func (s *state) setVolume(obj *corev1.PersistentVolume, exists bool) error {
	v, err := volumeOf(obj)
	if err != nil && exists {
		return err
	}
	if old := s.volumes.At(obj.Name); old != nil {
		s.volumesFor.Shrink(s.owner, old.claim.namespace, func(byName *cow.Map[string, set[*volume]]) bool {
			deleteNested(s.owner, byName, old.claim.name, old)
			return byName.Len() == 0
		})
	}
	store(s, &s.volumes, obj.Name, v, exists)
	if exists {
		s.volumesFor.Edit(s.owner, v.claim.namespace).Edit(s.owner, v.claim.name).Edit(s.owner, v)
	}
	return nil
}

func (x *storageIndex) claim(key objectKey) *claim { return x.claims.At(key.namespace).At(key.name) }

// hasAll reports whether an object of a kind that the cluster was not given does not exist.
func (s *state) hasAll(kind string) bool {
	if complete := s.complete.Find(kind); complete != nil {
		return *complete
	}
	switch kind {
	case storageClassKind:
		return s.storageClasses.Len() > 0
	case sliceKind:
		return s.resourceSlices.Len() > 0
	case deviceClassKind:
		return s.deviceClasses.Len() > 0
	case resourceClaimKind:
		return s.resourceClaims.Len() > 0
	case claimTemplateKind:
		return s.claimTemplates.Len() > 0
	}
	return s.volumes.Len() > 0
}

// compareAge orders classes by when they were created. One that is yet to be is the newest.
func compareAge(a, b metav1.Time) int {
	birth := func(t metav1.Time) int64 {
		if t.IsZero() {
			return math.MaxInt64
		}
		return t.Unix()
	}
	return cmp.Compare(birth(a), birth(b))
}

// defaultClass returns the newest of the classes that are marked as the default, or nil.
func (x *storageIndex) defaultClass() (newest *storageClass) {
	for _, c := range x.storageClasses.All() {
		if !c.isDefault {
			continue
		}
		if newest == nil || cmp.Or(compareAge(newest.created, c.created), cmp.Compare(c.name, newest.name)) < 0 {
			newest = c
		}
	}
	return newest
}
