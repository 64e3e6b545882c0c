// Package explain says why pods are not placed, and searches for the fix. Each
// cause has a file with its evidence and its remedies, and a row in causes.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// maxExplained is the number of failures in one object that are diagnosed. Each
// takes time in proportion to the object.
const maxExplained = 32

// An Explanation is a failure in words.
type Explanation struct {
	Path, Headline, Evidence, Fix string
	// LosslessFix is for pods that may be right as they are. It gives up nothing that they ask for.
	LosslessFix string
	IsMistake   bool // the fix only corrects mistakes
	MayLackPool bool // the pods may be meant for nodes that the cluster has none of now
}

// An Explainer explains the failures of one trial.
type Explainer struct {
	Prover    fix.Prover
	explained map[*simulate.Failure]Explanation
}

// New returns the explainer of a trial.
func New(t *simulate.Trial) *Explainer { return &Explainer{Prover: fix.Prover{Trial: t}} }

// Explain diagnoses a failure and searches for its fix, once.
func (e *Explainer) Explain(f *simulate.Failure) Explanation {
	if known, ok := e.explained[f]; ok {
		return known
	}
	if e.explained == nil {
		e.explained = map[*simulate.Failure]Explanation{}
	}
	e.explained[f] = withQueue(e.Prover.Trial, f, e.addPools(f, e.explain(f)))
	return e.explained[f]
}

func (e *Explainer) explain(f *simulate.Failure) Explanation {
	t := e.Prover.Trial
	var wanted, placed, placedIfEmpty int
	for _, i := range f.Sets {
		wanted += t.Plan.Wanted[i]
		placed += len(t.Plan.Nodes[i])
		placedIfEmpty += len(f.Empty.Nodes[i])
	}
	first := t.Object.Sets[f.Sets[0]]
	out := Explanation{Path: first.Path("spec"), Headline: fmt.Sprintf("%d of %d pods can be placed", placed, wanted)}
	if len(f.Sets) == 1 {
		out.Headline = t.Object.HowMany(first, placed, wanted, "placed")
	}
	switch slots := t.View.Fleet.Slots; {
	case t.IsBoundless() && int64(wanted) > slots && placed > 0:
		out.Path = first.CountPath()
		out.Evidence = fmt.Sprintf("the nodes take at most %d pods of any kind", slots)
		out.Fix = fmt.Sprintf("lower %s to run the %d pods that fit", out.Path, placed) // the plan is its proof
		return out
	case len(e.explained) >= maxExplained:
		out.Evidence = fmt.Sprintf(
			"not diagnosed, as only the first %d failures of an object are; mend those and check again", maxExplained)
		return out
	}

	now := e.diagnoseOn(f, t.Before.Cluster, t.Plan)
	shown := now
	if placedIfEmpty == 0 && t.Before.Cluster.PodCount() > 0 {
		// No pod would fit even the empty nodes, so who holds them does not matter.
		shown = e.diagnoseOn(f, t.Before.Cluster.Bare(), f.Empty)
	}
	var note string
	if placed < placedIfEmpty && placedIfEmpty < wanted {
		note = fmt.Sprintf("even if all other pods left but those of DaemonSets, only %d would fit", placedIfEmpty)
	}
	out.Path = shown.path()
	out.Evidence = text.Lines(shown.groupEvidence(), shown.funnel(), shown.evidence(), note)

	fixes := e.search(now)
	out.Fix = strings.Join(text.Each(fixes, e.Prover.Text), "\nor ")
	out.IsMistake = len(fixes) > 0 && fixes[0].OnlyCorrects()
	out.MayLackPool = placedIfEmpty == 0 && shown.lacksNodes() && !slices.ContainsFunc(fixes, isSmall)
	out.LosslessFix = strings.Join(text.Each(slices.DeleteFunc(fixes, (*fix.Fix).IsLossy), e.Prover.Text), "\nor ")
	return out
}

// isSmall reports whether a fix is so near to what is written that it likely mends the cause.
func isSmall(f *fix.Fix) bool {
	return !slices.ContainsFunc(f.Edits, func(e fix.Edit) bool { return e.Cost > fix.Small })
}

// Summary says in short what keeps a pod of a set from running: a refusal, a
// quota, or how many nodes are left after each rule.
func (e *Explainer) Summary(s *prepare.Set) string {
	t := e.Prover.Trial
	if len(s.Admission.Refusals) > 0 {
		return s.Admission.Refusals[0].Message
	}
	if _, short := t.Before.Quota.Check(s.Pod, 1); len(short) > 0 {
		return short[0].String()
	}
	if empty := t.Before.Cluster.Bare().Explain(s.Query); empty.Feasible.Len() == 0 {
		return withPools(t, s, empty.String())
	}
	return withPools(t, s, t.Before.Cluster.Explain(s.Query).String())
}

const (
	maxEdits  = 2  // in one fix
	maxTrials = 24 // in the search for one
)

// A step is an edit that is yet to be tried.
type step struct {
	from *fix.Fix
	edit fix.Edit
}

// A queue holds steps, the cheapest first.
type queue []step

func (q *queue) push(from *fix.Fix, edits []fix.Edit) {
	for _, e := range edits {
		queued := slices.ContainsFunc(*q, func(s step) bool { return s.from == from && e.Is(s.edit) })
		if !queued && !slices.ContainsFunc(from.Edits, e.Is) {
			*q = append(*q, step{from, e})
		}
	}
	slices.SortStableFunc(*q, func(a, b step) int { return a.from.Cost + a.edit.Cost - b.from.Cost - b.edit.Cost })
}

// search returns the cheapest fix of a failure, and another of a single edit.
// One that runs fewer pods or gives something up comes last. Pods that only wait for room give up nothing.
func (e *Explainer) search(start *diagnosis) []*fix.Fix {
	found := e.cheapest(start)
	loss := func(f *fix.Fix) int {
		if f.IsLossy() {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(found, func(a, b *fix.Fix) int {
		return cmp.Or(b.Plan.Placed()-a.Plan.Placed(), loss(a)-loss(b))
	})
	return found
}

func (e *Explainer) cheapest(start *diagnosis) (found []*fix.Fix) {
	var steps queue
	steps.push(start.fix, start.remedies())
	for trials := 0; len(steps) > 0 && trials < maxTrials && len(found) < 2; {
		next := steps[0]
		steps = steps[1:]
		needlessLoss := next.edit.Lossy && start.failure.FitsEmpty
		if needlessLoss || len(found) > 0 && len(next.from.Edits) > 0 {
			continue
		}
		if next.edit.Later != nil {
			steps.push(next.from, next.edit.Later())
			continue
		}
		f := e.Prover.Try(next.from, next.edit)
		if f == nil {
			continue
		}
		trials++
		works := f.Plan.IsComplete() && f.Plan.Placed() > 0
		switch {
		case works && f.OnlyCorrects():
			return append(found, f)
		case works:
			found = append(found, f)
		case len(f.Edits) < maxEdits && len(found) == 0:
			steps.push(f, e.diagnose(start.failure, f).remedies())
		}
	}
	return found
}
