package workload

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

func refineVolcanoJob(b *builder) {
	var spec struct {
		SchedulerName     string `json:"schedulerName"`
		PriorityClassName string `json:"priorityClassName"`
		Queue             string `json:"queue"`
		MinAvailable      *int32 `json:"minAvailable"`
	}
	b.decode(specAt, &spec)
	total := 0
	for _, s := range b.sets {
		b.findMisplaced(roleAt(s))
		s.label("volcano.sh/job-namespace", b.namespace, "volcano.sh/queue-name", cmp.Or(spec.Queue, "default"))
		pod := &s.Template.Spec
		if pod.SchedulerName == "" {
			pod.SchedulerName = cmp.Or(spec.SchedulerName, "volcano")
			s.comesFrom(specAt.Child("schedulerName"), "spec.schedulerName")
		}
		if pod.PriorityClassName == "" {
			pod.PriorityClassName = spec.PriorityClassName
			s.comesFrom(specAt.Child("priorityClassName"), "spec.priorityClassName")
		}
		total = saturate(int64(total) + int64(s.Count))
	}

	gangAt := specAt.Child("minAvailable")
	gang := b.count(spec.MinAvailable, 0, gangAt)
	b.Whole = gang == 0 || gang >= total
	if gang > total && len(b.sets) > 0 {
		b.refuse(field.Invalid(b.path(gangAt), gang, "must not be above the sum of the tasks' replicas"))
	}
}
