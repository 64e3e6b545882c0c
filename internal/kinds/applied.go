package kinds

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hwfit/hwfit/internal/decode"
)

// appliedReplicas is the annotation that stands in for kubectl's copy of the
// last manifest, which may hold secrets, if that manifest wrote the replicas.
const appliedReplicas = "hwfit.io/applied-replicas"

// HasAppliedReplicas reports whether the last client-side apply of a controller, whole or trimmed, wrote its replicas.
func HasAppliedReplicas(object map[string]any) bool {
	annotations := (&unstructured.Unstructured{Object: object}).GetAnnotations()
	last := annotations[corev1.LastAppliedConfigAnnotation]
	if last == "" {
		return annotations[appliedReplicas] != ""
	}
	var applied struct {
		Spec struct {
			Replicas *int32 `json:"replicas"`
		} `json:"spec"`
	}
	return decode.JSON([]byte(last), &applied) == nil && applied.Spec.Replicas != nil
}
