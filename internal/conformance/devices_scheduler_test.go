package conformance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	resourceinformers "k8s.io/client-go/informers/resource/v1"
	clientcache "k8s.io/client-go/tools/cache"
	"k8s.io/dynamic-resource-allocation/deviceclass/extendedresourcecache"
	"k8s.io/dynamic-resource-allocation/resourceslice/tracker"
	configv1 "k8s.io/kube-scheduler/config/v1"
	fwk "k8s.io/kube-scheduler/framework"
	resourcedefaults "k8s.io/kubernetes/pkg/apis/resource/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/util/assumecache"
)

// deviceScheduler is the real scheduler with its own caches of devices, which are fed by hand in place of informers.
// It also plays the controller that makes and frees claims.
type deviceScheduler struct {
	*kubeScheduler
	manager   recordingManager
	claims    *assumecache.AssumeCache
	templates map[types.NamespacedName]*resourcev1.ResourceClaimTemplate
	running   []*corev1.Pod
}

// recordingManager keeps what Reserve allocates, and hides it from the scheduler, so each node can have a turn.
type recordingManager struct {
	fwk.SharedDRAManager
	reserved []*resourcev1.ResourceClaim
}

type recordingTracker struct {
	fwk.ResourceClaimTracker
	manager *recordingManager
}

func (m *recordingManager) ResourceClaims() fwk.ResourceClaimTracker {
	return recordingTracker{m.SharedDRAManager.ResourceClaims(), m}
}

func (t recordingTracker) SignalClaimPendingAllocation(_ types.UID, claim *resourcev1.ResourceClaim) error {
	t.manager.reserved = append(t.manager.reserved, claim)
	return nil
}

func newDeviceScheduler(tb testing.TB, profile configv1.KubeSchedulerProfile) *deviceScheduler {
	k := &deviceScheduler{kubeScheduler: newKubeScheduler(tb, profile)}
	k.fill(nil)
	k.restart()
	return k
}

// restart makes the plugins anew, with the recording manager.
func (k *deviceScheduler) restart() {
	k.informers = informers.NewSharedInformerFactory(k.profile.ClientSet(), 0)
	volumes := nodevolumelimits.NewCSIManager(k.informers.Storage().V1().CSINodes().Lister())
	var err error
	k.profile, err = frameworkruntime.NewFramework(k.ctx, plugins.NewInTreeRegistry(), &k.settings,
		frameworkruntime.WithSharedDRAManager(&k.manager),
		frameworkruntime.WithSharedCSIManager(volumes),
		frameworkruntime.WithClientSet(k.profile.ClientSet()),
		frameworkruntime.WithInformerFactory(k.informers),
		frameworkruntime.WithSnapshotSharedLister(k.snapshot),
		frameworkruntime.WithMutableSnapshotLister(k.snapshot),
		frameworkruntime.WithPodGroupManager(k.Cache),
		frameworkruntime.WithParallelism(1))
	must(err)
}

// sliceFeed stands in for the informer of slices, and keeps the handler that the tracker gives it.
type sliceFeed struct {
	resourceinformers.TypedResourceSliceInformer
	add func(*resourcev1.ResourceSlice)
}

type sliceFeedInformer struct {
	resourceinformers.ResourceSliceIndexInformer
	feed *sliceFeed
}

func (f *sliceFeed) TypedInformer() resourceinformers.ResourceSliceIndexInformer {
	return sliceFeedInformer{f.TypedResourceSliceInformer.TypedInformer(), f}
}

func (i sliceFeedInformer) AddTypedEventHandler(
	handler clientcache.TypedResourceEventHandler[*resourcev1.ResourceSlice], options ...clientcache.HandlerOptions,
) (clientcache.ResourceEventHandlerRegistration, error) {
	i.feed.add = func(slice *resourcev1.ResourceSlice) {
		must(i.GetIndexer().Add(slice))
		handler.OnAdd(slice, true)
	}
	return i.ResourceSliceIndexInformer.AddTypedEventHandler(handler, options...)
}

