package autoscale

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

const (
	gkePrefix       = "cloud.google.com/"
	computeClassKey = gkePrefix + "compute-class"
	gkePoolKey      = gkePrefix + "gke-nodepool"
	acceleratorKey  = gkePrefix + "gke-accelerator"
)

type computeClass struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Priorities           []priority `json:"priorities"`
		NodePoolAutoCreation switchedOn `json:"nodePoolAutoCreation"`
		Autopilot            switchedOn `json:"autopilot"`
		NodePoolConfig       nodeConfig `json:"nodePoolConfig"`
		WhenUnsatisfiable    string     `json:"whenUnsatisfiable"`
		PriorityDefaults     struct {
			Location location `json:"location"`
		} `json:"priorityDefaults"`
	} `json:"spec"`
}

type switchedOn struct {
	Enabled bool `json:"enabled"`
}

type nodeConfig struct {
	NodeLabels map[string]string `json:"nodeLabels"`
	Taints     []corev1.Taint    `json:"taints"`
}

type location struct {
	Zones []string `json:"zones"`
}

// A priority is one way in which a ComputeClass may make a node.
type priority struct {
	MachineType   string `json:"machineType"`
	MachineFamily string `json:"machineFamily"`
	MinCores      int32  `json:"minCores"`
	MinMemoryGB   int32  `json:"minMemoryGb"`
	GPU           *struct {
		Type    string    `json:"type"`
		Count   int32     `json:"count"`
		Sharing *struct{} `json:"gpuSharing"`
	} `json:"gpu"`
	TPU        *struct{}         `json:"tpu"`
	Spot       bool              `json:"spot"`
	NodePools  []string          `json:"nodepools"`
	Location   location          `json:"location"`
	NodeLabels map[string]string `json:"nodeLabels"`
	Taints     []corev1.Taint    `json:"taints"`
}

// WithClassToleration returns a pod that tolerates the taint of the ComputeClass which it selects, as GKE has it do.
func WithClassToleration(pod *corev1.Pod) *corev1.Pod {
	class, ok := pod.Spec.NodeSelector[computeClassKey]
	if !ok {
		return pod
	}
	out := *pod
	out.Spec.Tolerations = append(slices.Clip(pod.Spec.Tolerations), corev1.Toleration{
		Key: computeClassKey, Operator: corev1.TolerationOpEqual, Value: class, Effect: corev1.TaintEffectNoSchedule,
	})
	return &out
}

func (b *builder) gkePools() (pools []*Pool) {
	isAutopilot := len(b.liveNodes(func(n *fleet.Node) bool { return strings.HasPrefix(n.Name, "gk3-") })) > 0
	var described []string // the classes that allow no other node than their own
	for _, class := range b.computeClasses.sorted() {
		for _, priority := range class.Spec.Priorities {
			pools = append(pools, b.priorityPool(class, priority, isAutopilot))
		}
		name := class.Metadata.Name
		if class.Spec.WhenUnsatisfiable == "ScaleUpAnyway" || len(class.Spec.Priorities) == 0 {
			what := "ComputeClass " + name + ", which falls back on any node that the cluster may create"
			pools = append(pools, class.restrict(opaquePool("ComputeClass", name, what, "")))
		} else {
			described = append(described, name)
		}
	}
	if p := b.provisioner(isAutopilot); p != nil {
		p.labels[computeClassKey] = values{listed: described, except: true, absent: true}
		pools = append(pools, p)
	}
	return pools
}

// provisioner returns the pool that stands for the nodes which GKE makes from a pod alone, or nil.
func (b *builder) provisioner(isAutopilot bool) *Pool {
	var p *Pool
	isCreated := func(n *fleet.Node) bool {
		return strings.HasPrefix(n.Labels[gkePoolKey], "nap-") && !n.HasLabel(computeClassKey)
	}
	switch {
	case isAutopilot:
		p = opaquePool("GKE", "Autopilot", "GKE Autopilot, which makes nodes to suit the pods", "")
	case slices.ContainsFunc(b.fleet.List, isCreated):
		const what = "GKE's node auto-provisioning, which may create a pool within limits that no object shows"
		p = opaquePool("GKE", "auto-provisioning", what, "")
	case b.fleet.Platform == "gke" && len(b.computeClasses) == 0:
		p = opaquePool("ComputeClass", "", "the ComputeClass that it selects, as the cluster dump has none",
			"add them to the cluster dump: kubectl get computeclasses -o yaml")
		p.chosenBy = computeClassKey
	}
	return p
}

