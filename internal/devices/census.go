package devices

import (
	"math"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/internal/bitset"
	"github.com/hwfit/hwfit/internal/quantity"
)

// A Census says how one option narrows down the devices of some nodes. Each
// count is of those that the one before left, and counts a device once.
type Census struct {
	Option
	HasClass bool

	Devices, OfClass int
	Selected         []int // after each selector
	Sized, Tolerated int
	Unheld           int // not held whole
	Free             int // with counters and capacity to spare

	MostTolerated, MostFree int // on one node

	Taints []resourcev1.DeviceTaint // that are not tolerated
	InWay  map[ID]bool              // the held devices that keep the tolerated ones from being free

	nodeByNode int  // how often the free devices meet it, if each node has those that it sees to itself
	isPartial  bool // a selector has no result for some device
	canShare   bool // one of the selected devices serves many claims
}

// Census counts for each option.
func (s *Solver) Census(some bitset.Set, nodes Nodes) []Census {
	all := make([]Census, len(s.options))
	for i, o := range s.options {
		all[i] = Census{
			Option: o.Option, HasClass: o.class != nil, Selected: make([]int, len(o.selectors)), InWay: map[ID]bool{},
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	counted := map[*device]bool{} // of those that several nodes see
	for n := range some.All() {
		v, g := nodes.Views.At(n).orEmpty(), s.grouping.of(nodes, n)
		s.search.reset(s.layoutOf(g.model), g.usage, 0)
		t := tally{&s.search, v, counted}
		for i, o := range s.options {
			t.count(&all[i], o)
		}
		for d := range v.all() {
			if d.reach.Node == "" && !v.elsewhere[d.number] {
				counted[d.device] = true
			}
		}
	}
	return all
}

// MostPods returns a number of pods that the free devices of some nodes cannot exceed.
func (s *Solver) MostPods(some bitset.Set, nodes Nodes) int64 {
	pods, census := int64(math.MaxInt64), s.Census(some, nodes)
	for _, r := range s.requests {
		var served int64
		for _, o := range r.options {
			c := census[o.index]
			if o.admin || c.canShare || c.isPartial {
				served = math.MaxInt64
			}
			served = quantity.Add(served, int64(min(c.Free/max(o.Count, 1), c.nodeByNode)))
		}
		pods = min(pods, served)
	}
	return pods
}

// A tally counts the devices of one node.
type tally struct {
	*search
	own     *View // that of the search may be another node's
	counted map[*device]bool
}

func (t tally) count(census *Census, o *option) {
	tolerated, free := 0, 0
	for d := range t.own.all() {
		if t.own.elsewhere[d.number] {
			continue
		}
		c := t.candidates[o.index][d.number]
		isFree := c.suits && t.isAvailable(o, d.number) && t.hasCapacity(o, d.number)
		tolerated += one(c.suits && c.tolerated)
		free += one(isFree)
		if t.counted[d.device] {
			continue
		}
		census.add(c, isFree)
		census.Unheld += one(c.suits && c.tolerated && !t.isInUse(o, d.number))
		census.canShare = census.canShare || d.shareable && c.ofClass && c.selected == len(o.selectors)
		switch {
		case !c.suits || isFree:
		case c.tolerated:
			t.blame(d, census.InWay)
		default:
			census.addTaints(t.own.taintsOf(d), o)
		}
	}
	census.MostTolerated, census.MostFree = max(census.MostTolerated, tolerated), max(census.MostFree, free)
	census.nodeByNode += free / max(o.Count, 1)
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (census *Census) add(c candidate, isFree bool) {
	census.isPartial = census.isPartial || c.err != nil
	census.Devices++
	census.OfClass += one(c.ofClass)
	for i := range c.selected {
		census.Selected[i]++
	}
	census.Sized += one(c.suits)
	census.Tolerated += one(c.suits && c.tolerated)
	census.Free += one(isFree)
}

func (census *Census) addTaints(taints []resourcev1.DeviceTaint, o *option) {
	for _, t := range taints {
		if excludes(t, o.tolerations) && !slices.Contains(census.Taints, t) {
			census.Taints = append(census.Taints, t)
		}
	}
}

// blame adds a device if it is held, and else the held ones that draw on its counters.
func (t tally) blame(d seenDevice, inWay map[ID]bool) {
	if t.marks[d.number] != 0 {
		inWay[d.id()] = true
		return
	}
	competes := func(c counter) bool {
		return slices.ContainsFunc(d.draws, func(own counter) bool { return own.id == c.id })
	}
	for other := range t.own.all() {
		if t.marks[other.number] != 0 && other.pool == d.pool && slices.ContainsFunc(other.draws, competes) {
			inWay[other.id()] = true
		}
	}
}
