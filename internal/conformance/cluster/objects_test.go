package cluster

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const gpu = "nvidia.com/gpu"

// A workload is all that is drawn of an object that makes pods.
type workload struct {
	kind, namespace, name string
	app                   string // the label of its pods
	narrowSelector        bool   // it selects by a second label
	count                 int    // replicas, or a Job's parallelism
	omitReplicas          bool
	completions           int
	endless               bool // of a Job: its pods keep running

	strategy           string // Recreate, OnDelete, or empty for a rolling update
	surge, unavailable string // empty for the default
	partition          int
	parallel           bool // of a StatefulSet

	resource      corev1.ResourceName
	size          int // how much of the resource a pod asks for
	image, env    int // versions
	intolerant    bool
	priorityClass string
	security      string // the strictest Pod Security level that it meets

	claim         *corev1.PersistentVolumeClaim // mounted by its pods
	claimTemplate bool                          // a StatefulSet makes one like it for each pod

	// With the resource claimed, a pod has the template of its size unless one of these is set.
	deviceTemplate, sharedClaim string
}

func (w workload) object() object {
	meta := metav1.ObjectMeta{Namespace: w.namespace, Name: w.name}
	template := w.template()
	selector := &metav1.LabelSelector{MatchLabels: template.Labels}
	replicas := new(int32(w.count))
	if w.omitReplicas {
		replicas = nil
	}
	switch w.kind {
	case "Deployment":
		return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
			Replicas: replicas, Selector: selector, Template: template, Strategy: w.deploymentStrategy(),
		}}
	case "StatefulSet":
		set := &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas: replicas, Selector: selector, Template: template, UpdateStrategy: w.statefulSetStrategy(),
			ServiceName: w.name,
		}}
		if w.parallel {
			set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
		}
		if w.claimTemplate {
			set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{
				{ObjectMeta: metav1.ObjectMeta{Name: w.claim.Name}, Spec: w.claim.Spec},
			}
		}
		return set
	case "DaemonSet":
		return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{
			Selector: selector, Template: template, UpdateStrategy: w.daemonSetStrategy(),
		}}
	case "Job":
		return &batchv1.Job{ObjectMeta: meta, Spec: w.jobSpec()}
	case "CronJob":
		return &batchv1.CronJob{ObjectMeta: meta, Spec: batchv1.CronJobSpec{
			Schedule: "@yearly", JobTemplate: batchv1.JobTemplateSpec{Spec: w.jobSpec()},
		}}
	}
	meta.Labels = template.Labels
	return &corev1.Pod{ObjectMeta: meta, Spec: template.Spec}
}

func (w workload) template() corev1.PodTemplateSpec {
	labels := map[string]string{"app": w.app}
	if w.narrowSelector {
		labels["tier"] = "serving"
	}
	spec := corev1.PodSpec{
		NodeSelector:      map[string]string{scenarioLabel: w.namespace},
		PriorityClassName: w.priorityClass,
		Containers: []corev1.Container{{
			Name:            "main",
			Image:           fmt.Sprint("example.com/model:v", w.image),
			Env:             []corev1.EnvVar{{Name: "REVISION", Value: fmt.Sprint(w.env)}},
			Resources:       corev1.ResourceRequirements{Limits: corev1.ResourceList{w.resource: amount(w.size)}},
			SecurityContext: securityContext(w.security),
		}},
	}
	if w.resource == claimed {
		w.claimDevices(&spec)
	}
	if w.claim != nil {
		spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: w.claim.Name, MountPath: "/models"}}
	}
	if w.claim != nil && !w.claimTemplate {
		spec.Volumes = []corev1.Volume{{Name: w.claim.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: w.claim.Name},
		}}}
	}
	if !w.intolerant {
		spec.Tolerations = []corev1.Toleration{{Key: gpu, Operator: corev1.TolerationOpExists}}
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec}
}

func securityContext(level string) *corev1.SecurityContext {
	switch level {
	case "privileged":
		return &corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"IPC_LOCK"}}}
	case "restricted":
		return &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			RunAsNonRoot:             new(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		}
	}
	return nil
}

