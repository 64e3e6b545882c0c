package explain

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// A pod may ask for a device plugin's resource where a DRA driver has taken the plugin's place.

// driverInstead returns the driver that publishes a resource's kind of accelerator on one of some nodes, or "".
func (d *diagnosis) driverInstead(nodes fleet.Nodes, name corev1.ResourceName) string {
	asked := d.catalog.Resource(name)
	if !asked.IsDevice() || !d.view.HasAny("ResourceSlice") {
		return ""
	}
	inventory := d.view.Inventory()
	for _, driver := range inventory.DriverNames() {
		isVendors := d.catalog.DeviceClass(driver).Vendor == asked.Vendor
		if isVendors && slices.ContainsFunc(inventory.Drivers[driver], nodes.Has) {
			return driver
		}
	}
	return ""
}

func (d *diagnosis) driverEvidence(name corev1.ResourceName, driver string) string {
	const format = "the DRA driver %s offers the GPUs of %s, and no DeviceClass serves them as %s: " +
		"a pod has to claim them"
	return fmt.Sprintf(format, driver, text.Names(d.view.Inventory().Drivers[driver]), name)
}

// serveByClass has the driver's own class serve a resource.
func (d *diagnosis) serveByClass(name corev1.ResourceName, driver string) []fix.Edit {
	spec := d.view.Policies.DeviceClass(driver)
	if spec == nil || spec.ExtendedResourceName != nil || d.catalog.IsSlice(name) {
		return nil
	}
	class := new(resourcev1.DeviceClass)
	class.Name = driver
	class.Spec.Selectors = spec.Selectors
	class.Spec.ExtendedResourceName = new(string(name))
	return []fix.Edit{{
		Cost: fix.Small, Text: "have the DeviceClass " + driver + " serve the resource",
		Snippet: "extendedResourceName: " + string(name),
		Draft:   func(draft *simulate.Draft) { _ = draft.Cluster.Set(class) }, // its selectors were accepted
	}}
}
