package accel

import (
	"cmp"
	"slices"
	"strings"
)

// count returns the number of physical devices. Where the node offers a multiple
// of it, that is the only sign of sharing, and count records it in u.
func (e *evidence) count(u *units, perDevice int) int {
	offered, whole, byProfile := e.offeredUnits()
	if whole != nil && u.allSplit && u.sharing == MIG {
		e.notef("every GPU is split into MIG slices, so the %d of %s are stale", whole.units, whole.name)
	}

	labelled := e.labelledCount(*u, perDevice)
	if labelled == 0 {
		switch {
		case u.sharing == Unusable || u.sharing == Virtual:
			return 0
		case byProfile || whole != nil && whole.units < offered: // devices need not be full, or alike
			return 0
		case offered == 0:
			return divide(e.counted(), perDevice)
		case u.shared:
			return divide(divide(offered, u.replicas), perDevice)
		case e.gpuOn: // HAMi may be multiplying them
			return 0
		}
		return divide(offered, perDevice)
	}

	if u.sharing == Whole && offered > labelled {
		if e.gpuOn && offered%labelled == 0 {
			u.sharing, u.replicas = TimeSliced, offered/labelled
		} else {
			e.notef("the node offers %d devices and its labels describe %d: the rest may be shares, or another model",
				offered, labelled)
		}
	}
	return labelled
}

// offeredUnits adds up the resources that count devices or slices. whole is the one
// that does not say which it counts, and byProfile that some count MIG profiles.
func (e *evidence) offeredUnits() (total int, whole *offer, byProfile bool) {
	for i, o := range e.offers {
		if o.units > 0 && (o.kind == Accelerator || o.kind == Slice && o.sharing != "") {
			total += o.units
			if o.kind == Accelerator {
				whole = &e.offers[i]
			}
			byProfile = byProfile || o.sharing == MIG
		}
	}
	return total, whole, byProfile
}

// labelledCount returns the number of devices that HAMi or a label gives, or 0.
func (e *evidence) labelledCount(u units, perDevice int) int {
	n := e.hamiDevices
	for i := range e.clues {
		if cl := &e.clues[i]; n == 0 && cl.key.Role == RoleCount {
			n = number(cl.value)
			if u.single && cl.key.Dialect == dialectGFD {
				n = divide(n, perDevice)
			}
		}
	}
	return n
}

// counted adds up the counters of the first model key that has any.
func (e *evidence) counted() int {
	var k *key
	n := 0
	for i := range e.clues {
		if cl := &e.clues[i]; cl.key.Role == RoleModel && cl.devices > 0 && (k == nil || k == cl.key) {
			k = cl.key
			n += cl.devices
		}
	}
	return n
}

func (e *evidence) unitMiB(u units, rows []*row, perDevice int) int {
	if u.sharing == Unusable {
		return 0
	}
	var device, slice, labeller int
	for i := range e.clues {
		switch cl := &e.clues[i]; {
		case cl.mib == 0:
		case cl.key.Role == RoleMemory && !u.describesSlice(cl):
			device = cmp.Or(device, cl.mib)
			if cl.key.Vendor != "" {
				labeller = cmp.Or(labeller, cl.mib)
			}
		case slice == 0 || cl.mib < slice:
			slice = cl.mib
		}
	}
	nominal := agreed(rows, func(r *row) int { return r.MemoryGiB << 10 })

	switch u.sharing {
	case Virtual:
		return slice
	case MIG:
		if slice == 0 {
			return smallestProfile(u.slices)
		}
		return slice
	case Partition:
		if labeller != 0 && labeller*100 < nominal*96 || perDevice == 0 {
			return labeller // AMD's label is of one partition
		}
		return nominal / perDevice
	case MPS:
		if u.replicas == 0 {
			return 0
		}
		return cmp.Or(device, nominal) / u.replicas
	}
	return cmp.Or(device, nominal)
}

// smallestProfile returns the least memory in names such as 1g.10gb.
func smallestProfile(profiles []string) int {
	least := 0
	for _, p := range profiles {
		for part := range strings.SplitSeq(p, ".") {
			digits, unit := cutDigits(part)
			if mib := number(digits) << 10; strings.HasPrefix(unit, "gb") && (least == 0 || mib < least) {
				least = mib
			}
		}
	}
	return least
}

// agreed returns the value that all rows have, or 0.
func agreed(rows []*row, value func(*row) int) int {
	if len(rows) == 0 || slices.ContainsFunc(rows, func(r *row) bool { return value(r) != value(rows[0]) }) {
		return 0
	}
	return value(rows[0])
}

// divide returns n/by, or 0 if that is not a whole number.
func divide(n, by int) int {
	if by <= 0 || n%by != 0 {
		return 0
	}
	return n / by
}
