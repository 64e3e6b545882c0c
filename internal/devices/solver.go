package devices

import (
	"crypto/sha256"
	"errors"
	"math/bits"
	"slices"
	"sync"
	"unique"

	"github.com/hwfit/hwfit/internal/bitset"
	"github.com/hwfit/hwfit/internal/cow"
)

// A Solver allocates the claims of one pod. It is safe for concurrent use.
//
// It sorts views into layouts by what the claims read of them, searches once for
// each usage of a layout, and remembers what each node had when last asked.
type Solver struct {
	problem
	compiler *Compiler
	reads    []unique.Handle[string] // the attributes that selectors and constraints name
	readsAll bool

	mu     sync.Mutex
	memory memory
	gaveUp int // searches that used up their budget
}

// memory is all that a solver can work out again.
type memory struct {
	nodes    []lastSeen
	shapes   map[unique.Handle[[sha256.Size]byte]]*branch
	verdicts map[*expression]map[string]verdict // by what it reads of a device
	size     int                                // of its branches and outcomes
}

const mostRemembered = 1 << 16

type lastSeen struct {
	view    *View
	usage   *Usage
	outcome *Outcome
}

// A branch leads from a shape to a layout, by one column of attributes at each step.
type branch struct {
	next   map[column]*branch
	layout *layout
}

func newSolver(p problem, c *Compiler) *Solver {
	s := &Solver{problem: p, compiler: c}
	read := func(name unique.Handle[string]) {
		if !slices.Contains(s.reads, name) {
			s.reads = append(s.reads, name)
		}
	}
	for _, o := range p.options {
		for _, e := range slices.Concat(o.ofClass, o.selectors) {
			s.readsAll = s.readsAll || e.readsAll
			for _, name := range e.reads {
				read(name)
			}
		}
	}
	for _, c := range p.constraints {
		read(c.attribute)
	}
	return s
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

// Nodes has the view and the usage of each node, by its number.
type Nodes struct {
	Views  *cow.Vec[*View]
	Usages *cow.Vec[*Usage]
}

// Never written.
var (
	noViews  [cow.PageSize]*View
	noUsages [cow.PageSize]*Usage
)

// Each calls visit with the outcome on each of some nodes. It must not call the solver.
func (s *Solver) Each(some bitset.Set, nodes Nodes, visit func(node int32, o *Outcome)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prepare(len(some) * bitset.WordSize)
	for page, word := range some {
		views, usages := nodes.Views.Page(page), nodes.Usages.Page(page)
		if views == nil {
			views = &noViews
		}
		if usages == nil {
			usages = &noUsages
		}
		for ; word != 0; word &= word - 1 {
			i := bits.TrailingZeros64(word) % cow.PageSize
			last := &s.memory.nodes[page*cow.PageSize+i]
			if last.outcome == nil || last.view != views[i] || last.usage != usages[i] {
				s.update(last, views[i], usages[i])
			}
			visit(int32(page*cow.PageSize+i), last.outcome)
		}
	}
}

// On returns the outcome on one node.
func (s *Solver) On(node int32, nodes Nodes) *Outcome {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prepare(int(node) + 1)
	last := &s.memory.nodes[node]
	s.update(last, nodes.Views.At(node), nodes.Usages.At(node))
	return last.outcome
}

// Room returns how many pods, up to a limit, get their devices on a node one after another.
func (s *Solver) Room(node int32, nodes Nodes, limit int64) (pods int64) {
	o := s.On(node, nodes)
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; pods < limit && o.Verdict.Passes(); pods++ {
		if o.next == nil {
			o.next = s.outcome(o.layout, o.After)
		}
		if o.next == o { // the pod holds nothing
			return limit
		}
		o = o.next
	}
	return pods
}

// prepare makes room to remember so many nodes, and starts afresh if too much is remembered.
func (s *Solver) prepare(nodes int) {
	if s.memory.size > mostRemembered {
		s.memory = memory{}
	}
	if more := nodes - len(s.memory.nodes); more > 0 {
		s.memory.nodes = append(s.memory.nodes, make([]lastSeen, more)...)
	}
}

func (s *Solver) update(last *lastSeen, v *View, u *Usage) {
	var l *layout
	if last.outcome != nil && last.view == v {
		l = last.outcome.layout
	} else {
		l = s.layoutOf(v.orEmpty())
	}
	*last = lastSeen{v, u, s.outcome(l, l.view.orIdle(u))}
}

func (s *Solver) outcome(l *layout, u *Usage) *Outcome {
	o := l.outcomes[u.key]
	if o == nil {
		// Kubernetes stops at the first node that takes too long, so the later ones matter less.
		const mostHalvings = 10
		o = l.solve(u, fullBudget>>min(s.gaveUp, mostHalvings))
		if o.Verdict == Undecided {
			s.compiler.undecided.Store(true)
			s.gaveUp += one(errors.Is(o.Err.Err, errBudget))
		}
		put(&l.outcomes, u.key, o)
		s.memory.size++
	}
	return o
}

func (s *Solver) layoutOf(v *View) *layout {
	b := follow(&s.memory, &s.memory.shapes, v.shape)
	for _, p := range v.parts {
		if s.readsAll {
			for _, c := range p.attributes {
				b = follow(&s.memory, &b.next, c)
			}
			b = follow(&s.memory, &b.next, column{}) // the end of the slice
			continue
		}
		for _, name := range s.reads {
			b = follow(&s.memory, &b.next, p.attributes.column(name))
		}
	}
	if b.layout == nil {
		b.layout = s.newLayout(v)
	}
	return b.layout
}

func follow[K comparable](m *memory, branches *map[K]*branch, step K) *branch {
	b := (*branches)[step]
	if b == nil {
		b = new(branch)
		put(branches, step, b)
		m.size++
	}
	return b
}

// A verdict is what an expression says of a device.
type verdict struct {
	matches bool
	err     error
}

// evaluate runs an expression once for all the devices that are alike in what it reads.
func (s *Solver) evaluate(e *expression, d seenDevice) verdict {
	if e.err != nil {
		return verdict{err: e.err}
	}
	i := d.inSlice()
	k := make(key, 0, 256)
	k.addString(d.Pool.Driver)
	k.addBool(d.shareable)
	k.addCells(d.capacities, i)
	if e.readsAll {
		k.addCells(d.attributes, i)
	}
	for _, name := range e.reads {
		k.addString(d.attributes.column(name).cell(i))
	}
	known := s.memory.verdicts[e]
	v, ok := known[string(k)]
	if !ok {
		v.matches, v.err = e.selector.Matches(d.Pool.Driver, d.describe(i))
		put(&known, string(k), v)
		put(&s.memory.verdicts, e, known)
	}
	return v
}
