// Package run takes the documents of one call through the stages, each alone or
// all together. [Run.Try] is the way that one object travels.
package run

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/validate/internal/explain"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/rules"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/state"
	"github.com/hwfit/hwfit/validate/internal/verdict"
)

// A Run is one call.
type Run struct {
	View   *state.View
	Inputs []prepare.Input
	// Pools is [rules.Context.Pools].
	Pools *sync.Map
}

// A Judge runs the rules on an object: first all but the late ones, and then, with
// another context, those. It is called for several objects at once.
type Judge func(c *rules.Context, late bool)

// New starts a run on a view of its own, which it gives the policies among the documents.
func New(view *state.View, docs []state.Document) *Run {
	r := &Run{View: view, Inputs: make([]prepare.Input, len(docs)), Pools: new(sync.Map)}
	inParallel(len(docs), func(i int) { r.Inputs[i] = prepare.Identify(view, docs, i) })
	prepare.Share(view, r.Inputs)
	return r
}

// Prepare reads an input, applies its profile and admits its pods.
func (r *Run) Prepare(i int) *prepare.Object { return prepare.Read(r.View, &r.Inputs[i]) }

// Try places an object in a world, and gives its verdicts.
func (r *Run) Try(o *prepare.Object, world simulate.World) *rules.Context {
	trial := simulate.Try(r.View, o, world)
	explainer := explain.New(trial)
	outcome := verdict.Judge(trial, explainer)
	return &rules.Context{View: r.View, Object: o, Trial: trial, Explainer: explainer, Outcome: outcome, Pools: r.Pools}
}

// Each places every workload alone.
func (r *Run) Each(judge Judge) {
	inParallel(len(r.Inputs), func(i int) {
		c := r.Try(r.Prepare(i), simulate.Start(r.View))
		judge(c, false)
		hasRoom := c.Trial.Plan.HasSpare && !r.View.HasQuota(c.Object.Meta.Namespace)
		if surges := surgesOf(c); len(surges) > 0 && !hasRoom {
			judge(&rules.Context{View: r.View, Object: c.Object, Surges: surges, Final: c.Trial.After()}, true)
		}
	})
}

// surgesOf returns those of a workload whose pods all have a node, with none evicted for it.
func surgesOf(c *rules.Context) (surges []simulate.Surge) {
	t := c.Trial
	isPlaced := len(t.Failures) == 0 && len(t.Plan.Victims) == 0
	for i, s := range c.Object.Sets {
		if isPlaced && t.Surges(s) && c.Outcome.Sets[i].Verdict == verdict.Fits {
			surges = append(surges, simulate.Surge{Set: i, Query: s.Query, Pods: t.Wanted(s)})
		}
	}
	return surges
}

// inParallel calls do for each index below n, and returns when all are done.
func inParallel(n int, do func(i int)) {
	const leastShare = 16 // fewer are quicker without a goroutine
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	if n >= 2*leastShare {
		for range min(runtime.GOMAXPROCS(0), n/leastShare) - 1 {
			wg.Go(work)
		}
	}
	work()
}

// A sequence places workloads one after another.
type sequence struct {
	run   *Run
	judge Judge
	world simulate.World

	settled     []bool             // by input
	surges      [][]simulate.Surge // by input
	waiting     []int
	lookedAhead bool
}

// Together places the workloads in order. As the scheduler tries a pending pod
// again, a workload may also use what a later one brings: the room that it
// gives up, or the pods that an affinity asks for.
func (r *Run) Together(judge Judge) {
	prepare.MarkRepeats(r.Inputs)
	n := len(r.Inputs)
	s := &sequence{
		run: r, judge: judge, world: simulate.Start(r.View), lookedAhead: r.View.Cluster.PodCount() == 0,
		settled: make([]bool, n), surges: make([][]simulate.Surge, n),
	}
	// Preparing is most of the work and needs no order. Batches bound the memory.
	const batchSize = 512
	for start := 0; start < n; start += batchSize {
		batch := make([]*prepare.Object, min(batchSize, n-start))
		inParallel(len(batch), func(i int) { batch[i] = r.Prepare(start + i) })
		for _, o := range batch {
			s.next(o)
		}
	}
	for _, i := range slices.Backward(s.waiting) {
		s.settle(r.Try(r.Prepare(i), s.world))
	}
	inParallel(n, s.judgeSurges)
}

