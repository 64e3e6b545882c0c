package kueue

import (
	"cmp"
	"slices"
)

// A preemption is one search for victims.
type preemption struct {
	ledger  *Ledger // a clone, in which the victims so far hold nothing
	queue   *queue
	request *Request
	cells   []*cell // of the queue; a victim holds one of their slots
	wanted  usage
	attempt *attempt // if its pods must also find their domains
}

// A candidate is a workload that the queue's policies allow to be evicted.
type candidate struct {
	*Workload
	queue *queue
	// common is the lowest cohort above both queues, or nil if they are the same.
	common *node
	// entitled says that the request fits the quota of its own side of that cohort.
	entitled bool
}

func (q *queue) mayPreempt() bool {
	policy := &q.Spec.Preemption
	return isOn(policy.WithinQueue) || isOn(policy.Reclaim)
}

func isOn(policy string) bool { return policy != "" && policy != never }

// preemptsToBorrow reports whether a workload that would be past its queue's quota may evict others.
func (t *tree) preemptsToBorrow(q *queue) bool {
	policy := &q.Spec.Preemption
	return isOn(policy.Borrow.Policy) || t.settings().FairSharing != nil && isOn(policy.Reclaim)
}

func (a *attempt) newPreemption(cells []*cell, wanted usage) *preemption {
	return &preemption{ledger: a.ledger.Clone(), queue: a.queue, request: a.request, cells: cells, wanted: wanted}
}

// findVictims returns none if no eviction that is allowed makes room.
func (p *preemption) findVictims() []candidate {
	if p.ledger.settings().FairSharing != nil {
		return p.byFairShares()
	}
	candidates := slices.Concat(p.inCohorts(), p.candidatesIn(p.queue, p.queue.Spec.Preemption.WithinQueue))
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(trueFirst(a.evicted, b.evicted), trueFirst(a.entitled, b.entitled), p.compare(a, b))
	})
	for _, mayBorrow := range p.strategies(candidates) {
		if victims := p.evictInOrder(candidates, mayBorrow); victims != nil {
			return victims
		}
	}
	return nil
}

// strategies says whether the workload may borrow in the first search, and in the second.
func (p *preemption) strategies(candidates []candidate) []bool {
	fromOthers := slices.ContainsFunc(candidates, func(c candidate) bool { return c.queue != p.queue })
	isEntitled := slices.ContainsFunc(candidates, func(c candidate) bool { return c.entitled })
	isFull := slices.ContainsFunc(p.cells, func(c *cell) bool { return p.ledger.used.At(c.id) >= c.nominal })
	evictsToBorrow := isOn(p.queue.Spec.Preemption.Borrow.Policy)
	switch {
	case !fromOthers, !evictsToBorrow && isFull:
		return []bool{true}
	case !evictsToBorrow && !isEntitled:
		return []bool{false, true}
	}
	return []bool{true, false}
}

func (p *preemption) evictInOrder(candidates []candidate, mayBorrow bool) (victims []candidate) {
	for _, c := range candidates {
		if !p.mayEvict(c, mayBorrow) {
			continue
		}
		p.evict(c)
		victims = append(victims, c)
		if p.fits(victims, mayBorrow) {
			return p.spareSome(victims, mayBorrow)
		}
	}
	for _, v := range victims {
		p.restore(v)
	}
	return nil
}

func (p *preemption) evict(c candidate)   { p.ledger.chargeAll(c.queue, c.usage, -1) }
func (p *preemption) restore(c candidate) { p.ledger.chargeAll(c.queue, c.usage, 1) }

// mayEvict holds a workload of another queue safe once its side of the common cohort has stopped borrowing.
func (p *preemption) mayEvict(c candidate, mayBorrow bool) bool {
	if c.queue == p.queue {
		return true
	}
	if mayBorrow && !c.entitled && !p.mayEvictToBorrow(c.Workload) {
		return false
	}
	for n := &c.queue.node; n != c.common; n = n.parent {
		if !p.isBorrowing(n) {
			return false
		}
	}
	return true
}

