package kueue

import (
	"slices"

	"github.com/hwfit/hwfit/internal/cow"
)

// A Ledger is the quota that is in use, who holds it, and who waits. One
// that has been handed on is never changed: what changes one is for a fresh clone.
type Ledger struct {
	*tree
	owner   *cow.Owner
	used    cow.Vec[int64]       // by cell
	holders cow.Vec[[]*Workload] // by queue
	waiting cow.Vec[[]*Workload] // by queue, in turn
	// unlisted is, by queue, the usage that its status has beyond that of the Workloads which were supplied.
	unlisted  cow.Vec[usage]
	isEmptied bool    // see [Ledger.Empty]
	changes   *change // since the cluster's own state, the last first
}

// A change is what [Ledger.With] does again.
type change struct {
	before *change
	queue  string
	apply  func(*Ledger, *queue)
}

// queueOf returns the ClusterQueue behind a LocalQueue, or nil.
func (t *tree) queueOf(namespace, name string) *queue {
	if local := t.localQueues.At(Ref{"LocalQueue", namespace, name}); local != nil {
		return t.queues[local.Spec.ClusterQueue]
	}
	return nil
}

// Clone returns a copy, in constant time.
func (l *Ledger) Clone() *Ledger {
	clone := *l
	clone.owner = new(cow.Owner)
	return &clone
}

// Empty returns the ledger once every workload has left.
func (l *Ledger) Empty() *Ledger {
	return &Ledger{tree: l.tree, owner: new(cow.Owner), isEmptied: true}
}

// With returns the ledger as it would be after an edit of Kueue's objects.
func (l *Ledger) With(e Edit) *Ledger {
	store := l.Edit()
	e.apply(store)
	next := store.Queues().Ledger().Clone()
	var changes []*change
	for c := l.changes; c != nil; c = c.before {
		changes = append(changes, c)
	}
	for _, c := range slices.Backward(changes) {
		if q := next.queues[c.queue]; q != nil {
			next.change(q, c.apply)
		}
	}
	return next
}

func (l *Ledger) change(q *queue, apply func(*Ledger, *queue)) {
	apply(l, q)
	l.changes = &change{l.changes, q.name, apply}
}

func (l *Ledger) hold(q *queue, w *Workload) {
	l.change(q, func(l *Ledger, q *queue) {
		*l.holders.Edit(l.owner, q.id) = append(slices.Clip(l.holders.At(q.id)), w)
		l.chargeAll(q, w.usage, 1)
	})
}

// wait puts a workload behind those of its priority.
func (l *Ledger) wait(q *queue, w *Workload) {
	l.change(q, func(l *Ledger, q *queue) {
		waiting := l.waiting.At(q.id)
		turn := slices.IndexFunc(waiting, func(other *Workload) bool { return other.Priority < w.Priority })
		if turn < 0 {
			turn = len(waiting)
		}
		*l.waiting.Edit(l.owner, q.id) = slices.Insert(slices.Clip(waiting), turn, w)
	})
}

// remove takes out the workloads that pass a test, whether they hold quota or wait.
func (l *Ledger) remove(q *queue, goes func(*Workload) bool) {
	l.change(q, func(l *Ledger, q *queue) {
		for _, w := range l.holders.At(q.id) {
			if goes(w) {
				l.chargeAll(q, w.usage, -1)
			}
		}
		for _, list := range []*[]*Workload{l.holders.Edit(l.owner, q.id), l.waiting.Edit(l.owner, q.id)} {
			*list = slices.DeleteFunc(slices.Clone(*list), goes)
		}
	})
}

func (l *Ledger) evict(victims []candidate) {
	for _, v := range victims {
		l.remove(v.queue, func(other *Workload) bool { return other.Ref == v.Ref })
	}
}

// chargeAll adds some usage to a queue, or with a sign of -1 takes it away.
func (l *Ledger) chargeAll(q *queue, all usage, sign int64) {
	for _, u := range all {
		l.charge(q.cells[u.slot], sign*u.value)
	}
}

// charge changes the usage of a cell. What it uses beyond the part that it keeps counts for its parent too.
func (l *Ledger) charge(c *cell, delta int64) {
	for ; c != nil && delta != 0; c = c.parent {
		used := l.used.Edit(l.owner, c.id)
		before := *used
		*used = max(add(before, delta), 0)
		delta = max(*used-c.kept, 0) - max(before-c.kept, 0)
	}
}

// free returns how much more a cell can use. It is negative if quota was lowered below the usage.
func (l *Ledger) free(c *cell) int64 {
	used := l.used.At(c.id)
	if c.parent == nil {
		return c.subtree - used
	}
	fromParent := c.subtree - max(used, c.kept) + c.borrowingLimit
	return l.freeOfKept(c) + min(l.free(c.parent), fromParent)
}

func (l *Ledger) freeOfKept(c *cell) int64 { return max(c.kept-l.used.At(c.id), 0) }

func (l *Ledger) hasRoom(c *cell, value int64) bool { return value <= max(l.free(c), 0) }

// borrows reports whether a cell would use more than its subtree has.
func (l *Ledger) borrows(c *cell, more int64) bool { return l.used.At(c.id)+more > c.subtree }

// borrowing returns the height of the lowest subtree that has room for more in a
// queue's cell, which is 0 for the queue itself, and whether that subtree is below the root.
func (l *Ledger) borrowing(c *cell, more int64) (height int, belowRoot bool) {
	for ; c.parent != nil && l.borrows(c, more); c = c.parent {
		more -= l.freeOfKept(c)
	}
	return c.node.height, c.parent != nil
}