func (s *sequence) next(o *prepare.Object) {
	index := o.Input.Index
	if s.settled[index] {
		return
	}
	c := s.run.Try(o, s.world)
	isBusy := func(set verdict.Set) bool { return set.Verdict == verdict.Busy }
	if !s.lookedAhead && slices.ContainsFunc(c.Outcome.Sets, isBusy) {
		s.lookedAhead = true
		s.settleShrinking(index + 1)
		c = s.run.Try(o, s.world)
	}
	if awaitsOthers(c.Trial) {
		s.waiting = append(s.waiting, index)
	} else {
		s.settle(c)
	}
}

// settle judges a placed workload, and unless it is a job, has it hold its room.
func (s *sequence) settle(c *rules.Context) {
	index := c.Object.Input.Index
	s.judge(c, false)
	s.settled[index] = true
	s.surges[index] = surgesOf(c)
	if c.Trial.Ran() && !c.Object.Workload.Finite {
		s.world = c.Trial.After()
	}
}

// judgeSurges comes last, as only then is it known what is spare for a rollout.
// Nearly always there is some, and otherwise the document is read again.
func (s *sequence) judgeSurges(index int) {
	surges, view := s.surges[index], s.run.View
	hasNoNode := func(surge simulate.Surge) bool { return s.world.Cluster.Feasible(surge.Query).Len() == 0 }
	if len(surges) > 0 && (view.HasQuota(s.run.Inputs[index].ID.Namespace) || slices.ContainsFunc(surges, hasNoNode)) {
		s.judge(&rules.Context{View: view, Object: s.run.Prepare(index), Surges: surges, Final: s.world}, true)
	}
}

// settleShrinking settles, of the inputs from one on, the workloads that give up room.
func (s *sequence) settleShrinking(from int) {
	shrinks := make([]bool, len(s.run.Inputs)-from)
	inParallel(len(shrinks), func(i int) { shrinks[i] = s.shrinks(s.run.Prepare(from + i)) })
	for i := range shrinks {
		if shrinks[i] {
			s.settle(s.run.Try(s.run.Prepare(from+i), s.world))
		}
	}
}

// shrinks reports whether a workload asks for less of a resource than its running pods hold.
func (s *sequence) shrinks(o *prepare.Object) bool {
	if !o.IsPlaceable() || o.Workload.Finite {
		return false
	}
	held := map[corev1.ResourceName]int64{}
	for _, pod := range simulate.OwnPods(s.run.View, o, s.run.View.Cluster) {
		for name, q := range pod.Requests {
			held[name] = quantity.Add(held[name], podspec.Milli(q))
		}
	}
	for _, set := range o.Sets {
		requests, err := resources.Requests(&set.Pod.Spec)
		if err != nil || set.Source.PerNode {
			return false
		}
		for _, a := range requests {
			held[a.Name] = max(held[a.Name]-quantity.Mul(a.Milli, int64(set.Count)), 0)
		}
	}
	for name, left := range held {
		if left > 0 && name != corev1.ResourcePods {
			return true
		}
	}
	return false
}

// awaitsOthers reports whether pods that are not placed require the company of others.
func awaitsOthers(t *simulate.Trial) bool {
	return slices.ContainsFunc(t.Object.Sets, func(s *prepare.Set) bool {
		a := s.Pod.Spec.Affinity
		return t.FailureOf(s) != nil && a != nil && a.PodAffinity != nil &&
			len(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0
	})
}
