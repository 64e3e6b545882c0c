package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiadmission "k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1conversion "k8s.io/kubernetes/pkg/apis/core/v1"
	schedulingdefaults "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"
	quotacore "k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/extendedresourcetoleration"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
	"k8s.io/kubernetes/plugin/pkg/admission/podnodeselector"
	"k8s.io/kubernetes/plugin/pkg/admission/podtolerationrestriction"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/resources"
)

// The annotations of a namespace that admission reads.
const (
	nodeSelectorKey       = "scheduler.alpha.kubernetes.io/node-selector"
	defaultTolerationsKey = "scheduler.alpha.kubernetes.io/defaultTolerations"
	allowedTolerationsKey = "scheduler.alpha.kubernetes.io/tolerationsWhitelist"
)

// clusterPolicies is what admission reads of a cluster.
type clusterPolicies struct {
	Namespace  *corev1.Namespace
	LimitRange *corev1.LimitRange
	Runtime    *nodev1.RuntimeClass
	Priorities []*schedulingv1.PriorityClass
	Options    admission.Options
}

func (d podDraw) policies() clusterPolicies {
	amounts := func(chance int) corev1.ResourceList {
		if !d.oneIn(chance) {
			return nil
		}
		name := drawMostly(d, drawnResources[:3])
		return corev1.ResourceList{name: d.amount(name)}
	}
	tolerations := func() string { text, _ := json.Marshal(drawUpTo(d, 2, d.toleration)); return string(text) }
	p := clusterPolicies{
		Namespace:  &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "ml", Annotations: map[string]string{}}},
		LimitRange: &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: "caps", Namespace: "ml"}},
		Runtime:    &nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: "nvidia"}},
		Options:    admission.Options{DaemonSet: d.oneIn(4), ExtendedResourceTolerations: d.oneIn(2)},
	}
	p.LimitRange.Spec.Limits = drawUpTo(d, 2, func() corev1.LimitRangeItem {
		item := corev1.LimitRangeItem{Type: corev1.LimitTypePod, Min: amounts(4), Max: amounts(2)}
		if d.oneIn(6) {
			item.MaxLimitRequestRatio = corev1.ResourceList{"cpu": resource.MustParse("2")}
		}
		if !d.oneIn(3) {
			item.Type, item.Default, item.DefaultRequest = corev1.LimitTypeContainer, amounts(2), amounts(3)
		}
		return item
	})
	if d.oneIn(2) {
		p.Namespace.Annotations[nodeSelectorKey] = drawMostly(d, []string{"", "zone=a", "zone=7, app=a", "zone"})
	}
	if d.oneIn(2) {
		p.Namespace.Annotations[defaultTolerationsKey] = tolerations()
	}
	if d.oneIn(4) {
		p.Namespace.Annotations[allowedTolerationsKey] = drawMostly(d, []string{
			`[{"operator": "Exists", "effect": "NoExecute"}, {"operator": "Exists", "effect": "NoSchedule"}]`,
			`[{"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300},
			  {"key": "a", "operator": "Exists"}]`,
			tolerations(),
		})
	}
	if d.oneIn(2) {
		p.Runtime.Overhead = &nodev1.Overhead{PodFixed: corev1.ResourceList{"cpu": resource.MustParse("250m")}}
		p.Runtime.Scheduling = &nodev1.Scheduling{NodeSelector: d.labels(), Tolerations: drawUpTo(d, 1, d.toleration)}
	}
	for i, name := range []string{"low", "high"} {
		p.Priorities = append(p.Priorities, &schedulingv1.PriorityClass{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Value: int32(i+1) * 10, GlobalDefault: d.oneIn(3),
			PreemptionPolicy: drawMaybe(d, []corev1.PreemptionPolicy{"Never"}),
		})
	}
	return p
}

