package live

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
)

// A Controller is what decides the course of an update, in a built-in workload
// as it runs or as a manifest has it. It is never changed.
type Controller struct {
	Spec struct {
		Replicas *int32 `json:"replicas"`
		Paused   bool   `json:"paused"`

		ServiceName         string `json:"serviceName"`
		PodManagementPolicy string `json:"podManagementPolicy"`
		Ordinals            struct {
			Start int `json:"start"`
		} `json:"ordinals"`
		UpdateStrategy struct {
			Type          string `json:"type"`
			RollingUpdate struct {
				Partition int                `json:"partition"`
				MaxSurge  intstr.IntOrString `json:"maxSurge"`
			} `json:"rollingUpdate"`
		} `json:"updateStrategy"`

		Completions    *int32 `json:"completions"`
		CompletionMode string `json:"completionMode"`
		Suspend        bool   `json:"suspend"`
	} `json:"spec"`
	Status struct {
		Replicas        int                    `json:"replicas"`
		UpdatedReplicas int                    `json:"updatedReplicas"`
		Succeeded       int                    `json:"succeeded"`
		Conditions      []batchv1.JobCondition `json:"conditions"`
	} `json:"status"`

	Selector string `json:"-"` // in a form that compares; empty where it may change
	// Template and Claims are digests of the templates, or empty if they are not known.
	Template, Claims string `json:"-"`
	Restart          string `json:"-"` // a digest of the time of the last restart by kubectl, if any
	// HasAppliedReplicas says that kubectl apply removes the replicas if a manifest leaves them out.
	HasAppliedReplicas bool `json:"-"`

	short *unstructured.Unstructured // what is kept of it, if it lacks pods
}

// Content returns the fields of a typed or unstructured object.
func Content(obj runtime.Object) (map[string]any, error) {
	return runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
}

// ReadController reads an object of a kind that has the role [kinds.Controller].
func ReadController(kind string, content map[string]any) (*Controller, error) {
	c := new(Controller)
	if errs := decode.Value(content, c, nil); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	if kind != "Job" && kind != "ReplicationController" {
		var selected struct {
			Selector *metav1.LabelSelector `json:"selector"`
		}
		if errs := decode.Value(content["spec"], &selected, nil); len(errs) == 0 && selected.Selector != nil {
			c.Selector = metav1.FormatLabelSelector(selected.Selector)
		}
	}
	digests, err := kinds.Digests(content)
	c.Template, c.Claims = digests[kinds.TemplateDigest], digests[kinds.ClaimsDigest]
	c.Restart = digests[kinds.RestartDigest]
	c.HasAppliedReplicas = kinds.HasAppliedReplicas(content)
	return c, err
}

// IsRolledOut reports whether every pod is known to come from the present template.
func (c *Controller) IsRolledOut() bool {
	return c.Status.Replicas > 0 && c.Status.UpdatedReplicas >= c.Status.Replicas
}

// IsFinished reports whether a Job makes no more pods.
func (c *Controller) IsFinished() bool {
	return slices.ContainsFunc(c.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed)
	})
}

// IsOnDelete reports whether a new template reaches a pod only once someone deletes it.
func (c *Controller) IsOnDelete() bool { return c.Spec.UpdateStrategy.Type == "OnDelete" }

// Surges reports whether a DaemonSet starts a node's new pod beside its old one.
func (c *Controller) Surges() bool {
	pods, _ := intstr.GetScaledValueFromIntOrPercent(&c.Spec.UpdateStrategy.RollingUpdate.MaxSurge, 100, true)
	return pods > 0
}
