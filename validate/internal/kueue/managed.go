package kueue

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/workload"
)

const prefix = kinds.KueueGroup + "/"

// The labels and annotations of a workload that Kueue reads.
const (
	QueueLabel     = prefix + "queue-name"
	PriorityLabel  = prefix + "priority-class"
	minParallelism = prefix + "job-min-parallelism"
	PodGroupLabel  = prefix + "pod-group-name"
	PodGroupSize   = prefix + "pod-group-total-count"
)

// PodGroup is the kind of the owner that stands for the pods of one group.
const PodGroup = "pod group"

// A Unit says which pods of an object make one workload.
type Unit byte

// The units.
const (
	Unmanaged Unit = iota
	EachPod
	EachGroup // and each pod that is in none
	Whole
)

// An integration is how Kueue manages one kind.
type integration struct {
	framework string // its name in the configuration
	unit      Unit
}

var integrations = map[string]integration{
	"Pod":                                   {"pod", EachPod},
	"Deployment.apps":                       {"deployment", EachPod},
	"StatefulSet.apps":                      {"statefulset", Whole},
	"Job.batch":                             {"batch/job", Whole},
	"CronJob.batch":                         {"batch/job", Whole},
	"ScaledJob.keda.sh":                     {"batch/job", Whole}, // its Jobs get its labels
	"Notebook.kubeflow.org":                 {"statefulset", Whole},
	"InferenceService.serving.kserve.io":    {"deployment", EachPod},
	"LLMInferenceService.serving.kserve.io": {"deployment", EachGroup},

	"LeaderWorkerSet.leaderworkerset.x-k8s.io": {"leaderworkerset.x-k8s.io/leaderworkerset", EachGroup},
}

// jobKinds are admitted whole, and their frameworks are named after them.
var jobKinds = []string{
	"JobSet.jobset.x-k8s.io", "AppWrapper.workload.codeflare.dev", "TrainJob.trainer.kubeflow.org",
	"RayJob.ray.io", "RayCluster.ray.io", "RayService.ray.io", "SparkApplication.sparkoperator.k8s.io",
	"MPIJob.kubeflow.org", "PyTorchJob.kubeflow.org", "TFJob.kubeflow.org",
	"XGBoostJob.kubeflow.org", "JAXJob.kubeflow.org", "PaddleJob.kubeflow.org",
}

func (c *config) integrationOf(kind schema.GroupKind) integration {
	isExternal := func(name string) bool { // such as Foo.v1.example.com
		return strings.HasPrefix(name, kind.Kind+".") && strings.HasSuffix(name, "."+kind.Group)
	}
	in := integrations[kind.String()]
	if slices.Contains(jobKinds, kind.String()) {
		in = integration{kind.Group + "/" + strings.ToLower(kind.Kind), Whole}
	}
	switch {
	case slices.ContainsFunc(c.Integrations.External, isExternal):
		return integration{unit: Whole}
	case in.unit == Unmanaged && c == defaultConfig && strings.Contains(kind.Group, "."):
		return integration{unit: EachGroup} // its controller is taken to hand the label on
	case !c.integrates(in.framework):
		in.unit = Unmanaged
	}
	return in
}

// Management says how Kueue takes an object. The zero value is for one that it leaves alone.
type Management struct {
	Unit      Unit
	Queue     string // empty if Kueue holds the object although it names none
	IsDefault bool   // the object names no queue, and its namespace has one that is named default
	OnPods    bool   // it is the pods that name the queue
	// Ignored says why Kueue does nothing about the queue that the object names.
	Ignored string
}

// IsEmpty reports whether nothing shows that the cluster runs Kueue.
func (q *Queues) IsEmpty() bool {
	return q.config == nil && q.localQueues.Len()+q.clusterQueues.Len() == 0
}

// Manages says how Kueue takes a workload.
func (q *Queues) Manages(w *workload.Workload) Management {
	if q.IsEmpty() || len(w.PodSets) == 0 || w.PodSets[0].PerNode {
		return Management{}
	}
	config, namespace := q.settings(), w.Meta.Namespace
	in := config.integrationOf(w.Kind)
	ofPods := w.PodSets[0].Template.Labels[QueueLabel]
	hasPodsOnly := w.Meta.Labels[QueueLabel] == "" && ofPods != ""
	m := Management{Unit: in.unit, Queue: w.Queue}
	switch {
	case ofPods != "" && (hasPodsOnly || in.unit == Unmanaged) && config.integrates("pod"):
		m = Management{Unit: EachPod, Queue: ofPods, OnPods: true}
	case w.Queue != "" && in.framework == "" && in.unit == Unmanaged:
		return Management{Ignored: "Kueue has no integration for a " + w.Kind.String()}
	case w.Queue != "" && in.unit == Unmanaged:
		return Management{Ignored: "integrations.frameworks in Kueue's configuration lacks " + in.framework}
	case w.Queue == "":
		return q.captures(namespace, in)
	}
	holdsPods := m.Unit != Whole || in.framework == "statefulset"
	if holdsPods && !q.managesNamespace(namespace) {
		return Management{Ignored: "Kueue does not manage the pods of the namespace " + namespace}
	}
	return m
}

// captures is for an object that names no queue. Where its kind has no integration, its pods are taken one by one.
func (q *Queues) captures(namespace string, in integration) Management {
	config := q.settings()
	unit := in.unit
	if unit == Unmanaged && config.integrates("pod") {
		unit = EachPod
	}
	hasDefault := q.localQueues.At(Ref{"LocalQueue", namespace, "default"}) != nil
	hasDefault = hasDefault && config.enables("LocalQueueDefaulting")
	switch {
	case unit == Unmanaged || !hasDefault && !config.ManageUnlabelled || !q.managesNamespace(namespace):
		return Management{}
	case hasDefault:
		return Management{Unit: unit, Queue: "default", IsDefault: true}
	}
	return Management{Unit: unit}
}

func (q *Queues) managesNamespace(name string) bool {
	config := q.settings()
	if config.ManagedNamespaces == nil {
		return name != metav1.NamespaceSystem && name != cmp.Or(config.Namespace, defaultConfig.Namespace)
	}
	matches, isKnown := q.selectsNamespace(config.ManagedNamespaces, name)
	return matches || !isKnown
}

// Priority returns the value of a WorkloadPriorityClass.
func (q *Queues) Priority(class string) (int32, *Obstacle) {
	if found := q.priorities.At(class); found != nil {
		return found.Value, nil
	}
	obstacle := missing(Ref{Kind: "WorkloadPriorityClass", Name: class}, "")
	obstacle.Label = PriorityLabel
	for name := range q.priorities.All() {
		obstacle.Choices = append(obstacle.Choices, name)
	}
	slices.Sort(obstacle.Choices)
	return 0, obstacle
}

// NamespacesWith returns those that have a LocalQueue of a name, sorted.
func (q *Queues) NamespacesWith(queue string) (names []string) {
	for ref := range q.localQueues.All() {
		if ref.Name == queue {
			names = append(names, ref.Namespace)
		}
	}
	slices.Sort(names)
	return names
}
