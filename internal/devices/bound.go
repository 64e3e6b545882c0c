package devices

import (
	"math"
	"slices"
)

// A need is the least that a request takes, whichever option meets it.
type need struct {
	count   int
	devices []int // that it could have
	options []*option
}

// mayFinish reports false if counting shows that a step and the requests after
// it cannot all be met. True proves nothing.
//
// It counts only up to the first request that could raise an error, since the
// search must get there if it can.
func (s *search) mayFinish(at step) bool {
	s.needs = extended(s.needs, len(s.requests))
	needs := s.needs[:0]
	for i := at.request; i < len(s.requests) && !slices.ContainsFunc(s.requests[i].options, s.mayFail); i++ {
		last := s.needs[len(needs)]
		n := need{math.MaxInt, last.devices[:0], last.options[:0]}
		if i == at.request {
			s.widen(&n, at)
		} else {
			for _, o := range s.requests[i].options {
				s.widen(&n, step{i, o, s.counts[o.index], 0})
			}
		}
		needs = append(needs, n)
		if len(n.options) == 0 {
			return false
		}
	}
	if !s.haveValues(needs) || !s.haveCounters(needs) {
		return false
	}
	// Admin access does not need a device to itself.
	needs = slices.DeleteFunc(needs, func(n need) bool { return n.options[0].admin })
	return len(needs) < 2 || s.haveDevices(needs) && s.haveCounters([]need{together(needs)})
}

func together(needs []need) (all need) {
	for _, n := range needs {
		all.count += n.count
		all.allow(n.devices)
	}
	return all
}

func (n *need) allow(devices []int) {
	n.devices = append(n.devices, devices...)
	slices.Sort(n.devices)
	n.devices = slices.Compact(n.devices)
}

// mayFail reports whether trying an option could end in an error.
func (s *search) mayFail(o *option) bool {
	if s.isPlain {
		return false
	}
	for d, c := range s.candidates[o.index] {
		if c.err != nil && !s.isInUse(o, d) {
			return true
		}
	}
	return o.wantsAll() && len(o.constraints) > 0
}

// widen lets a need be met by one more option, if that has enough devices to choose from.
func (s *search) widen(n *need, at step) {
	var room [16]int
	devices := room[:0]
	for d := at.first; d < len(s.devices); d++ {
		if s.admits(at.option, d) {
			devices = append(devices, d)
		}
	}
	if at.left == 0 || len(devices) < at.left {
		return
	}
	n.count = min(n.count, at.left)
	n.options = append(n.options, at.option)
	n.allow(devices)
}

// haveDevices reports whether there are enough devices to give each need its own.
func (s *search) haveDevices(needs []need) bool {
	m := newMatching(len(s.devices), &s.budget)
	for _, n := range needs {
		whole := slices.DeleteFunc(slices.Clone(n.devices), func(d int) bool { return s.devices[d].shareable })
		shareable := len(n.devices) - len(whole)
		if !m.add(n.count-shareable, whole) {
			return false
		}
	}
	return true
}

// haveValues reports whether each distinct attribute has enough values for the needs that it binds.
func (s *search) haveValues(needs []need) bool {
	for c, constraint := range s.constraints {
		if !constraint.distinct {
			continue
		}
		m := newMatching(len(s.devices)+1, &s.budget)
		for _, n := range needs {
			if slices.ContainsFunc(n.options, func(o *option) bool { return !slices.Contains(o.constraints, c) }) {
				continue
			}
			values := make([]int, len(n.devices))
			for i, d := range n.devices {
				values[i] = int(s.values[c][d])
			}
			if !m.add(n.count, values) {
				return false
			}
		}
	}
	return true
}

// haveCounters compares the needs with what is left of the counters. It takes
// those of one name together, such as the memory of each of a node's GPUs.
func (s *search) haveCounters(needs []need) bool {
	if len(s.drawn) == 0 {
		return true
	}
	wanted, inReach := map[string]float64{}, map[int]bool{}
	for _, n := range needs {
		for name, use := range s.counterUses(n) {
			if use.devices < len(n.devices) {
				continue // the need may get by without
			}
			if s.roomFor(use) < n.count {
				return false
			}
			wanted[name] += use.least * float64(n.count)
			for i := range use.counters {
				inReach[i] = true
			}
		}
	}
	for i := range inReach {
		wanted[s.view.counters[i].id.Value().name] -= s.leftOf(i)
	}
	for _, short := range wanted {
		if short > 0 {
			return false
		}
	}
	return true
}

// roomFor returns the most devices that the counters of one name allow.
func (s *search) roomFor(use *counterUse) (room int) {
	for i, devices := range use.counters {
		room += int(min(s.leftOf(i)/use.least, float64(devices)))
	}
	return room
}

// leftOf returns what is left of a counter that is not overdrawn, and a little more to allow for rounding.
func (s *search) leftOf(counter int) float64 {
	const slack = 1 + 1e-9
	return s.view.counters[counter].amount.minus(s.drawn[counter]).approximately() * slack
}

// A counterUse is how the devices of a need draw on the counters of one name.
type counterUse struct {
	devices  int         // how many do
	last     int         // the latest of them
	least    float64     // the smallest draw
	counters map[int]int // how many draw on each
}

func (s *search) counterUses(n need) map[string]*counterUse {
	uses := map[string]*counterUse{}
	for _, number := range n.devices {
		d := s.devices[number]
		if d.shareable {
			return nil // its shares draw only once between them
		}
		const effort = 8 // of the maps
		s.budget -= effort * len(d.draws)
		for _, c := range d.draws {
			if c.amount == (nanos{}) {
				continue
			}
			name := c.id.Value().name
			use := uses[name]
			if use == nil {
				use = &counterUse{last: -1, least: math.Inf(1), counters: map[int]int{}}
				uses[name] = use
			}
			if use.last != number {
				use.devices++
			}
			use.last = number
			use.least = min(use.least, c.amount.approximately())
			use.counters[d.pool.counters[c.id]]++
		}
	}
	return uses
}
