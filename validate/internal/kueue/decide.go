package kueue

import (
	"slices"
	"sort"
)

// A Decision is what Kueue does with a request.
type Decision struct {
	ClusterQueue string // empty if the LocalQueue is missing
	Admitted     bool
	Sets         []Assignment // if it is admitted

	// One of these says why it is not admitted.
	Obstacles []Obstacle
	Ahead     string   // who blocks a strict queue
	Misfits   []Misfit // also set if it is admitted in part, or by preemption

	ledger  *Ledger
	queue   *queue
	request *Request
	victims []candidate
}

// mostCycles bounds the search for flavors, which Kueue may go on with for ever.
const mostCycles = 64

// Decide answers for one more workload, and changes nothing. With nil for nodes, every topology has room.
func (l *Ledger) Decide(r *Request, nodes *Nodes) Decision {
	d := l.newDecision(r)
	d.Obstacles = l.obstaclesTo(r, d.queue)
	if len(d.Obstacles) > 0 {
		return d
	}
	// Once its victims have left, Kueue starts afresh: it may choose other flavors, or evict more.
	for victims := d.nominate(l, nodes); len(victims) > 0; {
		d.victims = append(d.victims, victims...)
		after, again := l.Clone(), l.newDecision(r)
		after.evict(d.victims)
		victims = again.nominate(after, nodes)
		d.Admitted, d.Sets = again.Admitted, again.Sets
	}
	if !d.Admitted {
		d.victims = nil
	} else if ahead := l.aheadOf(r, d.queue); ahead != "" {
		d = l.newDecision(r)
		d.Ahead = ahead
	}
	return d
}

// nominate plays scheduling cycles until one admits the workload, or finds victims for it.
// Where a cycle leaves flavors untried, the next one goes on with those.
func (d *Decision) nominate(l *Ledger, nodes *Nodes) (victims []candidate) {
	start := attempt{ledger: l, queue: d.queue, request: d.request, nodes: nodes}
	var started [][]int
	for start.from = start.beginning(); len(started) < mostCycles; {
		started = append(started, start.from)
		victims, start.from = d.cycle(&start)
		isRepeat := func(earlier []int) bool { return slices.Equal(earlier, start.from) }
		if d.Admitted || slices.ContainsFunc(started, isRepeat) {
			break
		}
	}
	return victims
}

// Victims returns the workloads that are evicted for this one.
func (d *Decision) Victims() (all []*Workload) {
	for _, v := range d.victims {
		all = append(all, v.Workload)
	}
	return all
}

func (l *Ledger) newDecision(r *Request) Decision {
	d := Decision{ledger: l, queue: l.queueOf(r.Owner.Namespace, r.Queue), request: r}
	if d.queue != nil {
		d.ClusterQueue = d.queue.name
	}
	return d
}

func (a *attempt) beginning() []int { return make([]int, len(a.request.Sets)*len(a.queue.groups)) }

// cycle plays one scheduling cycle, and returns the flavors that the next one starts from.
func (d *Decision) cycle(start *attempt) (victims []candidate, next []int) {
	full := start.with(0)
	victims, ok := full.run()
	for _, m := range full.misfits {
		isKnown := func(old Misfit) bool {
			return old.Set == m.Set && old.Flavor == m.Flavor && old.wanted.name == m.wanted.name
		}
		if !slices.ContainsFunc(d.Misfits, isKnown) {
			d.Misfits = append(d.Misfits, m)
		}
	}
	chosen := full
	mayShrink := d.request.spare() > 0 && d.ledger.settings().enables("PartialAdmission")
	if !ok && mayShrink {
		chosen = start.shrunk()
		victims, ok = chosen.run()
	}
	if !ok && mayShrink && full.lacksOnlyDomains { // Kueue then looks once more, at just those flavors
		again := *start
		again.from, again.only = again.beginning(), full.sets
		chosen = again.shrunk()
		victims, ok = chosen.run()
	}
	if !ok {
		return nil, full.next
	}
	if !chosen.fitsWithout(victims) {
		return nil, chosen.next
	}
	d.Admitted, d.Sets = true, chosen.sets
	return victims, nil
}

// shrunk returns the attempt that a binary search for the most pods ends at.
func (a *attempt) shrunk() *attempt {
	spare := a.request.spare()
	fewer := sort.Search(spare+1, func(fewer int) bool {
		_, ok := a.with(fewer).run()
		return ok
	})
	return a.with(min(fewer, spare))
}

// spare returns how many pods a request can do without.
func (r *Request) spare() (pods int) {
	for _, s := range r.Sets {
		pods += s.spare()
	}
	return pods
}

func (s PodSet) spare() int {
	if s.MinCount <= 0 {
		return 0
	}
	return max(s.Count-s.MinCount, 0)
}

