package placement

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

// An amount is in the scheduler's units: thousandths of a CPU, and whole units
// of everything else.
type amount struct {
	name  corev1.ResourceName
	value int64
}

func quantityOf(name corev1.ResourceName, value int64) resource.Quantity {
	if name == corev1.ResourceCPU {
		return *resource.NewMilliQuantity(value, resource.DecimalSI)
	}
	return *resource.NewQuantity(value, resources.Format(name))
}

// A demand is what a pod takes from its node, besides one of its pod slots.
type demand struct {
	cpu, memory             int64
	rankedCPU, rankedMemory int64
	others                  []amount // by name, none of them zero
}

const maxDemand = 1 << 53

var containersPath = field.NewPath("spec", "containers")

// demandOf adds up a new pod or, given its status, a running one.
func demandOf(spec *corev1.PodSpec, status *corev1.PodStatus) (d demand, err error) {
	var buf [8]resources.Amount
	total, err := resources.Scheduled(buf[:], spec, status)
	if err != nil {
		return d, err
	}
	for _, a := range total {
		value := a.Milli
		if a.Name != corev1.ResourceCPU && a.Name != resources.RankedCPU && value > 0 {
			value = (value-1)/1000 + 1
		}
		switch a.Name {
		case resources.RankedCPU:
			d.rankedCPU = value
			continue
		case resources.RankedMemory:
			d.rankedMemory = value
			continue
		case corev1.ResourceCPU:
			d.cpu = value
		case corev1.ResourceMemory:
			d.memory = value
		default:
			if !isCounted(a.Name) {
				const detail = "a resource must be a standard one or have a domain, as in nvidia.com/gpu"
				return d, field.Invalid(containersPath, a.Name, detail)
			}
			if value > 0 {
				d.others = append(d.others, amount{a.Name, value})
			}
		}
		if value > maxDemand {
			return d, field.Invalid(containersPath, a.Name, "the pod's total of this resource is too large")
		}
	}
	slices.SortFunc(d.others, func(a, b amount) int { return cmp.Compare(a.name, b.name) })
	return d, nil
}

// isCounted reports whether the scheduler counts a resource other than CPU and memory.
func isCounted(name corev1.ResourceName) bool {
	return resources.IsExtended(name) || name == corev1.ResourceEphemeralStorage || resources.IsHugePages(name) ||
		strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix) ||
		strings.HasPrefix(string(name), corev1.ResourceAttachableVolumesPrefix)
}

// all yields what the pod needs some of, the scarcest first.
func (d *demand) all() iter.Seq[amount] {
	return func(yield func(amount) bool) {
		for _, a := range d.others {
			if !yield(a) {
				return
			}
		}
		usual := [...]amount{{corev1.ResourceCPU, d.cpu}, {corev1.ResourceMemory, d.memory}, {corev1.ResourcePods, 1}}
		for _, a := range usual {
			if a.value > 0 && !yield(a) {
				return
			}
		}
	}
}

func (d *demand) of(name corev1.ResourceName) int64 {
	for a := range d.all() {
		if a.name == name {
			return a.value
		}
	}
	return 0
}

// allocatableOf returns what a node offers, which by default is its capacity.
func allocatableOf(obj *corev1.Node) ([]amount, error) {
	list, from := obj.Status.Allocatable, "allocatable"
	if list == nil {
		list, from = obj.Status.Capacity, "capacity"
	}
	offered := make([]amount, 0, len(list))
	for name, q := range list {
		convert := quantity.Units
		if name == corev1.ResourceCPU {
			convert = quantity.Milli
		}
		value, err := convert(q)
		if err != nil {
			path := field.NewPath("status", from).Key(string(name))
			return nil, field.Invalid(path, quantity.Describe(q), err.Error())
		}
		offered = append(offered, amount{name, value})
	}
	return offered, nil
}
