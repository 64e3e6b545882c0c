package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

type notebookSpec struct {
	Template struct {
		Spec corev1.PodSpec `json:"spec"`
	} `json:"template"`
}

func readNotebook(b *builder, spec *notebookSpec) {
	s := b.add(mainSet, &spec.Template.Spec, templateAt.Child("spec"))
	b.chooseMain(s, b.name)
	s.Count, s.metadata = 1, At("metadata")
	s.label("statefulset", b.name, "notebook-name", b.name)
	s.Controller = s.ownLabels()
	s.labelAll(b.Meta.Labels)
	b.asStatefulSet(s)
	b.selectBy("notebook-name", b.name)
	_, b.Suspended = b.Meta.Annotations["kubeflow-resource-stopped"]
}

type pyTorchJobSpec struct {
	RunPolicy struct {
		Suspend bool `json:"suspend"`
	} `json:"runPolicy"`
	Roles map[string]*struct {
		Replicas *int32                 `json:"replicas"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"pytorchReplicaSpecs"`
}

func readPyTorchJob(b *builder, spec *pyTorchJobSpec) {
	const prefix = "training.kubeflow.org/"
	b.Whole, b.Finite, b.Suspended = true, true, spec.RunPolicy.Suspend
	b.selectBy(prefix+"job-name", b.name, prefix+"operator-name", "pytorchjob-controller")

	rolesAt := specAt.Child("pytorchReplicaSpecs")
	keys := slices.Sorted(maps.Keys(spec.Roles))
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(strings.ToLower(a), strings.ToLower(b)) })
	for _, key := range keys {
		role, name, at := spec.Roles[key], strings.ToLower(key), rolesAt.Child(key)
		if role == nil {
			continue
		}
		s := b.addTemplate(name, &role.Template, at.Child("template"))
		b.chooseMain(s, "pytorch")
		b.scale(s, b.count(role.Replicas, 1, at, "replicas"), at.Child("replicas"))
		s.label(prefix+"job-name", b.name, prefix+"operator-name", "pytorchjob-controller", prefix+"replica-type", name)
		s.vary(prefix + "replica-index")
		switch {
		case name == "master":
			s.label(prefix+"job-role", "master")
		case name != "worker":
			b.refuse(field.NotSupported(b.path(at), key, []string{"Master", "Worker"}))
		case len(b.sets) == 1: // the first worker stands in for the master
			s.vary(prefix + "job-role")
		}
	}
	if len(b.sets) == 0 {
		b.refuse(field.Required(b.path(rolesAt), "it needs a Master or a Worker"))
	}
}
