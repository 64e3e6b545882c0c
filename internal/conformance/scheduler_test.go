package conformance

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	clientcache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	configv1 "k8s.io/kube-scheduler/config/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/apis/core"
	coredefaults "k8s.io/kubernetes/pkg/apis/core/v1"
	podregistry "k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/hwfit/hwfit/internal/resources"
)

// kubeScheduler is the real scheduler, filled by hand and never run.
type kubeScheduler struct {
	*scheduler.Scheduler
	ctx       context.Context
	settings  config.KubeSchedulerProfile
	profile   framework.Framework
	snapshot  *cache.Snapshot
	informers informers.SharedInformerFactory
	stored    []runtime.Object
	added     int
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// newKubeScheduler makes a scheduler that scores all nodes, from the default
// profile with some settings on top.
func newKubeScheduler(tb testing.TB, profile configv1.KubeSchedulerProfile) *kubeScheduler {
	versioned := configv1.KubeSchedulerConfiguration{Profiles: []configv1.KubeSchedulerProfile{profile}}
	scheme.Scheme.Default(&versioned)
	var settings config.KubeSchedulerConfiguration
	must(scheme.Scheme.Convert(&versioned, &settings, nil))

	client := fake.NewClientset()
	k := &kubeScheduler{
		ctx: tb.Context(), snapshot: cache.NewEmptySnapshot(), informers: informers.NewSharedInformerFactory(client, 0),
	}
	var err error
	k.Scheduler, err = scheduler.New(k.ctx, client, k.informers, nil,
		func(string) events.EventRecorderLogger { return &events.FakeRecorder{} },
		scheduler.WithProfiles(settings.Profiles...), scheduler.WithNodeInfoSnapshot(k.snapshot),
		scheduler.WithPercentageOfNodesToScore(new(int32(100))))
	must(err)
	k.settings = settings.Profiles[0]
	k.profile = k.Profiles[corev1.DefaultSchedulerName]
	return k
}

// created returns a pod as the API server would store it.
func created(pod *corev1.Pod) *corev1.Pod {
	defaulted := pod.DeepCopy()
	coredefaults.SetObjectDefaults_Pod(defaulted)
	var internal core.Pod
	must(coredefaults.Convert_v1_Pod_To_core_Pod(defaulted, &internal, nil))
	podregistry.Strategy.PrepareForCreate(context.Background(), &internal)
	stored := new(corev1.Pod)
	must(coredefaults.Convert_core_Pod_To_v1_Pod(&internal, stored, nil))
	stored.UID, stored.Status = types.UID(pod.Name), defaulted.Status
	return stored
}

// asStored gives objects the API server's defaults.
func asStored(objects []runtime.Object) (stored []runtime.Object) {
	for _, obj := range objects {
		switch obj := obj.DeepCopyObject().(type) {
		case *corev1.Pod:
			stored = append(stored, created(obj))
		case *corev1.Node:
			coredefaults.SetObjectDefaults_Node(obj)
			stored = append(stored, obj)
		case *corev1.Namespace:
			coredefaults.SetObjectDefaults_Namespace(obj)
			stored = append(stored, obj)
		default:
			stored = append(stored, obj)
		}
	}
	return stored
}

// fill replaces all that the scheduler knows.
func (k *kubeScheduler) fill(objects []runtime.Object) {
	for _, obj := range k.stored {
		must(k.storeOf(obj).Delete(obj))
	}
	// A cache's only goroutine reports metrics, and ends with its context.
	done, cancel := context.WithCancel(k.ctx)
	cancel()
	k.stored, k.Cache, *k.snapshot = nil, cache.New(done, nil, false, false), *cache.NewEmptySnapshot()
	for _, obj := range objects {
		switch obj := obj.(type) {
		case *corev1.Node:
			k.Cache.AddNode(logr.Discard(), obj)
		case *corev1.Pod:
			if obj.Status.Phase != corev1.PodSucceeded && obj.Status.Phase != corev1.PodFailed {
				must(k.Cache.AddPod(logr.Discard(), obj))
			}
		default:
			must(k.storeOf(obj).Add(obj))
			k.stored = append(k.stored, obj)
		}
	}
	k.refresh()
}

func (k *kubeScheduler) refresh() { must(k.Cache.UpdateSnapshot(logr.Discard(), k.snapshot)) }

func (k *kubeScheduler) storeOf(obj runtime.Object) clientcache.Store {
	core, apps := k.informers.Core().V1(), k.informers.Apps().V1()
	switch obj.(type) {
	case *corev1.Namespace:
		return core.Namespaces().Informer().GetStore()
	case *corev1.Service:
		return core.Services().Informer().GetStore()
	case *corev1.ReplicationController:
		return core.ReplicationControllers().Informer().GetStore()
	case *corev1.PersistentVolume:
		return core.PersistentVolumes().Informer().GetStore()
	case *corev1.PersistentVolumeClaim:
		return core.PersistentVolumeClaims().Informer().GetStore()
	case *storagev1.StorageClass:
		return k.informers.Storage().V1().StorageClasses().Informer().GetStore()
	case *appsv1.ReplicaSet:
		return apps.ReplicaSets().Informer().GetStore()
	case *appsv1.StatefulSet:
		return apps.StatefulSets().Informer().GetStore()
	}
	panic(fmt.Sprintf("no store for %T", obj))
}

// bind adds a copy of a pod to a node, and returns a function that removes it.
func (k *kubeScheduler) bind(pod *corev1.Pod, node string) (undo func()) {
	claims := k.createClaims(pod)
	claims.bindOn(node)
	bound := claims.pod
	bound.Spec.NodeName = node
	must(k.Cache.AddPod(logr.Discard(), bound))
	k.refresh()
	return func() {
		claims.undo()
		must(k.Cache.RemovePod(logr.Discard(), bound))
		k.refresh()
	}
}

// filter runs the filters on every node, in parallel as the scheduler does.
func (k *kubeScheduler) filter(state fwk.CycleState, pod *corev1.Pod) []fwk.NodeInfo {
	nodes, err := k.snapshot.NodeInfos().List()
	must(err)
	if pod.Spec.NodeName != "" {
		return slices.DeleteFunc(slices.Clone(nodes), func(n fwk.NodeInfo) bool {
			return !kubeletAdmits(pod, n.(*framework.NodeInfo))
		})
	}
	narrowed, status, _ := k.profile.RunPreFilterPlugins(k.ctx, state, pod)
	if !status.IsSuccess() {
		if !status.IsRejected() {
			panic(status.AsError())
		}
		return nil
	}
	passed := make([]fwk.NodeInfo, len(nodes))
	k.profile.Parallelizer().Until(k.ctx, len(nodes), func(i int) {
		considered := narrowed.AllNodes() || narrowed.NodeNames.Has(nodes[i].Node().Name)
		if considered && k.profile.RunFilterPlugins(k.ctx, state, pod, nodes[i]).IsSuccess() {
			passed[i] = nodes[i]
		}
	}, "filter")
	return slices.DeleteFunc(passed, func(n fwk.NodeInfo) bool { return n == nil })
}

// kubeletAdmits is the scheduler's AdmissionCheck, which the kubelet calls, with
// the two steps that the kubelet keeps to itself.
func kubeletAdmits(pod *corev1.Pod, node *framework.NodeInfo) bool {
	_, evicted := corehelpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Node().Spec.Taints,
		pod.Spec.Tolerations, func(t *corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }, false)
	results := scheduler.AdmissionCheck(pod, node, true)
	return !evicted && !slices.ContainsFunc(results, func(r scheduler.AdmissionResult) bool {
		if r.InsufficientResource == nil {
			return true
		}
		name := r.InsufficientResource.ResourceName
		_, listed := node.Allocatable.ScalarResources[name]
		return listed || !resources.IsExtended(name)
	})
}

