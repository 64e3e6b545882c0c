package accel

import (
	"cmp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/internal/quantity"
)

// The drivers of dynamic resource allocation whose attributes are read. Each installs a DeviceClass of its own name.
const (
	nvidiaDriver = "gpu.nvidia.com"
	amdDriver    = "gpu.amd.com"
)

var deviceClasses = map[string]Resource{
	nvidiaDriver:          {Kind: Accelerator, Vendor: NVIDIA},
	"vfio.gpu.nvidia.com": {Kind: Accelerator, Vendor: NVIDIA},
	"mig.nvidia.com":      {Kind: Slice, Vendor: NVIDIA},
	amdDriver:             {Kind: Accelerator, Vendor: AMD},
}

// DeviceClass classifies the name of a DeviceClass or of a driver: gpu.nvidia.com, mig.nvidia.com. One that
// NVIDIA's and AMD's drivers do not install is an Accelerator of no vendor if a word of its name says so,
// as in gpu.example.com, and otherwise Other.
func (c *Catalog) DeviceClass(name string) Resource {
	if r, ok := deviceClasses[name]; ok {
		return r
	}
	words := tokens(name)
	hasAny := func(some ...string) bool { return intersect(words, some) != nil }
	switch {
	case hasAny("nic", "net", "dranet", "rdma", "networking"):
		return Resource{Kind: Network}
	case hasAny("gpu", "gpus", "tpu", "npu", "gaudi", "neuron"):
		return Resource{Kind: Accelerator}
	}
	return Resource{}
}

// IdentifyDevice describes one device of a ResourceSlice, from the attributes that NVIDIA's and AMD's drivers
// publish. Key is the attribute that names the model, and Count is 1 unless the device is a part of one.
// A device of any other driver, or a nil one, has the status [None].
func (c *Catalog) IdentifyDevice(driver string, device *resourcev1.Device) Device {
	if device == nil || driver != nvidiaDriver && driver != amdDriver {
		return Device{}
	}
	p := published{driver, device}
	d := Device{Sharing: Whole, Count: 1}
	switch p.text("type") {
	case "mig":
		d = Device{Sharing: MIG, Slices: []string{p.text("profile")}}
	case "amdgpu-partition":
		d = Device{Sharing: Partition, Slices: []string{p.text("partitionProfile")}}
	}
	d.Slices = filter(d.Slices, func(name string) bool { return name != "" })

	// The drivers publish what their labellers do, so the labels' rules apply.
	node := new(corev1.Node)
	node.Labels = p.labels(d.Sharing == Whole)
	named := c.Identify(node)
	d.Vendor, d.Status = deviceClasses[driver].Vendor, cmp.Or(named.Status, Unknown)
	d.Model, d.Candidates, d.Notes = named.Model, named.Candidates, named.Notes
	d.MemoryMiB = p.mebibytes()
	if d.Sharing == Whole {
		d.MemoryMiB = cmp.Or(d.MemoryMiB, named.MemoryMiB)
	}
	if name := p.text("productName"); name != "" {
		d.Key, d.Product = "productName", name
	} else if id := p.pciID(); id != "" {
		d.Key, d.Product = "deviceID", id
	}
	return d
}

// published is a device as its driver describes it.
type published struct {
	driver string
	device *resourcev1.Device
}

// inDomain finds an entry whose name may be written with the driver's domain or without.
func inDomain[V any](entries map[resourcev1.QualifiedName]V, driver, name string) V {
	if value, ok := entries[resourcev1.QualifiedName(driver+"/"+name)]; ok {
		return value
	}
	return entries[resourcev1.QualifiedName(name)]
}

func (p published) text(name string) string {
	return *cmp.Or(inDomain(p.device.Attributes, p.driver, name).StringValue, new(""))
}

func (p published) amount(name string) int64 {
	n, _ := quantity.Units(inDomain(p.device.Capacity, p.driver, name).Value) // one out of range counts as none
	return max(n, 0)
}

func (p published) mebibytes() int { return int(min(p.amount("memory")>>20, maxMiB)) }

// pciID returns the id of an AMD model. The first releases of the driver put a serial number in that attribute.
func (p published) pciID() string {
	if id := p.text("deviceID"); p.driver == amdDriver && len(id) == len("0x74a1") && strings.HasPrefix(id, "0x") {
		return id
	}
	return ""
}

// labels returns what a vendor's labeller would say of a node with the device. The sizes of a part are left out.
func (p published) labels(isWhole bool) map[string]string {
	labels := map[string]string{}
	say := func(key, value string) {
		if value != "" {
			labels[key] = value
		}
	}
	size := func(key string, n int, unit string) {
		if isWhole && n > 0 {
			labels[key] = strconv.Itoa(n) + unit
		}
	}
	words := strings.Fields(p.text("productName"))
	if p.driver == nvidiaDriver {
		say("nvidia.com/gpu.product", strings.Join(words, "-"))
		size("nvidia.com/gpu.memory", p.mebibytes(), "")
		return labels
	}
	say("amd.com/gpu.product-name", strings.Join(words, "_"))
	say("amd.com/gpu.device-id", p.pciID())
	size("amd.com/gpu.vram", (p.mebibytes()+512)>>10, "G")
	size("amd.com/gpu.cu-count", int(min(p.amount("computeUnits"), maxUnits)), "")
	return labels
}
