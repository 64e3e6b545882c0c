// Package run takes the documents of one call through the stages, each alone or
// all together. [Run.Try] is the way that one object travels.
package run

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/hwfit/hwfit/validate/internal/explain"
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
// another context, those. It is called for several objects at once. If it is
// called again for an object, the later result replaces the earlier.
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
	return r.conclude(simulate.Try(r.View, o, world))
}

func (r *Run) conclude(trial *simulate.Trial) *rules.Context {
	explainer := explain.New(trial)
	outcome := verdict.Judge(trial, explainer)
	return &rules.Context{
		View: r.View, Object: trial.Object, Trial: trial, Explainer: explainer, Outcome: outcome, Pools: r.Pools,
		Conclude: r.conclude,
	}
}

// Each places every workload alone.
func (r *Run) Each(judge Judge) {
	start := simulate.Start(r.View)
	inParallel(len(r.Inputs), func(i int) {
		c := r.Try(r.Prepare(i), start)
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
		if isPlaced && t.Surges(s) && c.Outcome.Sets[i].Verdict.Runs() {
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
