package run

import (
	"cmp"
	"slices"

	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/rules"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// A sequence applies workloads one after another, until the world has settled.
type sequence struct {
	run   *Run
	judge Judge
	world simulate.World

	prepared  []*prepare.Object // the first inputs, as far as they are kept
	updates   int               // inputs to come that have pods, and so may free room
	unsettled []*simulate.Trial // those that a later one may help
	jobs      []int
	surges    [][]simulate.Surge // by input
}

// Together applies the objects, and judges each by the state in which all come to
// rest. Jobs end, so they hold no room against the others, and meet that state.
func (r *Run) Together(judge Judge) {
	prepare.MarkRepeats(r.Inputs)
	s := &sequence{run: r, judge: judge, world: simulate.Start(r.View), surges: make([][]simulate.Surge, len(r.Inputs))}
	turns := s.turns()
	order := make([]int, len(turns))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return turns[a].compare(turns[b]) })

	s.inBatches(order, func(o *prepare.Object) {
		if turns[o.Input.Index].isUpdate {
			s.updates--
		}
		s.apply(o)
	})
	s.retry()
	s.inBatches(s.jobs, func(o *prepare.Object) { s.settle(s.commit(simulate.Try(r.View, o, s.world))) })
	inParallel(len(r.Inputs), s.judgeSurges)
}

// A turn says when an input is applied.
type turn struct {
	priority int32
	isDaemon bool
	isUpdate bool
}

// compare lets a workload come before those that it could evict, and a
// DaemonSet before its equals, as it has no other node to go to.
func (t turn) compare(other turn) int {
	rank := func(t turn) int {
		if t.isDaemon {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(other.priority, t.priority), rank(t)-rank(other))
}

// mostKept bounds the memory. The inputs past it are prepared a second time.
const mostKept = 4096

// turns prepares every input, to see when its turn comes.
func (s *sequence) turns() []turn {
	r := s.run
	turns := make([]turn, len(r.Inputs))
	if !r.View.HasNodes() {
		return turns
	}
	s.prepared = make([]*prepare.Object, min(len(turns), mostKept))
	inParallel(len(turns), func(i int) {
		o := r.Prepare(i)
		if i < mostKept {
			s.prepared[i] = o
		}
		if !o.IsPlaceable() || len(o.Sets) == 0 {
			return
		}
		first := o.Sets[0]
		turns[i] = turn{
			priority: *cmp.Or(first.Pod.Spec.Priority, new(int32)),
			isDaemon: first.Source.PerNode,
			isUpdate: (!o.Workload.Finite || o.SuspendsJob()) && len(simulate.OwnPods(r.View, o, s.world)) > 0,
		}
	})
	for _, t := range turns {
		if t.isUpdate {
			s.updates++
		}
	}
	return turns
}

// inBatches prepares inputs side by side, and hands them on in order.
func (s *sequence) inBatches(inputs []int, use func(*prepare.Object)) {
	for batch := range slices.Chunk(inputs, 512) {
		objects := make([]*prepare.Object, len(batch))
		inParallel(len(batch), func(i int) { objects[i] = s.object(batch[i]) })
		for _, o := range objects {
			use(o)
		}
	}
}

func (s *sequence) object(input int) *prepare.Object {
	if input < len(s.prepared) {
		return s.prepared[input]
	}
	return s.run.Prepare(input)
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
	c := s.run.conclude(t)
	s.judge(c, false)
	s.surges[t.Object.Input.Index] = surgesOf(c)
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