// restrict keeps a pool to the pods of the class. Those that select no class are the default one's.
func (c *computeClass) restrict(p *Pool) *Pool {
	p.labels[computeClassKey] = oneOf(c.Metadata.Name)
	if c.Metadata.Name != "default" {
		p.chosenBy = computeClassKey
	}
	return p
}

func (b *builder) priorityPool(class *computeClass, pr priority, isAutopilot bool) *Pool {
	name, spec := class.Metadata.Name, &class.Spec
	switch {
	case len(pr.NodePools) > 0:
		what := fmt.Sprintf("the node pools that ComputeClass %s names, whose sizes no object shows", name)
		return class.restrict(opaquePool("ComputeClass", name, what, writeThePool))
	case pr.TPU != nil || pr.GPU != nil && pr.GPU.Sharing != nil:
		what := fmt.Sprintf("the TPUs or shared GPUs of ComputeClass %s", name)
		return class.restrict(opaquePool("ComputeClass", name, what, ""))
	}
	p := class.restrict(newPool("ComputeClass", name))
	p.provider = b.gkeProvider()
	p.mayHave = p.provider.isUnlisted
	if !spec.NodePoolAutoCreation.Enabled && !spec.Autopilot.Enabled && !isAutopilot {
		p.doubt = fmt.Sprintf("the node pools of %s, which creates none itself", p)
		p.hint = writeThePool
	}
	maps.Copy(p.labels, p.provider.open)
	p.setLabels(spec.NodePoolConfig.NodeLabels)
	p.setLabels(pr.NodeLabels)
	p.taints = slices.Concat(spec.NodePoolConfig.Taints, pr.Taints)
	if p.chosenBy != "" {
		own := corev1.Taint{Key: computeClassKey, Value: name, Effect: corev1.TaintEffectNoSchedule}
		p.taints = append(p.taints, own)
	}
	for _, zones := range [][]string{spec.PriorityDefaults.Location.Zones, pr.Location.Zones} {
		if len(zones) > 0 {
			p.labels[corev1.LabelTopologyZone] = oneOf(zones...)
		}
	}
	pr.constrain(p)

	if b.machines[gkePrefix] == nil {
		b.machines[gkePrefix] = b.machinesOf(p.provider, nil)
	}
	p.setMachines(p.provider.observe(b.machines[gkePrefix], b.labelled(computeClassKey, name)))
	p.machines = slices.DeleteFunc(p.machines, func(m *machine) bool {
		sold := cmp.Or(m.utmost[corev1.ResourceMemory], m.capacity[corev1.ResourceMemory])
		return m.capacity[corev1.ResourceCPU] < int64(pr.MinCores)*podspec.Unit ||
			sold/podspec.Gibibyte < int64(pr.MinMemoryGB)
	})
	return p
}

