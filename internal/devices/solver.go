package devices

import (
	"errors"
	"sync"

	"github.com/hwfit/hwfit/internal/bitset"
	"github.com/hwfit/hwfit/internal/cow"
)

// A Solver allocates the claims of one pod, with one search for each group of
// nodes that are alike to them. It is safe for concurrent use.
type Solver struct {
	problem
	compiler *Compiler
	grouping *grouping

	mu sync.Mutex
	// By the number of the model or the group, which is used again when the grouping starts afresh.
	layouts  []*layout
	outcomes []*Outcome
	spare    []Outcome // allocated together, since a new solver needs many at once
	search   search    // for its memory
	gaveUp   int       // searches that used up their budget
}

// MissingClass returns the first option whose class does not exist, if there is one.
func (s *Solver) MissingClass() (Option, bool) {
	for _, o := range s.options {
		if o.class == nil && o.Class != "" {
			return o.Option, true
		}
	}
	return Option{}, false
}

// MostScore returns the score for the first alternative of every request.
func (s *Solver) MostScore() (score int) {
	for _, r := range s.requests {
		if len(r.options) > 0 {
			score += r.options[0].score
		}
	}
	return score
}

// Each calls visit with the outcome on each of some nodes. It must not call the solver.
func (s *Solver) Each(some bitset.Set, nodes Nodes, visit func(node int32, o *Outcome)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var groups [cow.PageSize]*group
	for page, word := range some {
		if word != 0 {
			s.grouping.sort(nodes, page, word, &groups)
		}
		for ; word != 0; word &= word - 1 {
			i := bitset.Lowest(word)
			visit(int32(page*cow.PageSize+i), s.outcome(groups[i]))
		}
	}
}

// On returns the outcome on one node.
func (s *Solver) On(node int32, nodes Nodes) *Outcome {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.outcome(s.grouping.of(nodes, node))
}

// Room returns how many pods, up to a limit, get their devices on a node one after another.
func (s *Solver) Room(node int32, nodes Nodes, limit int64) (pods int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.outcome(s.grouping.of(nodes, node))
	for ; pods < limit && o.Verdict.passes(); pods++ {
		if o.next == nil {
			o.next = s.outcome(s.grouping.with(o.group, o.After()))
		}
		if o.next.group == o.group { // the pod holds nothing
			return limit
		}
		o = o.next
	}
	return pods
}

func (s *Solver) outcome(g *group) *Outcome {
	if g.number < len(s.outcomes) {
		if o := s.outcomes[g.number]; o != nil && o.group == g {
			return o
		}
	}
	return s.solve(g)
}

func (s *Solver) solve(g *group) *Outcome {
	l := s.layoutOf(g.model)
	o := s.newOutcome()
	o.IsPlain, o.Err, o.layout, o.group = l.isPlain, l.failure, l, g
	if o.Err == nil && !l.isHopeless {
		// Kubernetes stops at the first node that takes too long, so the later ones matter less.
		const mostHalvings = 10
		s.search.reset(l, g.usage, fullBudget>>min(s.gaveUp, mostHalvings))
		if s.search.from(0) == solved {
			o.accept(s.search.picks)
		}
		o.Err = s.search.err
	}
	switch {
	case o.Err == nil:
	case errors.Is(o.Err.Err, errors.ErrUnsupported):
		o.Verdict = Undecided
		s.compiler.undecided.Store(true)
		s.gaveUp += one(errors.Is(o.Err.Err, errBudget))
	default:
		o.Verdict = Failed
	}
	s.outcomes = extended(s.outcomes, g.number+1)
	s.outcomes[g.number] = o
	return o
}

func (s *Solver) newOutcome() *Outcome {
	const block = 32
	if len(s.spare) == 0 {
		s.spare = make([]Outcome, block)
	}
	o := &s.spare[0]
	s.spare = s.spare[1:]
	return o
}

func (s *Solver) layoutOf(m *model) *layout {
	s.layouts = extended(s.layouts, m.number+1)
	if l := s.layouts[m.number]; l == nil || l.view != m.view {
		s.layouts[m.number] = s.newLayout(m.view)
		s.compiler.weigh(s, m.view.size*len(s.options))
	}
	return s.layouts[m.number]
}
