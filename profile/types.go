package profile

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/accel"
)

// The API version and kind of a [HardwareProfile].
const (
	APIVersion = group + "/" + version
	Kind       = "HardwareProfile"

	group   = "hwfit.io"
	version = "v1alpha1"
)

// The comments in this file become the descriptions in the JSON Schema and the CRD.

// HardwareProfile gives workloads their resources, within bounds, and their nodes.
type HardwareProfile struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec Spec `json:"spec"`
}

// Spec is the content of a profile.
type Spec struct {
	// DisplayName is shown to people in place of the name.
	DisplayName string `json:"displayName,omitempty"`
	// Description says what the profile is for.
	Description string `json:"description,omitempty"`
	// Enabled is true if absent. A disabled profile is not listed, and is refused for new workloads.
	Enabled *bool `json:"enabled,omitempty"`
	// Identifiers are the resources that the profile sets and bounds.
	Identifiers []Identifier `json:"identifiers,omitempty"`
	// Accelerator picks nodes by their hardware, whichever way they are labelled.
	Accelerator *accel.Need `json:"accelerator,omitempty"`
	// DRA gives each pod a claim for devices, by dynamic resource allocation.
	DRA *DRA `json:"dra,omitempty"`
	// Scheduling holds node rules or a queue.
	Scheduling *Scheduling `json:"scheduling,omitempty"`
}

// Identifier is one resource, with its default and its bounds.
type Identifier struct {
	// Identifier is the name of the resource, such as cpu or nvidia.com/gpu.
	Identifier corev1.ResourceName `json:"identifier"`
	// DisplayName is shown to people in place of the identifier.
	DisplayName string `json:"displayName,omitempty"`
	// ResourceType is inferred if absent, and is fixed for a built-in identifier.
	ResourceType ResourceType `json:"resourceType,omitempty"`
	// MinCount is the least that a request or limit may be.
	MinCount resource.Quantity `json:"minCount"`
	// DefaultCount fills a request or limit that the workload leaves unset.
	DefaultCount resource.Quantity `json:"defaultCount"`
	// MaxCount is the most that a request or limit may be. If absent, there is no ceiling.
	MaxCount *resource.Quantity `json:"maxCount,omitempty"`
}

// ResourceType is the category of an identifier.
type ResourceType string

// The categories. Other is for devices that do not run the model, such as RDMA adapters.
const (
	CPU         ResourceType = "CPU"
	Memory      ResourceType = "Memory"
	Accelerator ResourceType = "Accelerator"
	Other       ResourceType = "Other"
)

// DRA says which devices each pod claims.
type DRA struct {
	// ResourceClaimTemplateName names a ResourceClaimTemplate in the workload's namespace.
	ResourceClaimTemplateName string `json:"resourceClaimTemplateName"`
}

// Scheduling says where the pods run.
type Scheduling struct {
	// Type says which of node and kueue is set.
	Type SchedulingType `json:"type"`
	// Node holds the rules of a profile of type Node.
	Node *NodeRules `json:"node,omitempty"`
	// Kueue names the queue of a profile of type Queue.
	Kueue *Kueue `json:"kueue,omitempty"`
}

// SchedulingType says who picks the nodes: the profile, or a queue.
type SchedulingType string

// The ways of scheduling.
const (
	ByNode  SchedulingType = "Node"
	ByQueue SchedulingType = "Queue"
)

// NodeRules are added to those of the workload.
type NodeRules struct {
	// NodeSelector holds the labels that a node must have.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Tolerations let the pods onto tainted nodes.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// NodeAffinity has required terms, which are ANDed with the workload's, and preferred ones, which are appended.
	NodeAffinity *corev1.NodeAffinity `json:"nodeAffinity,omitempty"`
}

// Kueue leaves the choice of nodes to a queue.
type Kueue struct {
	// LocalQueueName names a LocalQueue in the workload's namespace.
	LocalQueueName string `json:"localQueueName"`
	// PriorityClass names a WorkloadPriorityClass. None is the same as absent.
	PriorityClass string `json:"priorityClass,omitempty"`
}

// DeepCopyObject makes a HardwareProfile a [runtime.Object].
func (h *HardwareProfile) DeepCopyObject() runtime.Object {
	if h == nil {
		return nil
	}
	return h.DeepCopy()
}

// DeepCopy returns a copy that shares no memory with h.
func (h *HardwareProfile) DeepCopy() *HardwareProfile {
	if h == nil {
		return nil
	}
	return &HardwareProfile{TypeMeta: h.TypeMeta, ObjectMeta: *h.ObjectMeta.DeepCopy(), Spec: h.Spec.deepCopy()}
}

func (s Spec) deepCopy() Spec {
	if s.Enabled != nil {
		s.Enabled = new(*s.Enabled)
	}
	s.Identifiers = each(s.Identifiers, func(id Identifier) Identifier {
		id.MinCount, id.DefaultCount = id.MinCount.DeepCopy(), id.DefaultCount.DeepCopy()
		if id.MaxCount != nil {
			id.MaxCount = new(id.MaxCount.DeepCopy())
		}
		return id
	})
	s.Accelerator = s.Accelerator.DeepCopy()
	if s.DRA != nil {
		s.DRA = new(*s.DRA)
	}
	if s.Scheduling == nil {
		return s
	}
	s.Scheduling = new(*s.Scheduling)
	if kueue := s.Scheduling.Kueue; kueue != nil {
		s.Scheduling.Kueue = new(*kueue)
	}
	if node := s.Scheduling.Node; node != nil {
		s.Scheduling.Node = &NodeRules{
			NodeSelector: maps.Clone(node.NodeSelector),
			Tolerations:  each(node.Tolerations, func(t corev1.Toleration) corev1.Toleration { return *t.DeepCopy() }),
			NodeAffinity: node.NodeAffinity.DeepCopy(),
		}
	}
	return s
}
