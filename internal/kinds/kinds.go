// Package kinds is the one table of the kinds that describe a cluster. The
// checker, informers' transforms and snapshots all go by it, so a kind that
// hwfit is to read starts as a row here.
package kinds

import (
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Kind is one row of the table.
type Kind struct {
	Group, Kind   string
	ClusterScoped bool
	// Name, if set, is that of the only object that is read: see [ConfigMaps].
	// Namespace is where it usually is, but it counts in any.
	Namespace, Name string
	Role            Role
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

	// fromBeta1 returns a copy of an object of version v1beta1 in the shape of v1, if the two differ.
	fromBeta1 func(object map[string]any) map[string]any
}

// A Role says what the objects of a kind are to a check.
type Role byte

// The roles.
const (
	Plain      Role = iota // read by the scheduler or by admission
	Class                  // likewise, and it matters whether the cluster has any at all
	Profile                // a hardware profile
	Runtime                // workloads take their pods from it
	Controller             // a workload as it runs now
	Autoscaler             // it sets the count of a workload
	Queue                  // one of Kueue's
	Pool                   // it says which nodes an autoscaler starts
	Record                 // it says what a snapshot holds, and no cluster has one
)

// Fields are the parts of an object that hwfit reads.
type Fields struct {
	Paths       []string // dotted
	Status      []string // more paths, which a stable snapshot leaves out
	Annotations []string // prefixes of keys
	// Derive, if set, adds to what is kept something that paths cannot say.
	Derive func(object map[string]any, kept *unstructured.Unstructured) error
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
var All = append([]*Kind{
	Node,
	Pod,
	ResourceQuota,
	{
		Kind: "Namespace", ClusterScoped: true, Type: &corev1.Namespace{}, Applies: true,
		Fields: &Fields{Annotations: []string{
			"scheduler.alpha.kubernetes.io/", "openshift.io/node-selector", "openshift.io/sa.scc.uid-range",
			"openshift.io/requester",
		}},
	},
	{Kind: "LimitRange", Type: &corev1.LimitRange{}, Applies: true, Fields: paths("spec")},
	{
		Group: "config.openshift.io", Kind: "Scheduler", ClusterScoped: true, Applies: true,
		Fields: paths("spec.defaultNodeSelector"),
	},
	{
		Group: "quota.openshift.io", Kind: "ClusterResourceQuota", ClusterScoped: true, Applies: true,
		Fields: &Fields{Paths: []string{"spec"}, Status: []string{"status"}},
	},
	{Kind: "Service", Type: &corev1.Service{}, Volatile: true, Fields: paths("spec.selector")},

	controller("", &corev1.ReplicationController{}),
	controller("apps", &appsv1.ReplicaSet{}),
	controller("apps", &appsv1.Deployment{}, "status.replicas", "status.updatedReplicas"),
	controller("apps", &appsv1.StatefulSet{}, "status.replicas", "status.updatedReplicas",
		"spec.serviceName", "spec.podManagementPolicy"),
	controller("batch", &batchv1.Job{}, "status.succeeded", "status.conditions",
		"spec.completions", "spec.completionMode", "spec.suspend"),
	{
		Group: "apps", Kind: "DaemonSet", Role: Controller, Type: &appsv1.DaemonSet{},
		Fields: &Fields{
			Paths:  []string{"spec.selector"},
			Status: []string{"status.desiredNumberScheduled", "status.currentNumberScheduled"},
			Derive: keepIfShort("DaemonSet", keepTemplate),
		},
	},
	autoscaler("autoscaling", "HorizontalPodAutoscaler", "spec.minReplicas", "spec.maxReplicas"),
	autoscaler("keda.sh", "ScaledObject", "spec.minReplicaCount", "spec.maxReplicaCount"),

	{
		Kind: "PersistentVolume", ClusterScoped: true, Type: &corev1.PersistentVolume{}, Applies: true, Volatile: true,
		Fields: &Fields{Annotations: volumeAnnotations, Paths: []string{
			"metadata.deletionTimestamp", "spec.nodeAffinity", "spec.csi.driver", "spec.capacity", "spec.accessModes",
			"spec.storageClassName", "spec.volumeMode", "spec.volumeAttributesClassName", "status.phase",
			"spec.claimRef.namespace", "spec.claimRef.name", "spec.claimRef.uid",
		}},
	},
	{
		Kind: "PersistentVolumeClaim", Type: &corev1.PersistentVolumeClaim{}, Applies: true, Volatile: true,
		Fields: &Fields{Annotations: volumeAnnotations, Paths: []string{
			"metadata.deletionTimestamp", "metadata.ownerReferences", "spec", "status.phase",
		}},
	},
	{
		Group: "storage.k8s.io", Kind: "StorageClass", ClusterScoped: true, Role: Class,
		Type: &storagev1.StorageClass{}, Applies: true,
		Fields: &Fields{
			Paths: []string{
				"metadata.creationTimestamp", "provisioner", "volumeBindingMode", "allowedTopologies",
			},
			Annotations: []string{"storageclass.kubernetes.io/", "storageclass.beta.kubernetes.io/"},
		},
	},

	class("node.k8s.io", &nodev1.RuntimeClass{}, "handler", "overhead", "scheduling"),
	class("scheduling.k8s.io", &schedulingv1.PriorityClass{}, "value", "globalDefault", "preemptionPolicy"),
	DeviceClass,
	ResourceSlice,
	DeviceTaintRule,
	ResourceClaimTemplate,
	ResourceClaim,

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

	{Group: "hwfit.io", Kind: "Snapshot", ClusterScoped: true, Role: Record, Fields: paths("spec")},
}, slices.Concat(kueueKinds, poolKinds)...)

var volumeAnnotations = []string{
	"pv.kubernetes.io/bind-completed", "volume.kubernetes.io/selected-node", "volume.beta.kubernetes.io/storage-class",
}

const namespaced, clusterScoped = false, true

func paths(dotted ...string) *Fields { return &Fields{Paths: dotted} }

func class(group string, empty runtime.Object, dotted ...string) *Kind {
	return &Kind{
		Group: group, Kind: reflect.TypeOf(empty).Elem().Name(), ClusterScoped: true,
		Role: Class, Type: empty, Applies: true, Fields: paths(dotted...),
	}
}

func controller(group string, empty runtime.Object, dotted ...string) *Kind {
	kind := reflect.TypeOf(empty).Elem().Name()
	return &Kind{
		Group: group, Kind: kind, Role: Controller, Type: empty, Volatile: true,
		Fields: &Fields{
			Paths: append(dotted, "spec.selector", "spec.replicas"), Derive: keepIfShort(kind, keepDigests),
		},
	}
}

// PausedReplicas is the annotation by which KEDA holds a workload at one count.
const PausedReplicas = "autoscaling.keda.sh/paused-replicas"

func autoscaler(group, kind string, dotted ...string) *Kind {
	fields := paths(append(dotted, "spec.scaleTargetRef")...)
	fields.Annotations = []string{PausedReplicas}
	return &Kind{Group: group, Kind: kind, Role: Autoscaler, Applies: true, Fields: fields}
}

func profile(group, kind string) *Kind {
	fields := &Fields{Paths: []string{"spec", "metadata.uid"}, Annotations: []string{"opendatahub.io/", "hwfit.io/"}}
	return &Kind{Group: group, Kind: kind, Role: Profile, Applies: true, Fields: fields}
}

func template(group, kind string, scope bool) *Kind {
	return &Kind{Group: group, Kind: kind, ClusterScoped: scope, Role: Runtime, Applies: true, Fields: runtimeFields}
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
	if k := ofDeviceType(obj); k != nil {
		return k
	}
	if t := reflect.TypeOf(obj).String(); strings.HasSuffix(t, ".HorizontalPodAutoscaler") { // of any version
		return Named(schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"})
	}
	kind := obj.GetObjectKind().GroupVersionKind().GroupKind()
	if t := reflect.TypeOf(obj); t == reflect.TypeFor[*corev1.ConfigMap]() {
		kind = schema.GroupKind{Kind: "ConfigMap"}
	} else if t.Kind() == reflect.Pointer && strings.HasPrefix(t.Elem().PkgPath(), "sigs.k8s.io/kueue/apis/kueue/") {
		kind = schema.GroupKind{Group: KueueGroup, Kind: t.Elem().Name()}
	}
	if named, ok := obj.(metav1.Object); ok {
		return For(kind, named.GetName())
	}
	return Named(kind)
}
