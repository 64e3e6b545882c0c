package autoscale

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

const (
	awsGroup      = "karpenter.k8s.aws"
	autoModeGroup = "eks.amazonaws.com"
)

// onAWS returns Karpenter's provider for AWS, or that of EKS Auto Mode, which has the same labels in its own domain.
func onAWS(group string) *provider {
	prefix := group + "/instance-"
	p := &provider{
		cloud: accel.AWS, classKind: "EC2NodeClass", restricted: []string{awsGroup},
		machineKeys: setOf(prefix, `category family generation size cpu memory
			gpu-name gpu-manufacturer gpu-count gpu-memory accelerator-name accelerator-manufacturer accelerator-count
			hypervisor local-nvme cpu-manufacturer cpu-sustained-clock-speed-mhz network-bandwidth ebs-bandwidth
			encryption-in-transit-supported capability-flex`),
		labelsOf: func(t *accel.InstanceType, model *accel.Model) map[string]string {
			return withPrefix(prefix, ec2Labels(t, model))
		},
		open: map[string]values{
			prefix + "tenancy":         {listed: []string{"default", "dedicated"}},
			"topology.k8s.aws/zone-id": unconstrained,
		},
		gpuNameKey: prefix + "gpu-name", gpuCountKey: prefix + "gpu-count",
		familyKey: prefix + "family", categoryKey: prefix + "category", nameParts: ec2NameParts,
		devices: map[corev1.ResourceName][]string{
			nvidiaGPU: {"g", "gr", "p"}, amdGPU: {"g"}, "habana.ai/gaudi": {"dl"},
			"aws.amazon.com/neuron": {"inf", "trn"}, "aws.amazon.com/neuroncore": {"inf", "trn"},
			"vpc.amazonaws.com/efa": nil, "vpc.amazonaws.com/pod-eni": nil,
		},
		isUnlisted: never, size: sizeOnEC2,
	}
	for name := range strings.FieldsSeq(`capacity-reservation-id capacity-reservation-type
		capacity-reservation-interruptible placement-group-id placement-group-partition`) {
		p.open[group+"/"+name] = unconstrained
	}
	if group == autoModeGroup {
		p.classKind, p.restricted, p.size = "NodeClass", nil, sizeInAutoMode
		p.open[group+"/compute-type"] = oneOf("auto")
	}
	return p
}

func withPrefix(prefix string, labels map[string]string) map[string]string {
	out := make(map[string]string, len(labels)+2)
	for name, value := range labels {
		out[prefix+name] = value
	}
	return out
}

// ec2NameParts returns g6e and g for g6e.xlarge.
func ec2NameParts(name string) (family, category string) {
	family, _, _ = strings.Cut(name, ".")
	return family, family[:strings.IndexAny(family+"0", "0123456789-")]
}

func ec2Labels(t *accel.InstanceType, model *accel.Model) map[string]string {
	family, category := ec2NameParts(t.Name)
	rest := family[len(category):]
	labels := map[string]string{
		"family": family, "category": category, "size": strings.TrimPrefix(t.Name, family+"."),
		"generation": strings.TrimSuffix(rest, strings.TrimLeft(rest, "0123456789")),
		"cpu":        strconv.Itoa(t.CPUs), "memory": strconv.Itoa(t.MemoryMiB),
	}
	maps.Copy(labels, t.Labels)
	if model != nil {
		labels["gpu-name"] = usualValue(labels["gpu-name"], model, "ec2")
		labels["gpu-memory"] = usualValue(labels["gpu-memory"], model, "ec2_mib")
		labels["gpu-manufacturer"] = string(model.Vendor)
		labels["gpu-count"] = strconv.Itoa(t.GPUs)
	}
	return labels
}

// The defaults of Karpenter on AWS.
const (
	vmOverhead     = 75 // thousandths of the memory, until a node of the type has run
	gravitonMiB    = 64 // that firmware keeps
	defaultMaxPods = 110
	defaultVolume  = 20 * podspec.Gibibyte
)

