package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/autoscale"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

// A batch is the pods of an object that are admitted with the same flavors. Both lists are by set.
type batch struct {
	sets    []kueue.Assignment
	origins []origin
}

// An origin is the first decision on some pods of a batch, and what it was made on.
type origin struct {
	decision *kueue.Decision
	unit     unit
	ledger   *kueue.Ledger
	nodes    *kueue.Nodes
}

// tryAssigned places the pods of a batch, as the queue hands them on.
func (t *Trial) tryAssigned(b *batch, world World) *Trial {
	written := &Trial{View: t.View, Object: t.Object, start: t.start} // t is about to become one of the batches
	o := t.Object.With(t.View, func(s *prepare.Set) {
		s.Count = b.sets[s.Index].Count
		s.Assign = func(pod *corev1.Pod) admission.Result { return written.assign(b, s.Index, pod) }
	})
	if b.startsNoNode() {
		world.Pools = autoscale.Pools{}
	}
	tried := t.tryBatch(o, world)
	tried.keepToDomains(b.sets)
	return tried
}

func (b *batch) startsNoNode() bool {
	return slices.ContainsFunc(b.origins, func(o origin) bool { return o.decision != nil && o.decision.StartsNoNode() })
}

// afterBatch is [Trial.After] with the pools of the world before, if the batch was kept from them.
func (t *Trial) afterBatch(before World) World {
	w := t.After()
	if w.Pools.IsEmpty() {
		w.Pools = before.Pools
	}
	return w
}

// assign gives a pod its flavors. For one that a fix has edited, the queue decides anew.
func (t *Trial) assign(b *batch, set int, pod *corev1.Pod) admission.Result {
	s, from := t.Object.Sets[set], b.origins[set]
	if pod == s.Written || from.decision == nil {
		return handOn(pod, b.sets[set])
	}
	request, position := *from.unit.request, slices.Index(from.unit.sets, set)
	request.Sets = slices.Clone(request.Sets)
	template, obstacle := t.templateOf(s, pod)
	if obstacle == nil {
		request.Sets[position].Template = template
		if d := from.ledger.Decide(&request, from.nodes); d.Admitted {
			d.Sets[position].Count = b.sets[set].Count
			return handOn(pod, d.Sets[position])
		}
	}
	return admission.Result{Pod: pod, Refusals: []admission.Refusal{{Message: "the queue does not admit the pod"}}}
}

// handOn lifts Kueue's gates, and adds what the flavors and the topology ask for.
func handOn(pod *corev1.Pod, a kueue.Assignment) admission.Result {
	flavors := make([]admission.Flavor, len(a.Flavors))
	for i, f := range a.Flavors {
		flavors[i] = admission.Flavor{Name: f.Name, NodeSelector: f.NodeLabels, Tolerations: f.Tolerations}
	}
	result := admission.WithFlavors(pod, flavors)
	spec := &result.Pod.Spec
	spec.SchedulingGates = slices.DeleteFunc(slices.Clone(spec.SchedulingGates), func(g corev1.PodSchedulingGate) bool {
		return podspec.Domain(g.Name) == kinds.KueueGroup
	})
	if !hasAllDomains(a) {
		return result
	}
	spec.Affinity = spec.Affinity.DeepCopy()
	for i, level := range a.Domains[0].Levels {
		values := text.Distinct(text.Each(a.Domains, func(d kueue.Domain) string { return d.Values[i] }))
		podspec.Selector(level, "").With(level, values...).AddTo(result.Pod)
	}
	return result
}

// hasAllDomains reports whether a topology has given each pod of a set its domain.
func hasAllDomains(a kueue.Assignment) bool {
	pods := 0
	for _, d := range a.Domains {
		pods += d.Pods
	}
	return pods > 0 && pods >= a.Count
}

// keepToDomains gives each domain just as many pods as Kueue has, where the plan only kept to the domains as a whole.
func (t *Trial) keepToDomains(assigned []kueue.Assignment) {
	isSpread := func(a kueue.Assignment) bool { return len(a.Domains) > 1 && hasAllDomains(a) }
	isPlain := t.running == nil && len(t.Plan.Victims) == 0 && len(t.Object.Workload.Stages) == 1
	if !isPlain || !slices.ContainsFunc(assigned, isSpread) {
		return
	}
	var runs []placement.PodSet
	var owners []int
	for i, s := range t.Object.Sets {
		if s.Query == nil || len(s.Source.ClaimTemplates) > 0 {
			return
		}
		for _, run := range t.runsByDomain(s, assigned[i]) {
			runs, owners = append(runs, run), append(owners, i)
		}
	}
	nodes := make([][]string, len(t.Object.Sets))
	for i, placed := range t.Before.Cluster.Place(runs...).Nodes {
		if len(placed) < runs[i].Count {
			return
		}
		nodes[owners[i]] = append(nodes[owners[i]], placed...)
	}
	t.Plan.Nodes, t.Failures = nodes, nil
}

func (t *Trial) runsByDomain(s *prepare.Set, a kueue.Assignment) (runs []placement.PodSet) {
	whole := []placement.PodSet{{Query: s.Query, Count: s.Count}}
	if !hasAllDomains(a) {
		return whole
	}
	left := s.Count
	for _, d := range a.Domains {
		pod := *s.Pod
		pod.Spec.Affinity = s.Written.Spec.Affinity // without the long list of all the domains
		pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, nil)
		for i, level := range d.Levels {
			pod.Spec.NodeSelector[level] = d.Values[i]
		}
		query, err := t.Object.Compile(s, &pod)
		if err != nil {
			return whole
		}
		runs = append(runs, placement.PodSet{Query: query, Count: min(d.Pods, left)})
		left -= min(d.Pods, left)
	}
	return runs
}
