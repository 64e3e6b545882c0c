package conformance

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The drawn devices come from a small vocabulary, so that rules meet often.
const (
	gpuDriver  = "gpu.example.com"
	nicDriver  = "nic.example.com"
	fpgaDriver = "fpga.example.com" // its one pool has more devices than a claim can hold

	pcieRoot    = "resource.kubernetes.io/pcieRoot"
	extendedGPU = "example.com/gpu"
	extendedNIC = "example.com/nic"
	namespace   = "team"

	attached, detached = "Attached", "Detached" // a binding condition, and one that says that binding failed
)

type (
	attributes = map[resourcev1.QualifiedName]resourcev1.DeviceAttribute
	capacities = map[resourcev1.QualifiedName]resourcev1.DeviceCapacity
	counters   = map[string]resourcev1.Counter
)

// A theme is the features that one cluster has. With all of them at once, few pods would fit.
type theme struct {
	dice
	partitions, sharing, network, taints, faults, wide, extended bool

	machine   int // unless 0, the seed of the GPUs of every node, as placement shares one search among like nodes
	nodes     []string
	selectors []string // few, as the scheduler keeps only ten compiled
}

func drawTheme(d dice) *theme {
	th := &theme{
		dice: d, partitions: d.oneIn(3), sharing: d.oneIn(3), network: d.oneIn(2), taints: d.oneIn(3),
		faults: d.oneIn(6), wide: d.oneIn(40), extended: d.oneIn(3),
	}
	most := 4
	if d.oneIn(3) {
		th.machine, most = d.between(1, 1e9), 6
	}
	for i := range d.between(2, most) {
		th.nodes = append(th.nodes, fmt.Sprint("n", i))
	}
	for range 3 {
		th.selectors = append(th.selectors, oneOf(d, requestSelectors...))
	}
	return th
}

// drawCluster draws nodes, classes, slices and taint rules.
func (th *theme) drawCluster() (objects []runtime.Object) {
	objects = th.drawClasses()
	for _, node := range th.nodes {
		objects = append(objects, th.drawNode(node))
		if !th.oneIn(8) {
			objects = append(objects, th.drawGPUs(node)...)
		}
		if th.network && th.oneIn(3) {
			objects = append(objects, th.publish(nicDriver, node, onNode(node), th.drawNICs(), nil)...)
		}
	}
	if th.network {
		for _, pool := range []string{"fabric", "switch"}[:th.between(1, 2)] {
			objects = append(objects, th.drawNetworkPool(pool)...)
		}
	}
	if th.wide {
		devices := make([]resourcev1.Device, th.between(31, 34))
		for i := range devices {
			devices[i].Name = fmt.Sprint("fpga-", i)
		}
		objects = append(objects, th.publish(fpgaDriver, "n0", onNode("n0"), devices, nil)...)
	}
	if th.taints {
		for i := range th.IntN(3) {
			objects = append(objects, th.drawTaintRule(fmt.Sprint("rule-", i)))
		}
	}
	return objects
}

func (th *theme) drawNode(name string) *corev1.Node {
	node := &corev1.Node{}
	node.Name = name
	node.Labels = map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: oneOf(th.dice, "a", "a", "b")}
	node.Status.Allocatable = corev1.ResourceList{
		"cpu": resource.MustParse(oneOf(th.dice, "4", "8", "8")), "memory": resource.MustParse("16Gi"),
		"pods": resource.MustParse("110"),
	}
	if th.extended && th.oneIn(3) {
		node.Status.Allocatable[extendedGPU] = resource.MustParse(oneOf(th.dice, "0", "2", "4"))
	}
	if th.oneIn(12) {
		effect := oneOf(th.dice, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule)
		node.Spec.Taints = []corev1.Taint{{Key: "reserved", Effect: effect}}
	}
	return node
}

