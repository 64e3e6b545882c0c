package kueue

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	_ "unsafe" // for go:linkname

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	api "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	queuecache "sigs.k8s.io/kueue/pkg/cache/queue"
	schedcache "sigs.k8s.io/kueue/pkg/cache/scheduler"
	"sigs.k8s.io/kueue/pkg/scheduler"
	"sigs.k8s.io/kueue/pkg/util/expectations"
	"sigs.k8s.io/kueue/pkg/util/wait"
	"sigs.k8s.io/kueue/pkg/workload"
)

// schedule is one cycle of Kueue's scheduler, which Kueue itself only runs in an endless loop.
//
//go:linkname schedule sigs.k8s.io/kueue/pkg/scheduler.(*Scheduler).schedule
func schedule(*scheduler.Scheduler, context.Context) wait.SpeedSignal //nolint:revive // the receiver is first

var quiet = logr.NewContext(context.Background(), logr.Discard())

// mostCycles ends the wait for a workload that Kueue tries for ever.
const mostCycles = 40

// askKueue runs a new scheduler on a world and one more workload, until that is admitted or set aside.
// Victims leave at once. It returns their names, and the admission if there is one.
func askKueue(t testing.TB, w *world, submitted *api.Workload) (_ *api.Admission, victims []string) {
	server := &apiServer{world: w, submitted: submitted, admission: make(chan *api.Admission, 1)}
	cache, expected := newCache(t, server), expectations.NewStore("preemptions")
	queue := w.queueOf(submitted)
	if !cache.ClusterQueueActive(api.ClusterQueueReference(queue.Name)) {
		return nil, nil
	}
	line := queuecache.NewManagerForUnitTests(server, cache,
		queuecache.WithPreemptionExpectations(expected),
		queuecache.WithExcludedResourcePrefixes(w.config.Resources.ExcludeResourcePrefixes),
		queuecache.WithResourceTransformations(w.config.Resources.Transformations))
	adjusted := submitted.DeepCopy()
	workload.AdjustResources(quiet, server, adjusted)
	must(t, line.AddClusterQueue(quiet, queue))
	must(t, line.AddLocalQueue(quiet, localQueueFor(queue)))
	must(t, line.AddOrUpdateWorkload(logr.Discard(), adjusted))

	s := scheduler.New(line, cache, server, &events.FakeRecorder{},
		scheduler.WithPreemptionExpectations(expected),
		scheduler.WithFairSharing(w.config.FairSharing),
		scheduler.WithQuotaCheckStrategy(*w.config.Resources.QuotaCheckStrategy))
	for cycle := 0; cycle < mostCycles && len(line.Dump()) > 0; cycle++ {
		if schedule(s, quiet) == wait.KeepGoing {
			admission := <-server.admission
			if len(admission.PodSetAssignments) < len(submitted.Spec.PodSets) {
				return nil, victims // a rule of the Workload's CRD refuses it
			}
			return admission, victims
		}
		for _, victim := range server.evicted[len(victims):] {
			must(t, cache.DeleteWorkload(logr.Discard(), workload.NewReference(namespace, victim)))
			victims = append(victims, victim)
		}
	}
	return nil, victims
}

func newCache(t testing.TB, server *apiServer) *schedcache.Cache {
	w, log := server.world, logr.Discard()
	cache := schedcache.New(server, schedcache.WithFairSharing(w.config.FairSharing != nil))
	for _, topology := range w.topologies {
		cache.AddOrUpdateTopology(log, topology)
	}
	for _, flavor := range w.flavors {
		cache.AddOrUpdateResourceFlavor(log, flavor)
	}
	for _, check := range w.checks {
		cache.AddOrUpdateAdmissionCheck(log, check)
	}
	for _, cohort := range w.cohorts {
		must(t, cache.AddOrUpdateCohort(cohort))
	}
	for _, queue := range w.queues {
		must(t, cache.AddClusterQueue(quiet, queue))
	}
	for _, node := range w.nodes {
		cache.TASCache().SyncNode(node)
	}
	for _, pod := range w.pods {
		cache.TASCache().Update(pod, log)
	}
	for _, admitted := range w.workloads {
		cache.AddOrUpdateWorkload(log, admitted)
	}
	return cache
}

func must(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// An apiServer answers the few calls that Kueue's scheduler makes, and records what it writes.
type apiServer struct {
	client.Client
	world     *world
	submitted *api.Workload

	admission chan *api.Admission
	mu        sync.Mutex
	evicted   []string
}

func (s *apiServer) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	switch obj := obj.(type) {
	case *corev1.Namespace:
		*obj = *s.world.namespace
	case *api.Workload:
		s.submitted.DeepCopyInto(obj)
	}
	return nil
}

func (s *apiServer) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	if ranges, ok := list.(*corev1.LimitRangeList); ok && s.world.limits != nil {
		ranges.Items = []corev1.LimitRange{*s.world.limits.DeepCopy()}
	}
	return nil
}

func (s *apiServer) Status() client.SubResourceWriter { return statusWriter{server: s} }

type statusWriter struct {
	client.SubResourceWriter
	server *apiServer
}

func (w statusWriter) Patch(
	_ context.Context, obj client.Object, _ client.Patch, _ ...client.SubResourcePatchOption,
) error {
	s, written := w.server, obj.(*api.Workload)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case written.Name != s.submitted.Name && !slices.Contains(s.evicted, written.Name):
		s.evicted = append(s.evicted, written.Name)
	case written.Status.Admission != nil:
		s.admission <- written.Status.Admission
	case *verbose:
		fmt.Println(written.Name, "evicted:", s.evicted, written.Status.Conditions[0].Message)
	}
	return nil
}
