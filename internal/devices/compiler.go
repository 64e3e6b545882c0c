package devices

import (
	"slices"
	"strings"
	"sync/atomic"
	"unique"

	resourcev1 "k8s.io/api/resource/v1"
)

// How many of each a [Compiler] keeps.
const (
	keptExpressions = 256
	keptResults     = 256 // of each expression
	keptSolvers     = 64
	keptGroupings   = 16
	keptDevices     = 1 << 17 // in the layouts of its solvers, besides those of the one in use
)

// A Compiler turns claims into solvers, and keeps them for the next pod with
// the same claims. It is safe for concurrent use.
type Compiler struct {
	// Compile may be nil, and then no selector has a known result. It must be set before the first use.
	Compile func(expression string) (Selector, error)

	compiled  cache[expression]
	solvers   cache[Solver]
	groupings cache[grouping]

	laidOut   atomic.Int64 // devices, since the solvers were last dropped
	undecided atomic.Bool
}

// HasBeenUndecided reports whether any search of its solvers has ended without an answer.
func (c *Compiler) HasBeenUndecided() bool { return c.undecided.Load() }

func (c *Compiler) expressions(selectors []resourcev1.DeviceSelector) (list []*expression) {
	for _, s := range selectors {
		text := valueOf(s.CEL).Expression
		e := c.compiled.get(text)
		if e == nil {
			e = newExpression(text, c.Compile)
			c.compiled.put(text, e, keptExpressions)
		}
		list = append(list, e)
	}
	return list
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
	s := &Solver{problem: p, compiler: c, grouping: c.groupingFor(&p)}
	c.solvers.put(name, s, keptSolvers)
	return s
}

// groupingFor returns the grouping by the attributes that a problem's selectors and constraints name.
func (c *Compiler) groupingFor(p *problem) *grouping {
	g := new(grouping)
	for _, o := range p.options {
		for _, e := range slices.Concat(o.ofClass, o.selectors) {
			g.reads = append(g.reads, e.reads...)
			g.readsAll = g.readsAll || e.readsAll
		}
	}
	for _, constraint := range p.constraints {
		g.compares = append(g.compares, constraint.attribute)
	}
	g.reads, g.compares = sortedSet(g.reads), sortedSet(g.compares)

	var name key
	name.addBool(g.readsAll)
	name.addInt(int64(len(g.reads)))
	for _, attribute := range slices.Concat(g.reads, g.compares) {
		name.addString(attribute.Value())
	}
	if known := c.groupings.get(string(name)); known != nil {
		return known
	}
	c.groupings.put(string(name), g, keptGroupings)
	return g
}

func sortedSet(names []unique.Handle[string]) []unique.Handle[string] {
	slices.SortFunc(names, func(a, b unique.Handle[string]) int { return strings.Compare(a.Value(), b.Value()) })
	return slices.Compact(names)
}

// weigh counts the devices of a solver's new layout. A selector on a serial number
// makes one for each node, so a few solvers can outweigh all the rest.
func (c *Compiler) weigh(s *Solver, devices int) {
	if c.laidOut.Add(int64(devices)) > keptDevices {
		c.laidOut.Store(0)
		c.solvers.keepOnly(s)
	}
}

func (p *problem) hasClasses(classNamed func(string) *Class) bool {
	for _, o := range p.options {
		if o.class != classNamed(o.Class) {
			return false
		}
	}
	return true
}