func celSelectors(expressions ...string) (selectors []resourcev1.DeviceSelector) {
	for _, expression := range expressions {
		cel := &resourcev1.CELDeviceSelector{Expression: expression}
		selectors = append(selectors, resourcev1.DeviceSelector{CEL: cel})
	}
	return selectors
}

func (th *theme) drawClasses() (classes []runtime.Object) {
	add := func(name, extended string, expressions ...string) {
		class := &resourcev1.DeviceClass{Spec: resourcev1.DeviceClassSpec{Selectors: celSelectors(expressions...)}}
		class.Name, class.CreationTimestamp = name, metav1.Unix(int64(th.between(1, 2)), 0)
		if th.extended && extended != "" {
			class.Spec.ExtendedResourceName = &extended
		}
		classes = append(classes, class)
	}
	const isGPU = "device.driver == 'gpu.example.com'"
	add("gpu", extendedGPU, isGPU)
	add("whole", oneOf(th.dice, "", extendedGPU), isGPU, "device.attributes['gpu.example.com'].type == 'gpu'")
	add("nic", oneOf(th.dice, "", extendedNIC), "device.driver == 'nic.example.com'")
	if th.wide {
		add("other", "", "device.driver == 'fpga.example.com'")
	} else {
		add("other", "")
	}
	return classes
}

func onNode(name string) resourcev1.ResourceSliceSpec {
	return resourcev1.ResourceSliceSpec{NodeName: &name}
}

func (th *theme) drawGPUs(node string) []runtime.Object {
	if th.machine == 0 {
		return th.drawMachine(node)
	}
	same := *th
	same.dice = newDice(th.machine)
	objects := same.drawMachine(node)
	if devices := objects[0].(*resourcev1.ResourceSlice).Spec.Devices; len(devices) > 0 && th.oneIn(2) {
		th.vary(&devices[th.IntN(len(devices))])
	}
	return objects
}

// vary changes one thing about a device.
func (th *theme) vary(device *resourcev1.Device) {
	other := th.drawGPU("", device.Name, "l4")
	switch th.IntN(5) {
	case 0:
		device.Capacity, device.AllowMultipleAllocations = other.Capacity, other.AllowMultipleAllocations
	case 1:
		device.Taints = []resourcev1.DeviceTaint{th.drawTaint()}
	case 2:
		device.ConsumesCounters = nil
	case 3:
		delete(device.Attributes, pcieRoot)
	default:
		name := oneOf[resourcev1.QualifiedName](th.dice, "numa", "version", "type")
		device.Attributes[name] = other.Attributes[name]
	}
}

func (th *theme) drawMachine(node string) []runtime.Object {
	model := oneOf(th.dice, "a100", "h100")
	var devices []resourcev1.Device
	var sets []resourcev1.CounterSet
	if th.partitions && !th.oneIn(3) {
		for i := range th.between(1, 2) {
			set := fmt.Sprint("gpu-", i)
			whole := amounts("memory", "80Gi", "low", "1", "high", "1")
			sets = append(sets, resourcev1.CounterSet{Name: set, Counters: whole})
			devices = append(devices, th.drawPartitions(node, set, model)...)
		}
	} else {
		for i := range th.between(2, 7) {
			devices = append(devices, th.drawGPU(node, fmt.Sprint("gpu-", i), model))
		}
	}
	if th.oneIn(3) {
		th.Shuffle(len(devices), func(i, j int) { devices[i], devices[j] = devices[j], devices[i] })
	}
	return th.publish(gpuDriver, node, onNode(node), devices, sets)
}

// amounts takes names and quantities in turn.
func amounts(pairs ...string) counters {
	all := counters{}
	for pair := range slices.Chunk(pairs, 2) {
		all[pair[0]] = resourcev1.Counter{Value: resource.MustParse(pair[1])}
	}
	return all
}