func (w workload) jobSpec() batchv1.JobSpec {
	template := w.template()
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	if !w.endless {
		template.Spec.Containers[0].Command = finishes
	}
	return batchv1.JobSpec{Parallelism: new(int32(w.count)), Completions: new(int32(w.completions)), Template: template}
}

func (w workload) deploymentStrategy() appsv1.DeploymentStrategy {
	if w.surge == "" {
		return appsv1.DeploymentStrategy{Type: appsv1.DeploymentStrategyType(w.strategy)}
	}
	return appsv1.DeploymentStrategy{RollingUpdate: &appsv1.RollingUpdateDeployment{
		MaxSurge: new(intstr.Parse(w.surge)), MaxUnavailable: new(intstr.Parse(w.unavailable)),
	}}
}

func (w workload) statefulSetStrategy() appsv1.StatefulSetUpdateStrategy {
	if w.partition == 0 {
		return appsv1.StatefulSetUpdateStrategy{Type: appsv1.StatefulSetUpdateStrategyType(w.strategy)}
	}
	return appsv1.StatefulSetUpdateStrategy{
		RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(w.partition))},
	}
}

func (w workload) daemonSetStrategy() appsv1.DaemonSetUpdateStrategy {
	if w.surge == "" {
		return appsv1.DaemonSetUpdateStrategy{Type: appsv1.DaemonSetUpdateStrategyType(w.strategy)}
	}
	return appsv1.DaemonSetUpdateStrategy{RollingUpdate: &appsv1.RollingUpdateDaemonSet{
		MaxSurge: new(intstr.Parse(w.surge)), MaxUnavailable: new(intstr.Parse(w.unavailable)),
	}}
}

func (w workload) autoscaler(minimum int) object {
	target := autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: w.kind, Name: w.name}
	return &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: w.name},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: target, MinReplicas: new(int32(minimum)), MaxReplicas: 12,
		},
	}
}

// triggered returns the Job that a CronJob makes when its time comes.
func triggered(cron *batchv1.CronJob) *batchv1.Job {
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: cron.Namespace, Name: cron.Name + "-1"},
		Spec:       cron.Spec.JobTemplate.Spec,
	}
}

// clusterScoped returns the metadata of an object that belongs to a scenario but has no namespace.
func clusterScoped(scenario, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: scenario + "-" + name, Labels: map[string]string{scenarioLabel: scenario}}
}

func namespace(name, securityLevel string) *corev1.Namespace {
	labels := map[string]string{scenarioLabel: name}
	if securityLevel != "" {
		labels["pod-security.kubernetes.io/enforce"] = securityLevel
	}
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
}

func node(scenario string, i int, name corev1.ResourceName, capacity int) *corev1.Node {
	resources := corev1.ResourceList{"cpu": amount(64), "memory": resource.MustParse("64Gi"), "pods": amount(110)}
	if name != claimed {
		resources[name] = amount(capacity)
	}
	n := &corev1.Node{
		ObjectMeta: clusterScoped(scenario, fmt.Sprint("node-", i)),
		Status: corev1.NodeStatus{
			Capacity: resources, Allocatable: resources,
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
	n.Labels[corev1.LabelHostname] = n.Name
	n.Labels[corev1.LabelTopologyZone] = zone(i)
	return n
}

func zone(i int) string { return fmt.Sprint("zone-", i) }

func highPriority(scenario, name string, policy corev1.PreemptionPolicy) *schedulingv1.PriorityClass {
	meta := clusterScoped(scenario, name)
	return &schedulingv1.PriorityClass{ObjectMeta: meta, Value: 1000, PreemptionPolicy: &policy}
}

func quota(scenario string, name corev1.ResourceName, hard resource.Quantity) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: scenario, Name: "budget"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{name: hard}},
	}
}

func limitRange(scenario, name string, item corev1.LimitRangeItem) *corev1.LimitRange {
	item.Type = corev1.LimitTypeContainer
	return &corev1.LimitRange{
		ObjectMeta: metav1.ObjectMeta{Namespace: scenario, Name: name},
		Spec:       corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}},
	}
}

func amount(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }
