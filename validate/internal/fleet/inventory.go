package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/placement"
)

// An Inventory is the words in which the drivers describe the nodes' devices. It is never changed.
type Inventory struct {
	Drivers                map[string]*Driver
	Attributes, Capacities Entries
	Tainted                []TaintedDevice
}

// A Driver is what one of them offers.
type Driver struct {
	Devices int
	Nodes   []string // with a device of their own, sorted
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
	Values  []string       // the first few, in the order of the nodes
	Drivers map[string]int // the devices of each that have it
}

// NewInventory lists the devices that the nodes of a cluster reach.
func NewInventory(c *placement.Cluster) *Inventory {
	inventory := &Inventory{Drivers: map[string]*Driver{}, Attributes: Entries{}, Capacities: Entries{}}
	shared := map[[3]string]bool{}
	for _, node := range c.Nodes().Names() {
		for _, device := range c.Devices(node) {
			if id := [...]string{device.Driver, device.Pool, device.Name}; !device.Local {
				if shared[id] {
					continue
				}
				shared[id] = true
			}
			inventory.add(node, &device)
		}
	}
	return inventory
}

func (inventory *Inventory) add(node string, device *placement.Device) {
	driver := cmp.Or(inventory.Drivers[device.Driver], new(Driver))
	inventory.Drivers[device.Driver] = driver
	driver.Devices++
	if isNew := len(driver.Nodes) == 0 || driver.Nodes[len(driver.Nodes)-1] != node; isNew && device.Local {
		driver.Nodes = append(driver.Nodes, node)
	}
	if len(device.Taints) > 0 {
		inventory.Tainted = append(inventory.Tainted, TaintedDevice{node, device.Name, device.Taints})
	}
	for name, attribute := range device.Attributes {
		inventory.Attributes.add(device.Driver, string(name), valueText(attribute))
	}
	for name, capacity := range device.Capacity {
		inventory.Capacities.add(device.Driver, string(name), capacity.Value.String())
	}
}

func (es Entries) add(driver, name, value string) {
	const most = 64 // a serial number has one for each device
	if !strings.Contains(name, "/") {
		name = driver + "/" + name
	}
	e := es[name]
	if e == nil {
		e = &Entry{Drivers: map[string]int{}}
		es[name] = e
	}
	e.Drivers[driver]++
	if len(e.Values) < most && !slices.Contains(e.Values, value) {
		e.Values = append(e.Values, value)
	}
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