func (th *theme) drawGPU(node, name, model string) resourcev1.Device {
	if th.oneIn(8) {
		model = "l4"
	}
	device := th.drawDevice(name, "memory", oneOf(th.dice, "40Gi", "80Gi", "80Gi"))
	device.Attributes["type"] = resourcev1.DeviceAttribute{StringValue: new("gpu")}
	device.Attributes["uuid"] = resourcev1.DeviceAttribute{StringValue: new(node + name)}
	device.Attributes["parent"] = resourcev1.DeviceAttribute{StringValue: &name}
	version := oneOf(th.dice, "8.0.0", "9.0.0", "9.0.0+b")
	device.Attributes["version"] = resourcev1.DeviceAttribute{VersionValue: &version}
	if !th.faults || !th.oneIn(6) {
		key := oneOf[resourcev1.QualifiedName](th.dice, "model", "model", gpuDriver+"/model")
		device.Attributes[key] = resourcev1.DeviceAttribute{StringValue: &model}
	}
	return device
}

// drawPartitions lists the ways to use one GPU, as dynamic MIG does.
func (th *theme) drawPartitions(node, gpu, model string) (devices []resourcev1.Device) {
	for i, uses := range []counters{
		amounts("memory", "80Gi", "low", "1", "high", "1"),
		amounts("memory", "40Gi", "low", "1"),
		amounts("memory", "40Gi", "high", "1"),
		amounts("memory", oneOf(th.dice, "20Gi", "30Gi", "500m")),
	} {
		if th.oneIn(8) {
			continue
		}
		device := th.drawGPU(node, fmt.Sprint(gpu, "-", i), model)
		device.Attributes["parent"] = resourcev1.DeviceAttribute{StringValue: &gpu}
		if i > 0 {
			device.Attributes["type"] = resourcev1.DeviceAttribute{StringValue: new("mig")}
		}
		device.ConsumesCounters = []resourcev1.DeviceCounterConsumption{{CounterSet: gpu, Counters: uses}}
		if gpu != "gpu-0" && th.oneIn(8) {
			bridge := resourcev1.DeviceCounterConsumption{CounterSet: "gpu-0", Counters: amounts("high", "1")}
			device.ConsumesCounters = append(device.ConsumesCounters, bridge)
		}
		devices = append(devices, device)
	}
	return devices
}

func (th *theme) drawNICs() (devices []resourcev1.Device) {
	for i := range th.between(1, 3) {
		device := th.drawDevice(fmt.Sprint("nic-", i), "bandwidth", "80Gi")
		if th.oneIn(6) {
			device.BindsToNode = new(true)
		}
		if th.oneIn(5) {
			device.BindingConditions, device.BindingFailureConditions = []string{attached}, []string{detached}
		}
		devices = append(devices, device)
	}
	return devices
}

// drawDevice draws what any kind of device may have.
func (th *theme) drawDevice(name string, capacity resourcev1.QualifiedName, size string) resourcev1.Device {
	device := resourcev1.Device{
		Name: name, Attributes: attributes{}, Capacity: capacities{capacity: {Value: resource.MustParse(size)}},
	}
	if !th.oneIn(8) {
		root := oneOf(th.dice, "p0", "p1", "p1", "p2")
		device.Attributes[pcieRoot] = resourcev1.DeviceAttribute{StringValue: &root}
	}
	device.Attributes["numa"] = oneOf(th.dice,
		resourcev1.DeviceAttribute{IntValue: new(int64(0))}, resourcev1.DeviceAttribute{IntValue: new(int64(1))},
		resourcev1.DeviceAttribute{IntValue: new(int64(1))}, resourcev1.DeviceAttribute{StringValue: new("1")},
		resourcev1.DeviceAttribute{BoolValue: new(true)})
	if th.sharing && th.oneIn(2) {
		device.AllowMultipleAllocations = new(true)
		device.Capacity[capacity] = resourcev1.DeviceCapacity{Value: *amount(size), RequestPolicy: th.drawPolicy()}
		if th.oneIn(3) {
			device.Capacity["shares"] = th.drawShares()
		}
		if th.oneIn(12) {
			device.Capacity = nil
		}
	}
	for th.taints && len(device.Taints) < 2 && th.oneIn(5) {
		device.Taints = append(device.Taints, th.drawTaint())
	}
	return device
}