// admitByKubernetes runs the API server's plugins, in its order.
func (p clusterPolicies) admitByKubernetes(t *rapid.T, pod *corev1.Pod) (*corev1.Pod, error) {
	client := fake.NewSimpleClientset()
	factory := informers.NewSharedInformerFactory(client, 0)
	limitRange := p.LimitRange.DeepCopy()
	corev1conversion.SetObjectDefaults_LimitRange(limitRange)
	err := errors.Join(
		factory.Core().V1().Namespaces().Informer().GetStore().Add(p.Namespace),
		factory.Core().V1().LimitRanges().Informer().GetStore().Add(limitRange),
		factory.Node().V1().RuntimeClasses().Informer().GetStore().Add(p.Runtime.DeepCopy()))
	for _, class := range p.Priorities {
		class = class.DeepCopy()
		schedulingdefaults.SetObjectDefaults_PriorityClass(class)
		err = errors.Join(err, factory.Scheduling().V1().PriorityClasses().Informer().GetStore().Add(class))
	}

	registry := apiadmission.NewPlugins()
	for _, register := range []func(*apiadmission.Plugins){
		limitranger.Register, podnodeselector.Register, priority.Register, defaulttolerationseconds.Register,
		podtolerationrestriction.Register, extendedresourcetoleration.Register, runtimeclass.Register,
	} {
		register(registry)
	}
	annotations := p.Namespace.Annotations
	restricted := annotations[defaultTolerationsKey]+annotations[allowedTolerationsKey] != ""
	disabled := map[string]bool{
		podtolerationrestriction.PluginName:   !restricted,
		extendedresourcetoleration.PluginName: !p.Options.ExtendedResourceTolerations,
	}
	var plugins []apiadmission.Interface
	for _, name := range []string{
		limitranger.PluginName, podnodeselector.PluginName, priority.PluginName, defaulttolerationseconds.PluginName,
		podtolerationrestriction.PluginName, extendedresourcetoleration.PluginName, runtimeclass.PluginName,
	} {
		if disabled[name] {
			continue
		}
		plugin, initErr := registry.InitPlugin(name, nil, pluginWiring{client, factory})
		plugins = append(plugins, plugin)
		err = errors.Join(err, initErr)
	}
	if err != nil {
		t.Fatal(err)
	}

	pod = pod.DeepCopy()
	if p.Options.DaemonSet {
		daemonutil.AddOrUpdateDaemonPodTolerations(&pod.Spec)
	}
	internal := asReceived(t, pod)
	attributes := apiadmission.NewAttributesRecord(internal, nil,
		core.Kind("Pod").WithVersion("v1"), pod.Namespace, pod.Name,
		core.Resource("pods").WithVersion("v1"), "", apiadmission.Create, &metav1.CreateOptions{}, false, nil)
	chain := apiadmission.NewChainHandler(plugins...)
	if err := chain.Admit(context.Background(), attributes, nil); err != nil {
		return nil, err
	}
	if errs := prepareAndValidate(internal); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	if err := chain.Validate(context.Background(), attributes, nil); err != nil {
		return nil, err
	}
	admitted := new(corev1.Pod)
	return admitted, corev1conversion.Convert_core_Pod_To_v1_Pod(internal, admitted, nil)
}

// pluginWiring hands a plugin informers that are filled by hand and never run.
type pluginWiring struct {
	client  *fake.Clientset
	factory informers.SharedInformerFactory
}

func (w pluginWiring) Initialize(plugin apiadmission.Interface) {
	initializer.New(w.client, nil, w.factory, nil, utilfeature.DefaultFeatureGate, nil, nil, nil).Initialize(plugin)
	if p, ok := plugin.(interface{ SetReadyFunc(apiadmission.ReadyFunc) }); ok {
		p.SetReadyFunc(func() bool { return true })
	}
}

