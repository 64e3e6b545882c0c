package kinds

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Trim returns an object of the table in the same Go type, with only the fields
// that are read and those that an informer needs. The result may share memory with
// obj, which is unchanged. Any other object, or a malformed one, comes back as it is.
func Trim(obj runtime.Object) runtime.Object {
	switch o := obj.(type) {
	case *corev1.Pod:
		return pod(o)
	case *corev1.Node:
		return node(o)
	}
	kind := Of(obj)
	_, untyped := obj.(runtime.Unstructured)
	if kind == nil || !untyped && reflect.TypeOf(obj) != reflect.TypeOf(kind.Type) {
		return obj
	}
	trimmed, err := kind.trimmed(obj)
	if err != nil {
		return obj
	}
	if untyped {
		return trimmed
	}
	typed, _, _ := kind.Typed(trimmed) // a part of an object that had this type
	return typed
}

func (k *Kind) trimmed(obj runtime.Object) (*unstructured.Unstructured, error) {
	if k.Fields == nil {
		typed, _, errs := k.Typed(obj)
		if len(errs) > 0 {
			return nil, errs.ToAggregate()
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(Trim(typed))
		return &unstructured.Unstructured{Object: content}, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return nil, err
	}
	return k.Fields.Select(content, append([]string{"metadata.uid", "metadata.resourceVersion"}, k.Fields.Status...)...)
}

// meta keeps what an informer needs besides the names and labels.
func meta(m *metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: m.Namespace, Name: m.Name, UID: m.UID, ResourceVersion: m.ResourceVersion,
		Labels: m.Labels, OwnerReferences: m.OwnerReferences, DeletionTimestamp: m.DeletionTimestamp,
	}
}

func node(n *corev1.Node) *corev1.Node {
	kept := &corev1.Node{
		TypeMeta: n.TypeMeta, ObjectMeta: meta(&n.ObjectMeta),
		Spec: corev1.NodeSpec{
			Taints: n.Spec.Taints, Unschedulable: n.Spec.Unschedulable, ProviderID: n.Spec.ProviderID,
		},
		Status: corev1.NodeStatus{
			Capacity: n.Status.Capacity, Allocatable: n.Status.Allocatable,
			Images: n.Status.Images, DeclaredFeatures: n.Status.DeclaredFeatures,
			NodeInfo: corev1.NodeSystemInfo{KubeletVersion: n.Status.NodeInfo.KubeletVersion},
		},
	}
	kept.Annotations = n.Annotations // some device plugins name the GPU there
	return kept
}

func pod(p *corev1.Pod) *corev1.Pod {
	kept := AsRunning(p)
	if p.Spec.NodeName == "" {
		kept.Spec = p.Spec // so that it can still be compiled
	}
	return kept
}

// AsRunning returns what [Trim] keeps of a pod that has a node, whether or not this one has.
func AsRunning(p *corev1.Pod) *corev1.Pod {
	kept := &corev1.Pod{
		TypeMeta: p.TypeMeta, ObjectMeta: meta(&p.ObjectMeta),
		Spec: corev1.PodSpec{
			NodeName: p.Spec.NodeName, NodeSelector: p.Spec.NodeSelector, Affinity: p.Spec.Affinity,
			Tolerations: p.Spec.Tolerations, TopologySpreadConstraints: p.Spec.TopologySpreadConstraints,
			SchedulerName: p.Spec.SchedulerName, ResourceClaims: p.Spec.ResourceClaims,
			Priority: p.Spec.Priority, PriorityClassName: p.Spec.PriorityClassName,
			PreemptionPolicy: p.Spec.PreemptionPolicy, SchedulingGates: p.Spec.SchedulingGates,
			HostNetwork: p.Spec.HostNetwork, Resources: p.Spec.Resources, Overhead: p.Spec.Overhead,
			InitContainers: containers(p.Spec.InitContainers), Containers: containers(p.Spec.Containers),
		},
		Status: corev1.PodStatus{
			Phase: p.Status.Phase, NominatedNodeName: p.Status.NominatedNodeName,
			Resources: p.Status.Resources, AllocatedResources: p.Status.AllocatedResources,
			InitContainerStatuses: statuses(p.Status.InitContainerStatuses),
			ContainerStatuses:     statuses(p.Status.ContainerStatuses),

			ResourceClaimStatuses:       p.Status.ResourceClaimStatuses,
			ExtendedResourceClaimStatus: p.Status.ExtendedResourceClaimStatus,
		},
	}
	kept.Annotations = ProgramOf(p).Annotations()
	for i := range p.Spec.Volumes {
		v := &p.Spec.Volumes[i]
		kept.Spec.Volumes = AppendClaimVolume(kept.Spec.Volumes, v.Name, v.PersistentVolumeClaim, v.Ephemeral)
	}
	for _, c := range p.Status.Conditions {
		if c.Type == corev1.PodResizePending {
			condition := corev1.PodCondition{Type: c.Type, Status: c.Status, Reason: c.Reason}
			kept.Status.Conditions = append(kept.Status.Conditions, condition)
		}
	}
	return kept
}

// AppendClaimVolume appends what a running pod keeps of a volume, which is nothing unless it has a claim.
func AppendClaimVolume(
	kept []corev1.Volume, name string,
	claim *corev1.PersistentVolumeClaimVolumeSource, ephemeral *corev1.EphemeralVolumeSource,
) []corev1.Volume {
	source := corev1.VolumeSource{PersistentVolumeClaim: claim}
	switch {
	case ephemeral != nil && ephemeral.VolumeClaimTemplate != nil:
		template := &corev1.PersistentVolumeClaimTemplate{Spec: ephemeral.VolumeClaimTemplate.Spec}
		source.Ephemeral = &corev1.EphemeralVolumeSource{VolumeClaimTemplate: template}
	case claim == nil:
		return kept
	}
	return append(kept, corev1.Volume{Name: name, VolumeSource: source})
}

func containers(all []corev1.Container) (kept []corev1.Container) {
	for i := range all {
		c := &all[i]
		kept = append(kept, corev1.Container{
			Name: c.Name, Image: c.Image, Resources: c.Resources, Ports: c.Ports, RestartPolicy: c.RestartPolicy,
		})
	}
	return kept
}

func statuses(all []corev1.ContainerStatus) (kept []corev1.ContainerStatus) {
	for i := range all {
		s := &all[i]
		kept = append(kept, corev1.ContainerStatus{
			Name: s.Name, Resources: s.Resources, AllocatedResources: s.AllocatedResources,
		})
		if waiting := s.State.Waiting; waiting != nil { // its message may quote anything
			kept[i].State.Waiting = &corev1.ContainerStateWaiting{Reason: waiting.Reason}
		}
	}
	return kept
}
