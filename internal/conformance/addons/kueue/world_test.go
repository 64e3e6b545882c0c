package kueue

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	configapi "sigs.k8s.io/kueue/apis/config/v1beta2"
	older "sigs.k8s.io/kueue/apis/kueue/v1beta1"
	api "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/util/tas"
	"sigs.k8s.io/kueue/pkg/workload"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/kinds"
)

const namespace = "ml"

// A world is a cluster that runs Kueue.
type world struct {
	config    configapi.Configuration
	namespace *corev1.Namespace
	limits    *corev1.LimitRange
	nodes     []*corev1.Node
	pods      []*corev1.Pod // those that Kueue does not manage

	topologies []*api.Topology
	flavors    []*api.ResourceFlavor
	checks     []*api.AdmissionCheck
	cohorts    []*api.Cohort
	queues     []*api.ClusterQueue
	workloads  []*api.Workload // those that hold quota

	isV1beta1 bool // hwfit is given queues and workloads in that version
}

func typeOf(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: api.SchemeGroupVersion.String(), Kind: kind}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func inNamespace(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// at returns a moment of the world's history.
func at(second int) metav1.Time { return metav1.NewTime(time.Unix(1e9+int64(second), 0)) }

// localQueueFor returns the one that each ClusterQueue has, under the same name.
func localQueueFor(queue *api.ClusterQueue) *api.LocalQueue {
	spec := api.LocalQueueSpec{ClusterQueue: api.ClusterQueueReference(queue.Name)}
	return &api.LocalQueue{TypeMeta: typeOf("LocalQueue"), ObjectMeta: inNamespace(queue.Name), Spec: spec}
}

func (w *world) queueOf(wl *api.Workload) *api.ClusterQueue {
	isNamed := func(q *api.ClusterQueue) bool { return q.Name == string(wl.Spec.QueueName) }
	return w.queues[slices.IndexFunc(w.queues, isNamed)]
}

// emptied returns the world once every workload has left.
func (w *world) emptied() *world {
	empty := *w
	empty.workloads = nil
	return &empty
}

// withAdmission returns a workload as it is once it has quota.
func (w *world) withAdmission(wl *api.Workload, admission *api.Admission, now metav1.Time) *api.Workload {
	wl = wl.DeepCopy()
	workload.AdjustResources(quiet, &apiServer{world: w}, wl)
	wl.Status.Admission = admission
	for _, name := range []string{api.WorkloadQuotaReserved, api.WorkloadAdmitted} {
		condition := metav1.Condition{Type: name, Status: metav1.ConditionTrue, LastTransitionTime: now}
		wl.Status.Conditions = append(wl.Status.Conditions, condition)
	}
	return wl
}

// dump returns the objects that hwfit is given.
func (w *world) dump(t testing.TB) []runtime.Object {
	config, err := yaml.Marshal(w.config)
	must(t, err)
	all := []runtime.Object{w.namespace, &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "kueue-system", Name: "kueue-manager-config"},
		Data:       map[string]string{kinds.KueueConfigKey: string(config)},
	}}
	if w.limits != nil {
		all = append(all, w.limits)
	}
	all = slices.Concat(all, objects(w.nodes), objects(w.pods),
		objects(w.topologies), objects(w.flavors), objects(w.checks), objects(w.cohorts))
	for _, queue := range w.queues {
		all = append(all, localQueueFor(queue), w.dumpQueue(t, queue))
	}
	for _, wl := range w.workloads {
		all = append(all, w.dumpWorkload(t, wl)...)
	}
	return all
}

func objects[T runtime.Object](list []T) (all []runtime.Object) {
	for _, obj := range list {
		all = append(all, obj)
	}
	return all
}

func (w *world) dumpQueue(t testing.TB, queue *api.ClusterQueue) runtime.Object {
	if !w.isV1beta1 {
		return queue
	}
	converted := new(older.ClusterQueue)
	must(t, converted.ConvertFrom(queue.DeepCopy()))
	converted.SetGroupVersionKind(older.SchemeGroupVersion.WithKind(queue.Kind))
	return converted
}

// dumpWorkload adds the pods that a topology has given a host. Kueue knows to leave those out, and hwfit must too.
func (w *world) dumpWorkload(t testing.TB, wl *api.Workload) []runtime.Object {
	all := []runtime.Object{wl}
	if w.isV1beta1 {
		converted := new(older.Workload)
		must(t, converted.ConvertFrom(wl.DeepCopy()))
		converted.SetGroupVersionKind(older.SchemeGroupVersion.WithKind(wl.Kind))
		all[0] = converted
	}
	for i, assigned := range wl.Status.Admission.PodSetAssignments {
		topology := tas.InternalFrom(assigned.TopologyAssignment)
		if topology == nil || topology.Levels[0] != corev1.LabelHostname {
			continue
		}
		for _, domain := range topology.Domains {
			for range domain.Count {
				pod := boundPod(fmt.Sprint(wl.Name, "-", len(all)), domain.Values[0], wl.Spec.PodSets[i].Template.Spec)
				pod.OwnerReferences = wl.OwnerReferences
				all = append(all, pod)
			}
		}
	}
	return all
}

func boundPod(name, node string, spec corev1.PodSpec) *corev1.Pod {
	spec.NodeName = node
	return &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: inNamespace(name),
		Spec: spec, Status: corev1.PodStatus{Phase: corev1.PodRunning},
	}
}

// jobFor returns the Job or the JobSet that a workload stands for.
func jobFor(t testing.TB, wl *api.Workload) runtime.Object {
	var roles []any
	for _, set := range wl.Spec.PodSets {
		template, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&set.Template)
		must(t, err)
		spec := map[string]any{"parallelism": int64(set.Count), "completions": int64(set.Count), "template": template}
		roles = append(roles, map[string]any{"name": string(set.Name), "template": map[string]any{"spec": spec}})
	}
	job := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"replicatedJobs": roles}}}
	if len(roles) == 1 {
		job.Object = roles[0].(map[string]any)["template"].(map[string]any)
	}
	job.SetAPIVersion(wl.OwnerReferences[0].APIVersion)
	job.SetKind(wl.OwnerReferences[0].Kind)
	job.SetNamespace(namespace)
	job.SetName(wl.Name)
	job.SetLabels(map[string]string{
		"kueue.x-k8s.io/queue-name":     string(wl.Spec.QueueName),
		"kueue.x-k8s.io/priority-class": priorityClass(*wl.Spec.Priority).Name,
	})
	if least := wl.Spec.PodSets[0].MinCount; least != nil {
		job.SetAnnotations(map[string]string{"kueue.x-k8s.io/job-min-parallelism": fmt.Sprint(*least)})
	}
	return job
}

func priorityClass(value int32) *api.WorkloadPriorityClass {
	meta := named(fmt.Sprint("priority-", value))
	return &api.WorkloadPriorityClass{TypeMeta: typeOf("WorkloadPriorityClass"), ObjectMeta: meta, Value: value}
}