// tolerated lists the taints that a pod tolerates. The two sides may drop
// different redundant tolerations, so the lists themselves can differ.
func tolerated(pod *corev1.Pod) (taints []string) {
	for _, key := range []string{
		"a", "other", "nvidia.com/gpu", corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable,
		corev1.TaintNodeMemoryPressure, corev1.TaintNodeDiskPressure, corev1.TaintNodePIDPressure,
		corev1.TaintNodeUnschedulable, corev1.TaintNodeNetworkUnavailable,
	} {
		for _, effect := range []corev1.TaintEffect{"NoSchedule", "NoExecute"} {
			for _, value := range []string{"", "a"} {
				taint := corev1.Taint{Key: key, Value: value, Effect: effect}
				tolerates := func(t corev1.Toleration) bool {
					return t.ToleratesTaint(klog.Background(), &taint, false)
				}
				if slices.ContainsFunc(pod.Spec.Tolerations, tolerates) {
					taints = append(taints, taint.ToString())
				}
			}
		}
	}
	return taints
}

func inThousandths(list corev1.ResourceList) map[corev1.ResourceName]int64 {
	amounts := map[corev1.ResourceName]int64{}
	for name, q := range list {
		amounts[name] = q.MilliValue()
	}
	return amounts
}

// outcome describes what admission has made of a pod.
func outcome(pod *corev1.Pod, requests, limits corev1.ResourceList) string {
	return fmt.Sprintln(inThousandths(requests), inThousandths(limits), pod.Spec.NodeSelector, tolerated(pod),
		ptr.Deref(pod.Spec.Priority, 0), ptr.Deref(pod.Spec.PreemptionPolicy, corev1.PreemptLowerPriority))
}

func policiesOf(t *rapid.T, objects ...runtime.Object) *admission.Policies {
	policies := new(admission.Policies)
	for _, obj := range objects {
		if err := policies.Set(obj); err != nil {
			t.Fatal(err)
		}
	}
	return policies
}

// fillForAdmission draws the fields that the admission plugins read.
func (d podDraw) fillForAdmission(pod *corev1.Pod) {
	pod.Spec.NodeSelector = d.labels()
	pod.Spec.Tolerations = drawUpTo(d, 2, d.toleration)
	pod.Spec.HostNetwork = d.oneIn(4)
	pod.Spec.RuntimeClassName = drawMaybe(d, []string{"nvidia", "nvidia", "nvidia", "gone"})
	pod.Spec.PriorityClassName = drawMostly(d, []string{"", "", "", "", "low", "high", "high", "gone"})
	if d.oneIn(6) {
		pod.Spec.Priority = drawMaybe(d, []int32{0, 10})
		pod.Spec.PreemptionPolicy = drawMaybe(d, []corev1.PreemptionPolicy{"Never"})
	}
	if d.oneIn(5) {
		pod.Spec.Resources = new(d.resources("cpu", "memory"))
	}
	eachContainer(pod, func(c *corev1.Container) {
		if d.oneIn(2) {
			c.Resources = d.resources(drawnResources[:3]...)
		}
	})
}

func TestAdmissionAgreesWithKubernetes(t *testing.T) {
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			d := podDraw{t: t}
			pod, p := d.pod(), d.policies()
			d.fillForAdmission(pod)
			if admission.Validate(pod) != nil {
				continue
			}

			policies := policiesOf(t, p.Namespace, p.LimitRange, p.Runtime, p.Priorities[0], p.Priorities[1])
			ours := policies.Admit(pod, p.Options)
			theirs, err := p.admitByKubernetes(t, pod)
			if (len(ours.Refusals) == 0) != (err == nil) {
				t.Fatalf("ours: %v\nKubernetes: %v\n%s%s", ours.Refusals, err, asYAML(pod), asYAML(p))
			}
			verdicts[err == nil]++
			if err != nil {
				continue
			}

			requests, _ := resources.Requests(&ours.Pod.Spec)
			limits, _ := resources.Limits(&ours.Pod.Spec)
			var whole resourcehelper.PodResourcesOptions
			got := outcome(ours.Pod, requests.ResourceList(), limits.ResourceList())
			want := outcome(theirs, resourcehelper.PodRequests(theirs, whole), resourcehelper.PodLimits(theirs, whole))
			if got != want {
				t.Fatalf("ours:       %sKubernetes: %s%s%s", got, want, asYAML(pod), asYAML(p))
			}
		}
	})
	if !t.Failed() && (verdicts[true] < 50 || verdicts[false] < 50) {
		t.Errorf("too few pods of one kind: %d admitted, %d refused", verdicts[true], verdicts[false])
	}
}

