package workload

import (
	"cmp"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	jobSetPrefix      = "jobset.sigs.k8s.io/"
	jobSetAlphaPrefix = "alpha." + jobSetPrefix
)

type jobSetSpec struct {
	Suspend bool            `json:"suspend"`
	Jobs    []replicatedJob `json:"replicatedJobs"`
	Claims  []claimPolicy   `json:"volumeClaimPolicies"`
}

// A claimPolicy has the controller create claims, which all the pods share.
type claimPolicy struct {
	Templates []struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
	} `json:"templates"`
}

type replicatedJob struct {
	Name      string                  `json:"name"`
	GroupName string                  `json:"groupName"`
	Replicas  *int32                  `json:"replicas"`
	Template  batchv1.JobTemplateSpec `json:"template"`
	DependsOn []struct {
		Name   string `json:"name"`
		Status string `json:"status"`
	} `json:"dependsOn"`
}

func readJobSet(b *builder, spec *jobSetSpec) {
	list, claimsAt := specAt.Child("replicatedJobs"), specAt.Child("volumeClaimPolicies")
	at := itemsAt(list, "name", spec.Jobs, func(job *replicatedJob) string { return job.Name })
	var helpers []*PodSet
	for i := range spec.Jobs {
		job := &spec.Jobs[i]
		s := b.replicatedJob(job, at[i], b.Meta.Annotations)
		b.mountSharedClaims(s, spec.Claims, claimsAt)
		if strings.Contains(job.Name, "initializer") || strings.Contains(job.Name, "launcher") {
			helpers = append(helpers, s)
		}
	}
	b.markHelpers(helpers...)
	b.Suspended = spec.Suspend
	b.jobSet(spec.Jobs, list)
}

// mountSharedClaims adds a volume for each claim that one of the set's containers mounts.
func (b *builder) mountSharedClaims(s *PodSet, policies []claimPolicy, at Location) {
	if len(policies) == 0 {
		return
	}
	var volumes []corev1.Volume
	for _, policy := range policies {
		for _, claim := range policy.Templates {
			volumes = append(volumes, corev1.Volume{Name: claim.Metadata.Name})
		}
	}
	for _, v := range mounted(volumes, &s.Template.Spec) {
		s.mountClaim(v.Name, v.Name+"-"+b.name, at)
	}
}

// replicatedJob adds the pods of one entry of a JobSet with the given annotations.
func (b *builder) replicatedJob(job *replicatedJob, at Location, annotations map[string]string) *PodSet {
	jobName := b.name + "-" + job.Name + "-0"
	jobSpec := job.Template.Spec
	jobSpec.CompletionMode = cmp.Or(jobSpec.CompletionMode, new(batchv1.IndexedCompletion))
	s := b.job(job.Name, &jobSpec, at.Child("template", "spec"), jobName)
	perJob, replicas := s.Count, b.count(job.Replicas, 1, at, "replicas")
	if replicas > 0 {
		b.checkCompletions(&jobSpec, at.Child("template", "spec"))
	}
	if len(b.Missing) == 0 { // or the entry's name is a guess
		b.checkJobNames(job.Name, replicas, &jobSpec)
	}
	s.Count = times(replicas, perJob)
	s.label(jobSetPrefix+"jobset-name", b.name, jobSetPrefix+"group-name", cmp.Or(job.GroupName, "default"),
		jobSetPrefix+"replicatedjob-name", job.Name, jobSetPrefix+"replicatedjob-replicas", strconv.Itoa(replicas),
		jobSetPrefix+"restart-attempt", "0", jobSetPrefix+"job-index", "0", jobSetPrefix+"job-key", b.standIn(s))
	s.vary(jobSetPrefix+"jobset-uid", jobSetPrefix+"job-global-index", jobSetPrefix+"global-replicas",
		jobSetPrefix+"group-replicas", jobSetPrefix+"job-group-index", jobSetPrefix+"priority")
	if replicas > 1 {
		s.CountPath, s.PerJob = b.path(at.Child("replicas")), perJob
		s.vary(jobSetPrefix+"job-index", jobSetPrefix+"job-key")
		s.vary(batchv1.JobNameLabel, legacyJobLabel, batchv1.ControllerUidLabel, "controller-uid")
	}

	if own := job.Template.Annotations; own[jobSetAlphaPrefix+"exclusive-topology"] != "" {
		annotations = own
	}
	topology := annotations[jobSetAlphaPrefix+"exclusive-topology"]
	_, bySelector := annotations[jobSetAlphaPrefix+"node-selector"]
	switch spec := &s.Template.Spec; {
	case topology == "" || s.Count == 0:
	case !bySelector:
		group := Group{Replicas: replicas, Topology: topology, Label: jobSetPrefix + "job-key", ClusterWide: true}
		group.Members = []Member{{len(b.sets) - 1, perJob}}
		b.Groups = append(b.Groups, group)
	default:
		spec.Tolerations = with(spec.Tolerations, corev1.Toleration{
			Key: jobSetAlphaPrefix + "no-schedule", Operator: corev1.TolerationOpExists,
			Effect: corev1.TaintEffectNoSchedule,
		})
		if replicas > 1 || b.Meta.Name == "" {
			b.caveat(at, "each Job selects the nodes whose label "+jobSetAlphaPrefix+"namespaced-job names it")
			break
		}
		spec.NodeSelector = cloned(s.Declared.NodeSelector)
		spec.NodeSelector[jobSetAlphaPrefix+"namespaced-job"] = b.namespace + "_" + jobName
	}
	return s
}

