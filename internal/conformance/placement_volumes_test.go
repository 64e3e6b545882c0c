package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/ephemeral"
	storage "k8s.io/component-helpers/storage/volume"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/internal/placementtest"
)

func drawVolumeTrial(t *rapid.T) (tr trial) {
	tr.Objects = append(placementtest.Cluster(t), placementtest.Storage(t)...)
	for range queriesPerCluster {
		tr.Pods = append(tr.Pods, placementtest.PodWithClaims(t))
		tr.Counts = append(tr.Counts, rapid.IntRange(1, 8).Draw(t, "count"))
	}
	return tr
}

func TestVolumesAgreeWithScheduler(t *testing.T) {
	agree(t, *queries/2, drawVolumeTrial, newKubeScheduler(t, configv1.KubeSchedulerProfile{}))
}

// A binder plays the controllers that act on one pod's claims before and after
// the scheduler, with Kubernetes' own matching. Its provisioner makes a disk in
// the zone of the first pod, which is what placement takes for granted.
type binder struct {
	*kubeScheduler
	pod    *corev1.Pod
	claims []*corev1.PersistentVolumeClaim // those that were not bound, the smallest first
	undos  []func()
}

// createClaims makes a pod's ephemeral claims, and binds those that do not wait for the scheduler.
func (k *kubeScheduler) createClaims(template *corev1.Pod) *binder {
	k.added++
	pod := *template
	pod.Name = fmt.Sprint(pod.Name, "-", k.added)
	pod.UID = types.UID(pod.Name)
	b := &binder{kubeScheduler: k, pod: &pod}
	for i := range pod.Spec.Volumes {
		if claim := b.claimOf(&pod.Spec.Volumes[i]); claim != nil && claim.Spec.VolumeName == "" {
			b.claims = append(b.claims, claim)
		}
	}
	slices.SortStableFunc(b.claims, func(x, y *corev1.PersistentVolumeClaim) int {
		return x.Spec.Resources.Requests.Storage().Cmp(*y.Spec.Resources.Requests.Storage())
	})
	classes := k.informers.Storage().V1().StorageClasses().Lister()
	for _, claim := range b.claims {
		claim.Spec.StorageClassName = cmp.Or(claim.Spec.StorageClassName, b.defaultClass())
		b.put(claim.DeepCopy())
		waits, err := storage.IsDelayBindingMode(claim, classes)
		must(err)
		if v := b.match(claim, nil, waits); v != nil {
			b.bindTo(claim, v)
		} else if !waits {
			b.provision(claim)
		}
	}
	return b
}

// defaultClass names the newest default class and, of equals, the first by name.
func (b *binder) defaultClass() *string {
	classes, err := b.informers.Storage().V1().StorageClasses().Lister().List(labels.Everything())
	must(err)
	slices.SortFunc(classes, func(x, y *storagev1.StorageClass) int {
		return cmp.Or(y.CreationTimestamp.Compare(x.CreationTimestamp.Time), cmp.Compare(x.Name, y.Name))
	})
	for _, class := range classes {
		if class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" {
			return &class.Name
		}
	}
	return nil
}

func (b *binder) claimOf(v *corev1.Volume) *corev1.PersistentVolumeClaim {
	switch {
	case v.Ephemeral != nil:
		claim := &corev1.PersistentVolumeClaim{Spec: v.Ephemeral.VolumeClaimTemplate.Spec}
		claim.Namespace, claim.Name = b.pod.Namespace, ephemeral.VolumeClaimName(b.pod, v)
		owner := metav1.NewControllerRef(b.pod, corev1.SchemeGroupVersion.WithKind("Pod"))
		claim.OwnerReferences = []metav1.OwnerReference{*owner}
		return claim
	case v.PersistentVolumeClaim != nil:
		claims := b.informers.Core().V1().PersistentVolumeClaims().Lister().PersistentVolumeClaims(b.pod.Namespace)
		claim, err := claims.Get(v.PersistentVolumeClaim.ClaimName)
		must(err)
		return claim.DeepCopy()
	}
	return nil
}