func (p *preemption) mayEvictToBorrow(w *Workload) bool {
	policy := &p.queue.Spec.Preemption.Borrow
	isLowEnough := policy.MaxPriority == nil || w.Priority <= *policy.MaxPriority
	return isOn(policy.Policy) && w.Priority < p.request.Priority && isLowEnough
}

// isBorrowing reports whether a node is past its quota in a contested slot.
func (p *preemption) isBorrowing(n *node) bool {
	return slices.ContainsFunc(p.cells, func(contested *cell) bool {
		c := n.cells[contested.slot]
		return c != nil && p.ledger.borrows(c, 0)
	})
}

func (p *preemption) fits(victims []candidate, mayBorrow bool) bool {
	for _, u := range p.wanted {
		c := p.queue.cells[u.slot]
		if !p.ledger.hasRoom(c, u.value) || !mayBorrow && p.ledger.borrows(c, u.value) {
			return false
		}
	}
	return p.attempt == nil || p.attempt.placeAll(p.ledger, victims)
}

// spareSome lets those victims stay that the later ones have made needless.
func (p *preemption) spareSome(victims []candidate, mayBorrow bool) []candidate {
	for i := len(victims) - 2; i >= 0; i-- {
		p.restore(victims[i])
		if rest := slices.Delete(slices.Clone(victims), i, i+1); p.fits(rest, mayBorrow) {
			victims = rest
		} else {
			p.evict(victims[i])
		}
	}
	return victims
}

// candidatesIn returns the workloads of a queue that hold a contested slot, and that a policy allows to be evicted.
func (p *preemption) candidatesIn(q *queue, policy string) (all []candidate) {
	if !isOn(policy) {
		return nil
	}
	r := p.request
	for _, w := range p.ledger.holders.At(q.id) {
		isNewerEqual := w.Priority == r.Priority && !r.Created.IsZero() && r.Created.Before(w.created)
		isAllowed := policy == anyWorkload || w.Priority < r.Priority || policy == lowerOrNewer && isNewerEqual
		if isAllowed && !w.planned && w.uses(p.cells) {
			all = append(all, candidate{Workload: w, queue: q})
		}
	}
	return all
}

// inCohorts returns the candidates in the other queues that borrow, going up one cohort at a time.
func (p *preemption) inCohorts() (all []candidate) {
	if !isOn(p.queue.Spec.Preemption.Reclaim) {
		return nil
	}
	left, entitled := slices.Clone(p.wanted), false
	for own := &p.queue.node; own.parent != nil; own = own.parent {
		fitsOwn := true
		for i, u := range left {
			c := own.cells[u.slot]
			fitsOwn = fitsOwn && !p.ledger.borrows(c, u.value)
			left[i].value = max(u.value-p.ledger.freeOfKept(c), 0)
		}
		entitled = entitled || fitsOwn
		for _, c := range p.borrowersIn(own.parent, own) {
			c.common, c.entitled = own.parent, entitled
			all = append(all, c)
		}
	}
	return all
}

func (p *preemption) borrowersIn(cohort, except *node) (all []candidate) {
	for _, child := range cohort.cohorts {
		if child != except && p.isBorrowing(child) {
			all = append(all, p.borrowersIn(child, nil)...)
		}
	}
	for _, q := range cohort.queues {
		if &q.node != except && p.isBorrowing(&q.node) {
			all = append(all, p.candidatesIn(q, p.queue.Spec.Preemption.Reclaim)...)
		}
	}
	return all
}

// compare puts first the candidate that loses least: one that is leaving already, one
// of another queue, one of lower priority, and then the one that was admitted last.
func (p *preemption) compare(a, b candidate) int {
	return cmp.Or(
		trueFirst(a.evicted, b.evicted),
		trueFirst(a.queue != p.queue, b.queue != p.queue),
		cmp.Compare(a.Priority, b.Priority),
		trueFirst(a.provisional, b.provisional),
		b.reserved.Compare(a.reserved),
		cmp.Compare(a.uid, b.uid),
		compareNames(a.Workload, b.Workload),
	)
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
