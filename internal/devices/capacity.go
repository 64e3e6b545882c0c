package devices

import (
	"fmt"
	"maps"
	"math"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Amounts are quantities by the name of a capacity. They are never changed in place.
type Amounts map[resourcev1.QualifiedName]resource.Quantity

type capacities = map[resourcev1.QualifiedName]resourcev1.DeviceCapacity

func sum(a, b resource.Quantity) resource.Quantity {
	total := a.DeepCopy()
	total.Add(b)
	return total
}

func (a Amounts) plus(b Amounts) Amounts {
	total := make(Amounts, len(b))
	maps.Copy(total, a)
	for name, amount := range b {
		total[name] = sum(total[name], amount)
	}
	return total
}

func (a Amounts) equal(b Amounts) bool { return maps.EqualFunc(a, b, resource.Quantity.Equal) }

// hasRoom reports whether a device can give some amounts on top of those consumed.
func hasRoom(device capacities, consumed, more Amounts) bool {
	for name, amount := range more {
		if total := sum(consumed[name], amount); total.Cmp(device[name].Value) > 0 {
			return false
		}
	}
	return true
}

// isExhausted reports whether one of a device's capacities is used up.
func isExhausted(device capacities, consumed Amounts) bool {
	for name, amount := range consumed {
		if c, ok := device[name]; ok && amount.Sign() > 0 && amount.Cmp(c.Value) >= 0 {
			return true
		}
	}
	return false
}

// costOf returns what a request takes of each capacity of a device, and whether
// the device could give that if nothing else were using it.
func costOf(device capacities, requested Amounts) (cost Amounts, ok bool, err error) {
	for name := range requested {
		if _, has := device[name]; !has {
			return nil, false, nil
		}
	}
	cost, ok = make(Amounts, len(device)), true
	for _, name := range slices.Sorted(maps.Keys(device)) {
		policy := valueOf(device[name].RequestPolicy)
		amount, isRequested := requested[name]
		switch {
		case isRequested:
			amount, err = roundUp(amount, policy)
		case policy.Default != nil:
			amount = *policy.Default
		default:
			amount = device[name].Value
		}
		if err != nil {
			return nil, false, fmt.Errorf("capacity %s: %w", name, err)
		}
		if amount.Sign() < 0 {
			return nil, false, fmt.Errorf("capacity %s: %s is negative", name, &amount)
		}
		cost[name] = amount
		ok = ok && allows(policy, amount)
	}
	return cost, ok && hasRoom(device, nil, cost), nil
}

// roundUp returns the least amount from the one requested on that a policy has a step or a value for.
func roundUp(amount resource.Quantity, policy resourcev1.CapacityRequestPolicy) (resource.Quantity, error) {
	r := policy.ValidRange
	switch {
	case r == nil || r.Min == nil:
		isEnough := func(v resource.Quantity) bool { return v.Cmp(amount) >= 0 }
		if i := slices.IndexFunc(policy.ValidValues, isEnough); i >= 0 {
			return policy.ValidValues[i], nil
		}
		return amount, nil
	case amount.Cmp(*r.Min) < 0:
		return *r.Min, nil
	case r.Step == nil || r.Step.Sign() <= 0:
		return amount, nil
	}
	short := shortOfStep(amount, r)
	if amount.CmpInt64(math.MaxInt64-short) > 0 {
		return amount, fmt.Errorf("%s is too large to round to a step of %s", &amount, r.Step)
	}
	return *resource.NewQuantity(amount.Value()+short, r.Step.Format), nil
}

// shortOfStep returns how far an amount is below the next step of a range. Kubernetes
// rounds each number up to a whole one first, unless DRAFractionalCapacityRange is on.
func shortOfStep(amount resource.Quantity, r *resourcev1.CapacityRequestPolicyRange) int64 {
	least, step := valueOf(r.Min), max(r.Step.Value(), 1)
	if past := (amount.Value() - least.Value()) % step; past > 0 {
		return step - past
	}
	return 0
}

// allows reports whether a policy lets a request have an amount.
func allows(policy resourcev1.CapacityRequestPolicy, amount resource.Quantity) bool {
	r := policy.ValidRange
	switch {
	case policy.Default != nil && amount.Equal(*policy.Default):
		return true
	case r == nil:
		return len(policy.ValidValues) == 0 || slices.ContainsFunc(policy.ValidValues, amount.Equal)
	case r.Max != nil && amount.Cmp(*r.Max) > 0:
		return false
	case r.Step == nil || r.Step.Sign() <= 0:
		return true
	}
	return shortOfStep(amount, r) == 0
}
