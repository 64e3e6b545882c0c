package devices

import (
	"errors"
	"fmt"
	"slices"
)

// fullBudget is how many times a search may look at a device: some tens of milliseconds' worth.
const fullBudget = 1 << 22

var (
	errBudget     = fmt.Errorf("the search for devices has too many choices: %w", errors.ErrUnsupported)
	errConstraint = errors.New("it asks for all devices, and they do not meet a constraint of the claim")
)

// A search gives each request in turn the first devices that lead to a solution.
//
// It finds what a plain depth-first search would, and meets the same errors.
// But from its first dead end on it counts before it tries, and it does not try
// a device that is just like one that failed.
type search struct {
	*layout
	Usage // with the picks so far

	picks  []pick
	sizes  []int     // by claim, how many devices it has
	seen   [][]value // by constraint, the values of the picks that it binds
	budget int
	needs  []need // for its memory

	backtracks bool
	err        *Error
}

// A pick is a device for an option.
type pick struct {
	option *option
	device int
}

// An ending is how a part of a search comes out.
type ending byte

const (
	deadEnd  ending = iota
	solved          // every request is met
	tooLarge        // the claim would have too many devices, whichever are picked
	stopped         // by an error
)

// reset prepares a new search, in the memory of the last.
func (s *search) reset(l *layout, u *Usage, budget int) {
	s.layout, s.budget = l, budget
	s.copy(u)
	s.picks, s.sizes = s.picks[:0], extended(s.sizes[:0], l.claims)
	s.seen = extended(s.seen, len(l.constraints))
	for c := range s.seen {
		s.seen[c] = s.seen[c][:0]
	}
	s.backtracks, s.err = false, nil
}

func (s *search) stop(err *Error) ending {
	s.err = err
	return stopped
}

// from meets the requests from an index on.
func (s *search) from(index int) ending {
	if index == len(s.requests) {
		return solved
	}
	r := &s.requests[index]
	end := tooLarge
	for _, o := range r.options {
		switch e := s.begin(index, o); e {
		case solved, stopped:
			return e
		case deadEnd:
			end = deadEnd
		}
	}
	// With other devices for the claim before, this one may come to a smaller alternative.
	if beginsClaim := index == 0 || s.requests[index-1].claim != r.claim; beginsClaim {
		return deadEnd
	}
	return end
}

func (s *search) begin(index int, o *option) ending {
	switch count := s.counts[o.index]; {
	case count == 0: // all must be at least one
		return deadEnd
	case count > most-s.sizes[o.Claim]:
		return tooLarge
	default:
		return s.fill(step{index, o, count, 0})
	}
}

// A step is what is left of a request: so many devices for an option, from a number on.
type step struct {
	request     int
	option      *option
	left, first int
}

// fill finishes a step, and then meets the later requests.
func (s *search) fill(at step) ending {
	switch {
	case at.left == 0:
		return s.from(at.request + 1)
	case s.budget < 0:
		return s.stop(at.option.fail(-1, errBudget))
	case s.backtracks && !s.mayFinish(at):
		return deadEnd
	case at.option.wantsAll():
		return s.fillAll(at)
	}
	o := at.option
	var failed []int
	for d := at.first; d < len(s.devices); d++ {
		if err := s.candidates[o.index][d].err; err != nil && !s.isInUse(o, d) {
			return s.stop(err)
		}
		if !s.admits(o, d) || slices.ContainsFunc(failed, func(other int) bool { return s.areTwins(d, other) }) {
			continue
		}
		if end := s.try(at, d); end != deadEnd {
			return end
		}
		failed = append(failed, d)
		s.backtracks = true
		if !s.mayFinish(step{at.request, o, at.left, d + 1}) {
			break
		}
	}
	return deadEnd
}

// fillAll takes the next device of all that suit, for which there is no other choice.
func (s *search) fillAll(at step) ending {
	o := at.option
	candidates := s.candidates[o.index]
	d := at.first + slices.IndexFunc(candidates[at.first:], func(c candidate) bool { return c.suits })
	switch {
	case !s.isAvailable(o, d):
		return deadEnd
	case !s.meetsConstraints(o, d):
		return s.stop(o.fail(d, errConstraint))
	case !s.hasCapacity(o, d):
		return deadEnd
	}
	return s.try(at, d)
}

// try picks a device and goes on. Unless that solves all, it puts the device back.
func (s *search) try(at step, number int) ending {
	o, d := at.option, s.devices[number]
	mark, consumed, draws := s.marks[number], s.consumed[number], s.drawsAgain(d)
	if draws {
		s.draw(d.pool, d.device)
	}
	// Even admin access, which holds nothing afterwards, keeps a device from the pod's other requests.
	if d.shareable {
		s.marks[number] |= shared
		put(&s.consumed, number, consumed.plus(s.candidates[o.index][number].cost))
	} else {
		s.marks[number] |= taken
	}
	for _, c := range o.constraints {
		s.seen[c] = append(s.seen[c], s.values[c][number])
	}
	s.picks = append(s.picks, pick{o, number})
	s.sizes[o.Claim]++

	end := s.fill(step{at.request, o, at.left - 1, number + 1})
	if end == solved {
		return end
	}

	s.sizes[o.Claim]--
	s.picks = s.picks[:len(s.picks)-1]
	for _, c := range o.constraints {
		s.seen[c] = s.seen[c][:len(s.seen[c])-1]
	}
	s.marks[number] = mark
	if d.shareable {
		s.consumed[number] = consumed
	}
	if draws {
		s.giveBack(d.pool, d.device)
	}
	return end
}

// admits reports whether an option can have a device, given the picks so far.
func (s *search) admits(o *option, d int) bool {
	s.budget--
	return s.candidates[o.index][d].suits && s.meetsConstraints(o, d) && s.isAvailable(o, d) && s.hasCapacity(o, d)
}

func (s *search) isInUse(o *option, d int) bool {
	if !o.admin {
		return s.marks[d]&taken != 0
	}
	inClaim := func(p pick) bool { return p.device == d && p.option.Claim == o.Claim }
	return !s.devices[d].shareable && slices.ContainsFunc(s.picks, inClaim)
}

func (s *search) isAvailable(o *option, d int) bool {
	if !s.candidates[o.index][d].tolerated || s.isInUse(o, d) {
		return false
	}
	s.budget -= len(s.devices[d].draws)
	return s.hasCountersFor(s.view, s.devices[d])
}

func (s *search) hasCapacity(o *option, d int) bool {
	if s.marks[d]&shared == 0 {
		return true
	}
	const effort = 16 // of adding up quantities
	s.budget -= effort
	return hasRoom(s.capacities[d], s.consumed[d], s.candidates[o.index][d].cost)
}

func (s *search) meetsConstraints(o *option, d int) bool {
	for _, c := range o.constraints {
		v, seen := s.values[c][d], s.seen[c]
		repeats := s.constraints[c].distinct && slices.Contains(seen, v)
		differs := !s.constraints[c].distinct && len(seen) > 0 && seen[0] != v
		if v == noValue || repeats || differs {
			return false
		}
	}
	return true
}

// areTwins reports whether swapping two devices would change nothing.
func (s *search) areTwins(a, b int) bool {
	if s.twins == nil {
		s.twins = s.twinsOf()
	}
	if s.twins[a] != s.twins[b] || s.marks[a] != s.marks[b] || !s.consumed[a].equal(s.consumed[b]) {
		return false
	}
	// To admin access it matters which claim has picked a device.
	isPicked := func(p pick) bool { return p.device == a || p.device == b }
	return s.devices[a].shareable || !slices.ContainsFunc(s.picks, isPicked)
}
