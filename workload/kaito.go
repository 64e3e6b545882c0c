package workload

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// kaitoNodes is the field "resource" of a workspace.
type kaitoNodes struct {
	Count        *int32               `json:"count"`
	InstanceType string               `json:"instanceType"`
	Selector     metav1.LabelSelector `json:"labelSelector"`
	Partition    any                  `json:"partition"`
}

// readWorkspace reads a kind that has its fields at the top, and no spec.
func readWorkspace(b *builder, _ *any) {
	const label = "kaito.sh/workspace"
	b.allowTopFields("resource")
	var nodes kaitoNodes
	b.decode(At("resource"), &nodes)
	s := b.workspace(&nodes, Location{}, At("resource", "labelSelector"))
	s.label(label, b.name)
	b.selectBy(label, b.name)

	// A live workspace says how many nodes the controller has chosen.
	var chosen *int32
	b.decode(At("status", "targetNodeCount"), &chosen)
	countAt := At("resource", "count")
	b.scale(s, b.count(nodes.Count, 1, countAt), countAt)
	if chosen != nil && *chosen > 0 {
		s.Count = int(*chosen)
	}
	b.Whole = true
	b.Finite = b.object["tuning"] != nil
}

type inferenceSetSpec struct {
	Replicas *int32               `json:"replicas"`
	Selector metav1.LabelSelector `json:"labelSelector"`
	Template struct {
		Nodes kaitoNodes `json:"resource"`
	} `json:"template"`
}

func readInferenceSet(b *builder, spec *inferenceSetSpec) {
	const label = "inferenceset.kaito.sh/created-by"
	spec.Template.Nodes.Selector = spec.Selector
	s := b.workspace(&spec.Template.Nodes, templateAt, specAt.Child("labelSelector"))
	s.label(label, b.name)
	b.selectBy(label, b.name)
	b.scale(s, b.count(spec.Replicas, 1, replicasAt), replicasAt)
}

// workspace adds the pods of the workspace whose fields are at the location.
func (b *builder) workspace(nodes *kaitoNodes, at, selectorAt Location) (s *PodSet) {
	var template *corev1.PodTemplateSpec
	ownAt := at.Child("inference", "template")
	b.decode(ownAt, &template)
	if template != nil {
		s = b.addTemplate(mainSet, template, ownAt)
		b.chooseMain(s, "")
		s.setReadOnly("KAITO overwrites it from the label selector", PartAffinity)
	} else {
		s = b.addUnknown(mainSet, at.Child("resource"), "KAITO makes the pod from its preset")
	}
	pod := &s.Template.Spec
	pod.Tolerations = slices.Concat(s.Declared.Tolerations, []corev1.Toleration{
		{Key: string(nvidiaGPU), Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
		{Key: "sku", Value: "gpu", Effect: corev1.TaintEffectNoSchedule},
	})
	pod.Affinity = nil
	b.asStatefulSet(s)

	if nodes.InstanceType != "" {
		reason := "KAITO creates the nodes, of the instance type " + nodes.InstanceType
		path := b.path(at.Child("resource", "instanceType"))
		b.Caveats = append(b.Caveats, Caveat{Path: path, Reason: reason, AddsNodes: true})
		return s
	}
	pod.Affinity = requiring(nodes.Selector.MatchLabels)
	s.comesFrom(selectorAt, "spec.affinity")
	if template == nil {
		const reason = "KAITO gives each pod the GPUs of a whole node, and sizes the model to count the pods"
		b.caveat(at.Child("resource"), reason)
		if nodes.Partition == nil {
			s.editMain().Limits[nvidiaGPU] = resource.MustParse("1") // at least
		}
	}
	return s
}

// requiring returns the affinity for the nodes that have some labels, or nil for none.
func requiring(labels map[string]string) *corev1.Affinity {
	if len(labels) == 0 {
		return nil
	}
	var term corev1.NodeSelectorTerm
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{
			Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{labels[key]},
		})
	}
	required := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}
	nodes := &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}
	return &corev1.Affinity{NodeAffinity: nodes}
}