// usageByKubernetes returns what a pod takes of each entry of a quota, and whether the quota refuses it.
func usageByKubernetes(t *rapid.T, pod *corev1.Pod, hard corev1.ResourceList) (map[corev1.ResourceName]int64, error) {
	evaluator := quotacore.NewPodEvaluator(nil, clock.RealClock{})
	internal := asReceived(t, pod)
	prepareAndValidate(internal)
	usage, err := evaluator.Usage(internal)
	if err != nil {
		t.Fatal(err)
	}
	counted := evaluator.MatchingResources(slices.Collect(maps.Keys(hard)))
	taken := inThousandths(usage)
	maps.DeleteFunc(taken, func(entry corev1.ResourceName, milli int64) bool {
		return milli == 0 || !slices.Contains(counted, entry)
	})
	return taken, evaluator.Constraints(counted, internal)
}

func TestQuotaUsageAgreesWithKubernetes(t *testing.T) {
	entries := []corev1.ResourceName{
		"pods", "count/pods", "cpu", "requests.cpu", "limits.cpu", "memory", "limits.memory", "ephemeral-storage",
		"limits.ephemeral-storage", "hugepages-2Mi", "requests.hugepages-2Mi", "limits.hugepages-2Mi",
		"requests.nvidia.com/gpu", "limits.nvidia.com/gpu", "nvidia.com/gpu", "requests.storage",
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			d := podDraw{t: t}
			pod := d.pod()
			eachContainer(pod, func(c *corev1.Container) { c.Resources = d.resources(drawnResources...) })
			if d.oneIn(4) {
				pod.Spec.Resources = new(d.resources("cpu", "memory"))
			}
			if admission.Validate(pod) != nil {
				continue
			}
			// With no room at all, each entry that the pod takes from falls short.
			quota := &corev1.ResourceQuota{ObjectMeta: pod.ObjectMeta}
			quota.Spec.Hard = corev1.ResourceList{}
			for _, entry := range drawUpTo(d, 6, func() corev1.ResourceName { return drawMostly(d, entries) }) {
				quota.Spec.Hard[entry] = resource.Quantity{}
			}
			policies := policiesOf(t, quota)
			result := policies.Admit(pod, admission.Options{})
			_, short := policies.Ledger().Check(result.Pod, 1)
			got := map[corev1.ResourceName]int64{}
			for _, s := range short {
				got[s.Resource] = s.PerPod.MilliValue()
			}

			want, err := usageByKubernetes(t, pod, quota.Spec.Hard)
			if !maps.Equal(got, want) || (err == nil) != (len(result.Refusals) == 0) {
				t.Fatalf("ours: %v %v\nKubernetes: %v %v\n%s", got, result.Refusals, want, err, asYAML(pod))
			}
		}
	})
}

// wantSameUsage asks a quota that allows nothing what an object needs.
func wantSameUsage(t *rapid.T, ours admission.Object, theirs corev1.ResourceList) {
	quota := &corev1.ResourceQuota{Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{}}}
	for _, entry := range []corev1.ResourceName{
		"services", "count/services", "services.nodeports", "services.loadbalancers", "secrets",
		"persistentvolumeclaims", "count/persistentvolumeclaims", "requests.storage",
		"fast.storageclass.storage.k8s.io/requests.storage", "fast.storageclass.storage.k8s.io/persistentvolumeclaims",
	} {
		quota.Spec.Hard[entry] = resource.Quantity{}
	}
	refused, _ := policiesOf(t, quota).Ledger().Create("", []admission.Object{ours})
	needs := corev1.ResourceList{}
	for _, short := range refused {
		needs[short.Resource] = short.PerPod
	}
	for entry := range quota.Spec.Hard {
		if got, want := needs[entry], theirs[entry]; got.Cmp(want) != 0 {
			t.Errorf("%s: got %s, want %s", entry, &got, &want)
		}
	}
}

