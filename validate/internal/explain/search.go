package explain

import (
	"slices"

	"github.com/hwfit/hwfit/validate/internal/fix"
)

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
func (e *Explainer) search(start *diagnosis) (found []*fix.Fix) {
	var steps queue
	steps.push(start.fix, start.remedies())
	for trials := 0; len(steps) > 0 && trials < maxTrials && len(found) < 2; {
		next := steps[0]
		steps = steps[1:]
		if len(found) > 0 && len(next.from.Edits) > 0 {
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