func amount(text string) *resource.Quantity { return new(resource.MustParse(text)) }

func (th *theme) drawPolicy() *resourcev1.CapacityRequestPolicy {
	policy := &resourcev1.CapacityRequestPolicy{Default: amount("10Gi")}
	switch th.IntN(5) {
	case 0:
		return nil
	case 1:
		policy.ValidValues = []resource.Quantity{*amount("10Gi"), *amount("20Gi"), *amount("40Gi")}
	case 2, 3:
		policy.ValidRange = &resourcev1.CapacityRequestPolicyRange{
			Min:  amount(oneOf(th.dice, "0", "10Gi")),
			Max:  oneOf(th.dice, nil, amount("30Gi")),
			Step: oneOf(th.dice, nil, amount("10Gi"), amount("5Gi")),
		}
	}
	return policy
}

// drawShares draws a capacity that is small enough for fractions to matter.
func (th *theme) drawShares() resourcev1.DeviceCapacity {
	return resourcev1.DeviceCapacity{Value: *amount("2"), RequestPolicy: oneOf(th.dice,
		&resourcev1.CapacityRequestPolicy{Default: amount("1")},
		&resourcev1.CapacityRequestPolicy{Default: amount("0")},
		&resourcev1.CapacityRequestPolicy{
			Default:    amount("1"),
			ValidRange: &resourcev1.CapacityRequestPolicyRange{Min: amount("0"), Step: amount("1")},
		},
		&resourcev1.CapacityRequestPolicy{
			Default:    amount("500m"),
			ValidRange: &resourcev1.CapacityRequestPolicyRange{Min: amount("100m"), Step: amount("200m")},
		},
	)}
}

func (th *theme) drawTaint() resourcev1.DeviceTaint {
	return resourcev1.DeviceTaint{
		Key: oneOf(th.dice, "xid", "xid", "drain"), Value: oneOf(th.dice, "", "79"),
		Effect: oneOf[resourcev1.DeviceTaintEffect](th.dice, "NoSchedule", "NoSchedule", "NoExecute", "None"),
	}
}

func (th *theme) drawTaintRule(name string) *resourcev1.DeviceTaintRule {
	rule := &resourcev1.DeviceTaintRule{Spec: resourcev1.DeviceTaintRuleSpec{Taint: th.drawTaint()}}
	rule.Name = name
	if !th.oneIn(8) {
		rule.Spec.DeviceSelector = &resourcev1.DeviceTaintSelector{
			Driver: oneOf(th.dice, nil, new(gpuDriver), new(nicDriver)),
			Pool:   oneOf(th.dice, nil, new("n0"), new("n1"), new("fabric")),
			Device: oneOf(th.dice, nil, new("gpu-0"), new("gpu-0-1"), new("nic-0")),
		}
	}
	return rule
}

func (th *theme) drawNodeSelector() *corev1.NodeSelector {
	inZone := corev1.NodeSelectorRequirement{
		Key: corev1.LabelTopologyZone, Operator: oneOf[corev1.NodeSelectorOperator](th.dice, "In", "NotIn"),
		Values: []string{oneOf(th.dice, "a", "b")},
	}
	term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{inZone}}
	if th.oneIn(4) {
		notFirst := corev1.NodeSelectorRequirement{Key: "metadata.name", Operator: "NotIn", Values: []string{"n0"}}
		term.MatchFields = []corev1.NodeSelectorRequirement{notFirst}
	}
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}
}

// drawReach draws which nodes see a slice, or one device of it.
func (th *theme) drawReach() resourcev1.ResourceSliceSpec {
	switch th.IntN(5) {
	case 0:
		return onNode(oneOf(th.dice, th.nodes...))
	case 1, 2:
		return resourcev1.ResourceSliceSpec{AllNodes: new(true)}
	}
	return resourcev1.ResourceSliceSpec{NodeSelector: th.drawNodeSelector()}
}

