package workload

import batchv1 "k8s.io/api/batch/v1"

type scaledJobSpec struct {
	Job   batchv1.JobSpec `json:"jobTargetRef"`
	Least *int32          `json:"minReplicaCount"`
	Most  *int32          `json:"maxReplicaCount"`
}

// readScaledJob counts the Jobs that always run, or else the one that the first event starts.
func readScaledJob(b *builder, spec *scaledJobSpec) {
	const label = "scaledjob.keda.sh/name"
	s := b.job(mainSet, &spec.Job, specAt.Child("jobTargetRef"), b.name+"-xxxxx")
	s.label(label, b.name)
	leastAt := specAt.Child("minReplicaCount")
	jobs := min(b.count(spec.Least, 0, leastAt), b.count(spec.Most, 100, specAt, "maxReplicaCount"))
	if jobs > 1 {
		s.PerJob = s.Count
		b.scale(s, times(s.Count, jobs), leastAt)
		s.vary(batchv1.JobNameLabel, legacyJobLabel, batchv1.ControllerUidLabel, "controller-uid")
	}
	b.Finite = true
	b.Suspended = b.Meta.Annotations["autoscaling.keda.sh/paused"] == "true"
	b.selectBy(label, b.name)
}
