package kueue

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A share is how much a node borrows, as a part of what could be lent, in the resource where that is largest.
type share struct {
	ratio, weight float64
	borrows       bool
}

// compare takes a node that borrows with a weight of 0 to be above all that have a weight.
func (s share) compare(other share) int {
	isBoundless := func(s share) bool { return s.weight == 0 && s.ratio > 0 }
	weighted := func(s share) float64 {
		if s.weight == 0 {
			return s.ratio
		}
		return s.ratio / s.weight
	}
	return cmp.Or(trueFirst(isBoundless(other), isBoundless(s)), cmp.Compare(weighted(s), weighted(other)))
}

func (l *Ledger) shareOf(n *node) share {
	s := share{weight: n.weight}
	var borrowed amounts
	for _, c := range n.cells {
		if more := l.used.At(c.id) - c.subtree; more > 0 && n.parent != nil && c.isListed {
			borrowed = borrowed.plus(c.resource, more)
			s.borrows = true
		}
	}
	for _, b := range borrowed {
		if lendable := n.parent.lendable(b.name); lendable > 0 {
			s.ratio = max(s.ratio, float64(b.value)*1000/float64(lendable))
		}
	}
	return s
}

// lendable returns the most that a cohort could use of a resource, in all flavors.
func (n *node) lendable(name corev1.ResourceName) (total int64) {
	for s := range n.root().cells {
		if s.resource != name {
			continue
		}
		holder := n
		for holder.cells[s] == nil {
			holder = holder.parent
		}
		total = add(total, holder.cells[s].most)
	}
	return total
}

// A fairSearch takes victims from whichever queue has the largest share. Its ledger has the request charged.
type fairSearch struct {
	*preemption
	left    map[*queue][]candidate // in order
	victims []candidate
	passed  []candidate // those that the first strategy does not allow
}

const byFinalShare = "LessThanOrEqualToFinalShare"

func (p *preemption) byFairShares() []candidate {
	strategies := p.ledger.settings().FairSharing.Strategies
	if len(strategies) == 0 {
		strategies = []string{byFinalShare, "LessThanInitialShare"}
	}
	s := &fairSearch{preemption: p}
	s.lineUp(append(p.candidatesIn(p.queue, p.queue.Spec.Preemption.WithinQueue), p.allBorrowers(p.queue.root())...))
	p.ledger.chargeAll(p.queue, p.wanted, 1)
	found := s.first(strategies[0] == byFinalShare) || len(strategies) > 1 && s.second()
	p.ledger.chargeAll(p.queue, p.wanted, -1)
	if !found {
		return nil
	}
	return p.spareSome(s.victims, true)
}

func (p *preemption) allBorrowers(cohort *node) (all []candidate) {
	for _, child := range cohort.cohorts {
		all = append(all, p.allBorrowers(child)...)
	}
	for _, q := range cohort.queues {
		if q != p.queue && p.isBorrowing(&q.node) {
			all = append(all, p.candidatesIn(q, p.queue.Spec.Preemption.Reclaim)...)
		}
	}
	return all
}

func (s *fairSearch) lineUp(candidates []candidate) {
	slices.SortFunc(candidates, s.compare)
	s.left = map[*queue][]candidate{}
	for _, c := range candidates {
		s.left[c.queue] = append(s.left[c.queue], c)
	}
}

func (s *fairSearch) pop(q *queue) candidate {
	head := s.left[q][0]
	s.left[q] = s.left[q][1:]
	return head
}

// take evicts a candidate, and reports whether the request then fits.
func (s *fairSearch) take(c candidate) bool {
	s.evict(c)
	s.victims = append(s.victims, c)
	s.ledger.chargeAll(s.queue, s.wanted, -1)
	defer s.ledger.chargeAll(s.queue, s.wanted, 1)
	return s.fits(s.victims, true)
}

// first applies the first strategy. A queue that stays within its own quota needs none.
func (s *fairSearch) first(byFinal bool) bool {
	isWithinQuota := !s.isBorrowing(&s.queue.node)
	for q := s.nextQueue(); q != nil; q = s.nextQueue() {
		c := s.pop(q)
		if q != s.queue && !isWithinQuota && !s.isFair(c, byFinal) {
			s.passed = append(s.passed, c)
		} else if s.take(c) {
			return true
		}
	}
	return false
}

// second takes at most one of the passed candidates from each queue.
func (s *fairSearch) second() bool {
	s.lineUp(s.passed)
	for q := s.nextQueue(); q != nil; q = s.nextQueue() {
		if c := s.pop(q); s.isFair(c, false) && s.take(c) {
			return true
		}
		delete(s.left, q)
	}
	return false
}

// isFair compares the two sides of the lowest cohort above both queues. The
// request's must not end above the other's final share, or else must end below its present one.
func (s *fairSearch) isFair(c candidate, byFinal bool) bool {
	other := &c.queue.node
	for s.ownChildOf(other.parent) == nil {
		other = other.parent
	}
	own := s.ledger.shareOf(s.ownChildOf(other.parent))
	if !byFinal {
		return own.compare(s.ledger.shareOf(other)) < 0
	}
	s.evict(c)
	defer s.restore(c)
	return own.compare(s.ledger.shareOf(other)) <= 0
}

// ownChildOf returns the child of a cohort that leads to the request's queue, or nil.
func (s *fairSearch) ownChildOf(cohort *node) *node {
	n := &s.queue.node
	for n != nil && n.parent != cohort {
		n = n.parent
	}
	return n
}

// nextQueue returns the queue that gives up the next victim, or nil.
func (s *fairSearch) nextQueue() *queue {
	if s.queue.parent != nil {
		return s.largestIn(s.queue.root())
	}
	if len(s.left[s.queue]) > 0 {
		return s.queue
	}
	return nil
}

// largestIn goes down by the largest share. A cohort goes before a queue with the same.
func (s *fairSearch) largestIn(cohort *node) (found *queue) {
	var largest share
	for _, q := range cohort.queues {
		if len(s.left[q]) == 0 {
			continue
		}
		own := s.ledger.shareOf(&q.node)
		if !own.borrows && q != s.queue {
			continue
		}
		if found == nil || cmp.Or(own.compare(largest), s.compare(s.left[found][0], s.left[q][0])) > 0 {
			found, largest = q, own
		}
	}
	for _, child := range cohort.cohorts {
		own := s.ledger.shareOf(child)
		mayLose := own.borrows || s.ownChildOf(cohort) == child
		if !mayLose || found != nil && own.compare(largest) < 0 {
			continue
		}
		if q := s.largestIn(child); q != nil {
			found, largest = q, own
		}
	}
	return found
}
