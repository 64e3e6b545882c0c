package kueue

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	api "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/util/tas"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/state"
	"github.com/hwfit/hwfit/workload"
)

// An answer is what becomes of a workload, in a form that both sides can give. Its lists of strings are sorted.
type answer struct {
	Sets    []assignment // none if it is not admitted
	Victims []string
}

type assignment struct {
	Count   int
	Flavors []string
	Domains []string
}

func sorted(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

func kueueAnswer(admission *api.Admission, victims []string) (out answer) {
	if admission == nil {
		return out
	}
	for _, set := range admission.PodSetAssignments {
		var flavors, domains []string
		for _, flavor := range set.Flavors {
			flavors = append(flavors, string(flavor))
		}
		if topology := tas.InternalFrom(set.TopologyAssignment); topology != nil {
			for _, d := range topology.Domains {
				domains = append(domains, fmt.Sprint(d.Values, d.Count))
			}
		}
		out.Sets = append(out.Sets, assignment{int(*set.Count), sorted(flavors), sorted(domains)})
	}
	out.Victims = sorted(victims)
	return out
}

func hwfitAnswer(d *kueue.Decision) (out answer) {
	for _, set := range d.Sets {
		var flavors, domains []string
		for _, flavor := range set.Flavors {
			flavors = append(flavors, flavor.Name)
		}
		for _, d := range set.Domains {
			domains = append(domains, fmt.Sprint(d.Values, d.Pods))
		}
		out.Sets = append(out.Sets, assignment{set.Count, sorted(flavors), sorted(domains)})
	}
	for _, victim := range d.Victims() {
		out.Victims = append(out.Victims, victim.Name)
	}
	out.Victims = sorted(out.Victims)
	return out
}

// A model is hwfit, following a world as it would through informers. The store shows the
// decision in full, and the checker shows what a user is told of it.
type model struct {
	store   *state.Store
	checker *validate.Checker
}

func newModel(t testing.TB, dump []runtime.Object) *model {
	reader, err := workload.NewReader()
	must(t, err)
	store, err := state.NewStore(profile.Options{Workloads: reader}, "")
	must(t, err)
	checker, err := validate.New(validate.Options{})
	must(t, err)
	m := &model{store, checker}
	m.set(t, dump...)
	for value := range int32(priorities) {
		m.set(t, priorityClass(value))
	}
	return m
}

func (m *model) set(t testing.TB, objects ...runtime.Object) {
	for _, obj := range objects {
		must(t, m.store.Set(obj, state.Origin{}))
		must(t, m.checker.Set(obj))
	}
}

func (m *model) delete(t testing.TB, objects ...runtime.Object) {
	for _, obj := range objects {
		must(t, m.store.Delete(obj))
		must(t, m.checker.Delete(obj))
	}
}

// decide does all the work from the objects that the store holds to the decision.
func (m *model) decide(wl *api.Workload) kueue.Decision {
	view := m.store.View()
	request := &kueue.Request{
		Owner: kueue.Ref{Kind: "Job", Namespace: namespace, Name: wl.Name},
		Queue: string(wl.Spec.QueueName), Priority: *wl.Spec.Priority, Created: wl.CreationTimestamp.Time,
	}
	for _, set := range wl.Spec.PodSets {
		pod := &corev1.Pod{ObjectMeta: set.Template.ObjectMeta, Spec: set.Template.Spec}
		pod.Namespace = namespace
		template, obstacle := view.Queues.Template(pod, view.Policies)
		if obstacle != nil {
			return kueue.Decision{}
		}
		podSet := kueue.PodSet{Template: template, Count: int(set.Count)}
		if set.MinCount != nil {
			podSet.MinCount = int(*set.MinCount)
		}
		request.Sets = append(request.Sets, podSet)
	}
	ledger := view.Queues.Ledger()
	return ledger.Decide(request, &kueue.Nodes{Fleet: view.Fleet, Cluster: view.Cluster, Ledger: ledger})
}
