package devices

import (
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/selector"
)

// An Allocation is the devices that a claim has. It is immutable.
type Allocation struct {
	Holds []Hold
	Nodes selector.Terms // from which they can be used; nil for all
	Score int            // for the alternatives that were chosen
}

// ParseAllocation reads the allocation of a claim with a spec, and keeps no pointer into it.
func ParseAllocation(result *resourcev1.AllocationResult, spec Spec) (Allocation, *field.Error) {
	nodes, err := selector.ParseTerms(result.NodeSelector)
	if err != nil {
		return Allocation{}, selector.Within(err, "nodeSelector")
	}
	a := Allocation{Nodes: nodes, Holds: make([]Hold, 0, len(result.Devices.Results))}
	var alternatives []string
	for _, r := range result.Devices.Results {
		if strings.Contains(r.Request, "/") {
			alternatives = append(alternatives, r.Request)
		}
		if valueOf(r.AdminAccess) {
			continue
		}
		h := Hold{ID: ID{PoolID{r.Driver, r.Pool}, r.Device}, Shared: r.ShareID != nil}
		if h.Shared && len(r.ConsumedCapacity) > 0 {
			h.Consumed = Amounts{}.plus(r.ConsumedCapacity)
		}
		a.Holds = append(a.Holds, h)
	}
	if alternatives != nil {
		a.Score = spec.scoreOf(alternatives)
	}
	return a, nil
}

func (s Spec) scoreOf(chosen []string) (score int) {
	for _, r := range s.Decode().Requests {
		for i, alternative := range r.FirstAvailable {
			if slices.Contains(chosen, r.Name+"/"+alternative.Name) {
				score += scoreOf(i)
			}
		}
	}
	return score
}

// A Binding says how far a claim's devices are with the conditions that pods wait for.
type Binding byte

// The states of binding, from best to worst.
const (
	Ready Binding = iota
	Waiting
	BindingFailed
)

// BindingOf returns the state of an allocated claim.
func BindingOf(status *resourcev1.ResourceClaimStatus) Binding {
	for _, r := range status.Allocation.Devices.Results {
		if len(r.BindingConditions) == 0 {
			continue
		}
		i := slices.IndexFunc(status.Devices, func(d resourcev1.AllocatedDeviceStatus) bool {
			return d.Driver == r.Driver && d.Pool == r.Pool && d.Device == r.Device
		})
		if i < 0 {
			return Waiting
		}
		isTrue := func(condition string) bool {
			return meta.IsStatusConditionTrue(status.Devices[i].Conditions, condition)
		}
		if slices.ContainsFunc(r.BindingFailureConditions, isTrue) {
			return BindingFailed
		}
		if slices.ContainsFunc(r.BindingConditions, func(condition string) bool { return !isTrue(condition) }) {
			return Waiting
		}
	}
	return Ready
}
