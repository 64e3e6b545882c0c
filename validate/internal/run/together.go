package run

import (
	"slices"

	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/rules"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// A sequence applies workloads one after another, until the world has settled.
type sequence struct {
	*lineup
	judge Judge // nil in a rehearsal
	world simulate.World

	updates   int               // inputs to come that have pods, and so may free room
	unsettled []*simulate.Trial // those that a later one may help
	unjudged  []*simulate.Trial // settled, and kept to be judged side by side
	jobs      []int
	surges    [][]simulate.Surge // by input
	short     int                // workloads that lack pods in the end
}

// Together applies the objects, and judges each by the state in which all come to
// rest. Jobs end, so they hold no room against the others, and meet that state.
//
// Equals come in the order of the documents. But they race for room, and a verdict
// has to hold whichever wins. So where room runs out, the worst order is rehearsed,
// and all are judged again if that leaves more of them short.
func (r *Run) Together(judge Judge) {
	prepare.MarkRepeats(r.Inputs)
	l := r.lineUp()
	written := l.order(turn.compareRank)
	s := l.play(written, judge)
	if !l.isContested(s.world) {
		return
	}
	worst := l.order(turn.compareWorst)
	if !slices.Equal(worst, written) && l.play(worst, nil).short > s.short {
		r.Pools.Clear() // what the first pass reported is replaced
		l.play(worst, judge)
	}
}

func (l *lineup) play(order []int, judge Judge) *sequence {
	s := &sequence{lineup: l, judge: judge, world: l.start, surges: make([][]simulate.Surge, len(order))}
	for _, t := range l.turns {
		if t.isUpdate {
			s.updates++
		}
	}
	s.inBatches(order, func(o *prepare.Object) {
		if l.turns[o.Input.Index].isUpdate {
			s.updates--
		}
		s.apply(o)
	})
	s.retry()
	s.inBatches(s.jobs, func(o *prepare.Object) { s.settle(s.commit(simulate.Try(l.run.View, o, s.world))) })
	s.judgeSettled()
	inParallel(len(order), s.judgeSurges)
	return s
}

func (s *sequence) apply(o *prepare.Object) {
	if o.IsPlaceable() && o.Workload.Finite {
		s.jobs = append(s.jobs, o.Input.Index)
		s.world = s.world.Suspending(s.run.View, o)
		return
	}
	t := simulate.Try(s.run.View, o, s.world)
	roomMayCome := s.updates > 0 || len(s.unsettled) > 0
	if t.Ran() && missing(t) > 0 && (roomMayCome || needsCompany(t)) {
		s.unsettled = append(s.unsettled, t)
	} else {
		s.settle(t)
	}
	s.commit(t)
}

func (s *sequence) commit(t *simulate.Trial) *simulate.Trial {
	s.world = t.After()
	if s.updates == 0 && len(s.unsettled) == 0 {
		s.world = s.world.WithoutPlanned()
	}
	return t
}

// retry tries again those that are short, as the scheduler and the controllers
// do, for as long as that gets any of them further.
func (s *sequence) retry() {
	least := make([]int, len(s.unsettled))
	for i, t := range s.unsettled {
		least[i] = missing(t)
	}
	for gained := true; gained; {
		gained = false
		for i, t := range s.unsettled {
			if missing(t) == 0 {
				continue
			}
			s.unsettled[i] = s.commit(t.Again(s.world))
			if n := missing(s.unsettled[i]); n < least[i] {
				least[i], gained = n, true
			}
		}
	}
	for _, t := range s.unsettled {
		s.settle(t)
	}
}

func (s *sequence) settle(t *simulate.Trial) {
	if t.Ran() && (missing(t) > 0 || len(t.Stalls) > 0) {
		s.short++
	}
	if s.judge == nil {
		return
	}
	const mostUnjudged = 128 // each holds on to a world
	s.unjudged = append(s.unjudged, t)
	if len(s.unjudged) == mostUnjudged {
		s.judgeSettled()
	}
}

func (s *sequence) judgeSettled() {
	inParallel(len(s.unjudged), func(i int) {
		c := s.run.conclude(s.unjudged[i])
		s.judge(c, false)
		s.surges[c.Object.Input.Index] = surgesOf(c)
	})
	s.unjudged = nil
}

// judgeSurges comes last, as only then is it known what is spare for a rollout.
// Nearly always there is some, and otherwise the document is read again.
func (s *sequence) judgeSurges(index int) {
	surges, view := s.surges[index], s.run.View
	hasNoNode := func(surge simulate.Surge) bool { return s.world.Cluster.Feasible(surge.Query).Len() == 0 }
	if len(surges) > 0 && (view.HasQuota(s.run.Inputs[index].ID.Namespace) || slices.ContainsFunc(surges, hasNoNode)) {
		s.judge(&rules.Context{View: view, Object: s.object(index), Surges: surges, Final: s.world}, true)
	}
}

// missing returns how many of a workload's pods do not run.
func missing(t *simulate.Trial) (pods int) {
	pods = t.Queue.Unadmitted()
	for _, s := range t.Object.Sets {
		pods += max(t.Wanted(s)-len(t.Placed(s)), 0)
	}
	return pods
}

// needsCompany reports whether pods that are not placed require the company of others.
func needsCompany(t *simulate.Trial) bool {
	return slices.ContainsFunc(t.Object.Sets, func(s *prepare.Set) bool {
		a := s.Pod.Spec.Affinity
		return t.FailureOf(s) != nil && a != nil && a.PodAffinity != nil &&
			len(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0
	})
}
