package placement_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/placement"
)

// gpuFleet returns nodes with eight GPUs of ten attributes, half of them held by a claim each.
func gpuFleet(nodes int) *placement.Cluster {
	c, random := withDevices(), rand.New(rand.NewPCG(1, 2))
	slice, claim := devicesOn("a"), heldBy("claim", "pod", "a", "d0")
	for i := range nodes {
		node := fmt.Sprint("node-", i)
		check(c.Set(gpuNode(node, 0)))
		slice.Name, slice.Spec.Pool.Name, slice.Spec.NodeName, slice.Spec.Devices = node, node, &node, nil
		for j := range 8 {
			slice.Spec.Devices = append(slice.Spec.Devices, fleetDevice(i, j))
		}
		check(c.Set(slice))
		for _, j := range random.Perm(8)[:4] {
			pod := fmt.Sprintf("train-%d-%d", i, j)
			claim.Name, claim.Status.ReservedFor[0].Name = pod+"-gpu-abcde", pod
			claim.OwnerReferences = []metav1.OwnerReference{{Kind: "Pod", Name: pod, Controller: new(true)}}
			result := &claim.Status.Allocation.Devices.Results[0]
			result.Pool, result.Device = node, fmt.Sprint("gpu-", j)
			check(c.Set(claim))
		}
	}
	return c.Fork()
}

func fleetDevice(node, index int) resourcev1.Device {
	memory := resourcev1.DeviceCapacity{Value: resource.MustParse("80Gi")}
	d := resourcev1.Device{
		Name:       fmt.Sprint("gpu-", index),
		Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{},
		Capacity:   map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": memory},
	}
	for name, value := range map[resourcev1.QualifiedName]string{
		"type": "gpu", "brand": "Nvidia", "architecture": "Hopper", "addressingMode": "HMM",
		"driverVersion": "580.126.20", "cudaDriverVersion": "13.0.0",
		"productName": []string{"H100", "A100"}[node%2], "root": fmt.Sprint(index / 2),
		"uuid": fmt.Sprintf("GPU-%036d", node*8+index), "pciBusID": fmt.Sprintf("0000:%d0:00.0", index),
	} {
		d.Attributes[name] = resourcev1.DeviceAttribute{StringValue: &value}
	}
	return d
}

func TestDevicesTakeLittleMemory(t *testing.T) {
	before := heapInUse()
	c := gpuFleet(5000)
	check(c.Set(newTemplate("t", requesting(exactly("r", "count: 2", where("productName", "H100")))+sameRoot)))
	c.Feasible(compile(claiming("p", "t")))
	used := (heapInUse() - before) / 1e6
	t.Logf("%.1f MB", used)
	if used > 40 {
		t.Errorf("40,000 devices with their nodes and 20,000 claims take %.1f MB", used)
	}
	runtime.KeepAlive(c)
}

// A selector on a serial number tells every node from every other, so what is kept of it is large.
func TestSelectorsOnSerialNumbersAreNotAllKept(t *testing.T) {
	c, q := gpuFleet(1000), compile(claiming("p", "t"))
	// The first selector spares the time that the second would take.
	selectors := strings.Replace(where("uuid", "x"), "[", `[{cel: {expression: "false"}}, `, 1)
	before := heapInUse()
	for i := range 60 {
		check(c.Set(newTemplate("t", requesting(exactly(fmt.Sprint("r", i), selectors)))))
		equal(t, "feasible", c.Feasible(q).Len(), 0)
	}
	used := (heapInUse() - before) / 1e6
	t.Logf("%.1f MB", used)
	if used > 30 {
		t.Errorf("60 claims keep %.1f MB", used)
	}
	runtime.KeepAlive(c)
}

func BenchmarkDevices(b *testing.B) {
	for _, nodes := range []int{1000, 5000} {
		c := gpuFleet(nodes)
		check(c.Set(newTemplate("one", requesting(exactly("r", where("productName", "H100"))))))
		check(c.Set(newTemplate("pair", requesting(exactly("r", "count: 2"))+sameRoot)))
		one, pair := compile(claiming("p", "one")), compile(claiming("p", "pair"))
		fresh := newTemplate("new", requesting(exactly("r", where("productName", ""))))
		freshQuery := compile(claiming("p", "new"))
		fabric, nics := c.Fork(), slices.Repeat([]string{"attributes: {productName: {string: NIC}}"}, 64)
		check(fabric.Set(poolOf("fabric", "allNodes: true", nics...)))
		check(fabric.Set(newTemplate("one", requesting(exactly("r", where("productName", "NIC"))))))
		changed := heldBy("changed", "pod", "node-0", "gpu-0")
		for _, op := range []struct {
			name string
			ask  func(i int)
		}{
			{"Feasible", func(int) { c.Feasible(one) }},
			{"FeasibleMatch", func(int) { c.Feasible(pair) }},
			{"FeasibleAfterChange", func(int) {
				check(c.Set(changed))
				c.Feasible(one)
			}},
			{"FeasibleNewSelector", func(i int) {
				const format = "device.attributes['%s'].productName in ['H100', '%d']"
				fresh.Spec.Spec.Devices.Requests[0].Exactly.Selectors[0].CEL.Expression = fmt.Sprintf(format, driver, i)
				check(c.Set(fresh))
				c.Feasible(freshQuery)
			}},
			{"Explain", func(int) { c.Explain(pair) }},
			{"DeviceClaims", func(int) { c.DeviceClaims(one, c.Nodes()) }},
			{"Place1000", func(int) { c.Place(placement.PodSet{Query: one, Count: 1000}) }},
			{"Place50Network", func(int) { fabric.Place(placement.PodSet{Query: one, Count: 50}) }},
			{"Assume", func(int) { check(c.Fork().Assume(one, "node-0")) }},
			{"Capacity", func(int) { c.Capacity(one) }},
		} {
			b.Run(fmt.Sprintf("%s/nodes=%d", op.name, nodes), func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					op.ask(i)
				}
			})
		}
	}
}
