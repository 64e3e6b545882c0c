package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
)

// A fleetDevice is one device of a ResourceSlice.
type fleetDevice struct {
	Driver    string      `json:"driver"`
	Pool      string      `json:"pool"`
	Name      string      `json:"name"`
	Model     string      `json:"model,omitempty"`
	MemoryMiB int         `json:"memoryMiB,omitempty"`
	Slice     string      `json:"slice,omitempty"`
	State     deviceState `json:"state"`
	Claims    []string    `json:"claims,omitempty"`
	Taints    []string    `json:"taints,omitempty"` // those that keep claims away

	identity accel.Device
}

type deviceState string

const (
	deviceFree    deviceState = "free"
	deviceUsed    deviceState = "used"
	deviceShared  deviceState = "shared"  // it is used, and has capacity left for other claims
	deviceTainted deviceState = "tainted" // it is unused
	deviceBlocked deviceState = "blocked" // it is unused, and devices in use have taken its counters
)

func newFleetDevice(d *placement.Device, catalog *accel.Catalog) fleetDevice {
	identity := catalog.IdentifyDevice(d.Driver, &d.Device)
	out := fleetDevice{
		Driver: d.Driver, Pool: d.Pool, Name: d.Name, State: deviceFree, identity: identity,
		Model: identity.Model, MemoryMiB: identity.MemoryMiB, Slice: strings.Join(identity.Slices, " "),
	}
	for _, h := range d.Holders {
		out.Claims = append(out.Claims, h.Namespace+"/"+h.Claim)
	}
	for _, t := range d.Taints {
		if t.Effect == resourcev1.DeviceTaintEffectNoSchedule || t.Effect == resourcev1.DeviceTaintEffectNoExecute {
			out.Taints = append(out.Taints, t.Key)
		}
	}
	switch isHeld := len(d.Holders) > 0; {
	case isHeld && d.Free:
		out.State = deviceShared
	case isHeld:
		out.State = deviceUsed
	case !d.Free:
		out.State = deviceBlocked
	case len(out.Taints) > 0:
		out.State = deviceTainted
	}
	return out
}

// addDevices gives a node its own devices, and the fleet those that several nodes reach.
func (f *Fleet) addDevices(n *fleetNode, cluster *placement.Cluster, catalog *accel.Catalog) {
	if cluster == nil {
		return
	}
	for _, d := range cluster.Devices(n.Name) {
		if d.Local {
			n.Devices = append(n.Devices, newFleetDevice(&d, catalog))
		} else if id := d.Driver + " " + d.Pool + " " + d.Name; f.attached[id].Name == "" {
			f.attached[id] = newFleetDevice(&d, catalog)
		}
	}
	n.identifyByDevices(catalog)
	n.Resources = append(n.Resources, deviceStocks(n.Devices)...)
}

// identifyByDevices lets the devices name the accelerator, where the labels do not.
func (n *fleetNode) identifyByDevices(catalog *accel.Catalog) {
	var whole, parts []accel.Device
	for _, d := range n.Devices {
		switch {
		case d.identity.Sharing == accel.Whole:
			whole = append(whole, d.identity)
		case d.identity.Status != accel.None:
			parts = append(parts, d.identity)
		case catalog.DeviceClass(d.Driver).IsDevice():
			whole = append(whole, accel.Device{Status: accel.Unknown, Product: d.Driver})
		}
	}
	all := slices.Concat(whole, parts)
	if len(all) == 0 || n.Status == accel.Known || n.Status == accel.Conflicting {
		return
	}
	n.Device = all[0]
	n.Count = len(whole)
	if len(whole) == 0 {
		n.Slices = text.Distinct(text.Each(parts, func(d accel.Device) string { return strings.Join(d.Slices, " ") }))
	}
	products := text.Distinct(text.Each(all, func(d accel.Device) string { return d.Product }))
	if len(products) > 1 {
		n.Device = accel.Device{Status: accel.Unknown, Vendor: n.Vendor, Count: n.Count}
		n.Notes = []string{"the devices are of several models: " + text.Names(products)}
	}
}

// deviceStocks counts devices by driver, and the slices of each profile apart.
func deviceStocks(devices []fleetDevice) (stocks []stock) {
	for _, d := range devices {
		name := corev1.ResourceName(strings.TrimSpace(d.Driver + " " + d.Slice))
		i := slices.IndexFunc(stocks, func(st stock) bool { return st.Name == name })
		if i < 0 {
			i = len(stocks)
			stocks = append(stocks, stock{Name: name, Driver: d.Driver})
		}
		st := &stocks[i]
		st.Allocatable++
		switch d.State {
		case deviceFree:
			st.Free++
		case deviceUsed, deviceShared:
			st.Used++
		case deviceTainted:
			st.Stranded++
		case deviceBlocked:
		}
	}
	slices.SortFunc(stocks, func(a, b stock) int { return cmp.Compare(a.Name, b.Name) })
	return stocks
}

// deviceObstacle says why no pod gets some of a node's unused devices, or is empty.
func (n *fleetNode) deviceObstacle() string {
	var keys []string
	for _, d := range n.Devices {
		if d.State == deviceTainted {
			keys = append(keys, d.Taints...)
		}
	}
	if len(keys) == 0 {
		return ""
	}
	return "they have the taint " + text.Names(text.Distinct(keys))
}

// deviceNotes has a sentence for each thing that the counts of a node's devices hide.
func (n *fleetNode) deviceNotes() (notes []string) {
	has := func(state deviceState) bool {
		return slices.ContainsFunc(n.Devices, func(d fleetDevice) bool { return d.State == state })
	}
	if has(deviceBlocked) {
		notes = append(notes, "some devices are neither used nor free, as those in use have taken their counters")
	}
	if has(deviceShared) {
		notes = append(notes, "some devices in use have capacity left for more claims")
	}
	return notes
}

func (f *Fleet) attachedDevices() []fleetDevice {
	var devices []fleetDevice
	for _, id := range slices.Sorted(maps.Keys(f.attached)) {
		devices = append(devices, f.attached[id])
	}
	return devices
}

// claimsText says so if there are devices, and nothing shows which are in use.
func (f *Fleet) claimsText() string {
	devices := f.attachedDevices()
	for i := range f.nodes {
		devices = append(devices, f.nodes[i].Devices...)
	}
	if len(devices) == 0 || slices.ContainsFunc(devices, func(d fleetDevice) bool { return len(d.Claims) > 0 }) {
		return ""
	}
	return "No ResourceClaim in the cluster dump holds a device, so none of the drivers' is shown as used.\n"
}
