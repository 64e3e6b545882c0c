package manifest

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/resources"
)

// keep returns what a snapshot keeps of an object, or nil.
func keep(d Document, stable bool) (metav1.Object, error) {
	kind := rowOf(d)
	switch {
	case kind == nil || kind.Role == kinds.Record || kind.Volatile && stable:
		return nil, nil
	case kind.Fields != nil:
		return keepFields(d, kind, stable)
	case d.Object == nil:
		return nil, nil // a node or a pod of another version, which a check passes over too
	}
	object := d.Object.(metav1.Object)
	object.SetUID("")
	object.SetResourceVersion("")
	switch o := object.(type) {
	case *corev1.Node:
		if stable {
			o.Status.Images = nil
		}
	case *corev1.Pod:
		if stable && !stabilize(o) {
			return nil, nil
		}
	}
	return object, nil
}

// rowOf returns the row of a document's object, or nil.
func rowOf(d Document) *kinds.Kind {
	var head struct {
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
	}
	if d.Kind == "ConfigMap" {
		_ = decode.JSON(d.JSON, &head) // one without a name is not read
	}
	return kinds.For(d.GroupVersionKind().GroupKind(), head.Metadata.Name)
}

// stabilize reports whether a pod runs on its node for as long as the node is
// there, and takes from it what a restart or a rollout would change.
func stabilize(pod *corev1.Pod) bool {
	isRunning := pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil && !resources.IsFinished(pod)
	if !isRunning || !kinds.BelongsToNode(pod) {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner.Kind == "DaemonSet" {
		pod.Name = owner.Name + "-" + pod.Spec.NodeName
	}
	delete(pod.Labels, appsv1.DefaultDaemonSetUniqueLabelKey)
	delete(pod.Labels, "pod-template-generation")
	owner.UID, pod.Status = "", corev1.PodStatus{}
	return true
}

func keepFields(d Document, kind *kinds.Kind, stable bool) (metav1.Object, error) {
	object, err := decode.Object(d.JSON)
	if err != nil {
		return nil, err
	}
	if _, _, errs := kind.Typed(&unstructured.Unstructured{Object: object}); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	var status []string
	if !stable {
		status = kind.Fields.Status
	}
	kept, err := kind.Fields.Select(object, status...)
	if err != nil {
		return nil, err
	}
	if kind.Volatile { // written in the order of its type, like nodes and pods
		typed, _, _ := kind.Typed(kept)
		return typed.(metav1.Object), nil
	}
	return kept, nil
}
