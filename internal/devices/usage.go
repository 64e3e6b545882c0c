package devices

import (
	"iter"
	"maps"
	"slices"
)

// A Hold is one claim's use of a device.
type Hold struct {
	ID       ID
	Shared   bool
	Consumed Amounts
}

// A Usage says how much of a view's devices is held. It is immutable, and means
// the same in every view of one shape. With a nil usage, nothing is held.
type Usage struct {
	marks    []mark          // by device
	consumed map[int]Amounts // by device
	drawn    []nanos         // by counter
	key      string          // the same for equal usages
}

// A mark says in which ways a device is held.
type mark byte

const (
	taken  mark = 1 << iota // whole
	shared                  // in part
)

func (v *View) newUsage() *Usage {
	return &Usage{marks: make([]mark, v.size), drawn: make([]nanos, len(v.counters))}
}

func (v *View) orIdle(u *Usage) *Usage {
	if u == nil {
		return v.idle
	}
	return u
}

// copy makes u, which is not sealed, the same as another.
func (u *Usage) copy(from *Usage) {
	u.marks = append(u.marks[:0], from.marks...)
	u.drawn = append(u.drawn[:0], from.drawn...)
	u.consumed = maps.Clone(from.consumed)
}

// sealed returns u once it is complete.
func (u *Usage) sealed() *Usage {
	k := make(key, 0, len(u.marks))
	for number, m := range u.marks {
		k = append(k, byte(m))
		if m&shared != 0 {
			k.addAmounts(u.consumed[number])
		}
	}
	for _, amount := range u.drawn {
		k.addNanos(amount)
	}
	u.key = string(k)
	return u
}

// Totals joins the shares of each device into one hold.
func Totals(holds iter.Seq[*Hold]) (totals []Hold) {
	var shares map[string]int // by device, its place among the totals
	for h := range holds {
		if i, isKnown := shares[h.ID.Name]; isKnown && h.Shared {
			totals[i].Consumed = totals[i].Consumed.plus(h.Consumed)
			continue
		}
		if h.Shared {
			put(&shares, h.ID.Name, len(totals))
		}
		totals = append(totals, *h)
	}
	return totals
}

// Usage adds up the holds on the view's pools.
func (v *View) Usage(holdsOn func(PoolID) []Hold) *Usage {
	if v == nil {
		return nil
	}
	u := v.newUsage()
	var elsewhere map[*device]bool
	for _, pool := range v.pools {
		for _, h := range holdsOn(pool.id) {
			if d, ok := v.find(h.ID); ok {
				u.hold(d, h.Shared, h.Consumed)
			} else if d := pool.find(h.ID.Name); d != nil && !elsewhere[d] {
				// The node does not see the device, but may share its counters.
				put(&elsewhere, d, true)
				u.draw(pool, d)
			}
		}
	}
	if u.sealed().key == v.idle.key {
		return nil
	}
	return u
}

// A Recount works out usages again after the holds of some pools have changed.
// The nodes that see only the same changes to the same usage share the result.
type Recount struct {
	HoldsOn    func(PoolID) []Hold
	HasChanged func(PoolID) bool

	known map[string]*Usage
	key   key
}

// Usage returns what has become of the usage of a view.
func (r *Recount) Usage(v *View, old *Usage) *Usage {
	if v == nil || slices.ContainsFunc(v.pools, func(p *seenPool) bool { return p.isLocal && r.HasChanged(p.id) }) {
		return v.Usage(r.HoldsOn)
	}
	shape := v.shape.Value()
	r.key = append(r.key[:0], shape[:]...)
	r.key.addString(v.orIdle(old).key)
	for _, p := range v.parts {
		if !p.pool.isLocal && r.HasChanged(p.Pool) {
			r.key.addInt(int64(p.first))
			r.key.addString(p.Name)
		}
	}
	u, ok := r.known[string(r.key)]
	if !ok {
		u = v.Usage(r.HoldsOn)
		put(&r.known, string(r.key), u)
	}
	return u
}

func (v *View) find(id ID) (seenDevice, bool) {
	for i := range v.parts {
		p := &v.parts[i]
		if p.Pool != id.Pool {
			continue
		}
		if j, ok := p.find(id.Name); ok {
			return seenDevice{&p.devices[j], p, p.first + j}, true
		}
	}
	return seenDevice{}, false
}

func (p *seenPool) find(name string) *device {
	for _, s := range p.current {
		if i, ok := s.find(name); ok {
			return &s.devices[i]
		}
	}
	return nil
}

// hold records a lasting use. A device draws on its counters once, however many hold it.
func (u *Usage) hold(d seenDevice, isShare bool, consumed Amounts) {
	if u.marks[d.number] == 0 {
		u.draw(d.pool, d.device)
	}
	if !isShare {
		u.marks[d.number] |= taken
		return
	}
	u.marks[d.number] |= shared
	if len(consumed) > 0 {
		put(&u.consumed, d.number, u.consumed[d.number].plus(consumed))
	}
}

func (u *Usage) draw(pool *seenPool, d *device) {
	for _, c := range d.draws {
		i := pool.counters[c.id]
		u.drawn[i] = u.drawn[i].plus(c.amount)
	}
}

func (u *Usage) giveBack(pool *seenPool, d *device) {
	for _, c := range d.draws {
		i := pool.counters[c.id]
		u.drawn[i] = u.drawn[i].minus(c.amount)
	}
}

// drawsAgain reports whether one more use of a device needs its counters. A further share does not.
func (u *Usage) drawsAgain(d seenDevice) bool {
	isShared := d.shareable && u.marks[d.number]&shared != 0
	return len(d.draws) > 0 && !isShared
}

// hasCountersFor reports whether the counters allow one more use of a device.
// One that is overdrawn already stops every device of its pool that draws on any.
func (u *Usage) hasCountersFor(v *View, d seenDevice) bool {
	if !u.drawsAgain(d) {
		return true
	}
	for _, c := range d.draws {
		if i := d.pool.counters[c.id]; u.drawn[i].plus(c.amount).exceeds(v.counters[i].amount) {
			return false
		}
	}
	for i := d.pool.firstCounter; i < d.pool.firstCounter+len(d.pool.counters); i++ {
		if u.drawn[i].exceeds(v.counters[i].amount) {
			return false
		}
	}
	return true
}
