package accel

import (
	"fmt"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// DeviceRequest turns a need into a request for one device, for a ResourceClaim. The need must be for NVIDIA's or AMD's
// devices, and its dialects are ignored. The selector lists the names that the driver gives to the models which
// meet the need. It fails on no device, whichever attributes that lacks.
//
// The errors list all that is wrong with the need, under path, which may be nil.
func (c *Catalog) DeviceRequest(n Need, path *field.Path) (resourcev1.ExactDeviceRequest, field.ErrorList) {
	c = c.orDefault()
	var request resourcev1.ExactDeviceRequest
	vendor, rows, errs := c.resolve(n, path)
	driver := map[Vendor]string{NVIDIA: nvidiaDriver, AMD: amdDriver}[vendor]
	switch {
	case len(errs) > 0:
		return request, errs
	case driver == "":
		return request, field.ErrorList{field.NotSupported(path.Child("vendor"), vendor, []Vendor{AMD, NVIDIA})}
	}
	if len(n.Models) > 0 || n.MinMemory != "" || n.MinArchitecture != "" {
		expression := c.expression(driver, rows)
		if expression == "" {
			const detail = "the catalog has no product name by which a selector could tell these models"
			return request, field.ErrorList{field.Invalid(path.Child("models"), n.String(), detail)}
		}
		request.Selectors = []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: expression}}}
	}
	request.DeviceClassName = driver
	request.AllocationMode, request.Count = resourcev1.DeviceAllocationModeExactCount, 1
	return request, nil
}

// expression selects, within the class of a driver, the whole devices of some models. It is empty if none can be told.
func (c *Catalog) expression(driver string, rows []*row) string {
	names := c.valuesOnlyOf(rows, Key{Values: "product"})
	if driver == nvidiaDriver { // its class has only whole GPUs, and its labeller writes dashes for spaces
		return isOneOf(driver, "productName", ".replace(' ', '-')", names)
	}
	ids := c.valuesOnlyOf(rows, Key{Values: "pci", Form: formID, Vendor: AMD})
	tests := filter([]string{
		isOneOf(driver, "productName", ".replace(' ', '_')", names),
		isOneOf(driver, "deviceID", "", collect(ids, func(id string) string { return "0x" + id })),
	}, func(test string) bool { return test != "" })
	if tests == nil {
		return ""
	}
	return isOneOf(driver, "type", "", []string{"amdgpu"}) + " && (" + strings.Join(tests, " || ") + ")"
}

// isOneOf tests that a device has an attribute whose value, after a call, is in a list. For no values it is empty.
// It uses has, as Kubernetes finds a call on the result of orValue too costly.
func isOneOf(driver, name, call string, values []string) string {
	if len(values) == 0 {
		return ""
	}
	attribute := "device.attributes['" + driver + "']." + name
	return fmt.Sprintf("has(%s) && %s%s in ['%s']", attribute, attribute, call, strings.Join(values, "', '"))
}

// valuesOnlyOf returns the values of a key that mean some of rows and no other model.
func (c *Catalog) valuesOnlyOf(rows []*row, k Key) []string {
	values := union(rows, func(r *row) []string { return r.spellings(k.Values) })
	return filter(values, func(value string) bool {
		meant := c.readModel(&key{Key: k}, value).candidates()
		return len(meant) > 0 && !slices.ContainsFunc(meant, func(r *row) bool { return !slices.Contains(rows, r) })
	})
}
