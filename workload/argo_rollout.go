package workload

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// rolloutSpec is that of a Rollout, and what is read of the object that one refers to.
type rolloutSpec struct {
	Replicas *int32                 `json:"replicas"`
	Selector *metav1.LabelSelector  `json:"selector"`
	Template corev1.PodTemplateSpec `json:"template"`
	Ref      *struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Name       string `json:"name"`
	} `json:"workloadRef"`
}

func readRollout(b *builder, spec *rolloutSpec) {
	const hash = "rollouts-pod-template-hash"
	var s *PodSet
	if spec.Ref == nil {
		s = b.replicated(&spec.Template, spec.Selector, spec.Replicas)
	} else {
		s = b.referencedPods(spec)
	}
	s.label(hash, b.standIn(s))
	b.disown(func(_ string, labels map[string]string) bool { return labels[hash] == "" }) // those of a Deployment
}

// referencedPods adds the pods of a Rollout that has a workloadRef.
func (b *builder) referencedPods(spec *rolloutSpec) (s *PodSet) {
	at, ref := specAt.Child("workloadRef"), spec.Ref
	reason := "the pod is written in the " + ref.Kind + " " + ref.Name
	found := b.reader.find(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), ref.Name, b.namespace)
	var source *rolloutSpec
	if found != nil {
		source, _ = found.spec.(*rolloutSpec)
	}
	if source == nil {
		b.Missing = append(b.Missing, Reference{ref.Kind, b.namespace, ref.Name, b.path(at)})
		s = b.addUnknown(mainSet, at, reason)
		b.scale(s, b.count(spec.Replicas, 1, replicasAt), replicasAt)
		return s
	}
	s = b.replicated(&source.Template, cmp.Or(spec.Selector, source.Selector), spec.Replicas)
	s.madeElsewhere(at, reason)
	return s
}
