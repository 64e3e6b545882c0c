package conformance

import (
	"context"
	"fmt"
	goruntime "runtime"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	dracel "k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"

	"github.com/hwfit/hwfit/dra"
	"github.com/hwfit/hwfit/internal/cputime"
	"github.com/hwfit/hwfit/placement"
)

const gpusPerNode = 8

// A claimShape makes the claim of the i-th query.
type claimShape struct {
	name  string
	claim func(i int) resourcev1.DeviceClaim
}

var claimShapes = []claimShape{
	{"class", func(int) resourcev1.DeviceClaim { return gpuClaim(1, false) }},
	{"selector", func(int) resourcev1.DeviceClaim { return gpuClaim(1, false, h100Selector(0)) }},
	{"selector-new-claim", func(i int) resourcev1.DeviceClaim {
		return renamed(gpuClaim(1, false, h100Selector(0)), i)
	}},
	{"new-selector", func(i int) resourcev1.DeviceClaim { return gpuClaim(1, false, h100Selector(i+1)) }},
	{"new-attribute", func(i int) resourcev1.DeviceClaim {
		healthy := fmt.Sprintf("!has(device.attributes['gpu.nvidia.com'].fault%d) && ", i+1)
		return gpuClaim(1, false, healthy+h100Selector(0))
	}},
	{"new-uuid", func(i int) resourcev1.DeviceClaim {
		return gpuClaim(1, false, fmt.Sprintf("device.attributes['gpu.nvidia.com'].uuid == 'GPU-%d'", i))
	}},
	{"match", func(int) resourcev1.DeviceClaim { return gpuClaim(2, true) }},
	{"match-new-claim", func(i int) resourcev1.DeviceClaim { return renamed(gpuClaim(2, true), i) }},
	{"distinct-uuid-new-claim", func(i int) resourcev1.DeviceClaim {
		claim, uuid := gpuClaim(2, false), resourcev1.FullyQualifiedName("gpu.nvidia.com/uuid")
		claim.Constraints = []resourcev1.DeviceConstraint{{DistinctAttribute: &uuid}}
		return renamed(claim, i)
	}},
	{"selector-match", func(int) resourcev1.DeviceClaim { return gpuClaim(2, true, h100Selector(0)) }},
	{"too-many", func(int) resourcev1.DeviceClaim { return gpuClaim(5, false, h100Selector(0)) }},
}

// renamed makes a claim one that has not been seen, though its selectors have.
func renamed(claim resourcev1.DeviceClaim, variant int) resourcev1.DeviceClaim {
	claim.Requests[0].Name = fmt.Sprint("gpu-", variant+1)
	return claim
}

// h100Selector has another text for each variant, and the same meaning.
func h100Selector(variant int) string {
	return fmt.Sprintf("device.attributes['gpu.nvidia.com'].productName.lowerAscii().matches('^.*h100.*$') && "+
		"device.capacity['gpu.nvidia.com'].memory.compareTo(quantity('%dKi')) >= 0", 60<<20+variant)
}

func gpuClaim(count int64, oneRoot bool, selectors ...string) (claim resourcev1.DeviceClaim) {
	claim.Requests = []resourcev1.DeviceRequest{{Name: "gpu", Exactly: &resourcev1.ExactDeviceRequest{
		DeviceClassName: "gpu.nvidia.com", Selectors: celSelectors(selectors...),
		AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: count,
	}}}
	if oneRoot {
		root := resourcev1.FullyQualifiedName(pcieRoot)
		claim.Constraints = []resourcev1.DeviceConstraint{{MatchAttribute: &root}}
	}
	return claim
}

// BenchmarkVersusAllocator times Feasible beside Kubernetes' allocator run on every node, both by the CPU time of the
// process. hwfit's time includes storing the template and compiling the pod; "times" is the allocator's divided by it.
// Pods without claims are timed with the devices and without.
func BenchmarkVersusAllocator(b *testing.B) {
	for _, size := range []int{1000, 5000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			objects := gpuFleet(size)
			b.Run("NewCluster", func(b *testing.B) { weighDevices(b, objects) })
			b.Run("no-claims", func(b *testing.B) { timeWithoutClaims(b, objects) })
			cluster, allocate := deviceCluster(objects), allocatorPass(b, objects)
			for _, shape := range claimShapes {
				b.Run(shape.name, func(b *testing.B) { timeShape(b, shape, cluster, allocate) })
			}
		})
	}
}

