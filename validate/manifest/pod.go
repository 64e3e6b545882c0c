package manifest

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
)

// A leanPod has the fields of a pod that trim keeps, and a test holds the two
// equal. Most of a real pod is environment, probes, mounts and status, and
// passing over those is several times faster than decoding and dropping them.
type leanPod struct {
	Metadata struct {
		Namespace         string                  `json:"namespace"`
		Name              string                  `json:"name"`
		Labels            map[string]string       `json:"labels"`
		OwnerReferences   []metav1.OwnerReference `json:"ownerReferences"`
		DeletionTimestamp *metav1.Time            `json:"deletionTimestamp"`
	} `json:"metadata"`
	Spec struct {
		NodeName       string                            `json:"nodeName"`
		NodeSelector   map[string]string                 `json:"nodeSelector"`
		Affinity       *corev1.Affinity                  `json:"affinity"`
		Tolerations    []corev1.Toleration               `json:"tolerations"`
		Spread         []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints"`
		SchedulerName  string                            `json:"schedulerName"`
		ResourceClaims []corev1.PodResourceClaim         `json:"resourceClaims"`
		Priority       *int32                            `json:"priority"`
		PriorityClass  string                            `json:"priorityClassName"`
		Preemption     *corev1.PreemptionPolicy          `json:"preemptionPolicy"`
		Gates          []corev1.PodSchedulingGate        `json:"schedulingGates"`
		HostNetwork    bool                              `json:"hostNetwork"`
		Resources      *corev1.ResourceRequirements      `json:"resources"`
		Overhead       corev1.ResourceList               `json:"overhead"`
		InitContainers []leanContainer                   `json:"initContainers"`
		Containers     []leanContainer                   `json:"containers"`
		Volumes        []struct {
			Name      string                                    `json:"name"`
			Claim     *corev1.PersistentVolumeClaimVolumeSource `json:"persistentVolumeClaim"`
			Ephemeral *corev1.EphemeralVolumeSource             `json:"ephemeral"`
		} `json:"volumes" onlyIf:"Claim"`
	} `json:"spec"`
	Status struct {
		Phase              corev1.PodPhase              `json:"phase"`
		NominatedNodeName  string                       `json:"nominatedNodeName"`
		Resources          *corev1.ResourceRequirements `json:"resources"`
		AllocatedResources corev1.ResourceList          `json:"allocatedResources"`
		InitContainers     []leanStatus                 `json:"initContainerStatuses"`
		Containers         []leanStatus                 `json:"containerStatuses"`
		Conditions         []struct {
			Type   corev1.PodConditionType `json:"type"`
			Status corev1.ConditionStatus  `json:"status"`
			Reason string                  `json:"reason"`
		} `json:"conditions" onlyIf:"PodResizePending"`

		Claims        []corev1.PodResourceClaimStatus        `json:"resourceClaimStatuses"`
		ExtendedClaim *corev1.PodExtendedResourceClaimStatus `json:"extendedResourceClaimStatus"`
	} `json:"status"`
}

type leanContainer struct {
	Name          string                         `json:"name"`
	Image         string                         `json:"image"`
	Resources     corev1.ResourceRequirements    `json:"resources"`
	Ports         []corev1.ContainerPort         `json:"ports"`
	RestartPolicy *corev1.ContainerRestartPolicy `json:"restartPolicy"`
}

type leanStatus struct {
	Name               string                       `json:"name"`
	Resources          *corev1.ResourceRequirements `json:"resources"`
	AllocatedResources corev1.ResourceList          `json:"allocatedResources"`
	State              struct {
		Waiting *struct {
			Reason string `json:"reason"`
		} `json:"waiting"`
	} `json:"state" onlyIf:"waiting"`
}

func decodePod(data []byte) (*corev1.Pod, error) {
	var lean leanPod
	if err := decode.JSON(data, &lean); err != nil {
		return nil, err
	}
	meta, spec, status := &lean.Metadata, &lean.Spec, &lean.Status
	pod := &corev1.Pod{
		TypeMeta: podType,
		ObjectMeta: metav1.ObjectMeta{
			Namespace: meta.Namespace, Name: meta.Name, Labels: meta.Labels,
			OwnerReferences: meta.OwnerReferences, DeletionTimestamp: meta.DeletionTimestamp,
		},
		Spec: corev1.PodSpec{
			NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity,
			Tolerations: spec.Tolerations, TopologySpreadConstraints: spec.Spread,
			SchedulerName: spec.SchedulerName, ResourceClaims: spec.ResourceClaims,
			Priority: spec.Priority, PriorityClassName: spec.PriorityClass,
			PreemptionPolicy: spec.Preemption, SchedulingGates: spec.Gates,
			HostNetwork: spec.HostNetwork, Resources: spec.Resources, Overhead: spec.Overhead,
			InitContainers: containers(spec.InitContainers), Containers: containers(spec.Containers),
		},
		Status: corev1.PodStatus{
			Phase: status.Phase, NominatedNodeName: status.NominatedNodeName,
			Resources: status.Resources, AllocatedResources: status.AllocatedResources,
			InitContainerStatuses: statuses(status.InitContainers), ContainerStatuses: statuses(status.Containers),
			ResourceClaimStatuses: status.Claims, ExtendedResourceClaimStatus: status.ExtendedClaim,
		},
	}
	for _, v := range spec.Volumes {
		pod.Spec.Volumes = kinds.AppendClaimVolume(pod.Spec.Volumes, v.Name, v.Claim, v.Ephemeral)
	}
	for _, c := range status.Conditions {
		if c.Type == corev1.PodResizePending {
			condition := corev1.PodCondition{Type: c.Type, Status: c.Status, Reason: c.Reason}
			pod.Status.Conditions = append(pod.Status.Conditions, condition)
		}
	}
	return pod, nil
}

// A programPod has the further fields that [kinds.ProgramOf] reads.
type programPod struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		InitContainers []corev1.Container `json:"initContainers"`
		Containers     []corev1.Container `json:"containers"`
		Volumes        []corev1.Volume    `json:"volumes"`
	} `json:"spec"`
}

// decodeProgram gives a pod the digest of what it runs.
func decodeProgram(data []byte, pod *corev1.Pod) error {
	var more programPod
	if err := decode.JSON(data, &more); err != nil {
		return err
	}
	spec := &more.Spec
	pod.Annotations = kinds.ProgramOf(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: more.Metadata.Annotations},
		Spec: corev1.PodSpec{
			InitContainers: spec.InitContainers, Containers: spec.Containers, Volumes: spec.Volumes,
		},
	}).Annotations()
	return nil
}

func containers(lean []leanContainer) (all []corev1.Container) {
	for _, c := range lean {
		all = append(all, corev1.Container{
			Name: c.Name, Image: c.Image, Resources: c.Resources, Ports: c.Ports, RestartPolicy: c.RestartPolicy,
		})
	}
	return all
}

func statuses(lean []leanStatus) (all []corev1.ContainerStatus) {
	for i, s := range lean {
		all = append(all, corev1.ContainerStatus{
			Name: s.Name, Resources: s.Resources, AllocatedResources: s.AllocatedResources,
		})
		if waiting := s.State.Waiting; waiting != nil {
			all[i].State.Waiting = &corev1.ContainerStateWaiting{Reason: waiting.Reason}
		}
	}
	return all
}
