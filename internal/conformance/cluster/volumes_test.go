package cluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	provisioner  = "disk.csi.example.com"
	selectedNode = "volume.kubernetes.io/selected-node"
)

// newVolume adds one workload with a claim. Each node is a zone, and a claim that
// several pods share can be in only one of them.
func (d *drawing) newVolume() {
	d.runOthers(d.IntN(2))
	d.restrict(true)

	w := d.workload(pick(d, "Deployment", "StatefulSet", "StatefulSet", "Job", "Pod"))
	w.claimTemplate = w.kind == "StatefulSet" && d.chance(80)
	shared := w.count > 1 && !w.claimTemplate
	class, storage := d.storage(shared)
	w.claim = d.claim(class)
	if w.kind == "Job" && !shared {
		w.completions = 1
	}
	if w.claimTemplate && d.chance(25) {
		limit := quota(d.name, "requests.storage", resource.MustParse(pick(d, "5Gi", "10Gi", "40Gi")))
		limit.Name = "storage"
		storage = append(storage, limit)
	}
	if !w.claimTemplate && d.chance(90) {
		storage = append(storage, w.claim)
	}
	// The first few exist, and the rest come with the workload.
	existing := d.between(1, len(storage))
	d.setUpWith(storage[:existing]...)
	d.change(storage[existing:]...)
	d.change(append(d.unchanged(), w.object())...)
}

// storage draws the name of a class, and what there is of it.
func (d *drawing) storage(oneZone bool) (name string, objects []object) {
	class := storageClass(d.name)
	objects = []object{class}
	somewhere := zone(d.IntN(len(d.nodes)))
	if d.chance(15) {
		somewhere = "zone-without-nodes"
	}
	switch roll := d.IntN(100); {
	case roll < 10:
		return d.name + "-absent", objects
	case roll < 45:
		class.Provisioner = "kubernetes.io/no-provisioner"
		for i := range d.between(1, 3) { // a dump without any does not say that there are none
			if !oneZone {
				somewhere = zone(d.IntN(len(d.nodes)))
			}
			objects = append(objects, volume(d.name, fmt.Sprint("free-", i), class.Name, somewhere))
		}
		return class.Name, objects
	case roll < 65:
		class.VolumeBindingMode = new(storagev1.VolumeBindingImmediate)
	case roll < 85 && !oneZone:
		return class.Name, objects
	}
	class.AllowedTopologies = []corev1.TopologySelectorTerm{{
		MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{
			{Key: corev1.LabelTopologyZone, Values: []string{somewhere}},
		},
	}}
	return class.Name, objects
}

// boundVolume updates or scales a workload whose volumes tie its pods to their nodes.
func (d *drawing) boundVolume() {
	class := storageClass(d.name)
	claim := d.claim(class.Name)
	kind := pick(d, "Deployment", "StatefulSet")
	d.setUpWith(class)
	if kind == "Deployment" {
		d.setUpWith(claim)
	}
	w := d.run(kind, func(w *workload) {
		w.claim = claim
		w.claimTemplate = kind == "StatefulSet"
		if !w.claimTemplate {
			w.count = 1
		}
	})
	d.runOthers(d.IntN(2))
	d.restrict(true)

	next := *w
	if d.chance(60) {
		next.image++
	} else {
		next.count += d.IntN(3)
	}
	d.change(append(d.unchanged(w), next.object())...)
}

func (d *drawing) claim(class string) *corev1.PersistentVolumeClaim {
	mode := pick(d, corev1.ReadWriteOnce, corev1.ReadWriteOnce, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)
	size := resource.MustParse(pick(d, "5Gi", "5Gi", "10Gi", "20Gi"))
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: d.name, Name: "weights"},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class,
			AccessModes:      []corev1.PersistentVolumeAccessMode{mode},
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": size}},
		},
	}
}

func storageClass(scenario string) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta:        clusterScoped(scenario, "disks"),
		Provisioner:       provisioner,
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
}

func volume(scenario, name, class, zone string) *corev1.PersistentVolume {
	inZone := corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: "In", Values: []string{zone}}
	return &corev1.PersistentVolume{
		ObjectMeta: clusterScoped(scenario, name),
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName: class,
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Capacity:         corev1.ResourceList{"storage": resource.MustParse("10Gi")},
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: provisioner, VolumeHandle: scenario + "-" + name},
			},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{
					{MatchExpressions: []corev1.NodeSelectorRequirement{inZone}},
				},
			}},
		},
	}
}

// awaitsVolume reports whether a claim is the provisioner's to serve, and not yet bound.
func (s *sandbox) awaitsVolume(claim *corev1.PersistentVolumeClaim) bool {
	class, ok := s.get("StorageClass", *claim.Spec.StorageClassName).(*storagev1.StorageClass)
	if !ok || class.Provisioner != provisioner || claim.Status.Phase != corev1.ClaimPending {
		return false
	}
	return *class.VolumeBindingMode == storagev1.VolumeBindingImmediate || claim.Annotations[selectedNode] != ""
}

// playProvisioner makes a disk for each claim that awaits one, in the zone of the
// node that the scheduler has selected, or else in the first that the class allows.
func (s *sandbox) playProvisioner(ctx context.Context) error {
	for _, obj := range s.list("PersistentVolumeClaim") {
		claim := obj.(*corev1.PersistentVolumeClaim)
		if !s.awaitsVolume(claim) {
			continue
		}
		class := s.get("StorageClass", *claim.Spec.StorageClassName).(*storagev1.StorageClass)
		var zone string
		if node := s.get("Node", claim.Annotations[selectedNode]); node != nil {
			zone = node.GetLabels()[corev1.LabelTopologyZone]
		} else {
			zone = class.AllowedTopologies[0].MatchLabelExpressions[0].Values[0]
		}
		disk := volume(s.name, claim.Name, class.Name, zone)
		disk.Spec.AccessModes = claim.Spec.AccessModes
		disk.Spec.Capacity = claim.Spec.Resources.Requests
		disk.Spec.ClaimRef = &corev1.ObjectReference{Namespace: s.name, Name: claim.Name, UID: claim.UID}
		if err := s.apply(ctx, disk); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	return nil
}
