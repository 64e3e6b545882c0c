package accel_test

import (
	"slices"
	"strings"
	"testing"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/dra"
)

// A selector must take exactly the whole devices that are identified as a model which meets the need.
func TestDeviceRequestSelectsTheModelsOfTheNeed(t *testing.T) {
	catalog := accel.Default()
	needs := []accel.Need{
		{Vendor: accel.NVIDIA, MinMemory: "80Gi"},
		{MinArchitecture: "cdna3"},
		{MinArchitecture: "kepler"},
	}
	for _, m := range catalog.Models() {
		if m.Vendor == accel.NVIDIA || m.Vendor == accel.AMD {
			needs = append(needs, accel.Need{Models: []string{m.ID}})
		}
	}
	for _, need := range needs {
		request, errs := catalog.DeviceRequest(need, nil)
		if len(errs) > 0 {
			t.Fatalf("%v: %v", need, errs)
		}
		selector, err := dra.Compile(request.Selectors[0].CEL.Expression)
		if err != nil {
			t.Fatalf("%v: %v", need, err)
		}
		selection, _ := catalog.Select(need, nil)
		for _, m := range catalog.Models() {
			checkSelector(t, selector, request.DeviceClassName, m, slices.Contains(selection.Models, m.ID))
		}
		if ok, err := selector.Matches(request.DeviceClassName, new(resourcev1.Device)); ok || err != nil {
			t.Errorf("%v, on a device with no attributes: %v, %v", need, ok, err)
		}
	}
}

func checkSelector(t *testing.T, selector dra.Selector, driver string, m accel.Model, want bool) {
	t.Helper()
	if driver != "gpu."+string(m.Vendor)+".com" {
		return
	}
	name, kind := m.Values["product"][0], "amdgpu"
	if m.Vendor == accel.NVIDIA {
		name, kind = strings.Replace(name, "-", " ", 1), "gpu"
	}
	device := publishedDevice(t, "type: {string: "+kind+"}, productName: {string: "+name+"}", "0")
	if got := accel.Default().IdentifyDevice(driver, device); got.Model != m.ID {
		t.Errorf("%s is identified as %+v", name, got)
	}
	if got, err := selector.Matches(driver, device); got != want || err != nil {
		t.Errorf("%s: got %v, %v; want %v", name, got, err, want)
	}
}