func deviceCluster(objects []runtime.Object) *placement.Cluster {
	cluster, err := placement.NewCluster(objects...)
	must(err)
	cluster.SetSelectorCompiler(dra.Compile)
	return cluster
}

func withoutDevices(objects []runtime.Object) []runtime.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(obj runtime.Object) bool { return keyOf(obj)[0] != "Node" })
}

// weighDevices reports the memory that slices and claims add to a cluster that has answered a question about them. It
// is given objects that are then dropped, so the strings that it keeps are counted.
func weighDevices(b *testing.B, objects []runtime.Object) {
	nodes := len(withoutDevices(objects))
	weigh := func(keep func([]runtime.Object) []runtime.Object) int64 {
		before := heapInUse()
		cluster := deviceCluster(keep(gpuFleet(nodes)))
		feasibleFor(cluster, gpuClaim(2, true, h100Selector(0)))
		defer goruntime.KeepAlive(cluster)
		return heapInUse() - before
	}
	for b.Loop() {
		deviceCluster(objects)
	}
	_, err := dra.Compile("true") // the environment is built once in a process
	must(err)
	b.ReportMetric(float64(weigh(slices.Clone)-weigh(withoutDevices))/1e6, "MB-held")
}

func timeWithoutClaims(b *testing.B, objects []runtime.Object) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}}}
	pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("1")}
	ask := func(cluster *placement.Cluster) func(int) {
		return func(int) {
			q, err := placement.Compile(pod)
			must(err)
			cluster.Feasible(q)
		}
	}
	without := cputime.PerCall(ask(deviceCluster(withoutDevices(objects))))
	b.ReportMetric(float64(cputime.PerCall(ask(deviceCluster(objects)))), "ns/op")
	b.ReportMetric(float64(without), "no-devices-ns/op")
}

func timeShape(b *testing.B, shape claimShape, cluster *placement.Cluster, allocate func(resourcev1.DeviceClaim) int) {
	var want int
	theirs := cputime.PerCall(func(i int) { want = allocate(shape.claim(i)) })

	cluster = cluster.Fork()
	cluster.SetSelectorCompiler(dra.Compile) // it keeps nothing of the shapes before
	if got := feasibleFor(cluster, shape.claim(-1)).Len(); got != want {
		b.Fatalf("%d nodes are feasible, and the allocator has %d", got, want)
	}
	ours := cputime.PerCall(func(i int) { feasibleFor(cluster, shape.claim(i)) })
	b.ReportMetric(float64(ours), "ns/op")
	b.ReportMetric(float64(theirs), "allocator-ns/op")
	b.ReportMetric(float64(theirs)/float64(ours), "times")
	b.ReportMetric(float64(want), "feasible")
}

func claimingPod(name string, claim resourcev1.DeviceClaim) (*resourcev1.ResourceClaimTemplate, *corev1.Pod) {
	template := &resourcev1.ResourceClaimTemplate{ObjectMeta: inNamespace(name)}
	template.Spec.Spec.Devices = claim
	pod := &corev1.Pod{ObjectMeta: inNamespace(name)}
	pod.Spec.Containers = []corev1.Container{{Name: "main"}}
	pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpus", ResourceClaimTemplateName: &template.Name}}
	return template, pod
}

func feasibleFor(cluster *placement.Cluster, claim resourcev1.DeviceClaim) placement.NodeSet {
	template, pod := claimingPod("server", claim)
	must(cluster.Set(template))
	q, err := placement.Compile(pod)
	must(err)
	return cluster.Feasible(q)
}