// fill replaces all that the scheduler knows.
func (k *deviceScheduler) fill(objects []runtime.Object) {
	done, cancel := context.WithCancel(k.ctx) // the tracker's goroutine only waits for informers that never run
	cancel()
	factory := informers.NewSharedInformerFactory(k.profile.ClientSet(), 0)
	resources := factory.Resource().V1()
	feed := &sliceFeed{TypedResourceSliceInformer: resources.ResourceSlices()}
	slicesWithRules, err := tracker.StartTracker(done, tracker.Options{
		EnableDeviceTaintRules: true, EnableConsumableCapacity: true,
		SliceInformer: feed, TaintInformer: resources.DeviceTaintRules(),
	})
	must(err)
	k.claims = assumecache.NewAssumeCache(logr.Discard(), nil, "ResourceClaim", "", nil)
	k.manager.SharedDRAManager = dynamicresources.NewDRAManager(k.ctx, k.claims, slicesWithRules, factory)
	k.templates = map[types.NamespacedName]*resourcev1.ResourceClaimTemplate{}

	var others []runtime.Object
	for _, obj := range objects {
		switch obj := obj.DeepCopyObject().(type) {
		case *resourcev1.ResourceSlice, *resourcev1.DeviceClass:
		case *resourcev1.DeviceTaintRule:
			must(resources.DeviceTaintRules().Informer().GetIndexer().Add(obj))
		case *resourcev1.ResourceClaim:
			resourcedefaults.SetObjectDefaults_ResourceClaim(obj)
			k.put(obj)
		case *resourcev1.ResourceClaimTemplate:
			resourcedefaults.SetObjectDefaults_ResourceClaimTemplate(obj)
			k.templates[types.NamespacedName{Namespace: obj.Namespace, Name: obj.Name}] = obj
		default:
			others = append(others, obj)
		}
	}
	for _, slice := range only[*resourcev1.ResourceSlice](objects) {
		feed.add(slice)
	}
	k.addClasses(resources.DeviceClasses().Informer().GetIndexer(), only[*resourcev1.DeviceClass](objects))
	others = asStored(others)
	k.running = only[*corev1.Pod](others)
	k.kubeScheduler.fill(others)
}

// addClasses adds the oldest first. The scheduler forgets the implicit resource of a class that arrives after one that
// takes its extended resource from it, which no dump can show.
func (k *deviceScheduler) addClasses(store clientcache.Store, classes []*resourcev1.DeviceClass) {
	slices.SortFunc(classes, func(a, b *resourcev1.DeviceClass) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
	})
	for _, class := range classes {
		must(store.Add(class))
		k.manager.DeviceClassResolver().(*extendedresourcecache.ExtendedResourceCache).OnAdd(class, true)
	}
}

func only[T runtime.Object](objects []runtime.Object) (found []T) {
	for _, obj := range objects {
		if obj, ok := obj.(T); ok {
			found = append(found, obj)
		}
	}
	return found
}

func (k *deviceScheduler) claim(namespace, name string) (*resourcev1.ResourceClaim, bool) {
	claim, err := k.manager.ResourceClaims().Get(namespace, name)
	return claim, err == nil
}

func (k *deviceScheduler) put(claim *resourcev1.ResourceClaim) {
	k.remove(claim)
	assumecache.AddTestObject(k.claims, claim)
}

func (k *deviceScheduler) remove(claim *resourcev1.ResourceClaim) {
	if stored, ok := k.claim(claim.Namespace, claim.Name); ok {
		assumecache.DeleteTestObject(k.claims, stored)
	}
}

// create returns a new pod from a stored template, with the claims that the controller makes for it.
func (k *deviceScheduler) create(template *corev1.Pod) *corev1.Pod {
	k.added++
	pod := *template
	pod.Name = fmt.Sprint(pod.Name, "-", k.added)
	pod.UID = types.UID(pod.Name)
	for _, entry := range pod.Spec.ResourceClaims {
		if entry.ResourceClaimTemplateName == nil {
			continue
		}
		key := types.NamespacedName{Namespace: pod.Namespace, Name: *entry.ResourceClaimTemplateName}
		source, ok := k.templates[key]
		if !ok {
			continue
		}
		claim := &resourcev1.ResourceClaim{Spec: source.Spec.Spec}
		claim.Namespace, claim.Name = pod.Namespace, pod.Name+"-"+entry.Name
		claim.UID = types.UID(claim.Name)
		claim.OwnerReferences = []metav1.OwnerReference{
			*metav1.NewControllerRef(&pod, corev1.SchemeGroupVersion.WithKind("Pod")),
		}
		k.put(claim)
		status := corev1.PodResourceClaimStatus{Name: entry.Name, ResourceClaimName: &claim.Name}
		pod.Status.ResourceClaimStatuses = append(pod.Status.ResourceClaimStatuses, status)
	}
	return &pod
}

// A decision is what the scheduler makes of one pod.
type decision struct {
	feasible, top []string                               // sorted
	claims        map[string][]*resourcev1.ResourceClaim // by node: those that it would allocate there
	err           error                                  // one that stops the pod on all nodes
	early         bool                                   // it was turned down before any node was tried
}

