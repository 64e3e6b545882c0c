package verdict

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// omissions are what the cluster's files leave out, and could place the pods of a set that fails.
func omissions(t *simulate.Trial, s *prepare.Set) []NotEvaluated {
	if t.View.KnowsAll(kinds.Pod.Kind) || !needsOnlyANeighbour(t, s) {
		return nil
	}
	return []NotEvaluated{{
		What: "the pods that its podAffinity asks for, as the pods of workloads were not supplied",
		Path: s.Path("spec.affinity.podAffinity"), mayHelp: true,
		Fix: "add them to the cluster dump: kubectl get pods -A -o json",
	}}
}

// needsOnlyANeighbour reports whether no known pod meets a set's affinity, and one that did would let it in.
func needsOnlyANeighbour(t *simulate.Trial, s *prepare.Set) bool {
	affinity := s.Pod.Spec.Affinity
	if affinity == nil || affinity.PodAffinity == nil {
		return false
	}
	terms := affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	hasNoDomain := func(term corev1.PodAffinityTerm) bool { return !t.View.Fleet.HasLabel(term.TopologyKey) }
	if len(terms) == 0 || slices.ContainsFunc(terms, hasNoDomain) {
		return false
	}

	onlyAffinity := &corev1.Pod{ObjectMeta: s.Pod.ObjectMeta, Spec: corev1.PodSpec{
		Affinity:    &corev1.Affinity{PodAffinity: affinity.PodAffinity},
		Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
	}}
	allElse := s.Pod.DeepCopy()
	allElse.Spec.Affinity.PodAffinity = nil
	empty := t.Before.Cluster.Bare()
	return !hasNode(empty, onlyAffinity) && hasNode(empty, allElse)
}

func hasNode(cluster *placement.Cluster, pod *corev1.Pod) bool {
	query, err := placement.Compile(pod)
	return err == nil && cluster.Feasible(query).Len() > 0
}