// with returns a fresh attempt for so many pods fewer, which each set gives up in proportion to what it can spare.
func (a *attempt) with(fewer int) *attempt {
	next := *a
	next.next = a.beginning()
	next.sets = make([]Assignment, len(a.request.Sets))
	for i, s := range a.request.Sets {
		next.sets[i].Count = s.Count
		if fewer > 0 {
			next.sets[i].Count -= int(int64(s.spare()) * int64(fewer) / int64(a.request.spare()))
		}
	}
	return &next
}

// run reports whether the workload gets its flavors and its domains, if need be after some victims have left.
func (a *attempt) run() (victims []candidate, ok bool) {
	a.assignFlavors()
	if a.isCut && !a.failed && !a.needsVictims {
		return nil, true
	}
	if a.failed || !a.findPlacers() {
		return nil, false
	}
	if !a.needsVictims && a.placeAll(a.ledger, nil) {
		return nil, true
	}
	if !a.placeAll(a.ledger.Empty(), nil) {
		return nil, false
	}
	a.lacksOnlyDomains = len(a.short) == 0
	if !a.queue.mayPreempt() {
		return nil, false
	}
	p := a.newPreemption(a.contested(), a.requested())
	p.attempt = a
	victims = p.findVictims()
	return victims, len(victims) > 0 && a.placeAll(a.ledger, victims)
}

// contested returns the cells whose holders may be evicted: those that are short, and all that a topology places.
func (a *attempt) contested() []*cell {
	cells := slices.Clone(a.short)
	for i := range a.sets {
		if a.sets[i].placer == nil {
			continue
		}
		for _, u := range a.sets[i].usage {
			cells = append(cells, a.queue.cells[u.slot])
		}
	}
	return cells
}

// requested returns the usage that Kueue looks for victims by. It leaves out the count of pods.
func (a *attempt) requested() usage {
	return slices.DeleteFunc(slices.Clone(a.usage), func(u use) bool { return u.value == 0 || u.resource == "pods" })
}

// fitsWithout reports whether all the usage fits once the victims have left.
func (a *attempt) fitsWithout(victims []candidate) bool {
	if len(a.short) == 0 {
		return true
	}
	l := a.ledger.Clone()
	l.evict(victims)
	return !slices.ContainsFunc(a.usage, func(u use) bool { return !l.hasRoom(a.queue.cells[u.slot], u.value) })
}

// aheadOf names what a strict queue takes before a request, or returns "".
func (l *Ledger) aheadOf(r *Request, q *queue) string {
	if q.Spec.QueueingStrategy != strictFIFO {
		return ""
	}
	if head := l.headOf(q); head != nil {
		isOlder := r.Created.IsZero() || !head.planned && !head.created.After(r.Created)
		if head.Priority > r.Priority || head.Priority == r.Priority && isOlder {
			return head.String()
		}
	}
	return ""
}

func (d *Decision) usage() (all usage) {
	for i := range d.Sets {
		for _, u := range d.Sets[i].usage {
			all = all.plus(u.slot, u.value)
		}
	}
	return all
}

// IsPartial reports whether the workload is admitted with fewer pods than it asks for.
func (d *Decision) IsPartial() bool {
	for i := range d.Sets {
		if d.Sets[i].Count < d.request.Sets[i].Count {
			return true
		}
	}
	return false
}

// IsLike reports whether two decisions admit as many pods on the same flavors.
func (d *Decision) IsLike(other *Decision) bool {
	return d.Admitted && slices.EqualFunc(d.Sets, other.Sets, func(a, b Assignment) bool {
		return a.Count == b.Count && slices.Equal(a.Flavors, b.Flavors)
	})
}

// HasDomains reports whether a topology has placed some pods.
func (d *Decision) HasDomains() bool {
	return slices.ContainsFunc(d.Sets, func(a Assignment) bool { return len(a.Domains) > 0 })
}

// Commit carries out a decision for n workloads that are alike. If they are not admitted, they wait.
func (l *Ledger) Commit(d *Decision, n int) {
	r := d.request
	w := &Workload{
		Ref: r.Owner, Queue: r.Queue, Priority: r.Priority, planned: true, provisional: r.Owner.Kind != PodGroup,
	}
	if !d.Admitted {
		if len(d.Obstacles) == 0 {
			l.wait(d.queue, w)
		}
		return
	}
	l.evict(d.victims)
	for _, u := range d.usage() {
		w.usage = append(w.usage, use{u.slot, times(u.value, n)})
	}
	for i, a := range d.Sets {
		if len(a.Domains) > 0 {
			w.pods = append(w.pods, heldPods{a.Count, r.Sets[i].each, []string{a.placer.Name}, a.Domains})
		}
	}
	l.hold(d.queue, w)
}
