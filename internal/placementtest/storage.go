package placementtest

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
)

type accessModes = []corev1.PersistentVolumeAccessMode

var unboundClaims = []string{"models", "scratch", "logs"}

// Storage draws what to add to a [Cluster] for claims that are not bound:
// classes, free volumes, the claims, and a pod that mounts one. No two volumes
// have the same size, since the scheduler picks either of such a pair.
func Storage(t *rapid.T) []runtime.Object {
	objects := []runtime.Object{storageClass(t, "fast"), storageClass(t, "local")}
	for i := range 1 + upTo(t, 11) {
		objects = append(objects, freeVolume(t, i))
	}
	for _, name := range unboundClaims {
		c := &corev1.PersistentVolumeClaim{ObjectMeta: inDefault(name), Spec: claimSpec(t)}
		if oneIn(t, 10) {
			c.Annotations = map[string]string{"volume.kubernetes.io/selected-node": NodeName(upTo(t, 2))}
		}
		objects = append(objects, c)
		if oneIn(t, 6) {
			kept := freeVolume(t, len(objects)+20)
			kept.Spec.AccessModes = c.Spec.AccessModes
			kept.Spec.ClaimRef = &corev1.ObjectReference{Namespace: c.Namespace, Name: name}
			objects = append(objects, kept)
		}
	}
	user := RunningPod(t, "user", NodeName(upTo(t, 3)))
	user.Namespace, user.Spec.Volumes = "default", []corev1.Volume{mount(pick(t, unboundClaims...))}
	return append(objects, user)
}

// PodWithClaims draws a pod to place that mounts claims of [Storage], or has its own.
func PodWithClaims(t *rapid.T) *corev1.Pod {
	pod := Pod(t)
	pod.Namespace, pod.Spec.NodeName, pod.Spec.Volumes = "default", "", nil
	if !oneIn(t, 3) { // so that the volumes decide
		pod.Spec.NodeSelector, pod.Spec.TopologySpreadConstraints = nil, nil
		pod.Spec.Affinity = &corev1.Affinity{}
		pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	for i := range pick(t, 1, 1, 2, 3) {
		if oneIn(t, 2) {
			pod.Spec.Volumes = append(pod.Spec.Volumes, mount(pick(t, unboundClaims...)))
			continue
		}
		v := corev1.Volume{Name: fmt.Sprint("own-", i)}
		template := &corev1.PersistentVolumeClaimTemplate{Spec: claimSpec(t)}
		v.Ephemeral = &corev1.EphemeralVolumeSource{VolumeClaimTemplate: template}
		pod.Spec.Volumes = append(pod.Spec.Volumes, v)
	}
	// Each claim is mounted once, and in the order in which a query lists them.
	slices.SortStableFunc(pod.Spec.Volumes, byName)
	pod.Spec.Volumes = slices.CompactFunc(pod.Spec.Volumes, func(a, b corev1.Volume) bool { return a.Name == b.Name })
	return pod
}

func byName(a, b corev1.Volume) int { return strings.Compare(a.Name, b.Name) }

func mount(claim string) corev1.Volume {
	v := corev1.Volume{Name: "claim-" + claim}
	v.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}
	return v
}

func storageClass(t *rapid.T, name string) *storagev1.StorageClass {
	c := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{}}}
	c.CreationTimestamp = metav1.Unix(pick[int64](t, 1, 2), 0)
	maybeSet(t, c.Annotations, "storageclass.kubernetes.io/is-default-class", "true", "true", "false", "-")
	c.Provisioner = pick(t, "disk.example.com", "kubernetes.io/no-provisioner")
	c.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
	if oneIn(t, 4) {
		c.VolumeBindingMode = new(storagev1.VolumeBindingImmediate)
	}
	c.AllowedTopologies = sometimes(t, 2, 2, func(t *rapid.T) corev1.TopologySelectorTerm {
		return corev1.TopologySelectorTerm{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{
			{Key: Zone, Values: pick(t, []string{"z1"}, []string{"z2", "z3"})},
		}}
	})
	return c
}

func gibibytes(n int) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(int64(n)<<30, resource.BinarySI)}
}

func freeVolume(t *rapid.T, i int) *corev1.PersistentVolume {
	v := volume(t, fmt.Sprint("free-", i))
	maybeSet(t, v.Labels, "tier", "hot", "-")
	v.Spec.Capacity = gibibytes(5 + i*7%64)
	v.Spec.StorageClassName = pick(t, "local", "local", "local", "fast", "fast", "", "missing")
	v.Spec.AccessModes = pick(t, accessModes{"ReadWriteOnce"}, accessModes{"ReadWriteOnce"},
		accessModes{"ReadWriteOnce", "ReadWriteMany"}, accessModes{"ReadWriteOncePod"})
	v.Status.Phase = corev1.VolumeAvailable
	switch upTo(t, 15) {
	case 13:
		v.Spec.VolumeMode = new(corev1.PersistentVolumeBlock)
	case 14:
		v.DeletionTimestamp = new(metav1.Unix(1, 0))
	case 15:
		v.Spec.ClaimRef = &corev1.ObjectReference{Namespace: "default", Name: "another"}
	}
	return v
}

func claimSpec(t *rapid.T) (spec corev1.PersistentVolumeClaimSpec) {
	spec.Resources.Requests = gibibytes(pick(t, 1, 5, 12, 30))
	spec.StorageClassName = pick(t, nil, nil, new("local"), new("local"), new("local"), new("fast"), new("fast"))
	if oneIn(t, 8) {
		spec.StorageClassName = new(pick(t, "", "missing"))
	}
	spec.AccessModes = accessModes{"ReadWriteOnce"}
	if oneIn(t, 3) {
		spec.AccessModes = pick(t, accessModes{"ReadWriteMany"}, accessModes{"ReadWriteOncePod"})
	}
	if oneIn(t, 8) {
		spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "hot"}}
	}
	return spec
}
