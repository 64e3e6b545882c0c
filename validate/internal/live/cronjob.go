package live

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
)

// JobLabels name a pod's Job, now and in older releases.
var JobLabels = [...]string{batchv1.JobNameLabel, "job-name"}

func jobOf(labels map[string]string) string {
	return cmp.Or(labels[JobLabels[0]], labels[JobLabels[1]])
}

// countRun counts a pod under the CronJob that would give its Job such a name.
func (x *Index) countRun(namespace, job string, delta int) {
	end := strings.LastIndex(job, "-")
	if end < 0 {
		return
	}
	key := Key{"CronJob", namespace, job[:end]}
	if x.runs[key] == nil {
		x.runs[key] = map[string]int{}
	}
	pods := x.runs[key]
	pods[job] += delta
	if pods[job] == 0 {
		delete(pods, job)
	}
	if len(pods) == 0 {
		delete(x.runs, key)
	}
}

// Runs returns, in order, the Jobs that have pods and whose names are the CronJob's with a suffix.
func (x *Index) Runs(cronJob Key) []string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.Sorted(maps.Keys(x.runs[cronJob]))
}
