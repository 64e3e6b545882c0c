package kueue

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A search finds the domains for the pods of one set, and for their leader.
type search struct {
	*offer
	pods, leader *Template // leader is nil without one
	count        int

	root       *domain
	sliceDepth int   // the level whose domains each slice keeps to, from 1
	sliceSizes []int // by depth, the multiple in which a domain takes pods
	found      int   // if it fails, the most pods that the required level or the whole has room for
}

// capacity is what a domain can take of the pods that are being placed.
type capacity struct {
	alone, led  counts // without the leader, and beside it
	takesLeader bool
}

type counts struct{ pods, slices int }

// A portion is the part of a pod set that goes to one domain.
type portion struct {
	*domain
	pods      int
	hasLeader bool
}

// run returns the portions of the lowest domains.
func (s *search) run(root *domain, taken reservations) ([]portion, bool) {
	s.root = root
	if !s.pods.topology.isNested(s.levels) {
		return nil, false
	}
	s.findSliceSizes()
	s.measure(root, taken)
	whole := portion{pods: s.count, hasLeader: s.leader != nil}
	portions := s.widest(whole)
	for len(portions) > 0 && len(portions[0].children) > 0 {
		portions = s.descend(portions, whole)
	}
	slices.SortFunc(portions, func(a, b portion) int { return slices.Compare(a.values, b.values) })
	return portions, len(portions) > 0
}

func (s *search) findSliceSizes() {
	s.sliceDepth = len(s.levels)
	s.sliceSizes = slices.Repeat([]int{1}, len(s.levels)+1)
	for _, l := range slices.Backward(s.pods.topology.layers) {
		s.sliceDepth = slices.Index(s.levels, l.Level) + 1
		for depth := range s.sliceDepth + 1 {
			s.sliceSizes[depth] = l.Size
		}
	}
}

// measure works out the capacity of a domain and of all below it.
func (s *search) measure(d *domain, taken reservations) {
	d.capacity = capacity{}
	if len(d.nodes) > 0 {
		s.measureLowest(d, taken[d.key])
	}
	// The leader goes where it costs least.
	cost := counts{math.MaxInt, math.MaxInt}
	for _, child := range d.children {
		s.measure(child, taken)
		alone, led := s.usable(child, child.alone.pods), s.usable(child, child.led.pods)
		d.alone.pods += alone
		d.alone.slices += child.alone.slices
		if s.leader == nil || child.takesLeader {
			cost = counts{min(cost.pods, alone-led), min(cost.slices, child.alone.slices-child.led.slices)}
			d.takesLeader = child.takesLeader
		}
	}
	if cost.pods < math.MaxInt {
		d.led = counts{d.alone.pods - cost.pods, d.alone.slices - cost.slices}
	}
	if depth := len(d.values); depth == s.sliceDepth {
		d.alone.slices, d.led.slices = d.alone.pods/s.sliceSizes[depth], d.led.pods/s.sliceSizes[depth]
	}
}

// usable rounds the pods of a domain down to whole slices of an inner layer.
func (s *search) usable(d *domain, pods int) int {
	if depth := len(d.values); depth > s.sliceDepth {
		return pods - pods%s.sliceSizes[depth]
	}
	return pods
}

// measureLowest goes by taints and selectors only if the domain is a host.
func (s *search) measureLowest(d *domain, taken amounts) {
	if host := d.nodes[0]; s.endsInHosts() {
		if !s.pods.selects(host) || len(d.from.untolerated(s.pods, s.Flavor, host)) > 0 {
			return
		}
	}
	d.alone.pods = d.podsOf(s.pods, taken)
	d.led.pods = d.alone.pods
	if s.leader != nil && d.podsOf(s.leader, taken) > 0 {
		withLeader := reservations{d.key: slices.Clone(taken)}
		withLeader.add(d.key, s.leader.each, 1)
		d.takesLeader = true
		d.led.pods = d.podsOf(s.pods, withLeader[d.key])
	}
}

func (o *offer) endsInHosts() bool { return o.levels[len(o.levels)-1] == corev1.LabelHostname }

// podsOf returns how many pods of a template a lowest domain has room for.
func (d *domain) podsOf(t *Template, taken amounts) int {
	pods := d.roomFor(corev1.ResourcePods) - taken.get(corev1.ResourcePods)
	for _, a := range t.each {
		if a.value > 0 {
			pods = min(pods, (d.roomFor(a.name)-taken.get(a.name))/a.value)
		}
	}
	return int(min(max(pods, 0), math.MaxInt32))
}

// atDepth returns the domains of a level, counted from 1.
func (d *domain) atDepth(depth int) []*domain {
	domains := []*domain{d}
	for range depth {
		var below []*domain
		for _, parent := range domains {
			below = append(below, parent.children...)
		}
		domains = below
	}
	return domains
}

// fillsGaps says that the pods may go anywhere, and so go to the fullest domains. Others go to as few as they can.
func (s *search) fillsGaps() bool { return s.pods.topology.level == "" }

