package devices

import (
	"math"
	"slices"

	"github.com/hwfit/hwfit/internal/quantity"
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
	var needs []need
	for i := at.request; i < len(s.requests) && !slices.ContainsFunc(s.requests[i].options, s.mayFail); i++ {
		n := need{count: math.MaxInt}
		if i == at.request {
			s.widen(&n, at)
		} else {
			for _, o := range s.requests[i].options {
				s.widen(&n, step{i, o, s.counts[o.index], 0})
			}
		}
		if n.options == nil {
			return false
		}
		needs = append(needs, n)
	}
	return s.haveDevices(needs) && s.haveValues(needs) && s.haveCounters(needs)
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
	var devices []int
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
	n.devices = append(n.devices, devices...)
	slices.Sort(n.devices)
	n.devices = slices.Compact(n.devices)
}

// haveDevices reports whether there are enough devices to give each need its own.
func (s *search) haveDevices(needs []need) bool {
	if len(needs) < 2 {
		return true
	}
	m := newMatching(len(s.devices), &s.budget)
	for _, n := range needs {
		if n.options[0].admin {
			continue
		}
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
	wanted, inReach := map[string]int64{}, map[int]bool{}
	for _, n := range needs {
		for name, use := range s.counterUses(n) {
			if use.devices < len(n.devices) {
				continue // the need may get by without
			}
			room := int64(0)
			for i, devices := range use.counters {
				inReach[i] = true
				room += min(s.leftOf(i)/use.least, devices)
			}
			if room < int64(n.count) {
				return false
			}
			wanted[name] = quantity.Add(wanted[name], quantity.Mul(use.least, int64(n.count)))
		}
	}
	left := map[string]int64{}
	for i := range inReach {
		name := s.view.counters[i].id.Value().name
		left[name] = quantity.Add(left[name], s.leftOf(i))
	}
	for name, amount := range wanted {
		if amount > left[name] {
			return false
		}
	}
	return true
}

func (s *search) leftOf(counter int) int64 {
	return max(s.view.counters[counter].amount-s.drawn[counter], 0)
}

// A counterUse is how the devices of a need draw on the counters of one name.
type counterUse struct {
	devices  int           // how many do
	last     int           // the latest of them
	least    int64         // the smallest draw
	counters map[int]int64 // how many draw on each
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
			if c.amount == 0 {
				continue
			}
			name := c.id.Value().name
			use := uses[name]
			if use == nil {
				use = &counterUse{last: -1, least: c.amount, counters: map[int]int64{}}
				uses[name] = use
			}
			if use.last != number {
				use.devices++
			}
			use.last, use.least = number, min(use.least, c.amount)
			use.counters[d.pool.counters[c.id]]++
		}
	}
	return uses
}

// A matching gives each of some takers items of its own, and moves those given before to make room.
type matching struct {
	choices [][]int // by taker
	owners  []int   // by item, its taker plus one
	visited []bool  // by item
	budget  *int
}

func newMatching(items int, budget *int) *matching {
	return &matching{owners: make([]int, items), visited: make([]bool, items), budget: budget}
}

// add reports whether one more taker can have so many of its choices.
func (m *matching) add(count int, choices []int) bool {
	m.choices = append(m.choices, choices)
	for range count {
		clear(m.visited)
		if !m.augment(len(m.choices) - 1) {
			return false
		}
	}
	return true
}

// augment finds a taker one more item.
func (m *matching) augment(taker int) bool {
	*m.budget -= len(m.choices[taker])
	if i := slices.IndexFunc(m.choices[taker], func(item int) bool { return m.owners[item] == 0 }); i >= 0 {
		m.owners[m.choices[taker][i]] = taker + 1
		return true
	}
	for _, item := range m.choices[taker] {
		owner := m.owners[item] - 1
		if m.visited[item] || owner == taker {
			continue
		}
		m.visited[item] = true
		if m.augment(owner) {
			m.owners[item] = taker + 1
			return true
		}
	}
	return false
}
