package devices

import (
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	resourcev1beta2 "k8s.io/api/resource/v1beta2"
)

// A TaintRule adds a taint to the devices that it selects.
type TaintRule struct {
	devices *resourcev1beta2.DeviceTaintSelector // nil selects none
	taint   resourcev1.DeviceTaint
}

// ParseTaintRule reads a DeviceTaintRule, and keeps no pointer into it.
func ParseTaintRule(obj *resourcev1beta2.DeviceTaintRule) TaintRule {
	t := obj.Spec.Taint
	return TaintRule{
		devices: obj.Spec.DeviceSelector.DeepCopy(),
		taint:   resourcev1.DeviceTaint{Key: t.Key, Value: t.Value, Effect: resourcev1.DeviceTaintEffect(t.Effect)},
	}
}

func (r TaintRule) selects(pool PoolID, device string) bool {
	allows := func(wanted *string, name string) bool { return wanted == nil || *wanted == name }
	s := r.devices
	return s != nil && allows(s.Driver, pool.Driver) && allows(s.Pool, pool.Name) && allows(s.Device, device)
}

// excludes reports whether a taint keeps its device from a request with these tolerations.
func excludes(t resourcev1.DeviceTaint, tolerations []resourcev1.DeviceToleration) bool {
	if t.Effect != resourcev1.DeviceTaintEffectNoSchedule && t.Effect != resourcev1.DeviceTaintEffectNoExecute {
		return false
	}
	return !slices.ContainsFunc(tolerations, func(by resourcev1.DeviceToleration) bool { return tolerates(by, t) })
}

func tolerates(by resourcev1.DeviceToleration, t resourcev1.DeviceTaint) bool {
	switch {
	case by.Effect != "" && by.Effect != t.Effect, by.Key != "" && by.Key != t.Key:
		return false
	case by.Operator == "" || by.Operator == resourcev1.DeviceTolerationOpEqual:
		return by.Value == t.Value
	}
	return by.Operator == resourcev1.DeviceTolerationOpExists
}
