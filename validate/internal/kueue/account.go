package kueue

import (
	"math"
	"slices"

	"github.com/hwfit/hwfit/internal/cow"
)

// An account is the Workloads that hold quota in one ClusterQueue. A change makes a new one.
type account struct{ workloads cow.Map[Ref, *Workload] }

// putWorkload sets a Workload, or with nil deletes it, and keeps the accounts in step.
func (s *Store) putWorkload(ref Ref, w *Workload) {
	enter := func(queue string, w *Workload) {
		var changed account
		if old := s.accounts.At(queue); old != nil {
			changed = *old
		}
		put(s, &changed.workloads, ref, w)
		if changed.workloads.Len() == 0 {
			put(s, &s.accounts, queue, nil)
		} else {
			put(s, &s.accounts, queue, &changed)
		}
	}
	if old := s.workloads.At(ref); old != nil {
		enter(old.clusterQueue, nil)
	}
	if w != nil {
		enter(w.clusterQueue, w)
	}
	put(s, &s.workloads, ref, w)
}

// workloadsIn returns those of a ClusterQueue, or for no name those that wait, in any order.
func (q *Queues) workloadsIn(queue string) (all []*Workload) {
	if a := q.accounts.At(queue); a != nil {
		for _, w := range a.workloads.All() {
			all = append(all, w)
		}
	}
	return all
}

// Waiting returns the cluster's Workloads that have no quota, in their turns.
func (q *Queues) Waiting() []*Workload {
	all := q.workloadsIn("")
	slices.SortFunc(all, compareTurns)
	return all
}

// InChecks returns the cluster's Workloads that have their quota and wait for admission checks, in their turns.
func (q *Queues) InChecks() (all []*Workload) {
	for queue := range q.accounts.All() {
		all = append(all, q.workloadsIn(queue)...)
	}
	all = slices.DeleteFunc(all, func(w *Workload) bool { return len(w.Unpassed) == 0 })
	slices.SortFunc(all, compareTurns)
	return all
}

// reported yields what a ClusterQueue's status says that it has reserved.
func (q *clusterQueue) reported(yield func(use) bool) {
	for _, flavor := range slices.Concat(q.Status.Reserved, q.Status.Admitted) {
		for _, r := range flavor.Resources {
			if !yield(use{slot{flavor.Name, r.Name}, valueOf(r.Name, r.Total)}) {
				return
			}
		}
	}
}

// slotsInUse returns those of a ClusterQueue, with repeats. Its spec may have lost some of them since.
func (q *Queues) slotsInUse(queue string) (all []slot) {
	for _, w := range q.workloadsIn(queue) {
		for _, u := range w.usage {
			all = append(all, u.slot)
		}
	}
	for u := range q.clusterQueues.At(queue).reported {
		all = append(all, u.slot)
	}
	return all
}

func (q *Queues) newLedger() *Ledger {
	opened := q.openAccounts()
	q.opened.Store(opened)
	l := opened.Clone()
	for _, w := range q.Waiting() {
		l.settle(w)
	}
	l.changes = nil
	return l
}

// openAccounts returns the ledger of the workloads that hold quota. It goes on from
// the last one with the same tree, so that it only visits the queues whose usage has changed.
func (q *Queues) openAccounts() *Ledger {
	l, changed := q.reopen()
	if l == nil {
		l = &Ledger{tree: q.newTree(), owner: new(cow.Owner)}
		changed = l.ordered
	}
	for _, in := range changed {
		l.openAccount(in)
	}
	return l
}

// reopen returns a copy of the last ledger and its queues that have changed, or nil if its tree does not serve.
func (q *Queues) reopen() (l *Ledger, changed []*queue) {
	last := q.opened.Load()
	if last == nil {
		return nil, nil
	}
	for _, in := range last.ordered {
		name := in.name
		if q.accounts.At(name) == last.accounts.At(name) && q.clusterQueues.At(name) == last.clusterQueues.At(name) {
			continue
		}
		if slices.ContainsFunc(q.slotsInUse(name), func(s slot) bool { return in.cells[s] == nil }) {
			return nil, nil
		}
		changed = append(changed, in)
	}
	l = last.Clone()
	l.tree = new(*last.tree)
	l.Queues = q
	return l, changed
}

// openAccount has a queue charged with just its Workloads, and with what its status has beyond them.
func (l *Ledger) openAccount(q *queue) {
	holders := l.workloadsIn(q.name)
	slices.SortFunc(holders, compareNames)
	var total, unlisted usage
	for _, w := range holders {
		for _, u := range w.usage {
			total = total.plus(u.slot, u.value)
		}
	}
	for u := range l.clusterQueues.At(q.name).reported {
		if more := u.value - total.get(u.slot); more > 0 {
			total, unlisted = total.plus(u.slot, more), unlisted.plus(u.slot, more)
		}
	}
	for _, c := range q.cells {
		l.charge(c, total.get(c.slot)-l.used.At(c.id))
	}
	*l.holders.Edit(l.owner, q.id), *l.unlisted.Edit(l.owner, q.id) = holders, unlisted
}

// unlistedHead stands for the workloads that wait in a queue whose status alone shows them.
var unlistedHead = &Workload{Ref: Ref{Kind: "the pendingWorkloads", Name: "of its status"}, Priority: math.MaxInt32}

// headOf returns the first workload that waits in a queue, or nil.
func (l *Ledger) headOf(q *queue) *Workload {
	switch waiting := l.waiting.At(q.id); {
	case !l.isEmptied && l.workloads.Len() == 0 && l.clusterQueues.At(q.name).Status.Pending > 0:
		return unlistedHead
	case len(waiting) > 0:
		return waiting[0]
	}
	return nil
}

// settle admits a Workload that waits if there is room for it, as Kueue will have done before the next one comes.
func (l *Ledger) settle(w *Workload) {
	q := l.queueOf(w.Namespace, w.Queue)
	if q == nil {
		return
	}
	var d Decision
	if r := l.requestOf(w, q); r != nil {
		d = l.Decide(r, nil)
	}
	switch {
	case d.Admitted && len(d.victims) == 0:
		admitted := *w
		admitted.provisional, admitted.usage = true, d.usage()
		l.hold(q, &admitted)
	case len(d.Obstacles) == 0:
		waiting := l.waiting.Edit(l.owner, q.id)
		*waiting = append(*waiting, w)
	}
}
