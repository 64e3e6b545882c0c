package accel

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Sharing says what one unit of a node's accelerator resource is.
type Sharing string

// The ways to offer a device.
const (
	Whole      Sharing = "whole"       // a device; also the answer where nothing says otherwise
	TimeSliced Sharing = "time-sliced" // a turn on a device, whose memory all users share
	MPS        Sharing = "mps"         // a share of a device with an equal part of its memory
	Virtual    Sharing = "vgpu"        // a part of a device that a hypervisor hands out
	Partition  Sharing = "partition"   // an AMD compute partition
	MIG        Sharing = "mig"         // a MIG slice; the node may offer whole devices too
	Unusable   Sharing = "unusable"    // nothing: the MIG layout is invalid
)

// finer returns the sharing that says more. Slices may be time-sliced in turn.
func finer(a, b Sharing) Sharing {
	order := [...]Sharing{Whole, TimeSliced, MPS, Virtual, Partition, MIG, Unusable}
	if slices.Index(order[:], b) > slices.Index(order[:], a) {
		return b
	}
	return a
}

// units is what a node says about splitting and sharing, before the model is known.
type units struct {
	sharing  Sharing
	slices   []string
	replicas int
	shared   bool // though perhaps no label says among how many
	allSplit bool // no whole device is left
	single   bool // NVIDIA's gpu.count and gpu.memory describe MIG slices
}

func (e *evidence) readUnits() units {
	u := units{sharing: Whole, slices: e.sliceNames(), replicas: min(e.hamiShares, maxUnits)}
	for i := range e.clues {
		cl := &e.clues[i]
		u.sharing = finer(u.sharing, cl.sharing)
		u.shared = u.shared || cl.shared || cl.sharing == TimeSliced || cl.sharing == MPS
		plainGFD := cl.key.Dialect == dialectGFD && !cl.key.pattern.wild
		u.single = u.single || plainGFD && (cl.sharing == MIG || cl.sharing == Unusable)
		if cl.key.Role == RoleReplicas {
			u.replicas = max(u.replicas, number(cl.value))
			u.allSplit = u.allSplit || plainGFD && cl.value == "0"
		}
	}
	for _, o := range e.offers {
		if o.units > 0 {
			u.sharing = finer(u.sharing, o.sharing)
			u.shared = u.shared || o.shared || o.sharing == TimeSliced
		}
	}
	if u.replicas > 1 {
		u.sharing, u.shared = finer(u.sharing, TimeSliced), true
	}
	if u.allSplit {
		u.sharing = finer(u.sharing, MIG)
	}
	return u
}

// sliceNames returns the node's MIG profiles or partition modes, sorted. A pod asks
// for a resource, so its name counts for more than a label's.
func (e *evidence) sliceNames() []string {
	labelled, offered := sets.New[string](), sets.New[string]()
	for _, cl := range e.clues {
		if cl.slice != "" {
			labelled.Insert(cl.slice)
		}
	}
	for _, o := range e.offers {
		if o.units > 0 && o.slice != "" {
			offered.Insert(o.slice)
		}
	}
	if len(offered) == 0 {
		return slices.Sorted(maps.Keys(labelled)) // nil if there are none
	}
	for _, s := range sets.List(labelled.Difference(offered)) {
		e.notef("the labels list %s slices, which the node does not offer", s)
	}
	return sets.List(offered)
}

// describesSlice reports whether a memory label is about less than a device.
func (u units) describesSlice(cl *clue) bool {
	return u.sharing == Virtual || u.single && cl.key.Dialect == dialectGFD
}

// split returns into how many parts a device must be cut for a label of memory or
// compute units to be true of it: 1 if it is whole, and 0 if no cut fits. AMD's
// label for the partition mode is off by default, so this may be the only sign.
func (cl *clue) split(r *row) int {
	fits := func(n int) bool {
		if cl.key.Role == roleComputeUnits {
			return number(cl.value)*n == r.ComputeUnits
		}
		return r.hasMemory(cl.mib*n) || n > 1 && r.hasMemory((cl.mib+1024)*n) // whole GiB, rounded down
	}
	if fits(1) {
		return 1
	}
	for _, l := range r.partitions() {
		if cl.key.Vendor == r.Vendor && fits(l.PerDevice) {
			return l.PerDevice
		}
	}
	return 0
}

// describeUnits fills in the sharing, count and memory. rows are the models that
// the devices may be.
func (e *evidence) describeUnits(d *Device, u units, rows []*row) {
	perDevice := 1 // slices, where count labels and resources count those; 0 if not known
	if u.sharing == Partition || u.sharing == MIG {
		perDevice = 0
		if len(u.slices) == 1 {
			perDevice = agreed(rows, func(r *row) int { return r.perDevice(u.slices[0]) })
		}
	} else if len(rows) == 1 {
		for i := range e.clues {
			if cl := &e.clues[i]; cl.key.Role == RoleMemory || cl.key.Role == roleComputeUnits {
				perDevice = max(perDevice, cl.split(rows[0]))
			}
		}
		for _, l := range rows[0].partitions() {
			if perDevice > 1 && l.PerDevice == perDevice {
				u.sharing, u.slices = Partition, []string{l.Name}
			}
		}
	}
	d.Count = e.count(&u, perDevice)
	d.MemoryMiB = e.unitMiB(u, rows, perDevice)
	d.Sharing, d.Slices = u.sharing, u.slices
	if u.replicas > 1 {
		d.Replicas = u.replicas
	}
}