func (th *theme) drawNetworkPool(pool string) []runtime.Object {
	devices := th.drawNICs()
	reach := th.drawReach()
	if th.oneIn(3) {
		reach = resourcev1.ResourceSliceSpec{PerDeviceNodeSelection: new(true)}
		for i := range devices {
			d, own := &devices[i], th.drawReach()
			d.NodeName, d.AllNodes, d.NodeSelector = own.NodeName, own.AllNodes, own.NodeSelector
		}
	}
	var sets []resourcev1.CounterSet
	if th.partitions && th.oneIn(2) {
		sets = []resourcev1.CounterSet{{Name: "uplink", Counters: amounts("lanes", "3")}}
		for i := range devices {
			lanes := amounts("lanes", oneOf(th.dice, "1", "2"))
			devices[i].ConsumesCounters = []resourcev1.DeviceCounterConsumption{{CounterSet: "uplink", Counters: lanes}}
		}
	}
	published := th.publish(nicDriver, pool, reach, devices, sets)
	if slice := published[0].(*resourcev1.ResourceSlice); reach.PerDeviceNodeSelection == nil && th.oneIn(3) {
		spec, other := &slice.Spec, th.drawReach()
		spec.NodeName, spec.AllNodes, spec.NodeSelector = other.NodeName, other.AllNodes, other.NodeSelector
	}
	return published
}

// publish spreads a pool over slices, whose names are not in the order of its devices.
func (th *theme) publish(
	driver, pool string, reach resourcev1.ResourceSliceSpec, devices []resourcev1.Device, sets []resourcev1.CounterSet,
) (objects []runtime.Object) {
	var published []*resourcev1.ResourceSlice
	add := func(suffix string, devices []resourcev1.Device, sets []resourcev1.CounterSet) {
		slice := &resourcev1.ResourceSlice{Spec: reach}
		slice.Name = pool + "-" + driver + "-" + suffix
		slice.Spec.Driver, slice.Spec.Devices, slice.Spec.SharedCounters = driver, devices, sets
		published = append(published, slice)
	}
	cut := oneOf(th.dice, len(devices), th.IntN(len(devices)+1))
	add("m", devices[:cut], nil)
	if cut < len(devices) {
		add(oneOf(th.dice, "a", "z"), devices[cut:], nil)
	}
	if len(sets) > 0 {
		add("counters", nil, sets)
	}
	for _, slice := range published {
		slice.Spec.Pool = resourcev1.ResourcePool{Name: pool, Generation: 2, ResourceSliceCount: int64(len(published))}
	}
	if th.faults && th.oneIn(3) {
		published = th.damage(published)
	}
	for _, slice := range published {
		objects = append(objects, slice.DeepCopy())
	}
	return objects
}

// damage makes a pool incomplete or invalid, or gives it a slice of another generation.
func (th *theme) damage(pool []*resourcev1.ResourceSlice) []*resourcev1.ResourceSlice {
	extra := oneOf(th.dice, pool...).DeepCopy()
	extra.Name += "-extra"
	recount := func(change int64) {
		for _, slice := range append(pool, extra) {
			slice.Spec.Pool.ResourceSliceCount += change
		}
	}
	switch th.IntN(5) {
	case 0: // a slice is missing
		recount(1)
		return pool
	case 1: // names repeat
		recount(1)
	case 2: // devices may draw on counters that are not there
		for _, slice := range pool {
			for _, set := range slice.Spec.SharedCounters {
				delete(set.Counters, "high")
			}
		}
		return pool
	case 3: // there is a slice too many
	default:
		extra.Spec.Pool.Generation = oneOf[int64](th.dice, 1, 3)
		extra.Spec.Pool.ResourceSliceCount = int64(th.between(1, 2))
	}
	return append(pool, extra)
}