// match finds a claim's volume as the scheduler does for a node, or with none, as the controller does.
func (b *binder) match(claim *corev1.PersistentVolumeClaim, node *corev1.Node, waits bool) *corev1.PersistentVolume {
	all, err := b.informers.Core().V1().PersistentVolumes().Lister().List(labels.Everything())
	must(err)
	byModes := map[int][]*corev1.PersistentVolume{}
	for _, v := range all {
		switch {
		case !storage.CheckAccessModes(claim, v):
		case node != nil:
			byModes[0] = append(byModes[0], v)
		default:
			byModes[len(v.Spec.AccessModes)] = append(byModes[len(v.Spec.AccessModes)], v)
		}
	}
	var found *corev1.PersistentVolume
	for _, modes := range slices.Sorted(maps.Keys(byModes)) {
		v, err := storage.FindMatchingVolume(claim, byModes[modes], node, nil, waits, true)
		must(err)
		found = cmp.Or(found, v)
	}
	return found
}

func (b *binder) bindTo(claim *corev1.PersistentVolumeClaim, v *corev1.PersistentVolume) {
	v = v.DeepCopy()
	v.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name}
	claim.Spec.VolumeName = v.Name
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, storage.AnnBindCompleted, "yes")
	b.put(v)
	b.put(claim.DeepCopy())
}

func provisionedName(claim *corev1.PersistentVolumeClaim) string { return "made-for-" + claim.Name }

// provision makes a volume within the class's topologies, and within those that are given.
func (b *binder) provision(claim *corev1.PersistentVolumeClaim, within ...corev1.NodeSelectorRequirement) {
	class, err := b.informers.Storage().V1().StorageClasses().Lister().Get(storage.GetPersistentVolumeClaimClass(claim))
	if err != nil || class.Provisioner == storage.NotSupportedProvisioner {
		return
	}
	v := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: provisionedName(claim)}}
	if terms := topologyTerms(class, within); terms != nil {
		v.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}}
	}
	b.bindTo(claim, v)
}

func topologyTerms(class *storagev1.StorageClass, within []corev1.NodeSelectorRequirement) []corev1.NodeSelectorTerm {
	var terms []corev1.NodeSelectorTerm
	for _, allowed := range class.AllowedTopologies {
		all := slices.Clone(within)
		for _, e := range allowed.MatchLabelExpressions {
			all = append(all, corev1.NodeSelectorRequirement{Key: e.Key, Operator: "In", Values: e.Values})
		}
		terms = append(terms, corev1.NodeSelectorTerm{MatchExpressions: all})
	}
	if terms == nil && within != nil {
		terms = append(terms, corev1.NodeSelectorTerm{MatchExpressions: within})
	}
	return terms
}

// bindOn binds the rest of the claims, once the pod has its node.
func (b *binder) bindOn(name string) {
	info, err := b.snapshot.NodeInfos().Get(name)
	must(err)
	for _, claim := range b.claims {
		if claim.Spec.VolumeName == "" && !storage.IsDelayBindingProvisioning(claim) {
			if v := b.match(claim, info.Node(), true); v != nil {
				b.bindTo(claim, v)
			}
		}
		var within []corev1.NodeSelectorRequirement
		zone, zoned := info.Node().Labels[corev1.LabelTopologyZone]
		if zoned && claim.Spec.AccessModes[0] != corev1.ReadWriteMany {
			within = append(within, corev1.NodeSelectorRequirement{
				Key: corev1.LabelTopologyZone, Operator: "In", Values: []string{zone},
			})
		}
		if claim.Spec.VolumeName == "" || claim.Spec.VolumeName == provisionedName(claim) {
			b.provision(claim, within...)
		}
	}
}

func (b *binder) put(obj runtime.Object) {
	store := b.storeOf(obj)
	old, existed, err := store.Get(obj)
	must(err)
	must(store.Update(obj))
	b.undos = append(b.undos, func() {
		if existed {
			must(store.Update(old))
		} else {
			must(store.Delete(obj))
		}
	})
}

func (b *binder) undo() {
	for _, undo := range slices.Backward(b.undos) {
		undo()
	}
}
