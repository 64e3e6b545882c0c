package workload

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const kthenaPrefix = "modelserving.volcano.sh/"

type modelServingSpec struct {
	Replicas      *int32 `json:"replicas"`
	SchedulerName string `json:"schedulerName"`
	Template      struct {
		Roles []servingRole `json:"roles"`
	} `json:"template"`
}

// A servingRole is replicas of one entry pod with its workers.
type servingRole struct {
	Name     string                  `json:"name"`
	Replicas *int32                  `json:"replicas"`
	Entry    corev1.PodTemplateSpec  `json:"entryTemplate"`
	Workers  *int32                  `json:"workerReplicas"`
	Worker   *corev1.PodTemplateSpec `json:"workerTemplate"`
}

func readModelServing(b *builder, spec *modelServingSpec) {
	b.selectBy(kthenaPrefix+"name", b.name)
	groups := b.count(spec.Replicas, 1, replicasAt)
	roles, rolesAt := spec.Template.Roles, templateAt.Child("roles")
	if len(roles) == 0 {
		b.refuse(field.Required(b.path(rolesAt), ""))
	}
	var helpers []*PodSet
	for i, at := range itemsAt(rolesAt, "name", roles, func(r *servingRole) string { return r.Name }) {
		if entry := b.servingRole(&roles[i], at, groups); hasWord(entry.Name, servingHelpers) {
			helpers = append(helpers, entry)
		}
	}
	b.markHelpers(helpers...)
	for _, s := range b.sets {
		s.Template.Spec.SchedulerName = cmp.Or(spec.SchedulerName, "volcano")
		s.comesFrom(specAt.Child("schedulerName"), "spec.schedulerName")
	}
}

// servingRole adds the pods that a role has in some serving groups, and returns its entry pods.
func (b *builder) servingRole(role *servingRole, at Location, groups int) (entry *PodSet) {
	replicas := times(groups, b.count(role.Replicas, 1, at, "replicas"))
	add := func(name string, template *corev1.PodTemplateSpec, key string, each int) *PodSet {
		s := b.addTemplate(name, template, at.Child(key))
		b.chooseMain(s, "")
		b.scale(s, times(replicas, each), at.Child("replicas"))
		s.label(kthenaPrefix+"name", b.name, kthenaPrefix+"role", role.Name)
		s.vary(kthenaPrefix+"group-name", kthenaPrefix+"role-id")
		return s
	}
	entry = add(role.Name, &role.Entry, "entryTemplate", 1)
	entry.label(kthenaPrefix+"entry", "true")
	switch workers := b.count(role.Workers, 0, at, "workerReplicas"); {
	case workers == 0:
	case role.Worker == nil:
		b.refuse(field.Required(b.path(at.Child("workerTemplate")), "workerReplicas is above 0"))
	default:
		add(role.Name+"-worker", role.Worker, "workerTemplate", workers)
		b.groupLastTwo(replicas, workers)
	}
	return entry
}
