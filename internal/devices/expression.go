package devices

import (
	"errors"
	"fmt"
	"unique"

	resourcev1 "k8s.io/api/resource/v1"
)

// A Selector is a compiled CEL expression.
type Selector = interface {
	Matches(driver string, device *resourcev1.Device) (bool, error)
	Reads() (attributes, capacities []resourcev1.QualifiedName, all bool)
}

// An expression is a selector with its results so far. It is safe for concurrent use.
type expression struct {
	text     string
	selector Selector
	err      error // from compiling it

	reads                   []unique.Handle[string] // attributes
	readsAll, readsCapacity bool

	results cache[result] // by what it reads of a device
}

type result struct {
	matches bool
	err     error
}

var errNoCompiler = fmt.Errorf("the cluster has no compiler for CEL: %w", errors.ErrUnsupported)

func newExpression(text string, compile func(string) (Selector, error)) *expression {
	if compile == nil {
		return &expression{text: text, err: errNoCompiler}
	}
	selector, err := compile(text)
	if err != nil {
		return &expression{text: text, err: err}
	}
	attributes, capacities, all := selector.Reads()
	e := &expression{text: text, selector: selector, readsAll: all, readsCapacity: all || len(capacities) > 0}
	for _, name := range attributes {
		e.reads = append(e.reads, unique.Make(string(name)))
	}
	return e
}

// matches runs the selector once for all the devices that are alike in what it reads.
func (e *expression) matches(d seenDevice) (bool, error) {
	if e.err != nil {
		return false, e.err
	}
	i := d.inSlice()
	k := make(key, 0, 128)
	k.addString(d.Pool.Driver)
	k.addBool(d.shareable)
	if e.readsCapacity {
		k.addCells(d.capacities, i)
	}
	if e.readsAll {
		k.addCells(d.attributes, i)
	}
	for _, name := range e.reads {
		k.addString(d.attributes.column(name).cell(i))
	}
	read := string(k)
	r := e.results.get(read)
	if r == nil {
		attributes, capacities := e.columnsOf(d.Slice)
		r = new(result)
		r.matches, r.err = e.selector.Matches(d.Pool.Driver, d.describe(i, attributes, capacities))
		e.results.put(read, r, keptResults)
	}
	return r.matches, r.err
}

// columnsOf returns what the expression reads of a slice.
func (e *expression) columnsOf(s *Slice) (attributes, capacities table) {
	if e.readsCapacity {
		capacities = s.capacities
	}
	if e.readsAll {
		return s.attributes, capacities
	}
	for _, name := range e.reads {
		attributes = append(attributes, s.attributes.column(name))
	}
	return attributes, capacities
}