func TestObjectUsageAgreesWithKubernetes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		service := &corev1.Service{Spec: corev1.ServiceSpec{
			Type: rapid.SampledFrom([]corev1.ServiceType{"", "ClusterIP", "NodePort", "LoadBalancer"}).Draw(t, "type"),

			AllocateLoadBalancerNodePorts: rapid.Ptr(rapid.Bool(), true).Draw(t, "allocates"),
		}}
		for _, port := range rapid.SliceOfN(rapid.Int32Range(0, 1), 0, 3).Draw(t, "node ports") {
			service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{NodePort: port})
		}
		usage, err := quotacore.NewServiceEvaluator(nil).Usage(service)
		if err != nil {
			t.Fatal(err)
		}
		wantSameUsage(t, admission.Service(service), usage)

		class := rapid.Ptr(rapid.SampledFrom([]string{"", "fast", "slow"}), true)
		size := resource.NewQuantity(rapid.Int64Range(1, 1<<44).Draw(t, "bytes"), resource.BinarySI)
		claim := &corev1.PersistentVolumeClaim{}
		claim.Spec.StorageClassName = class.Draw(t, "class")
		claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: *size}
		if annotated := class.Draw(t, "annotated class"); annotated != nil {
			claim.Annotations = map[string]string{corev1.BetaStorageClassAnnotation: *annotated}
		}
		usage, err = quotacore.NewPersistentVolumeClaimEvaluator(nil).Usage(claim)
		if err != nil {
			t.Fatal(err)
		}
		wantSameUsage(t, admission.Claim(claim, ""), usage)
	})
}

func TestQuotaScopesAgreeWithKubernetes(t *testing.T) {
	evaluator := quotacore.NewPodEvaluator(nil, clock.RealClock{})
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			d := podDraw{t: t}
			pod := d.pod()
			pod.Spec.PriorityClassName = rapid.SampledFrom([]string{"", "low", "high"}).Draw(t, "class")
			pod.Spec.ActiveDeadlineSeconds = drawMaybe(d, []int64{60})
			eachContainer(pod, func(c *corev1.Container) { c.Resources = d.resources(drawnResources...) })
			if d.oneIn(3) {
				terms := []corev1.PodAffinityTerm{{TopologyKey: "zone", Namespaces: []string{"other"}}}
				apart := &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}
				pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: apart}
			}
			if admission.Validate(pod) != nil {
				continue
			}
			none := corev1.ResourceList{"pods": {}}
			quota := &corev1.ResourceQuota{ObjectMeta: pod.ObjectMeta}
			quota.Spec.Hard, quota.Status.Hard = none, none
			quota.Spec.Scopes = rapid.SliceOfN(rapid.SampledFrom([]corev1.ResourceQuotaScope{
				"Terminating", "NotTerminating", "BestEffort", "NotBestEffort",
				"PriorityClass", "CrossNamespacePodAffinity", "VolumeAttributesClass",
			}), 0, 2).Draw(t, "scopes")
			expressions := rapid.SliceOfN(rapid.SampledFrom([]corev1.ScopedResourceSelectorRequirement{
				{ScopeName: "PriorityClass", Operator: "In", Values: []string{"high"}},
				{ScopeName: "PriorityClass", Operator: "NotIn", Values: []string{"high"}},
				{ScopeName: "PriorityClass", Operator: "DoesNotExist"},
			}), 0, 1).Draw(t, "selector")
			quota.Spec.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: expressions}
			policies := policiesOf(t, quota)
			admitted, _ := policies.Ledger().Check(pod, 1)
			internal := asReceived(t, pod)
			prepareAndValidate(internal)
			covered, err := evaluator.Matches(quota, internal)
			if err != nil || covered != (admitted == 0) {
				t.Fatalf("ours admits %d; Kubernetes counts it: %v, %v\n%s%s",
					admitted, covered, err, asYAML(quota), asYAML(pod))
			}
			verdicts[covered]++
		}
	})
	if !t.Failed() && (verdicts[true] < 20 || verdicts[false] < 20) {
		t.Errorf("too few pods of one kind: %d counted, %d not", verdicts[true], verdicts[false])
	}
}
