package kueue

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	configapi "sigs.k8s.io/kueue/apis/config/v1beta2"
	api "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	schedcache "sigs.k8s.io/kueue/pkg/cache/scheduler"
	"sigs.k8s.io/kueue/pkg/resources"
	"sigs.k8s.io/kueue/pkg/scheduler/flavorassigner"
	"sigs.k8s.io/kueue/pkg/scheduler/preemption"
	"sigs.k8s.io/kueue/pkg/workload"

	"github.com/hwfit/hwfit/internal/cputime"
	"github.com/hwfit/hwfit/validate/internal/state"
)

const (
	largeQueues    = 200
	largeFlavors   = 8
	largeWorkloads = 5000
)

var covered = []corev1.ResourceName{cpu, memory, gpu}

// largeWorld has three levels of cohorts. Its workloads hold all the quota but that of the last flavor.
func largeWorld() *world {
	w := &world{namespace: &corev1.Namespace{ObjectMeta: named(namespace)}}
	for i := range largeFlavors {
		flavor := &api.ResourceFlavor{TypeMeta: typeOf("ResourceFlavor"), ObjectMeta: named(flavorName(0, i))}
		flavor.Spec.NodeLabels = map[string]string{pool: flavor.Name}
		w.flavors = append(w.flavors, flavor)
	}
	for i := range 25 {
		cohort := &api.Cohort{TypeMeta: typeOf("Cohort"), ObjectMeta: named(fmt.Sprint("cohort-", i))}
		if i > 0 {
			cohort.Spec.ParentName = api.CohortReference(w.cohorts[(i-1)/5].Name)
		}
		w.cohorts = append(w.cohorts, cohort)
	}
	held := map[[2]int]int{} // by queue and flavor
	for i := range largeWorkloads {
		queue, flavor := i%largeQueues, i/largeQueues%(largeFlavors-1)
		held[[2]int{queue, flavor}]++
		w.workloads = append(w.workloads, w.heldBy(largeWorkload(fmt.Sprint("w", i), queue, 1), flavor))
	}
	held[[2]int{0, largeFlavors - 1}] = 8
	for i := range largeQueues {
		w.queues = append(w.queues, largeQueue(i, func(flavor int) int { return held[[2]int{i, flavor}] }))
	}
	return w
}

func largeQueue(i int, nominal func(flavor int) int) *api.ClusterQueue {
	group := api.ResourceGroup{CoveredResources: covered}
	for flavor := range largeFlavors {
		quotas := api.FlavorQuotas{Name: api.ResourceFlavorReference(flavorName(0, flavor))}
		for _, name := range covered {
			quota := api.ResourceQuota{Name: name, NominalQuota: amount(name, nominal(flavor))}
			quotas.Resources = append(quotas.Resources, quota)
		}
		group.Flavors = append(group.Flavors, quotas)
	}
	return &api.ClusterQueue{
		TypeMeta: typeOf("ClusterQueue"), ObjectMeta: named(fmt.Sprint("queue-", i)),
		Spec: api.ClusterQueueSpec{
			CohortName:        api.CohortReference(fmt.Sprint("cohort-", 6+i%19)),
			NamespaceSelector: new(metav1.LabelSelector),
			ResourceGroups:    []api.ResourceGroup{group},
		},
	}
}

func largeWorkload(name string, queue int, pods int32) *api.Workload {
	requests := corev1.ResourceList{}
	for _, name := range covered {
		requests[name] = amount(name, 1)
	}
	set := api.PodSet{Name: "main", Count: pods}
	set.Template.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}
	return &api.Workload{TypeMeta: typeOf("Workload"), ObjectMeta: inNamespace(name), Spec: api.WorkloadSpec{
		QueueName: api.LocalQueueName(fmt.Sprint("queue-", queue)), Priority: new(int32), PodSets: []api.PodSet{set},
	}}
}

// heldBy admits a workload of one pod on a flavor.
func (w *world) heldBy(wl *api.Workload, flavor int) *api.Workload {
	set := api.PodSetAssignment{
		Name: "main", Count: new(int32(1)), Flavors: map[corev1.ResourceName]api.ResourceFlavorReference{},
		ResourceUsage: wl.Spec.PodSets[0].Template.Spec.Containers[0].Resources.Requests,
	}
	for _, name := range covered {
		set.Flavors[name] = api.ResourceFlavorReference(flavorName(0, flavor))
	}
	admission := &api.Admission{ClusterQueue: api.ClusterQueueReference(wl.Spec.QueueName)}
	admission.PodSetAssignments = []api.PodSetAssignment{set}
	return w.withAdmission(wl, admission, at(0))
}

// BenchmarkLastFlavorFits reports how many times faster hwfit decides than Kueue does.
func BenchmarkLastFlavorFits(b *testing.B) {
	w, wl := largeWorld(), largeWorkload("new", 0, 2)
	m, cache, info := newModel(b, w.dump(b)), newCache(b, &apiServer{world: w}), workload.NewInfo(wl)
	preemptor := preemption.New(nil, workload.Ordering{}, &events.FakeRecorder{}, nil, false, clock.RealClock{},
		nil, nil, nil)
	info.ClusterQueue = "queue-0"
	formatter := resources.NewResourceFormatter()
	snapshot := func() *schedcache.Snapshot {
		s, err := cache.Snapshot(quiet)
		must(b, err)
		return s
	}
	assign := func(s *schedcache.Snapshot) flavorassigner.Assignment {
		assigner := flavorassigner.New(info, s.ClusterQueue(info.ClusterQueue), s.ResourceFlavors, false,
			preemption.NewOracle(preemptor, s), nil, configapi.QuotaCheckBlockUndeclared, formatter, 0)
		return assigner.Assign(quiet, nil)
	}
	taken := snapshot()
	theirs, ours := assign(taken), m.decide(wl)
	want := answer{Sets: []assignment{{Count: 2, Flavors: []string{flavorName(0, largeFlavors-1)}}}}
	for _, got := range []answer{
		hwfitAnswer(&ours), kueueAnswer(&api.Admission{PodSetAssignments: theirs.ToAPI(logr.Discard())}, nil),
	} {
		if !reflect.DeepEqual(got, want) {
			b.Fatalf("got %v, want %v", got, want)
		}
	}
	changed := w.workloads[0]
	for b.Loop() {
		hwfit := cputime.PerCall(func(int) { m.decide(wl) })
		both := cputime.PerCall(func(int) { assign(snapshot()) })
		alone := cputime.PerCall(func(int) { assign(taken) })
		hwfitAfter := cputime.PerCall(func(int) {
			must(b, m.store.Set(changed, state.Origin{}))
			m.decide(wl)
		})
		kueueAfter := cputime.PerCall(func(int) {
			cache.AddOrUpdateWorkload(logr.Discard(), changed)
			assign(snapshot())
		})
		b.Logf("hwfit %v; Kueue's snapshot and assignment %v, the latter %v", hwfit, both, alone)
		b.Logf("with an update of a Workload first: hwfit %v, Kueue %v", hwfitAfter, kueueAfter)
		b.ReportMetric(both.Seconds()/hwfit.Seconds(), "x-snapshot+assign")
		b.ReportMetric(alone.Seconds()/hwfit.Seconds(), "x-assign")
		b.ReportMetric(kueueAfter.Seconds()/hwfitAfter.Seconds(), "x-after-update")
	}
}
