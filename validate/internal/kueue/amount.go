package kueue

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

// unlimited is the largest amount. A few of them can be added without overflow.
const unlimited = 1 << 60

// An amount is so much of a resource as Kueue counts it: millicores, and whole units of all else.
type amount struct {
	name  corev1.ResourceName
	value int64
}

// amounts have one entry for each resource. An entry of 0 counts as a request.
type amounts []amount

func (all amounts) index(name corev1.ResourceName) int {
	return slices.IndexFunc(all, func(a amount) bool { return a.name == name })
}

func (all amounts) has(name corev1.ResourceName) bool { return all.index(name) >= 0 }

func (all amounts) get(name corev1.ResourceName) int64 {
	if i := all.index(name); i >= 0 {
		return all[i].value
	}
	return 0
}

// plus may change all, as append does.
func (all amounts) plus(name corev1.ResourceName, value int64) amounts {
	i := all.index(name)
	if i < 0 {
		return append(all, amount{name, value})
	}
	all[i].value = add(all[i].value, value)
	return all
}

func add(a, b int64) int64 { return min(a+b, unlimited) }

func times(value int64, n int) int64 { return min(quantity.Mul(value, int64(n)), unlimited) }

// valueOf takes a negative quantity for 0.
func valueOf(name corev1.ResourceName, q resource.Quantity) int64 {
	if name == corev1.ResourceCPU {
		return min(max(quantity.Saturated(q), 0), unlimited)
	}
	units, err := quantity.Units(q)
	if err != nil && q.Sign() > 0 {
		return unlimited
	}
	return min(units, unlimited)
}

func fromMilli(name corev1.ResourceName, milli int64) int64 {
	if name != corev1.ResourceCPU && milli > 0 {
		return (milli-1)/1000 + 1
	}
	return min(milli, unlimited)
}

func amountsOf(list resources.List) amounts {
	all := make(amounts, len(list))
	for i, a := range list {
		all[i] = amount{a.Name, fromMilli(a.Name, a.Milli)}
	}
	return all
}

func quantityOf(name corev1.ResourceName, value int64) *resource.Quantity {
	if name == corev1.ResourceCPU {
		return resource.NewMilliQuantity(value, resource.DecimalSI)
	}
	return resource.NewQuantity(value, resources.Format(name))
}

// A slot is one resource of one flavor.
type slot struct {
	flavor   string
	resource corev1.ResourceName
}

// A use is quota that a workload holds or asks for.
type use struct {
	slot
	value int64
}

type usage []use

func (all usage) get(s slot) int64 {
	for _, u := range all {
		if u.slot == s {
			return u.value
		}
	}
	return 0
}

// plus may change all, as append does.
func (all usage) plus(s slot, value int64) usage {
	for i := range all {
		if all[i].slot == s {
			all[i].value = add(all[i].value, value)
			return all
		}
	}
	return append(all, use{s, value})
}