// allocatorPass returns a function that counts the nodes on which Kubernetes can allocate a claim. Gathering the
// slices and what is allocated, which the scheduler does for each pod, is not part of it.
func allocatorPass(b *testing.B, objects []runtime.Object) func(resourcev1.DeviceClaim) int {
	k := newDeviceScheduler(b, configv1.KubeSchedulerProfile{})
	k.fill(objects)
	allocated, err := k.manager.ResourceClaims().GatherAllocatedState()
	must(err)
	nodes, published := only[*corev1.Node](objects), only[*resourcev1.ResourceSlice](objects)
	ctx, compiled, classes := context.Background(), dracel.NewCache(10, celFeatures), k.manager.DeviceClasses()
	gates := feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate)
	features := dynamicresources.AllocatorFeatures(gates)
	return func(devices resourcev1.DeviceClaim) (feasible int) {
		claims := []*resourcev1.ResourceClaim{{Spec: resourcev1.ResourceClaimSpec{Devices: devices}}}
		allocator, err := structured.NewAllocator(ctx, features, *allocated, classes, published, compiled)
		must(err)
		for _, node := range nodes {
			results, err := allocator.Allocate(ctx, node, claims)
			must(err)
			feasible += len(results)
		}
		return feasible
	}
}

// gpuFleet has A100s on half its nodes and H100s on the rest, as NVIDIA's driver lists them. Half of the GPUs of each
// node, drawn at random, have a claim each.
func gpuFleet(size int) []runtime.Object {
	class := &resourcev1.DeviceClass{}
	class.Name = "gpu.nvidia.com"
	class.Spec.Selectors = celSelectors(
		"device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'gpu'")
	objects, d := []runtime.Object{class}, newDice(1)
	for i := range size {
		node := &corev1.Node{}
		node.Name = fmt.Sprintf("node-%05d", i)
		node.Status.Allocatable = corev1.ResourceList{"cpu": *amount("96"), "pods": *amount("110")}
		slice := &resourcev1.ResourceSlice{Spec: onNode(node.Name)}
		slice.Name, slice.Spec.Driver = node.Name+"-gpu.nvidia.com", "gpu.nvidia.com"
		slice.Spec.Pool = resourcev1.ResourcePool{Name: node.Name, Generation: 1, ResourceSliceCount: 1}
		for index := range gpusPerNode {
			slice.Spec.Devices = append(slice.Spec.Devices, nvidiaGPU(d, index, i%2 == 0))
		}
		objects = append(objects, node, slice)
		for _, index := range d.Perm(gpusPerNode)[:gpusPerNode/2] {
			claim := &resourcev1.ResourceClaim{ObjectMeta: inNamespace(fmt.Sprint(node.Name, "-", index))}
			claim.Spec.Devices = gpuClaim(1, false)
			claim.Status.Allocation = &resourcev1.AllocationResult{}
			claim.Status.Allocation.Devices.Results = []allocatedDevice{
				{Request: "gpu", Driver: slice.Spec.Driver, Pool: node.Name, Device: slice.Spec.Devices[index].Name},
			}
			objects = append(objects, claim)
		}
	}
	return objects
}

func nvidiaGPU(d dice, index int, hopper bool) resourcev1.Device {
	text := func(s string) resourcev1.DeviceAttribute { return resourcev1.DeviceAttribute{StringValue: &s} }
	version := func(s string) resourcev1.DeviceAttribute { return resourcev1.DeviceAttribute{VersionValue: &s} }
	product, architecture, capability, memory := "NVIDIA A100-SXM4-40GB", "Ampere", "8.0.0", "40Gi"
	if hopper {
		product, architecture, capability, memory = "NVIDIA H100 80GB HBM3", "Hopper", "9.0.0", "80Gi"
	}
	return resourcev1.Device{
		Name: fmt.Sprint("gpu-", index),
		Attributes: attributes{
			"type": text("gpu"), "brand": text("Nvidia"),
			"productName": text(product), "architecture": text(architecture),
			"cudaComputeCapability": version(capability),
			"driverVersion":         version("580.126.20"),
			"cudaDriverVersion":     version("13.0.0"),

			"uuid":   text(fmt.Sprintf("GPU-%016x%016x", d.Uint64(), d.Uint64())),
			pcieRoot: text(fmt.Sprintf("pci0000:%02x", 0x10+index/2)),

			"resource.kubernetes.io/pciBusID": text(fmt.Sprintf("0000:%02x:00.0", 0x10+index)),
		},
		Capacity: capacities{"memory": {Value: *amount(memory)}},
	}
}
