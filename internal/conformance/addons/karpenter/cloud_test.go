package karpenter

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/hwfit/hwfit/accel"
)

const (
	aws       = "karpenter.k8s.aws"
	instance  = aws + "/instance-"
	nvidiaGPU = corev1.ResourceName("nvidia.com/gpu")
)

var (
	zones         = []string{"zone-a", "zone-b", "zone-c"}
	capacityTypes = []string{v1.CapacityTypeOnDemand, v1.CapacityTypeSpot}
	typeKeys      = strings.Fields(`category family generation size cpu memory local-nvme
		gpu-name gpu-manufacturer gpu-count gpu-memory`)
)

// The provider for AWS registers its labels so.
func init() {
	v1.RestrictedLabelDomains.Insert(aws)
	for _, key := range typeKeys {
		v1.WellKnownLabels.Insert(instance + key)
	}
}

// A cloud sells some instance types in every zone. The provisioner calls no other of its methods.
type cloud struct {
	cloudprovider.CloudProvider
	types func(*v1.NodePool) []*cloudprovider.InstanceType
}

func (c cloud) GetInstanceTypes(_ context.Context, pool *v1.NodePool) ([]*cloudprovider.InstanceType, error) {
	return c.types(pool), nil
}

func (cloud) GetSupportedNodeClasses() []status.Object {
	return []status.Object{classKind{nodeClass()}}
}

// A classKind is only asked for its kind.
type classKind struct{ *unstructured.Unstructured }

func (classKind) GetConditions() []status.Condition { return nil }
func (classKind) SetConditions([]status.Condition)  {}
func (classKind) StatusConditions(...status.ForOption) status.ConditionSet {
	return status.ConditionSet{}
}

// nodeClass returns the one of all pools, which has the default settings.
func nodeClass() *unstructured.Unstructured {
	var subnets []any
	for _, zone := range zones {
		subnets = append(subnets, map[string]any{"zone": zone})
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": aws + "/v1", "kind": "EC2NodeClass",
		"metadata": map[string]any{"name": "default"},
		"status":   map[string]any{"subnets": subnets},
	}}
}

// allTypes are the catalog's on AWS, described without the checker's code.
var allTypes = sync.OnceValue(func() (types []*cloudprovider.InstanceType) {
	for _, t := range accel.Default().InstanceTypes(accel.AWS) {
		types = append(types, instanceType(t))
	}
	return types
})

func instanceType(t accel.InstanceType) *cloudprovider.InstanceType {
	out := &cloudprovider.InstanceType{
		Name: t.Name,
		Requirements: scheduling.NewRequirements(
			scheduling.NewRequirement(corev1.LabelInstanceTypeStable, in, t.Name),
			scheduling.NewRequirement(corev1.LabelArchStable, in, t.Arch),
			scheduling.NewRequirement(corev1.LabelOSStable, in, "linux"),
			scheduling.NewRequirement(corev1.LabelTopologyZone, in, zones...),
			scheduling.NewRequirement(v1.CapacityTypeLabelKey, in, capacityTypes...),
		),
	}
	out.Capacity, out.Overhead = sizeOf(t)
	labels := labelsOf(t)
	for _, key := range typeKeys {
		if labels[key] == "" {
			out.Requirements.Add(scheduling.NewRequirement(instance+key, doesNotExist))
		} else {
			out.Requirements.Add(scheduling.NewRequirement(instance+key, in, labels[key]))
		}
	}
	for _, zone := range zones {
		for _, capacityType := range capacityTypes {
			sold := map[string]string{corev1.LabelTopologyZone: zone, v1.CapacityTypeLabelKey: capacityType}
			out.Offerings = append(out.Offerings, &cloudprovider.Offering{
				Requirements: scheduling.NewLabelRequirements(sold), Price: float64(t.CPUs), Available: true,
			})
		}
	}
	return out
}

var typeName = regexp.MustCompile(`^(([a-z]+)(\d+)[^.]*)\.(.+)$`)

func labelsOf(t accel.InstanceType) map[string]string {
	name := typeName.FindStringSubmatch(t.Name)
	labels := map[string]string{
		"family": name[1], "category": name[2], "generation": name[3], "size": name[4],
		"cpu": strconv.Itoa(t.CPUs), "memory": strconv.Itoa(t.MemoryMiB),
	}
	if t.Model != "" {
		model := accel.Default().Lookup(t.Model)[0]
		labels["gpu-manufacturer"] = string(model.Vendor)
		labels["gpu-count"] = strconv.Itoa(t.GPUs)
		for key, vocabulary := range map[string]string{"gpu-name": "ec2", "gpu-memory": "ec2_mib"} {
			if values := model.Values[vocabulary]; len(values) > 0 {
				labels[key] = values[0]
			}
		}
	}
	for key, value := range t.Labels {
		labels[key] = value
	}
	return labels
}

func sizeOf(t accel.InstanceType) (corev1.ResourceList, *cloudprovider.InstanceTypeOverhead) {
	mib, pods := t.MemoryMiB, t.MaxPods
	if t.Arch == "arm64" {
		mib -= 64
	}
	if pods == 0 {
		pods = 110
	}
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              count(t.CPUs),
		corev1.ResourceMemory:           mebibytes(mib - int(math.Ceil(float64(mib)*0.075))),
		corev1.ResourcePods:             count(pods),
		corev1.ResourceEphemeralStorage: mebibytes(20 << 10),
	}
	for name, n := range t.Resources {
		capacity[name] = count(n)
	}
	if t.GPUs > 0 {
		capacity[accel.Default().Lookup(t.Model)[0].Resource] = count(t.GPUs)
	}
	milli := 60 + 10*min(t.CPUs-1, 1) + 5*min(max(t.CPUs-2, 0), 2) + 5*max(t.CPUs-4, 0)/2
	return capacity, &cloudprovider.InstanceTypeOverhead{KubeReserved: corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewMilliQuantity(int64(milli), resource.DecimalSI),
		corev1.ResourceMemory:           mebibytes(255 + 11*pods + 100),
		corev1.ResourceEphemeralStorage: mebibytes(3 << 10),
	}}
}

func count(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }
func mebibytes(n int) resource.Quantity {
	return *resource.NewQuantity(int64(n)<<20, resource.BinarySI)
}

// typesWhere returns those of all that pass a test.
func typesWhere(test func(*cloudprovider.InstanceType) bool) []*cloudprovider.InstanceType {
	return slices.DeleteFunc(slices.Clone(allTypes()), func(t *cloudprovider.InstanceType) bool { return !test(t) })
}

// labelOf returns an instance type's value of a label, or "".
func labelOf(t *cloudprovider.InstanceType, key string) string {
	if values := t.Requirements.Get(key).Values(); len(values) > 0 {
		return slices.Min(values)
	}
	return ""
}
