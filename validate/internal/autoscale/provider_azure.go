package autoscale

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

const azureGroup = "karpenter.azure.com"

// onAzure returns the provider of node auto-provisioning on AKS.
func onAzure() *provider {
	const prefix = azureGroup + "/sku-"
	return &provider{
		cloud: accel.Azure, classKind: "AKSNodeClass",
		machineKeys: setOf(prefix, "name family version cpu memory gpu-name gpu-manufacturer gpu-count"),
		labelsOf: func(t *accel.InstanceType, model *accel.Model) map[string]string {
			return withPrefix(prefix, skuLabels(t, model))
		},
		open: map[string]values{
			"kubernetes.azure.com/mode":             oneOf("user", "system"),
			"kubernetes.azure.com/scalesetpriority": {listed: []string{"regular", "spot"}, absent: true},
			"kubernetes.azure.com/os-sku":           unconstrained,
			"kubernetes.azure.com/cluster":          unconstrained,
		},
		isUnlisted: func(key string) bool {
			return podspec.Domain(key) == azureGroup || strings.HasPrefix(key, "kubernetes.azure.com/sku-")
		},
		gpuNameKey: prefix + "gpu-name", gpuCountKey: prefix + "gpu-count",
		familyKey: prefix + "name", categoryKey: prefix + "family", nameParts: skuNameParts,
		devices: map[corev1.ResourceName][]string{nvidiaGPU: {"N"}, amdGPU: {"N"}},
		size:    sizeOnAzure,
	}
}

// skuNameParts has each size be its own family, as Azure's families are what others call categories.
func skuNameParts(name string) (family, category string) {
	size := strings.TrimPrefix(name, "Standard_")
	return name, size[:min(len(size), 1)]
}

func skuLabels(t *accel.InstanceType, model *accel.Model) map[string]string {
	_, category := skuNameParts(t.Name)
	labels := map[string]string{
		"name": t.Name, "family": category, "version": "1",
		"cpu": strconv.Itoa(t.CPUs), "memory": strconv.Itoa(t.MemoryMiB),
	}
	if i := strings.LastIndex(t.Name, "_v"); i >= 0 {
		labels["version"] = t.Name[i+len("_v"):]
	}
	if model != nil {
		// The name of the GPU is the word before the version, in a size that has one.
		if words := strings.Split(t.Name, "_"); len(words) > 3 {
			labels["gpu-name"] = words[len(words)-2]
		}
		labels["gpu-manufacturer"] = string(model.Vendor)
		labels["gpu-count"] = strconv.Itoa(t.GPUs)
	}
	maps.Copy(labels, t.Labels)
	return labels
}

func sizeOnAzure(m *machine, t *accel.InstanceType, class *nodeClass) {
	const evictionMiB, maxPods, diskGB = 750, 250, 128
	spec := &cmp.Or(class, &nodeClass{}).Spec
	cpu, mib := m.capacity[corev1.ResourceCPU], int64(t.MemoryMiB)
	m.allocatable = maps.Clone(m.capacity)
	m.set(corev1.ResourceCPU, cpu,
		inBrackets(cpu, bracket{1000, 600}, bracket{2000, 400}, bracket{4000, 200}, bracket{boundless, 100}))
	m.setMemory(mib, vmOverhead, (reservedMiB(mib)+evictionMiB)*podspec.Mebibyte)
	m.set(corev1.ResourcePods, int64(cmp.Or(spec.MaxPods, maxPods))*podspec.Unit, 0)
	gb := int64(max(cmp.Or(spec.OSDiskSizeGB, diskGB), 0))
	m.set(corev1.ResourceEphemeralStorage, quantity.Mul(gb, 1e9*podspec.Unit), 0)
	m.utmost[corev1.ResourceMemory] = mib * podspec.Mebibyte // newer releases of AKS reserve far less
	if class == nil {
		m.utmost[corev1.ResourceEphemeralStorage] = boundless
	}
}
