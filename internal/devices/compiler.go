package devices

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"unique"

	resourcev1 "k8s.io/api/resource/v1"
)

// A Selector is a compiled CEL expression.
type Selector = interface {
	Matches(driver string, device *resourcev1.Device) (bool, error)
	Reads() (attributes, capacities []resourcev1.QualifiedName, all bool)
}

// How many of each a [Compiler] keeps.
const (
	keptExpressions = 256
	keptSolvers     = 32
)

// A Compiler turns claims into solvers, and keeps them for the next pod with
// the same claims. It is safe for concurrent use.
type Compiler struct {
	// Compile may be nil, and then no selector has a known result. It must be set before the first use.
	Compile func(expression string) (Selector, error)

	compiled cache[expression]
	solvers  cache[Solver]

	undecided atomic.Bool
}

// HasBeenUndecided reports whether any search of its solvers has ended without an answer.
func (c *Compiler) HasBeenUndecided() bool { return c.undecided.Load() }

// A cache drops an arbitrary entry when it is full.
type cache[V any] struct {
	mu     sync.Mutex
	values map[string]*V
}

type expression struct {
	text     string
	selector Selector
	err      error // from compiling it
	reads    []unique.Handle[string]
	readsAll bool
}

var errNoCompiler = fmt.Errorf("the cluster has no compiler for CEL: %w", errors.ErrUnsupported)

func (c *Compiler) expressions(selectors []resourcev1.DeviceSelector) (list []*expression) {
	for _, s := range selectors {
		text := valueOf(s.CEL).Expression
		e := c.compiled.get(text)
		if e == nil {
			e = c.compile(text)
			c.compiled.put(text, e, keptExpressions)
		}
		list = append(list, e)
	}
	return list
}

func (c *Compiler) compile(text string) *expression {
	if c.Compile == nil {
		return &expression{text: text, err: errNoCompiler}
	}
	selector, err := c.Compile(text)
	if err != nil {
		return &expression{text: text, err: err}
	}
	attributes, _, all := selector.Reads()
	e := &expression{text: text, selector: selector, readsAll: all}
	for _, name := range attributes {
		e.reads = append(e.reads, unique.Make(string(name)))
	}
	return e
}

// Solver returns the solver of some claims that are to be allocated together.
// classNamed returns nil for a class that does not exist.
func (c *Compiler) Solver(claims []Spec, classNamed func(string) *Class) *Solver {
	encoded := make([]string, 0, 4)
	for _, spec := range claims {
		encoded = append(encoded, spec.encoded.Value())
	}
	const separator = "\xff" // with which no field of a spec begins
	name := strings.Join(encoded, separator)
	if s := c.solvers.get(name); s != nil && s.claims == len(claims) && s.hasClasses(classNamed) {
		return s
	}
	var p problem
	for _, spec := range claims {
		p.add(spec.Decode(), c, classNamed)
	}
	s := newSolver(p, c)
	c.solvers.put(name, s, keptSolvers)
	return s
}

func (p *problem) hasClasses(classNamed func(string) *Class) bool {
	for _, o := range p.options {
		if o.class != classNamed(o.Class) {
			return false
		}
	}
	return true
}

func (c *cache[V]) get(name string) *V {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.values[name]
}

func (c *cache[V]) put(name string, value *V, limit int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for old := range c.values {
		if len(c.values) < limit {
			break
		}
		delete(c.values, old)
	}
	put(&c.values, name, value)
}
