package simulate

import (
	"cmp"
	"slices"
	"sort"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/workload"
)

// QueueCapacity is [Trial.Capacity] for an object in a queue: the pods that are admitted now, and then have a node.
func (t *Trial) QueueCapacity(set int) (pods int, limitedBy string) {
	q := t.Queue
	written := &Trial{View: t.View, Object: q.Object, start: q.start}
	unit := workload.Group{Members: []workload.Member{{Set: set, Count: 1}}}
	if g := written.groupOf(set); g != nil {
		unit = *g
	}
	most := int(min(t.View.Fleet.Slots, placement.MaxPods))
	if size := written.queuedJobSize(); size > 0 {
		unit.Members[0].Count = size
		return written.scaled(unit, most/size+1).capacityAsAdmitted(set)
	}
	if q.Object.Queue.Unit != kueue.Whole {
		return written.scaled(unit, most).capacityAsAdmitted(set)
	}
	isRefused := func(n int) bool {
		l := written.scaled(unit, n+1).admitAll()
		return l == nil || l.refusal != nil || l.partial != nil
	}
	n := sort.Search(most, isRefused)
	_, limitedBy = written.scaled(unit, n+1).capacityAsAdmitted(set)
	// Fewer pods may get another flavor, whose nodes then decide.
	for n > 0 {
		scaled := written.scaled(unit, n)
		pods, limit := scaled.capacityAsAdmitted(set)
		wanted := scaled.Object.Sets[set].Count
		if pods >= wanted {
			return pods, limitedBy
		}
		n, limitedBy = pods/(wanted/n), limit
	}
	return 0, limitedBy
}

// scaled returns a fresh trial of the object with n of some unit of pods.
func (t *Trial) scaled(unit workload.Group, n int) *Trial {
	o := t.Object.With(t.View, func(s *prepare.Set) {
		if i := slices.Index(setsOf(unit), s.Index); i >= 0 {
			s.Count = n * unit.Members[i].Count
		}
	})
	return &Trial{View: t.View, Object: o, start: t.start}
}

// admitAll returns nil if Kueue takes no such pods.
func (t *Trial) admitAll() *line {
	q := new(Queueing)
	units := t.unitsOf(q)
	if q.Obstacle != nil {
		return nil
	}
	return t.admitNow(units, OwnPods(t.View, t.Object, t.start))
}

// capacityAsAdmitted adds up, flavor by flavor, the pods of a set that have both quota and a node.
func (t *Trial) capacityAsAdmitted(set int) (pods int, limitedBy string) {
	l := t.admitAll()
	if l == nil {
		return 0, ""
	}
	world := t.start.without(OwnPods(t.View, t.Object, t.start)).withoutVictims(l.victims)
	for _, b := range l.batches {
		tried := t.tryAssigned(b, world)
		s := tried.Object.Sets[set]
		room, limit := tried.Capacity(s)
		if room < s.Count {
			limitedBy = cmp.Or(limitedBy, limit)
		}
		pods += min(room, s.Count)
		world = tried.afterBatch(world)
	}
	if d := cmp.Or(l.refusal, l.partial); d != nil {
		limitedBy = cmp.Or(limitedBy, d.Limit())
	}
	return pods, limitedBy
}