// checkJobNames refuses a JobSet whose last Job, or that Job's last pod, could not be a host name.
func (b *builder) checkJobNames(entry string, replicas int, job *batchv1.JobSpec) {
	suffix := "-" + entry + "-" + strconv.Itoa(replicas-1)
	if isIndexed(job) && job.Completions != nil {
		suffix += "-" + strconv.Itoa(int(*job.Completions)-1) + "-xxxxx"
	}
	b.checkServiceName()
	b.checkNameWith(suffix)
}

// maxDependentJobs bounds a JobSet with dependencies, whose stages can take
// quadratic space.
const maxDependentJobs = 1000

// jobSet says that the sets, one for each entry, make up a JobSet.
func (b *builder) jobSet(jobs []replicatedJob, list Location) {
	b.Whole, b.Finite, b.Immutable = true, true, true
	b.selectBy(jobSetPrefix+"jobset-name", b.name)

	// An entry starts in the first stage that its dependencies allow, and runs
	// until the first entry that waits for its completion starts.
	start, end := make([]int, len(jobs)), make([]int, len(jobs))
	earlier := make(map[string]int, len(jobs))
	stages := 1
	for i, job := range jobs {
		var awaited []int
		for k, dependency := range job.DependsOn {
			j, ok := earlier[dependency.Name]
			switch {
			case dependency.Name == job.Name && b.sets[i].Count == 0: // it waits for ever, with no pods to start
			case !ok:
				at := list.index(i).Child("dependsOn").index(k).Child("name")
				b.refuse(field.Invalid(b.path(at), dependency.Name, "must name an earlier entry"))
			case dependency.Status == "Complete":
				start[i] = max(start[i], start[j]+1)
				awaited = append(awaited, j)
			default:
				start[i] = max(start[i], start[j])
			}
		}
		for _, j := range awaited {
			end[j] = min(cmp.Or(end[j], start[i]), start[i])
		}
		earlier[job.Name] = i
		stages = max(stages, start[i]+1)
	}
	if stages > 1 && len(jobs) > maxDependentJobs {
		b.errs = append(b.errs, field.TooMany(b.path(list), len(jobs), maxDependentJobs))
		return
	}
	b.Stages = make([][]int, stages)
	for i := range jobs {
		for stage := start[i]; stage < cmp.Or(end[i], stages); stage++ {
			b.Stages[stage] = append(b.Stages[stage], i)
		}
	}
}
