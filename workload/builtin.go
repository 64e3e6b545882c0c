package workload

import (
	"cmp"
	"maps"
	"math"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	mainSet = "main"

	hashLabel      = appsv1.DefaultDeploymentUniqueLabelKey
	legacyJobLabel = "job-name"
)

var defaultRollingLimit = intstr.FromString("25%")

func readPod(b *builder, spec *corev1.PodSpec) {
	s := b.addTemplate(mainSet, &corev1.PodTemplateSpec{ObjectMeta: b.Meta, Spec: *spec}, Location{})
	b.chooseMain(s, "")
	s.Count = 1
	b.Immutable = true
	own := b.Meta.Name
	b.owns = func(name string, _ map[string]string) bool { return name == own }
}

func readReplicationController(b *builder, spec *corev1.ReplicationControllerSpec) {
	template := cmp.Or(spec.Template, &corev1.PodTemplateSpec{})
	selector := &metav1.LabelSelector{MatchLabels: spec.Selector}
	if len(spec.Selector) == 0 {
		selector.MatchLabels = template.Labels
	}
	b.replicated(template, selector, spec.Replicas)
}

func readReplicaSet(b *builder, spec *appsv1.ReplicaSetSpec) {
	b.replicated(&spec.Template, spec.Selector, spec.Replicas)
}

func readDeployment(b *builder, spec *appsv1.DeploymentSpec) {
	s := b.replicated(&spec.Template, spec.Selector, spec.Replicas)
	b.asDeployment(s, s.Controller)
	s.Rollout = b.rollout(&spec.Strategy, s.Count, specAt.Child("strategy"))

	// Selectors may overlap, but a pod's name holds that of its Deployment.
	own := b.name
	b.disown(func(name string, labels map[string]string) bool {
		owner, _, found := strings.Cut(name, "-"+labels[hashLabel]+"-")
		return found && labels[hashLabel] != "" && owner != own
	})
}

func readStatefulSet(b *builder, spec *appsv1.StatefulSetSpec) {
	s := b.replicated(&spec.Template, spec.Selector, spec.Replicas)
	b.asStatefulSet(s)
	if s.Count > 0 {
		b.checkNameWith(revisionSuffix)
	}
	b.Ordered = spec.PodManagementPolicy != appsv1.ParallelPodManagement
	if spec.Ordinals != nil {
		s.FirstOrdinal = int(spec.Ordinals.Start)
	}

	s.ClaimTemplates = s.addClaims(spec.VolumeClaimTemplates)

	own := b.name
	b.disown(func(_ string, labels map[string]string) bool {
		name, ok := labels[appsv1.StatefulSetPodNameLabel]
		return ok && !numbered(name, own)
	})
}

func readDaemonSet(b *builder, spec *appsv1.DaemonSetSpec) {
	s := b.selected(&spec.Template, spec.Selector)
	s.PerNode = true
	s.label(appsv1.ControllerRevisionHashLabelKey, b.standIn(s))
	s.label("pod-template-generation", strconv.FormatInt(max(b.Meta.Generation, 1), 10))
}

func readJob(b *builder, spec *batchv1.JobSpec) {
	b.job(mainSet, spec, specAt, b.name)
	b.checkCompletions(spec, specAt)
	b.Finite, b.Immutable, b.Suspended = true, true, isTrue(spec.Suspend)
	b.selectBy(batchv1.JobNameLabel, b.name)
	own := b.name
	b.owns = func(_ string, labels map[string]string) bool { return jobOf(labels) == own }
}

func readCronJob(b *builder, spec *batchv1.CronJobSpec) {
	job := &spec.JobTemplate.Spec
	b.job(mainSet, job, specAt.Child("jobTemplate", "spec"), b.name+"-0")
	b.Finite, b.Suspended = true, isTrue(spec.Suspend) || isTrue(job.Suspend)
	b.Queue = spec.JobTemplate.Labels[queueLabel]
	own := b.name
	b.owns = func(_ string, labels map[string]string) bool { return numbered(jobOf(labels), own) }
}

func isTrue(p *bool) bool { return p != nil && *p }

func jobOf(pod map[string]string) string {
	return cmp.Or(pod[batchv1.JobNameLabel], pod[legacyJobLabel])
}

// job adds the pods of one Job, whose spec is written at the location.
func (b *builder) job(name string, spec *batchv1.JobSpec, at Location, jobName string) *PodSet {
	s := b.addTemplate(name, &spec.Template, at.Child("template"))
	b.chooseMain(s, "")
	parallelismAt := at.Child("parallelism")
	parallelism := b.count(spec.Parallelism, 1, parallelismAt)
	b.scale(s, min(parallelism, b.count(spec.Completions, parallelism, at, "completions")), parallelismAt)
	if !isTrue(spec.ManualSelector) {
		b.jobLabels(s, jobName)
	}
	if isIndexed(spec) {
		s.vary(batchv1.JobCompletionIndexAnnotation)
	}
	return s
}

func isIndexed(spec *batchv1.JobSpec) bool {
	return spec.CompletionMode != nil && *spec.CompletionMode == batchv1.IndexedCompletion
}

// checkCompletions refuses the Job whose spec is at the location, if the API server would find it no indexes.
func (b *builder) checkCompletions(spec *batchv1.JobSpec, at Location) {
	if isIndexed(spec) && spec.Parallelism != nil && spec.Completions == nil {
		b.refuse(field.Required(b.path(at.Child("completions")), "an Indexed Job with a parallelism needs it"))
	}
}