func (k *deviceScheduler) decide(pod *corev1.Pod) decision {
	state := framework.NewCycleState()
	if _, status, _ := k.profile.RunPreFilterPlugins(k.ctx, state, pod); !status.IsSuccess() {
		return decision{err: errorOf(status), early: true}
	}
	nodes, err := k.snapshot.NodeInfos().List()
	must(err)
	var passed []fwk.NodeInfo
	for _, node := range nodes {
		status := k.profile.RunFilterPlugins(k.ctx, state, pod, node)
		if err := errorOf(status); err != nil {
			return decision{err: err}
		}
		if status.IsSuccess() {
			passed = append(passed, node)
		}
	}
	d := decision{top: k.top(state, pod, passed), claims: map[string][]*resourcev1.ResourceClaim{}}
	for _, node := range passed {
		name := node.Node().Name
		k.manager.reserved = nil
		must(k.profile.RunReservePluginsReserve(k.ctx, state, pod, name).AsError())
		d.feasible = append(d.feasible, name)
		d.claims[name] = k.manager.reserved
	}
	slices.Sort(d.feasible)
	return d
}

func errorOf(status *fwk.Status) error {
	if status.IsRejected() {
		return nil
	}
	return status.AsError()
}

// bind runs a pod on a node with the claims that were allocated for it, and returns all that changes in the API. Each
// device that has binding conditions reports the given one.
func (k *deviceScheduler) bind(pod *corev1.Pod, node string, d decision, condition string) []runtime.Object {
	pod.Spec.NodeName = node
	for _, claim := range d.claims[node] {
		reportCondition(claim, condition)
		switch {
		case !isForExtendedResources(claim):
			k.put(claim)
		case len(claim.Spec.Devices.Requests) > 0:
			claim.Name = pod.Name + "-extended-resources"
			status := corev1.PodExtendedResourceClaimStatus{ResourceClaimName: claim.Name}
			pod.Status.ExtendedResourceClaimStatus = &status
			k.put(claim)
		}
	}
	changed := []runtime.Object{pod}
	for _, claim := range k.claimsOf(pod) {
		consumer := resourcev1.ResourceClaimConsumerReference{Resource: "pods", Name: pod.Name, UID: pod.UID}
		claim.Status.ReservedFor = append(claim.Status.ReservedFor, consumer)
		k.put(claim)
		changed = append(changed, claim)
	}
	k.running = append(k.running, pod)
	must(k.Cache.AddPod(logr.Discard(), pod))
	k.refresh()
	return changed
}

func reportCondition(claim *resourcev1.ResourceClaim, condition string) {
	for _, r := range claim.Status.Allocation.Devices.Results {
		if len(r.BindingConditions) > 0 {
			claim.Status.Devices = append(claim.Status.Devices, resourcev1.AllocatedDeviceStatus{
				Driver: r.Driver, Pool: r.Pool, Device: r.Device, ShareID: (*string)(r.ShareID),
				Conditions: []metav1.Condition{{Type: condition, Status: metav1.ConditionTrue}},
			})
		}
	}
}

func isForExtendedResources(claim *resourcev1.ResourceClaim) bool {
	return claim.Annotations[resourcev1.ExtendedResourceClaimAnnotation] == "true"
}

// claimsOf returns copies of the claims that a pod uses.
func (k *deviceScheduler) claimsOf(pod *corev1.Pod) (claims []*resourcev1.ResourceClaim) {
	var names []string
	for _, entry := range pod.Spec.ResourceClaims {
		names = append(names, claimName(pod, entry))
	}
	if extended := pod.Status.ExtendedResourceClaimStatus; extended != nil {
		names = append(names, extended.ResourceClaimName)
	}
	for _, name := range names {
		if claim, ok := k.claim(pod.Namespace, name); ok {
			claims = append(claims, claim.DeepCopy())
		}
	}
	return claims
}

func claimName(pod *corev1.Pod, entry corev1.PodResourceClaim) string {
	if entry.ResourceClaimName != nil {
		return *entry.ResourceClaimName
	}
	return pod.Name + "-" + entry.Name
}

// evict deletes the running pods that have a value of the label "app". It returns them, the claims that go with them,
// and the claims that change: one that no pod is left to use loses its devices.
func (k *deviceScheduler) evict(app string) (deleted, changed []runtime.Object) {
	k.running = slices.DeleteFunc(k.running, func(pod *corev1.Pod) bool {
		if pod.Labels["app"] != app {
			return false
		}
		must(k.Cache.RemovePod(logr.Discard(), pod))
		deleted = append(deleted, pod)
		for _, claim := range k.claimsOf(pod) {
			if metav1.IsControlledBy(claim, pod) {
				k.remove(claim)
				deleted = append(deleted, claim)
				continue
			}
			claim.Status.ReservedFor = slices.DeleteFunc(claim.Status.ReservedFor,
				func(consumer resourcev1.ResourceClaimConsumerReference) bool { return consumer.UID == pod.UID })
			if len(claim.Status.ReservedFor) == 0 {
				claim.Status = resourcev1.ResourceClaimStatus{}
			}
			k.put(claim)
			changed = append(changed, claim)
		}
		return true
	})
	k.refresh()
	return deleted, changed
}