// widest chooses one domain of the level that is asked for. Unless that is
// required, it goes on to wider ones, and in the end takes several.
func (s *search) widest(whole portion) []portion {
	depth := slices.Index(s.levels, s.pods.topology.level) + 1
	if s.fillsGaps() && len(s.pods.topology.layers) > 0 {
		depth = 1
	} else if s.fillsGaps() {
		depth = len(s.levels)
	}
	for ; ; depth-- {
		domains := s.sorted(s.root.atDepth(depth), whole.hasLeader)
		if d := s.tightest(domains, whole); d != nil {
			return s.divide([]*domain{d}, whole)
		}
		if s.pods.topology.isRequired() {
			for _, d := range domains {
				s.found = max(s.found, s.roomOf(d, whole.hasLeader))
			}
			return nil
		}
		if depth == 1 || s.fillsGaps() {
			s.found = s.roomOf(s.root, whole.hasLeader)
			return s.divideAmongWidest(domains, whole)
		}
	}
}

func (s *search) divideAmongWidest(domains []*domain, whole portion) []portion {
	if whole.hasLeader && len(domains) > 0 {
		domains = s.leaderFirst(domains, whole)
		domains = slices.Concat(domains[:1], s.sorted(domains[1:], false))
	}
	return s.divide(domains, whole)
}

// descend divides the portions of one level among the domains of the next. Above
// the slices, all those domains are drawn on together.
func (s *search) descend(portions []portion, whole portion) (below []portion) {
	if len(portions[0].values) < s.sliceDepth {
		var children []*domain
		for _, p := range portions {
			children = append(children, p.children...)
		}
		return s.divide(s.sorted(children, false), whole)
	}
	for _, p := range portions {
		below = append(below, s.divide(s.sorted(p.children, false), p)...)
	}
	return below
}

// divide gives some pods to domains in their order, and the last of them to the one that they fill best.
// It returns nothing if they do not fit.
func (s *search) divide(domains []*domain, left portion) (portions []portion) {
	domains = s.leaderFirst(domains, left)
	for i, d := range domains {
		left.pods -= left.pods % s.sliceSizes[len(d.values)]
		if !s.fillsGaps() && s.holds(d, left) {
			d = s.tightest(domains[i:], left)
		}
		p := portion{d, min(s.roomOf(d, left.hasLeader), left.pods), left.hasLeader && d.takesLeader}
		portions = append(portions, p)
		left.pods -= p.pods
		left.hasLeader = left.hasLeader && !p.hasLeader
		if left.pods == 0 && !left.hasLeader {
			return portions
		}
	}
	return nil
}

// roomOf returns the pods that a domain takes, in whole slices.
func (s *search) roomOf(d *domain, withLeader bool) int {
	room, depth := d.counts(withLeader), len(d.values)
	if depth > s.sliceDepth {
		return s.usable(d, room.pods)
	}
	return room.slices * s.sliceSizes[depth]
}

func (c *capacity) counts(withLeader bool) counts {
	if withLeader {
		return c.led
	}
	return c.alone
}

func (s *search) holds(d *domain, p portion) bool {
	pods := p.pods - p.pods%s.sliceSizes[len(d.values)]
	return s.roomOf(d, p.hasLeader) >= pods && (d.takesLeader || !p.hasLeader)
}

// tightest returns the first of the domains that hold a portion with the least to spare, or nil.
func (s *search) tightest(domains []*domain, p portion) (best *domain) {
	for _, d := range domains {
		if s.holds(d, p) && (best == nil || s.roomOf(d, p.hasLeader) < s.roomOf(best, p.hasLeader)) {
			best = d
		}
	}
	return best
}

// leaderFirst moves to the front the first domain in which the leader leaves room for all its workers.
func (s *search) leaderFirst(domains []*domain, p portion) []*domain {
	if !p.hasLeader {
		return domains
	}
	spare := -p.pods
	for _, d := range domains {
		spare += d.alone.pods
	}
	i := slices.IndexFunc(domains, func(d *domain) bool { return d.takesLeader && d.alone.pods-d.led.pods <= spare })
	if i <= 0 {
		return domains
	}
	return slices.Concat(domains[i:i+1], domains[:i], domains[i+1:])
}

func (s *search) sorted(domains []*domain, withLeader bool) []*domain {
	return slices.SortedFunc(slices.Values(domains), func(a, b *domain) int {
		x, y := a.counts(withLeader), b.counts(withLeader)
		bySlices := cmp.Compare(y.slices, x.slices)
		if s.fillsGaps() {
			bySlices = -bySlices
		}
		byLeader := trueFirst(withLeader && a.takesLeader, withLeader && b.takesLeader)
		if order := cmp.Or(byLeader, bySlices, cmp.Compare(x.pods, y.pods)); order != 0 {
			return order
		}
		return slices.Compare(a.values, b.values)
	})
}
