package run

import (
	"slices"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/rules"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// Why takes the cluster's own pods that do not run through the stages, and returns what became
// of those that are asked for, by workload. The others still compete. It uses up the view.
func Why(view *state.View, isAsked func(*live.Waiting) bool) []*rules.Context {
	r := &Run{View: view}
	reserved, short := takeReserved(view), view.Live.Uncreated()
	unborn := slices.Concat(short, takeHeld(view, short))
	unborn = slices.DeleteFunc(unborn, func(w *live.Waiting) bool { return !isAsked(w) })
	trials := slices.Concat(r.tryUncreated(unborn), r.tryUnscheduled(isAsked))
	for _, w := range slices.Concat(unstarted(view), reserved, lost(view)) {
		if isAsked(w) {
			trials = append(trials, &simulate.Trial{View: view, Object: prepare.ReadWaiting(view, w)})
		}
	}
	slices.SortStableFunc(trials, func(a, b *simulate.Trial) int {
		return a.Object.Waiting.Compare(b.Object.Waiting)
	})
	contexts := make([]*rules.Context, len(trials))
	inParallel(len(trials), func(i int) { contexts[i] = r.conclude(trials[i]) })
	return contexts
}

// tryUncreated checks each object that lacks pods as if it were applied again.
func (r *Run) tryUncreated(short []*live.Waiting) []*simulate.Trial {
	if len(short) == 0 {
		return nil
	}
	start, trials := simulate.Start(r.View), make([]*simulate.Trial, len(short))
	inParallel(len(short), func(i int) {
		trials[i] = simulate.Try(r.View, prepare.ReadWaiting(r.View, short[i]), start)
	})
	return slices.DeleteFunc(trials, func(t *simulate.Trial) bool { return t.MakesNoPod || t.HasAllPods() })
}

// tryUnscheduled places the pending pods in the scheduler's order, and then those that they evict.
func (r *Run) tryUnscheduled(isAsked func(*live.Waiting) bool) (trials []*simulate.Trial) {
	pending := prepare.WithOwnClaims(r.View, r.View.Pending)
	r.View.Pending = nil
	world := simulate.Start(r.View)
	quotas := world.Quota
	for len(pending) > 0 {
		for _, w := range live.Alike(pending) {
			r.View.Live.FindSiblings(w, world.Cluster)
			world.Quota = ledgerFor(w, quotas)
			t := simulate.Try(r.View, prepare.ReadWaiting(r.View, w), world)
			if world.Competes(w.Pending[0]) {
				world = t.After().WithoutPlanned()
			}
			if isAsked(w) {
				trials = append(trials, t)
			}
		}
		world, pending = world.TakePending()
	}
	return trials
}

// ledgerFor returns one without quotas, as those have let the pods in, unless their claims are yet to come.
func ledgerFor(w *live.Waiting, quotas *admission.Ledger) *admission.Ledger {
	if !slices.ContainsFunc(w.Pending, func(p *live.Pending) bool { return quotas.AwaitsClaims(p.Namespace, p.Name) }) {
		return new(admission.Policies).Ledger()
	}
	without := quotas.Clone()
	for _, pod := range w.Pods {
		without.Release(pod.Namespace, pod.Name)
	}
	return without
}

func unstarted(view *state.View) []*live.Waiting {
	var pods []placement.Pod
	for _, stuck := range view.Live.Stuck() {
		node := view.Fleet.Node(stuck.Node)
		if stuck.IsPending && (node == nil || !node.IsDrained()) {
			pods = append(pods, stuck.Pod)
		}
	}
	return byWorkload(live.Unstarted, pods)
}

func lost(view *state.View) []*live.Waiting { return byWorkload(live.Lost, view.Lost) }

func byWorkload(stage live.Stage, pods []placement.Pod) (groups []*live.Waiting) {
	found := map[live.Key]*live.Waiting{}
	for _, pod := range pods {
		key := live.WorkloadOf(pod)
		if found[key] == nil {
			found[key] = &live.Waiting{Workload: key, Stage: stage}
			groups = append(groups, found[key])
		}
		found[key].Pods = append(found[key].Pods, pod)
	}
	return groups
}
