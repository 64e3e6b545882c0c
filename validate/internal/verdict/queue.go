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
	const role = ", which decides when the pods start and may add selectors and tolerations"
	unasked := NotEvaluated{What: "the Kueue queue " + o.Workload.Queue + role, Path: path, leeway: ofQueue}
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

// startedFor returns the nodes that are started for the pods of a set, in all its batches.
func startedFor(t *simulate.Trial, s *prepare.Set) (all []NewNodes) {
	if t.Queue == nil {
		return newNodes(t, t.NewNodes(s))
	}
	for _, batch := range t.Queue.Batches {
		all = append(all, startedFor(batch, batch.Object.Sets[s.Index])...)
	}
	return all
}

// sum may change its first argument.
func sum(counts, more map[string]int) map[string]int {
	if counts == nil {
		return more
	}
	for name, n := range more {
		counts[name] += n
	}
	return counts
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
	s.Placed, s.Nodes, s.Zones = 0, nil, nil
	for _, batch := range q.Batches {
		var part Set
		part.count(batch, batch.Updated(batch.Object.Sets[set.Index]))
		s.Placed += part.Placed
		s.Nodes, s.Zones = sum(s.Nodes, part.Nodes), sum(s.Zones, part.Zones)
	}
	s.ClusterQueue, s.Flavors = q.ClusterQueue, q.Sets[set.Index].Flavors
}
