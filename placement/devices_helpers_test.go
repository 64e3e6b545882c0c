package placement_test

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/dra"
	"github.com/hwfit/hwfit/placement"
)

const driver = "gpu.example.com"

// withDevices returns a complete cluster with the nodes a and b, and a class for the driver's devices.
func withDevices(objects ...runtime.Object) *placement.Cluster {
	c := newCluster(gpuNode("a", 0, "zone=z1"), gpuNode("b", 0, "zone=z2"), gpuClass(""))
	c.SetSelectorCompiler(dra.Compile)
	for _, kind := range []string{"ResourceSlice", "ResourceClaim", "ResourceClaimTemplate"} {
		c.SetComplete(kind, true)
	}
	for _, obj := range objects {
		check(c.Set(obj))
	}
	return c
}

func gpuClass(spec string) *resourcev1.DeviceClass {
	const format = `{metadata: {name: gpu}, spec: {selectors: [{cel: {expression: "device.driver == '%s'"}}], %s}}`
	return parse[resourcev1.DeviceClass](format, driver, spec)
}

// poolOf returns a pool of one slice, whose devices d0, d1 and so on have these fields.
func poolOf(name, reach string, devices ...string) *resourcev1.ResourceSlice {
	var list []string
	for i, fields := range devices {
		list = append(list, fmt.Sprintf("{name: d%d, %s}", i, fields))
	}
	const format = `{metadata: {name: %[1]s},
  spec: {driver: %s, pool: {name: %[1]s, resourceSliceCount: 1}, %[3]s, devices: [%s]}}`
	return parse[resourcev1.ResourceSlice](format, name, driver, reach, strings.Join(list, ", "))
}

func devicesOn(node string, devices ...string) *resourcev1.ResourceSlice {
	return poolOf(node, on(node), devices...)
}

// partitioned adds a slice of counters to the pool of another, and returns both.
func partitioned(slice *resourcev1.ResourceSlice, sets ...string) *resourcev1.ResourceSliceList {
	slice.Spec.Pool.ResourceSliceCount = 2
	counters := slice.DeepCopy()
	counters.Name += "-counters"
	counters.Spec.Devices = nil
	counters.Spec.SharedCounters = *parse[[]resourcev1.CounterSet]("[%s]", strings.Join(sets, ", "))
	return &resourcev1.ResourceSliceList{Items: []resourcev1.ResourceSlice{*slice, *counters}}
}

func onRoot(root int) string {
	return fmt.Sprintf("attributes: {root: {string: '%d'}}", root)
}

func where(name string, value any) string {
	return fmt.Sprintf(`selectors: [{cel: {expression: "device.attributes['%s'].%s == '%v'"}}]`, driver, name, value)
}

func exactly(name string, fields ...string) string {
	return fmt.Sprintf("{name: %s, exactly: {deviceClassName: gpu, %s}}", name, strings.Join(fields, ", "))
}

func requesting(requests ...string) string { return "requests: [" + strings.Join(requests, ", ") + "]" }

func newTemplate(name, devices string) *resourcev1.ResourceClaimTemplate {
	const format = "{metadata: {name: %s}, spec: {spec: {devices: {%s}}}}"
	return parse[resourcev1.ResourceClaimTemplate](format, name, devices)
}

func resourceClaim(name, devices string) *resourcev1.ResourceClaim {
	return parse[resourcev1.ResourceClaim]("{metadata: {name: %s}, spec: {devices: {%s}}}", name, devices)
}

// heldBy returns a claim that has devices of a node, and is reserved for a pod.
func heldBy(name, pod, node string, devices ...string) *resourcev1.ResourceClaim {
	var results []string
	for _, d := range devices {
		results = append(results, fmt.Sprintf("{request: r, driver: %s, pool: %s, device: %s}", driver, node, d))
	}
	claim := resourceClaim(name, requesting(exactly("r", fmt.Sprint("count: ", len(devices)))))
	claim.Status = *parse[resourcev1.ResourceClaimStatus](`{reservedFor: [{resource: pods, name: %s, uid: u}],
  allocation: {nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [%s]}]}]},
  devices: {results: [%s]}}}`, pod, node, strings.Join(results, ", "))
	return claim
}

// claiming returns a pod with a claim from each template, under the template's name.
func claiming(name string, templates ...string) *corev1.Pod {
	pod := gpuPod(name, 0)
	for _, t := range templates {
		claim := corev1.PodResourceClaim{Name: t, ResourceClaimTemplateName: &t}
		pod.Spec.ResourceClaims = append(pod.Spec.ResourceClaims, claim)
	}
	return pod
}

func sharingCard(name string, spec ...string) *corev1.Pod {
	return gpuPod(name, 0, append(spec, "resourceClaims: [{name: shared, resourceClaimName: card}]")...)
}

// allocated returns the devices that a pod gets on a node as request=device, or why it gets none.
func allocated(c *placement.Cluster, q *placement.Query, node string) string {
	claims, ok, err := c.Allocate(q, node)
	switch {
	case err != nil:
		return "error"
	case !ok:
		return "no fit"
	}
	var picks []string
	for _, claim := range claims {
		for _, r := range claim.Devices.Results {
			picks = append(picks, r.Request+"="+r.Device)
		}
	}
	return strings.Join(picks, " ")
}

func freeDevices(c *placement.Cluster, node string) (names []string) {
	for _, d := range c.Devices(node) {
		if d.Free {
			names = append(names, d.Name)
		}
	}
	return names
}