// constrain turns the machines that a priority asks for into labels.
func (pr priority) constrain(p *Pool) {
	labels := map[string]string{corev1.LabelInstanceTypeStable: pr.MachineType, p.provider.familyKey: pr.MachineFamily}
	family, _ := gceNameParts(cmp.Or(pr.MachineType, pr.MachineFamily))
	switch {
	case pr.GPU != nil:
		labels[acceleratorKey] = pr.GPU.Type
		if pr.GPU.Count > 0 {
			labels[p.provider.gpuCountKey] = strconv.Itoa(int(pr.GPU.Count))
		}
	case family == "n1":
		p.labels[acceleratorKey], p.labels[p.provider.gpuCountKey] = missing, missing
	}
	p.labels[gkePrefix+"gke-spot"] = missing
	if pr.Spot {
		labels[gkePrefix+"gke-spot"], labels[gkePrefix+"gke-provisioning"] = "true", "spot"
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	p.setLabels(labels)
}

func (b *builder) gkeProvider() *provider {
	if p := b.providers[gkePrefix]; p != nil {
		return p
	}
	p := &provider{
		cloud: accel.GCP, types: append(b.catalog.InstanceTypes(accel.GCP), n1Types()...),
		machineKeys: setOf(gkePrefix, "machine-family gke-accelerator gke-accelerator-count gke-gpu"),
		labelsOf:    gceLabels,
		open: map[string]values{
			corev1.LabelOSStable:       oneOf("linux"),
			corev1.LabelTopologyZone:   present,
			corev1.LabelTopologyRegion: present,
		},
		isUnlisted: func(key string) bool {
			return strings.HasPrefix(key, gkePrefix) || strings.HasSuffix(podspec.Domain(key), ".gke.io")
		},
		gpuNameKey: acceleratorKey, gpuCountKey: acceleratorKey + "-count",
		familyKey: gkePrefix + "machine-family", nameParts: gceNameParts,
		devices: map[corev1.ResourceName][]string{nvidiaGPU: {"a", "g", "n1"}},
		size:    sizeOnGKE,
	}
	b.providers[gkePrefix] = p
	return p
}

// gceNameParts returns g2 and g for g2-standard-8. N1, which alone takes GPUs as attachments, is a category of its own.
func gceNameParts(name string) (family, category string) {
	family, _, _ = strings.Cut(name, "-")
	if family == "n1" {
		return family, family
	}
	return family, family[:min(len(family), 1)]
}

func gceLabels(t *accel.InstanceType, model *accel.Model) map[string]string {
	family, _ := gceNameParts(t.Name)
	labels := map[string]string{"machine-family": family}
	if model != nil {
		labels["gke-accelerator"] = usualValue(t.Labels["gpu-name"], model, "gke")
		labels["gke-accelerator-count"] = strconv.Itoa(t.GPUs)
		labels["gke-gpu"] = "true"
	}
	return withPrefix(gkePrefix, labels)
}

// n1Types returns N1's machines, without GPUs and with each number that can be attached.
func n1Types() (types []accel.InstanceType) {
	attachments := []struct {
		model    string
		mostCPUs []int // for 1, 2, 4 and 8 GPUs
	}{{"t4", []int{48, 48, 96}}, {"v100-16gb-sxm", []int{12, 24, 48, 96}}, {"p100-16gb-pcie", []int{16, 32, 64}}}
	for _, cpus := range []int{2, 4, 8, 16, 32, 64, 96} {
		for _, t := range []accel.InstanceType{
			{Name: "n1-standard-", MemoryMiB: 3840 * cpus}, {Name: "n1-highmem-", MemoryMiB: 6656 * cpus},
		} {
			t.Name, t.CPUs = t.Name+strconv.Itoa(cpus), cpus
			types = append(types, t)
			for _, a := range attachments {
				types = append(types, withGPUs(t, a.model, a.mostCPUs)...)
			}
		}
	}
	return types
}

func withGPUs(t accel.InstanceType, model string, mostCPUs []int) (types []accel.InstanceType) {
	for i, most := range mostCPUs {
		if t.CPUs <= most {
			t.Model, t.GPUs = model, 1<<i
			types = append(types, t)
		}
	}
	return types
}

func sizeOnGKE(m *machine, t *accel.InstanceType, _ *nodeClass) {
	const kernelShare, evictionMiB = 25, 100
	const bootDisk, leftOfBootDisk = 100 * podspec.Gibibyte, 43 * podspec.Gibibyte
	cpu, mib := m.capacity[corev1.ResourceCPU], int64(t.MemoryMiB)
	m.allocatable = maps.Clone(m.capacity)
	m.set(corev1.ResourceCPU, cpu, reservedCPU(cpu))
	m.setMemory(mib, kernelShare, (reservedMiB(mib)+evictionMiB)*podspec.Mebibyte)
	m.set(corev1.ResourcePods, defaultMaxPods*podspec.Unit, 0)
	m.set(corev1.ResourceEphemeralStorage, bootDisk, bootDisk-leftOfBootDisk)
	m.utmost[corev1.ResourceMemory] = mib * podspec.Mebibyte // the reserve depends on GKE's release
	m.utmost[corev1.ResourceEphemeralStorage] = boundless
}