func (b *builder) jobLabels(s *PodSet, jobName string) {
	uid := b.standIn(s)
	s.label(batchv1.JobNameLabel, jobName, legacyJobLabel, jobName)
	s.label(batchv1.ControllerUidLabel, uid, "controller-uid", uid)
}

func (b *builder) replicated(t *corev1.PodTemplateSpec, selector *metav1.LabelSelector, replicas *int32) *PodSet {
	s := b.selected(t, selector)
	b.scale(s, b.count(replicas, 1, replicasAt), replicasAt)
	s.Controller = b.Selector
	return s
}

// selected adds the pods of a controller that finds them by spec.selector.
func (b *builder) selected(template *corev1.PodTemplateSpec, selector *metav1.LabelSelector) *PodSet {
	s := b.addTemplate(mainSet, template, templateAt)
	b.chooseMain(s, "")
	if selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		b.refuse(field.Required(field.NewPath("spec", "selector"), "it must select the labels of the pod template"))
		return s
	}

	// Labels that equal the template's are checked with the template.
	rest := &metav1.LabelSelector{MatchExpressions: selector.MatchExpressions}
	expressions, err := metav1.LabelSelectorAsSelector(rest)
	if err != nil {
		path := field.NewPath("spec", "selector", "matchExpressions")
		b.refuse(field.Invalid(path, field.OmitValueType{}, err.Error()))
		return s
	}
	b.Selector = selector
	b.owns = func(_ string, pod map[string]string) bool {
		return hasLabels(pod, selector.MatchLabels) && expressions.Matches(labels.Set(pod))
	}
	if !b.owns("", template.Labels) {
		b.refuse(field.Invalid(b.path(s.metadata.Child("labels")), labels.FormatLabels(template.Labels),
			"must match spec.selector, which is "+metav1.FormatLabelSelector(selector)))
	}
	return s
}

// disown narrows the running pods that count as the workload's.
func (b *builder) disown(foreign func(name string, labels map[string]string) bool) {
	if owns := b.owns; owns != nil {
		b.owns = func(name string, pod map[string]string) bool { return owns(name, pod) && !foreign(name, pod) }
	}
}

// asDeployment says that a Deployment with the given selector makes the pods.
func (b *builder) asDeployment(s *PodSet, selector *metav1.LabelSelector) {
	hash := b.standIn(s)
	s.label(hashLabel, hash)
	s.Controller = &metav1.LabelSelector{MatchLabels: map[string]string{hashLabel: hash}}
	if selector != nil {
		maps.Copy(s.Controller.MatchLabels, selector.MatchLabels)
		s.Controller.MatchExpressions = selector.MatchExpressions
	}
}

func (b *builder) asStatefulSet(s *PodSet) {
	s.label(appsv1.ControllerRevisionHashLabelKey, b.standIn(s))
	s.vary(appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel)
}

// rollout resolves a Deployment's strategy, which is written at the location.
func (b *builder) rollout(strategy *appsv1.DeploymentStrategy, replicas int, at Location) *Rollout {
	switch strategy.Type {
	case "", appsv1.RollingUpdateDeploymentStrategyType:
		limits := cmp.Or(strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
		return b.rollingUpdate(limits, replicas, at)
	case appsv1.RecreateDeploymentStrategyType:
		if strategy.RollingUpdate != nil {
			b.refuse(field.Forbidden(b.path(at).Child("rollingUpdate"), "must be left out when the type is Recreate"))
		}
	default:
		b.refuse(field.NotSupported(b.path(at).Child("type"), strategy.Type, []string{"Recreate", "RollingUpdate"}))
	}
	return nil
}

// rollingUpdate resolves the limits of the strategy at the location.
func (b *builder) rollingUpdate(limits *appsv1.RollingUpdateDeployment, replicas int, at Location) *Rollout {
	r := &Rollout{Path: b.path(at)}
	surgeAt, unavailableAt := r.Path.Child("rollingUpdate", "maxSurge"), r.Path.Child("rollingUpdate", "maxUnavailable")
	var surge, unavailable int // as written
	r.MaxSurge, surge = b.rollingLimit(limits.MaxSurge, replicas, true, surgeAt)
	r.MaxUnavailable, unavailable = b.rollingLimit(limits.MaxUnavailable, replicas, false, unavailableAt)
	if surge == 0 && unavailable == 0 {
		b.refuse(field.Invalid(unavailableAt, 0, "must not be 0 when maxSurge is 0"))
	}
	if r.MaxSurge == 0 && r.MaxUnavailable == 0 {
		r.MaxUnavailable = 1
	}
	return r
}

// rollingLimit returns the replicas that a limit comes to, and its number or percentage. For a bad one they are 1.
func (b *builder) rollingLimit(limit *intstr.IntOrString, replicas int, up bool, path *field.Path) (n, written int) {
	limit = cmp.Or(limit, &defaultRollingLimit)
	written, err := intstr.GetScaledValueFromIntOrPercent(limit, 100, up)
	if err != nil || written < 0 || written > math.MaxInt32 || strings.ContainsAny(limit.StrVal, "+-") {
		b.refuse(field.Invalid(path, limit.String(), "must be a number of pods or a percentage, such as 25%"))
		return 1, 1
	}
	n, _ = intstr.GetScaledValueFromIntOrPercent(limit, replicas, up)
	return saturate(int64(n)), written
}