// sizeOnEC2 works out what Karpenter expects of a node.
func sizeOnEC2(m *machine, t *accel.InstanceType, class *nodeClass) {
	spec := &cmp.Or(class, &nodeClass{}).Spec
	pods := int64(cmp.Or(t.MaxPods, defaultMaxPods))
	reservedFor := pods
	if kubelet := spec.Kubelet; kubelet.MaxPods != nil {
		pods = int64(*kubelet.MaxPods)
	}
	if spec.isBottlerocket() {
		reservedFor = pods
	} else if perCore := int64(spec.Kubelet.PodsPerCore); perCore > 0 {
		pods = min(pods, perCore*int64(t.CPUs))
	}
	reserved := amounts{
		corev1.ResourceCPU:              reservedCPU(m.capacity[corev1.ResourceCPU]),
		corev1.ResourceMemory:           quantity.Mul(255+11*max(reservedFor, 0), podspec.Mebibyte),
		corev1.ResourceEphemeralStorage: podspec.Gibibyte,
	}
	maps.Copy(reserved, amountsOf(spec.Kubelet.KubeReserved))
	for name, amount := range amountsOf(spec.Kubelet.SystemReserved) {
		reserved[name] = quantity.Add(reserved[name], amount)
	}
	mib := int64(t.MemoryMiB)
	if t.Arch == "arm64" {
		mib -= gravitonMiB
	}
	m.allocatable = maps.Clone(m.capacity)
	m.setMemory(mib, vmOverhead, 0)
	disk, thresholds := spec.disk(t), spec.Kubelet.EvictionHard
	keptMemory := threshold(cmp.Or(thresholds["memory.available"], "100Mi"), m.capacity[corev1.ResourceMemory])
	keptDisk := threshold(cmp.Or(thresholds["nodefs.available"], "10%"), disk)

	m.setMemory(mib, vmOverhead, quantity.Add(reserved[corev1.ResourceMemory], keptMemory))
	m.set(corev1.ResourceCPU, m.capacity[corev1.ResourceCPU], reserved[corev1.ResourceCPU])
	m.set(corev1.ResourceEphemeralStorage, disk, quantity.Add(reserved[corev1.ResourceEphemeralStorage], keptDisk))
	m.set(corev1.ResourcePods, pods*podspec.Unit, 0)
	if class == nil {
		m.utmost[corev1.ResourceEphemeralStorage] = boundless
	}
}

// sizeInAutoMode takes Auto Mode, whose code is closed, to reserve as Karpenter does.
func sizeInAutoMode(m *machine, t *accel.InstanceType, class *nodeClass) {
	size := cmp.Or(podspec.Milli(cmp.Or(class, &nodeClass{}).Spec.EphemeralStorage.Size), 80*podspec.Gibibyte)
	like := new(nodeClass)
	like.Spec.AMIFamily = bottlerocket
	like.Spec.Kubelet.MaxPods = new(int32(min(cmp.Or(t.MaxPods, defaultMaxPods), defaultMaxPods)))
	like.Spec.EphemeralStorage.Size = resources.Quantity(corev1.ResourceEphemeralStorage, size)
	sizeOnEC2(m, t, like)
	if class == nil || t.Labels["local-nvme"] != "" { // it uses local disks that are larger
		m.utmost[corev1.ResourceEphemeralStorage] = boundless
	}
}

// threshold reads an eviction threshold, which is a quantity or a share of the capacity.
func threshold(written string, capacity int64) int64 {
	number, isShare := strings.CutSuffix(written, "%")
	if !isShare {
		q, _ := quantity.Parse(written) // the class's schema refuses a bad one
		return podspec.Milli(q)
	}
	percent, err := strconv.ParseFloat(number, 64)
	if isOn := err == nil && percent > 0 && percent < 100; !isOn { // 100% turns it off
		return 0
	}
	return int64(math.Ceil(float64(capacity/podspec.Unit)/100*percent)) * podspec.Unit
}

const bottlerocket = "Bottlerocket"

func (s *nodeClassSpec) isBottlerocket() bool {
	return s.AMIFamily == bottlerocket || slices.ContainsFunc(s.AMISelectorTerms, func(t amiTerm) bool {
		return strings.HasPrefix(t.Alias, "bottlerocket@")
	})
}

// disk returns the size of the volume that holds the pods' ephemeral storage.
func (s *nodeClassSpec) disk(t *accel.InstanceType) int64 {
	if gb, _ := strconv.ParseInt(t.Labels["local-nvme"], 10, 64); gb > 0 && s.InstanceStorePolicy == "RAID0" {
		return quantity.Mul(gb, 1e9*podspec.Unit)
	}
	device := "/dev/xvda"
	if s.isBottlerocket() {
		device = "/dev/xvdb"
	}
	size := cmp.Or(podspec.Milli(s.EphemeralStorage.Size), defaultVolume)
	for _, mapping := range s.BlockDeviceMappings {
		switch own := podspec.Milli(mapping.EBS.VolumeSize); {
		case own > 0 && mapping.RootVolume:
			return own
		case own > 0 && (mapping.DeviceName == device || s.AMIFamily == "Custom"):
			size = own
		}
	}
	return size
}
