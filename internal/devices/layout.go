package devices

import (
	"fmt"
	"slices"
)

// A layout is how the devices of a model stand to a solver's options, whichever are in use.
type layout struct {
	*problem
	view       *View // any one of the model's
	devices    []seenDevice
	capacities []capacities  // by device
	candidates [][]candidate // by option, then device
	counts     []int         // by option, how many devices it needs
	values     [][]value     // by constraint, then device
	twins      []int         // by device: see twinsOf
	failure    *Error        // what ends every search before it begins
	isPlain    bool          // see [Outcome.IsPlain]
	isHopeless bool          // a request has too few devices, even if none is in use
}

// A candidate is a device as one option sees it.
type candidate struct {
	ofClass   bool
	selected  int     // how many of the option's selectors it passes before one fails
	suits     bool    // it passes them all, is for this node, and has the capacity
	tolerated bool    // no taint keeps it from the option
	cost      Amounts // of its capacities
	err       *Error  // what comes of looking at it
}

func (p *problem) newLayout(v *View) *layout {
	l := &layout{problem: p, view: v, devices: slices.AppendSeq(make([]seenDevice, 0, v.size), v.all())}
	l.capacities = make([]capacities, v.size)
	for _, c := range p.constraints {
		l.values = append(l.values, v.valuesOf(c.attribute))
	}
	for _, o := range p.options {
		candidates, count := make([]candidate, v.size), o.Count
		var last costing
		for i, d := range l.devices {
			candidates[i] = l.candidate(o, d, &last)
			if o.wantsAll() && candidates[i].suits {
				count++
			}
		}
		l.candidates, l.counts = append(l.candidates, candidates), append(l.counts, count)
	}
	l.failure = l.check()
	l.isPlain = l.failure == nil && !slices.ContainsFunc(p.options, l.reachesOtherNodes)
	l.isHopeless = l.isPlain && slices.ContainsFunc(p.requests, func(r request) bool {
		return !slices.ContainsFunc(r.options, l.hasEnough)
	})
	return l
}

func (l *layout) candidate(o *option, d seenDevice, last *costing) (c candidate) {
	passed, failure := o.passes(o.ofClass, d)
	if failure != nil {
		failure.Class = o.Class
	}
	if o.class == nil || passed < len(o.ofClass) {
		return candidate{err: failure}
	}
	c.ofClass = true
	c.selected, c.err = o.passes(o.selectors, d)
	if c.selected < len(o.selectors) || l.view.elsewhere[d.number] {
		return c
	}
	last.update(d, o)
	l.capacities[d.number] = last.capacities
	err := last.err
	isOnList := func(constraint int) bool { return l.values[constraint][d.number] == listValue }
	if last.ok && slices.ContainsFunc(o.constraints, isOnList) {
		err = errListValue
	}
	if err != nil {
		c.err = o.fail(d.number, err)
		return c
	}
	c.cost, c.suits, c.tolerated = last.cost, last.ok, true
	for _, t := range l.view.taintsOf(d) {
		c.tolerated = c.tolerated && !excludes(t, o.tolerations)
	}
	return c
}

// A costing is what an option takes of the last device that was looked at. The next is usually like it.
type costing struct {
	device     seenDevice
	capacities capacities
	cost       Amounts
	ok         bool
	err        error
}

func (c *costing) update(d seenDevice, o *option) {
	differs := func(col column) bool { return col.cell(d.inSlice()) != col.cell(c.device.inSlice()) }
	if c.device.part != d.part || slices.ContainsFunc(d.capacities, differs) {
		c.device, c.capacities = d, d.capacities.capacityOf(d.inSlice())
		c.cost, c.ok, c.err = costOf(c.capacities, o.capacity)
	}
}

// passes returns how many of the expressions a device passes before one fails.
func (o *option) passes(expressions []*expression, d seenDevice) (int, *Error) {
	for i, e := range expressions {
		switch matches, err := e.matches(d); {
		case err != nil:
			failure := o.fail(d.number, err)
			failure.Selector, failure.Expression = i, e.text
			return i, failure
		case !matches:
			return i, nil
		}
	}
	return len(expressions), nil
}

// check returns what is wrong whichever devices are in use.
func (l *layout) check() *Error {
	if l.malformed != nil {
		return l.malformed
	}
	least := make([]int, l.claims)
	for _, r := range l.requests {
		smallest := r.options[0]
		for _, o := range r.options {
			if err := l.checkAll(o); err != nil {
				return err
			}
			if l.counts[o.index] < l.counts[smallest.index] {
				smallest = o
			}
		}
		need := l.counts[smallest.index]
		if need > most-least[r.claim] {
			total := uint(need) + uint(least[r.claim])
			return smallest.fail(-1, fmt.Errorf("it brings the claim to %d devices, and the limit is %d", total, most))
		}
		least[r.claim] += need
	}
	return nil
}

// checkAll returns what keeps an option from knowing which devices are all.
func (l *layout) checkAll(o *option) *Error {
	if !o.wantsAll() {
		return nil
	}
	if len(l.view.unusable) > 0 {
		return o.fail(-1, fmt.Errorf("it asks for all devices, and %w", l.view.unusable[0]))
	}
	for _, c := range l.candidates[o.index] {
		if c.err != nil {
			return c.err
		}
	}
	return nil
}

func (l *layout) hasEnough(o *option) bool {
	suitable := 0
	for _, c := range l.candidates[o.index] {
		suitable += one(c.suits)
	}
	return suitable >= l.counts[o.index]
}

// reachesOtherNodes reports whether an option can take what another node sees,
// or end in an error, which stops the pod on all nodes.
func (l *layout) reachesOtherNodes(o *option) bool {
	for i, c := range l.candidates[o.index] {
		mayBreakConstraint := o.wantsAll() && len(o.constraints) > 0
		if c.err != nil || c.suits && (mayBreakConstraint || !l.devices[i].pool.isLocal) {
			return true
		}
	}
	return false
}

// twinsOf gives the same number to devices that no option can tell apart.
func (l *layout) twinsOf() []int {
	twins, numbers := make([]int, len(l.devices)), map[string]int{}
	for i, d := range l.devices {
		var k key
		k.addBool(d.shareable)
		k.addCells(d.capacities, d.inSlice())
		k.addInt(int64(d.pool.firstCounter))
		k.addCounters(d.draws)
		for _, values := range l.values {
			k.addInt(int64(values[i]))
		}
		for _, o := range l.options {
			c := l.candidates[o.index][i]
			k.addBool(c.suits && c.tolerated)
			if c.err != nil || c.suits && o.wantsAll() {
				k.addInt(int64(2 + i)) // where it stands in the order matters
			}
		}
		if _, known := numbers[string(k)]; !known {
			numbers[string(k)] = i
		}
		twins[i] = numbers[string(k)]
	}
	return twins
}
