// Package kinds is the one table of the kinds that describe a cluster. The
// checker, informers' transforms and snapshots all go by it, so a kind that
// hwfit is to read starts as a row here.
package kinds

import (
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Kind is one row of the table.
type Kind struct {
	Group, Kind   string
	ClusterScoped bool
	Role          Role
	// Type is an empty object of a built-in kind's Go type, which is that of
	// version v1. Other kinds stay unstructured.
	Type runtime.Object
	// Applies says that one among the checked objects bears on the others.
	Applies bool
	// Volatile says that objects come and go with workloads, so that a stable
	// snapshot leaves them out.
	Volatile bool
	// Fields says what is kept besides names and labels. It is nil for nodes
	// and pods, which are so many that trim.go cuts them down by type.
	Fields *Fields
}

// A Role says what the objects of a kind are to a check.
type Role byte

// The roles.
const (
	Plain   Role = iota // read by the scheduler or by admission
	Class               // likewise, and it matters whether the cluster has any at all
	Profile             // a hardware profile
	Runtime             // workloads take their pods from it
)

// Fields are the parts of an object that hwfit reads.
type Fields struct {
	Paths       []string // dotted
	Status      []string // more paths, which a stable snapshot leaves out
	Annotations []string // prefixes of keys
}

// The kinds that code treats on their own.
var (
	Node = &Kind{Kind: "Node", ClusterScoped: true, Type: &corev1.Node{}}
	Pod  = &Kind{Kind: "Pod", Type: &corev1.Pod{}}

	ResourceQuota = &Kind{
		Kind: "ResourceQuota", Type: &corev1.ResourceQuota{}, Applies: true,
		Fields: &Fields{Paths: []string{"spec"}, Status: []string{"status"}, Annotations: []string{"hwfit.io/"}},
	}
)

// All is the table. It must not be changed.
var All = []*Kind{
	Node,
	Pod,
	ResourceQuota,
	{
		Kind: "Namespace", ClusterScoped: true, Type: &corev1.Namespace{}, Applies: true,
		Fields: &Fields{Annotations: []string{"scheduler.alpha.kubernetes.io/", "openshift.io/node-selector"}},
	},
	{Kind: "LimitRange", Type: &corev1.LimitRange{}, Applies: true, Fields: paths("spec")},
	{Kind: "Service", Type: &corev1.Service{}, Volatile: true, Fields: selector},
	{Kind: "ReplicationController", Type: &corev1.ReplicationController{}, Volatile: true, Fields: selector},
	{Group: "apps", Kind: "ReplicaSet", Type: &appsv1.ReplicaSet{}, Volatile: true, Fields: selector},
	{Group: "apps", Kind: "StatefulSet", Type: &appsv1.StatefulSet{}, Volatile: true, Fields: selector},
	{
		Kind: "PersistentVolume", ClusterScoped: true, Type: &corev1.PersistentVolume{}, Applies: true, Volatile: true,
		Fields: paths("metadata.deletionTimestamp", "spec.nodeAffinity", "spec.csi.driver"),
	},
	{
		Kind: "PersistentVolumeClaim", Type: &corev1.PersistentVolumeClaim{}, Applies: true, Volatile: true,
		Fields: paths("metadata.deletionTimestamp", "metadata.ownerReferences",
			"spec.volumeName", "spec.accessModes", "status.phase"),
	},

	class("node.k8s.io", &nodev1.RuntimeClass{}, "handler", "overhead", "scheduling"),
	class("scheduling.k8s.io", &schedulingv1.PriorityClass{}, "value", "globalDefault", "preemptionPolicy"),
	class("resource.k8s.io", &resourcev1.DeviceClass{}, "spec.extendedResourceName"),
	{Group: "karpenter.sh", Kind: "NodePool", ClusterScoped: true, Role: Class, Fields: paths()},

	profile("hwfit.io", "HardwareProfile"),
	profile("infrastructure.opendatahub.io", "HardwareProfile"),
	profile("dashboard.opendatahub.io", "HardwareProfile"),
	profile("dashboard.opendatahub.io", "AcceleratorProfile"),

	template("serving.kserve.io", "ServingRuntime", namespaced),
	template("serving.kserve.io", "ClusterServingRuntime", clusterScoped),
	template("serving.kserve.io", "LLMInferenceServiceConfig", namespaced),
	template("odin.moreh.io", "RuntimeBase", clusterScoped),
	template("odin.moreh.io", "InferenceServiceTemplate", namespaced),
	template("odin.moreh.io", "ClusterInferenceServiceTemplate", clusterScoped),
	template("trainer.kubeflow.org", "TrainingRuntime", namespaced),
	template("trainer.kubeflow.org", "ClusterTrainingRuntime", clusterScoped),
}

var selector = paths("metadata.ownerReferences", "spec.selector")

const namespaced, clusterScoped = false, true

func paths(dotted ...string) *Fields { return &Fields{Paths: dotted} }

func class(group string, empty runtime.Object, dotted ...string) *Kind {
	return &Kind{
		Group: group, Kind: reflect.TypeOf(empty).Elem().Name(), ClusterScoped: true,
		Role: Class, Type: empty, Applies: true, Fields: paths(dotted...),
	}
}

func profile(group, kind string) *Kind {
	fields := &Fields{Paths: []string{"spec", "metadata.uid"}, Annotations: []string{"opendatahub.io/", "hwfit.io/"}}
	return &Kind{Group: group, Kind: kind, Role: Profile, Applies: true, Fields: fields}
}

func template(group, kind string, scope bool) *Kind {
	fields := paths("spec", "metadata.creationTimestamp")
	return &Kind{Group: group, Kind: kind, ClusterScoped: scope, Role: Runtime, Applies: true, Fields: fields}
}

// GroupKind returns the kind's name in the API.
func (k *Kind) GroupKind() schema.GroupKind { return schema.GroupKind{Group: k.Group, Kind: k.Kind} }

// Named returns the row of a kind, or nil.
func Named(name schema.GroupKind) *Kind {
	for _, k := range All {
		if k.Kind == name.Kind && k.Group == name.Group {
			return k
		}
	}
	return nil
}

// Of returns the row of an object's kind, or nil. It also knows a typed object
// without its TypeMeta, as informers give it.
func Of(obj runtime.Object) *Kind {
	for _, k := range All {
		if reflect.TypeOf(k.Type) == reflect.TypeOf(obj) {
			return k
		}
	}
	return Named(obj.GetObjectKind().GroupVersionKind().GroupKind())
}
