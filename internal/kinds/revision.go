package kinds

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Revision names the pods that one controller made from one template.
type Revision struct{ namespace, kind, owner, hash string }

// RevisionOf reports false for a pod that does not show which others have its template.
func RevisionOf(pod *corev1.Pod) (Revision, bool) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return Revision{}, false
	}
	labels := pod.Labels
	hash := cmp.Or(labels[appsv1.ControllerRevisionHashLabelKey], labels[appsv1.DefaultDeploymentUniqueLabelKey])
	return Revision{pod.Namespace, owner.Kind, owner.Name, hash}, hash != "" || owner.Kind == "Job"
}
