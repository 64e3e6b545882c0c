package conformance

import (
	"testing"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"
	configv1 "k8s.io/kube-scheduler/config/v1"
)

type exactRequest = resourcev1.ExactDeviceRequest

// distortions each hide one feature from placement.
var distortions = map[string]func(runtime.Object){
	"class selectors":   inEach(func(c *resourcev1.DeviceClass) { c.Spec.Selectors = nil }),
	"extended resource": inEach(func(c *resourcev1.DeviceClass) { c.Spec.ExtendedResourceName = nil }),
	"age of a class":    inEach(func(c *resourcev1.DeviceClass) { c.CreationTimestamp.Reset() }),
	"taint rules":       inEach(func(r *resourcev1.DeviceTaintRule) { r.Spec.DeviceSelector = nil }),
	"allocations":       inEach(func(c *resourcev1.ResourceClaim) { c.Status.Allocation = nil }),
	"generations":       inEach(func(s *resourcev1.ResourceSlice) { s.Spec.Pool.Generation = 1 }),
	"network reach": inEach(func(s *resourcev1.ResourceSlice) {
		if s.Spec.NodeSelector != nil {
			s.Spec.NodeSelector, s.Spec.AllNodes = nil, new(true)
		}
	}),

	"taints":      inDevice(func(d *resourcev1.Device) { d.Taints = nil }),
	"counters":    inDevice(func(d *resourcev1.Device) { d.ConsumesCounters = nil }),
	"sharing":     inDevice(func(d *resourcev1.Device) { d.AllowMultipleAllocations = nil }),
	"bindsToNode": inDevice(func(d *resourcev1.Device) { d.BindsToNode = nil }),
	"request policies": inDevice(func(d *resourcev1.Device) {
		for name, c := range d.Capacity {
			d.Capacity[name] = resourcev1.DeviceCapacity{Value: c.Value}
		}
	}),

	"selectors":         inRequest(func(r *exactRequest) { r.Selectors = nil }),
	"All":               inRequest(func(r *exactRequest) { r.AllocationMode = "" }),
	"admin access":      inRequest(func(r *exactRequest) { r.AdminAccess = nil }),
	"tolerations":       inRequest(func(r *exactRequest) { r.Tolerations = nil }),
	"capacity requests": inRequest(func(r *exactRequest) { r.Capacity = nil }),
	"constraints":       inEach(func(t *resourcev1.ResourceClaimTemplate) { t.Spec.Spec.Devices.Constraints = nil }),
	"later alternatives": inEach(func(t *resourcev1.ResourceClaimTemplate) {
		for i, r := range t.Spec.Spec.Devices.Requests {
			t.Spec.Spec.Devices.Requests[i].FirstAvailable = r.FirstAvailable[:min(len(r.FirstAvailable), 1)]
		}
	}),
}

func inEach[T runtime.Object](change func(T)) func(runtime.Object) {
	return func(obj runtime.Object) {
		if obj, ok := obj.(T); ok {
			change(obj)
		}
	}
}

func inDevice(change func(*resourcev1.Device)) func(runtime.Object) {
	return inEach(func(slice *resourcev1.ResourceSlice) {
		for i := range slice.Spec.Devices {
			change(&slice.Spec.Devices[i])
		}
	})
}

func inRequest(change func(*exactRequest)) func(runtime.Object) {
	return inEach(func(template *resourcev1.ResourceClaimTemplate) {
		for _, r := range template.Spec.Spec.Devices.Requests {
			if r.Exactly != nil {
				change(r.Exactly)
			}
		}
	})
}

func TestComparisonMissesNoDeviceFeature(t *testing.T) {
	caught := func(t *testing.T, plugins *configv1.Plugins, distort func(runtime.Object)) {
		c := newDeviceComparison(t, configv1.KubeSchedulerProfile{Plugins: plugins})
		c.distort = distort
		for i := range *devicePods / queriesPerCluster {
			if c.run(drawDeviceTrial(*firstSeed+i)) != nil {
				return
			}
		}
		t.Error("the answers were the same without it")
	}
	for name, distort := range distortions {
		t.Run(name, func(t *testing.T) { caught(t, nil, distort) })
	}
	t.Run("score", func(t *testing.T) {
		without := configv1.PluginSet{Disabled: []configv1.Plugin{{Name: "DynamicResources"}}}
		caught(t, &configv1.Plugins{Score: without}, nil)
	})
}
