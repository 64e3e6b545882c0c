package fleet

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/placement"
)

// An Inventory is the words in which the drivers describe some of the nodes' devices. It is never changed.
type Inventory struct {
	Devices                int
	Drivers                map[string][]string // to the nodes that have a device of their own, sorted
	Attributes, Capacities Entries
	Tainted                []TaintedDevice
}

// A TaintedDevice is a device with taints, and a node that reaches it.
type TaintedDevice struct {
	Node, Name string
	Taints     []resourcev1.DeviceTaint
}

// Entries are attributes or capacities, by their names with a domain.
type Entries map[string]*Entry

// An Entry is one of those.
type Entry struct {
	Values    []string // the first few, in the order of the nodes
	Devices   int      // that have it
	IsVersion bool
}

// NewInventory lists those of the devices that the nodes of a cluster reach which pass a test.
func NewInventory(c *placement.Cluster, passes func(*placement.Device) bool) *Inventory {
	inventory := &Inventory{Drivers: map[string][]string{}, Attributes: Entries{}, Capacities: Entries{}}
	shared := map[[3]string]bool{}
	for _, node := range c.Nodes().Names() {
		for _, device := range c.Devices(node) {
			id := [...]string{device.Driver, device.Pool, device.Name}
			if !shared[id] && passes(&device) {
				inventory.add(node, &device)
			}
			if !device.Local {
				shared[id] = true
			}
		}
	}
	return inventory
}

func (inventory *Inventory) add(node string, device *placement.Device) {
	inventory.Devices++
	nodes := inventory.Drivers[device.Driver]
	if isNew := len(nodes) == 0 || nodes[len(nodes)-1] != node; isNew && device.Local {
		nodes = append(nodes, node)
	}
	inventory.Drivers[device.Driver] = nodes
	if len(device.Taints) > 0 {
		inventory.Tainted = append(inventory.Tainted, TaintedDevice{node, device.Name, device.Taints})
	}
	for name, attribute := range device.Attributes {
		e := inventory.Attributes.add(device.Driver, string(name), valueText(attribute))
		e.IsVersion = attribute.VersionValue != nil
	}
	for name, capacity := range device.Capacity {
		inventory.Capacities.add(device.Driver, string(name), capacity.Value.String())
	}
}

// DriverNames returns those of the drivers, sorted.
func (inventory *Inventory) DriverNames() []string {
	return slices.Sorted(maps.Keys(inventory.Drivers))
}

func (es Entries) add(driver, name, value string) *Entry {
	const most = 64 // a serial number has one for each device
	if !strings.Contains(name, "/") {
		name = driver + "/" + name
	}
	e := es[name]
	if e == nil {
		e = new(Entry)
		es[name] = e
	}
	e.Devices++
	if len(e.Values) < most && !slices.Contains(e.Values, value) {
		e.Values = append(e.Values, value)
	}
	return e
}

// Names returns those of the entries, sorted.
func (es Entries) Names() []string { return slices.Sorted(maps.Keys(es)) }

func valueText(a resourcev1.DeviceAttribute) string {
	switch {
	case a.StringValue != nil:
		return *a.StringValue
	case a.VersionValue != nil:
		return *a.VersionValue
	case a.IntValue != nil:
		return strconv.FormatInt(*a.IntValue, 10)
	case a.BoolValue != nil:
		return strconv.FormatBool(*a.BoolValue)
	}
	return "a list"
}
