package verdict

import (
	"strings"

	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// queueUnknowns are the queue, if it could not be asked, and the checks that it leaves to others.
func queueUnknowns(t *simulate.Trial) (unknowns []NotEvaluated) {
	o, q := t.Object, t.Queue
	path := o.Queue.LabelPath(kueue.QueueLabel)
	unasked := NotEvaluated{
		What: "the Kueue queue " + o.Workload.Queue + ", which decides when the pods start and may add selectors and tolerations",
		Path: path, leeway: ofQueue,
	}
	switch {
	case q == nil && o.Workload.Queue == "":
		return nil
	case q == nil && t.View.Queues.IsEmpty():
		unasked.Fix = "add Kueue's objects to the cluster dump: kubectl get " + kueueResources + " -A -o yaml"
		return []NotEvaluated{unasked}
	case q == nil:
		return []NotEvaluated{unasked}
	case q.Obstacle != nil && q.Obstacle.Unknown:
		unasked.What, unasked.Fix = q.Obstacle.Message, q.Obstacle.Advice
		return []NotEvaluated{unasked}
	case q.Obstacle != nil && t.View.IsInDoubt(q.Obstacle):
		missing := q.Obstacle.Missing
		unasked.What = "the Kueue queue " + o.Workload.Queue + ", as " + missing.String() + " was not supplied"
		unasked.Fix = "add it to the cluster dump: kubectl get " + strings.ToLower(missing.Kind) + " -A -o yaml"
		return []NotEvaluated{unasked}
	}
	for _, check := range q.Checks {
		// A check may add selectors and tolerations.
		unknowns = append(unknowns, NotEvaluated{What: check.What, Path: path, leeway: ofGate, Always: check.IsRemote})
	}
	return unknowns
}

const kueueResources = "localqueues,clusterqueues,resourceflavors,cohorts,topologies,admissionchecks," +
	"workloadpriorityclasses,workloads"

func queueState(t *simulate.Trial, s *prepare.Set) simulate.QueueState {
	if t.Queue == nil {
		return simulate.Admitted
	}
	return t.Queue.StateOf(s)
}

// countBatches takes in the pods of a set that are in other batches than the trial's, or in none.
func (s *Set) countBatches(t *simulate.Trial, set *prepare.Set) {
	q := t.Queue
	if q == nil {
		return
	}
	if !t.Ran() || q.Shown != nil {
		s.Wanted = max(s.Wanted, q.Object.Sets[set.Index].Count)
	}
	s.Nodes, s.Zones = nil, nil
	s.count(t, q.Sets[set.Index].Nodes)
	s.ClusterQueue, s.Flavors = q.ClusterQueue, q.Sets[set.Index].Flavors
}
