package simulate

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/state"
)

var (
	jobKind     = schema.GroupKind{Group: batchv1.GroupName, Kind: "Job"}
	cronJobKind = schema.GroupKind{Group: batchv1.GroupName, Kind: "CronJob"}

	scaledJobKind = schema.GroupKind{Group: "keda.sh", Kind: "ScaledJob"}
)

func (t *Trial) isJob() bool {
	return t.Object.Kind.Group == batchv1.GroupName && len(t.Object.Sets) == 1
}

// isLiveCronJob reports whether the cluster has a Job or a pod of the CronJob. The
// quotas then count its earlier runs, which may be deleted before the next one.
func (t *Trial) isLiveCronJob() bool {
	o := t.Object
	if o.Kind != cronJobKind {
		return false
	}
	isOwnJob := func(name string) bool {
		return o.Workload.Owns(o.Meta.Namespace, "", map[string]string{batchv1.JobNameLabel: name})
	}
	return slices.ContainsFunc(t.View.Live.Runs(o.Key()), isOwnJob) ||
		t.View.Policies.HasObject(o.Meta.Namespace, jobKind, isOwnJob)
}

// completions returns those that a Job, or the template of a CronJob, asks for. It is 0 if they are left out.
func (t *Trial) completions() int {
	var written struct {
		Spec struct {
			Completions int32 `json:"completions"`
			JobTemplate struct {
				Spec struct {
					Completions int32 `json:"completions"`
				} `json:"spec"`
			} `json:"jobTemplate"`
		} `json:"spec"`
	}
	obj, err := state.Decoded(state.ObjectOf(t.Object.Input.Document))
	if err != nil {
		return 0
	}
	content, _ := live.Content(obj)          // it has been read as a workload
	_ = decode.Value(content, &written, nil) // likewise
	return int(max(written.Spec.Completions, written.Spec.JobTemplate.Spec.Completions))
}

// podsToFinish returns how many pods a Job adds to those of its own that have succeeded.
func (t *Trial) podsToFinish() int {
	o := t.Object
	wanted := t.Wanted(o.Sets[0])
	if wanted == 0 {
		return 0
	}
	succeeded := 0
	if o.Exists { // if it is created again, the new pods take the place of these
		succeeded = t.View.Live.PodsOf(o.Key()).Succeeded
	}
	if running := o.Update.Live; running != nil {
		succeeded = max(succeeded, running.Status.Succeeded)
	}
	return max(wanted, t.completions()-succeeded)
}

func countsFinished(short admission.Shortfall) bool { return short.Resource == admission.PodObjects }

// unfinished returns the quotas that have no room for all the pods of a Job, which keeps them once they have succeeded.
func (t *Trial) unfinished() (short []admission.Shortfall, pods int) {
	if !t.isJob() || !t.Ran() || t.Object.Sets[0].Query == nil || !t.View.HasQuota(t.Object.Meta.Namespace) {
		return nil, 0
	}
	pods = t.podsToFinish()
	_, short = t.Before.Quota.Check(t.Object.Sets[0].Pod, pods)
	return slices.DeleteFunc(short, func(s admission.Shortfall) bool { return !countsFinished(s) }), pods
}

// checkCompletions holds a Job that starts pods to the quotas that count its finished ones.
func (t *Trial) checkCompletions() {
	short, pods := t.unfinished()
	if len(short) == 0 || pods == t.Wanted(t.Object.Sets[0]) || t.MakesNoPod || t.isLiveCronJob() {
		return
	}
	quota := &t.Quota[0]
	quota.Shortfalls = slices.Concat(short, slices.DeleteFunc(quota.Shortfalls, countsFinished))
	quota.InAll = pods
}

// NextPods returns the quotas that will stop a Job or a CronJob which runs
// already, before it has created all its pods. It also returns how many those are.
func (t *Trial) NextPods() (short []admission.Shortfall, pods int) {
	short, pods = t.unfinished()
	isReported := len(short) > 0 && slices.ContainsFunc(t.Quota[0].Shortfalls, countsFinished)
	if isReported {
		return nil, 0
	}
	return short, pods
}

// NextJob returns the quotas that have no room for another Job of a CronJob which runs already.
func (t *Trial) NextJob() []admission.Shortfall {
	o := t.Object
	if !t.Ran() || o.Workload.Suspended || !t.View.HasQuota(o.Meta.Namespace) || !t.isLiveCronJob() {
		return nil
	}
	refused, _ := t.Before.Quota.Clone().Create(o.Meta.Namespace, []admission.Object{admission.Counted(jobKind, "")})
	return refused
}