// answer returns the feasible nodes and those with the top score, both sorted.
func (k *kubeScheduler) answer(pod *corev1.Pod) (feasible, top []string) {
	claims := k.createClaims(pod)
	defer claims.undo()
	pod = claims.pod
	state := framework.NewCycleState()
	nodes := k.filter(state, pod)
	for _, n := range nodes {
		feasible = append(feasible, n.Node().Name)
	}
	slices.Sort(feasible)
	return feasible, k.top(state, pod, nodes)
}

// top returns those of the feasible nodes that have the top score, sorted.
func (k *kubeScheduler) top(state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo) (top []string) {
	switch len(nodes) {
	case 0:
		return nil
	case 1:
		return []string{nodes[0].Node().Name}
	}
	if !k.profile.RunPreScorePlugins(k.ctx, state, pod, nodes).IsSuccess() {
		return nil
	}
	scores, status := k.profile.RunScorePlugins(k.ctx, state, pod, nodes)
	must(status.AsError())
	var best int64
	for _, s := range scores {
		best = max(best, s.TotalScore)
	}
	for _, s := range scores {
		if s.TotalScore == best {
			top = append(top, s.Name)
		}
	}
	slices.Sort(top)
	return top
}

// cycle is one whole scheduling cycle.
func (k *kubeScheduler) cycle(pod *corev1.Pod) (node string) {
	info, err := framework.NewPodInfo(pod)
	must(err)
	result, _ := k.SchedulePod(k.ctx, k.profile, framework.NewCycleState(), &framework.QueuedPodInfo{PodInfo: info})
	return result.SuggestedHost
}
