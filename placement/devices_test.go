package placement_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1beta2 "k8s.io/api/resource/v1beta2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/placement"
)

const (
	sameRoot      = ", constraints: [{matchAttribute: " + driver + "/root}]"
	distinctRoots = ", constraints: [{distinctAttribute: " + driver + "/root}]"
	unhealthy     = "taints: [{key: xid, effect: NoSchedule}]"
)

var oneDevice = newTemplate("one", requesting(exactly("r")))

func roots(values ...int) (devices []string) {
	for _, v := range values {
		devices = append(devices, onRoot(v))
	}
	return devices
}

func draws[T int | string](set string, memory T) string {
	return fmt.Sprintf("consumesCounters: [{counterSet: %s, counters: {memory: {value: '%v'}}}]", set, memory)
}

func counterSet[T int | string](name string, memory T) string {
	return fmt.Sprintf("{name: %s, counters: {memory: {value: '%v'}}}", name, memory)
}

func TestAllocate(t *testing.T) {
	const stepped = `allowMultipleAllocations: true, capacity: {memory: {value: 10,
  requestPolicy: {default: 2, validRange: {min: 2, step: 2, max: 8}}}}`
	memory := func(n int) string { return fmt.Sprintf("capacity: {requests: {memory: %d}}", n) }
	incomplete := devicesOn("a", "")
	incomplete.Spec.Pool.ResourceSliceCount = 2
	const bigOrSmall = `{name: r, firstAvailable: [
  {name: big, deviceClassName: gpu, count: 3}, {name: small, deviceClassName: gpu}]}`

	for name, test := range map[string]struct {
		devices     runtime.Object
		claim, want string
	}{
		"in the order listed": {
			devicesOn("a", "", "", ""), requesting(exactly("r", "count: 2")), "r=d0 r=d1",
		},
		"an earlier request gives way": {
			devicesOn("a", roots(1, 2)...), requesting(exactly("x"), exactly("z", where("root", 1))), "x=d1 z=d0",
		},
		"match": {
			devicesOn("a", roots(1, 2, 2)...), requesting(exactly("r", "count: 2")) + sameRoot, "r=d1 r=d2",
		},
		"distinct": {
			devicesOn("a", roots(1, 1, 2)...), requesting(exactly("r", "count: 2")) + distinctRoots, "r=d0 r=d2",
		},
		"all": {devicesOn("a", "", ""), requesting(exactly("r", "allocationMode: All")), "r=d0 r=d1"},
		"all, one tainted": {
			devicesOn("a", "", unhealthy), requesting(exactly("r", "allocationMode: All")), "no fit",
		},
		"all of an incomplete pool": {incomplete, requesting(exactly("r", "allocationMode: All")), "error"},
		"one of an incomplete pool": {incomplete, requesting(exactly("r")), "no fit"},
		"second choice":             {devicesOn("a", "", ""), requesting(bigOrSmall), "r/small=d0"},
		"tolerated": {
			devicesOn("a", unhealthy), requesting(exactly("r", "tolerations: [{key: xid, operator: Exists}]")), "r=d0",
		},
		"counters": {
			partitioned(devicesOn("a", draws("g", 8), draws("g", 4), draws("g", 4)), counterSet("g", 8)),
			requesting(exactly("r", "count: 2")), "r=d1 r=d2",
		},
		"counters past int64": {
			partitioned(devicesOn("a", draws("g", "9e18"), draws("g", "1000000000000000000.001"), draws("g", "1e18")),
				counterSet("g", "10e18")),
			requesting(exactly("r", "count: 2")), "r=d0 r=d2",
		},
		"a counter set that the pool lacks": {
			devicesOn("a", "consumesCounters: [{counterSet: g}]"), requesting(exactly("r")), "no fit",
		},
		"no class": {devicesOn("a", ""), requesting("{name: r, exactly: {}}"), "error"},
		"shares": {
			devicesOn("a", stepped), requesting(exactly("x", memory(5)), exactly("z", memory(4))), "x=d0 z=d0",
		},
		"shares rounded": {
			devicesOn("a", stepped), requesting(exactly("x", memory(5)), exactly("z", memory(5))), "no fit",
		},
		"an error after the solution": {
			devicesOn("a", onRoot(1), ""), requesting(exactly("r", where("root", 1))), "r=d0",
		},
		"an error among too few": {
			devicesOn("a", onRoot(1), ""), requesting(exactly("r", "count: 3", where("root", 1))), "error",
		},
		"more than a claim holds": {
			devicesOn("a", ""), requesting(exactly("r", "count: 33")), "error",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := withDevices(test.devices, newTemplate("t", test.claim))
			equal(t, "devices", allocated(c, compile(claiming("p", "t")), "a"), test.want)
		})
	}
}

func numbered(n int, format func(i int) string) (list []string) {
	for i := range n {
		list = append(list, format(i))
	}
	return list
}

// Each of these takes Kubernetes from seconds to ages.
func TestHopelessClaimsAreRefusedByCounting(t *testing.T) {
	plain := func(n int) runtime.Object { return devicesOn("a", make([]string, n)...) }
	inRoots := func(n, roots int) runtime.Object {
		return devicesOn("a", numbered(n, func(i int) string { return onRoot(i % roots) })...)
	}
	singles := func(n int) string {
		return requesting(numbered(n, func(i int) string { return exactly(fmt.Sprint("r", i)) })...)
	}
	partitions := partitioned(
		devicesOn("a", numbered(56, func(i int) string { return draws(fmt.Sprint("g", i/7), 2) })...),
		numbered(8, func(i int) string { return counterSet(fmt.Sprint("g", i), 7) })...)

	for name, test := range map[string]struct {
		devices runtime.Object
		claim   string
	}{
		"21 of 20":                {plain(20), requesting(exactly("r", "count: 21"))},
		"twice 16 of 31":          {plain(31), requesting(exactly("x", "count: 16"), exactly("z", "count: 16"))},
		"32 requests for 31":      {plain(31), singles(32)},
		"31 on one of four roots": {inRoots(120, 4), requesting(exactly("r", "count: 31")) + sameRoot},
		"31 on 30 distinct roots": {
			inRoots(120, 30), requesting(exactly("r", "count: 31")) + distinctRoots,
		},
		"31 requests for 30 roots": {inRoots(120, 30), singles(31) + distinctRoots},
		"a later request for none": {
			inRoots(40, 40), requesting(exactly("x", "count: 20"), exactly("z", where("root", 99))),
		},
		"25 partitions of 24": {partitions, requesting(exactly("r", "count: 25"))},
		"13 and 12 of 24": {
			partitions, requesting(exactly("x", "count: 13"), exactly("z", "count: 12")),
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := withDevices(test.devices, newTemplate("t", test.claim))
			equal(t, "devices", allocated(c, compile(claiming("p", "t")), "a"), "no fit")
		})
	}
}

func TestSearchGivesUpAndSaysSo(t *testing.T) {
	// Each device takes two of the shares and no three, which only trying shows.
	share := func(i int) string {
		return exactly(fmt.Sprint("r", i), fmt.Sprintf("capacity: {requests: {memory: %d}}", 340+i))
	}
	device := func(i int) string {
		return fmt.Sprintf("allowMultipleAllocations: true, capacity: {memory: {value: %d}}", 1000+i)
	}
	c := withDevices(devicesOn("a", numbered(12, device)...), newTemplate("t", requesting(numbered(25, share)...)))
	q := compile(claiming("p", "t"))
	want := []placement.Unknown{{Kind: placement.DeviceSearch, Name: "t"}}
	equal(t, "not evaluated", c.NotEvaluated(q), want)
	equal(t, "of a plan", c.Place(placement.PodSet{Query: q, Count: 2}).NotEvaluated, want)
	if _, _, err := c.Allocate(q, "a"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestErrorOnOneNodeStopsThePod(t *testing.T) {
	c := withDevices(devicesOn("a", onRoot(1)), devicesOn("b", ""),
		newTemplate("t", requesting(exactly("r", where("root", 1)))))
	pod := claiming("p", "t")
	x := c.Explain(compile(pod))
	equal(t, "feasible", x.Feasible.Len(), 0)
	got := *x.Causes[0].Err
	got.Err, got.Expression = nil, ""
	equal(t, "error", got, placement.AllocationError{Claim: "t", Request: "r", Device: driver + "/b/d0", Node: "b"})

	pod.Spec.NodeSelector = map[string]string{"zone": "z1"}
	equal(t, "away from that node", c.Feasible(compile(pod)).Names(), []string{"a"})
}

func TestWhatWasNotSupplied(t *testing.T) {
	q := compile(claiming("p", "one"))
	c := newCluster(gpuNode("a", 0), gpuNode("b", 0))
	expect := func(what string, feasible int, unknown ...placement.Unknown) {
		t.Helper()
		equal(t, what, c.Feasible(q).Len(), feasible)
		equal(t, what, c.NotEvaluated(q), unknown)
	}
	claim := placement.Unknown{Kind: placement.ResourceClaim, Name: "one"}
	expect("no template", 2, claim)
	check(c.Set(newTemplate("other", "")))
	expect("another template", 0)
	check(c.Set(oneDevice))
	expect("no class", 2, claim)
	check(c.Set(gpuClass("")))
	expect("no slices", 2, claim)
	check(c.Set(devicesOn("a", "")))
	expect("no compiler", 1, placement.Unknown{Kind: placement.DeviceSearch, Name: "one"})
	c = withDevices(oneDevice, devicesOn("a", ""))
	c.SetComplete("ResourceClaim", false)
	expect("no claims", 1, placement.Unknown{Kind: placement.DevicesInUse})
}

func TestFirstChoiceScoresHigher(t *testing.T) {
	choice := fmt.Sprintf(`{name: r, firstAvailable: [
  {name: first, deviceClassName: gpu, %s}, {name: second, deviceClassName: gpu}]}`, where("root", 2))
	c := withDevices(devicesOn("a", roots(1, 1)...), devicesOn("b", roots(2, 2, 1)...),
		newTemplate("t", requesting(choice)))
	equal(t, "nodes", c.Place(set(claiming("p", "t"), 9)).Nodes[0], []string{"b", "b", "a", "a", "b"})
}

func TestSharedClaimTiesPodsToItsNode(t *testing.T) {
	c := withDevices(devicesOn("a", ""), devicesOn("b", ""), resourceClaim("card", requesting(exactly("r"))))
	pods := set(sharingCard("p"), 40)
	plan := c.PlaceGroups(placement.Group{Sets: []placement.PodSet{pods}, Count: 1})
	equal(t, "a group past one node", []any{plan.Groups, plan.Undecided}, []any{0, false})
	equal(t, "nodes", c.Place(pods).Nodes[0], slices.Repeat([]string{"a"}, 32))

	check(c.Assume(pods.Query, "b", "b"))
	equal(t, "once assumed", c.Feasible(pods.Query).Names(), []string{"b"})
	c.Forget(pods.Query)
	equal(t, "once forgotten", freeDevices(c, "b"), []string{"d0"})
}

func TestSharedClaimHasRoomFor256Pods(t *testing.T) {
	c := withDevices(poolOf("net", "allNodes: true", ""), resourceClaim("card", requesting(exactly("r"))),
		gpuNode("c", 0))
	pod := sharingCard("p")
	pod.Spec.Containers[0].Resources.Limits = nil
	equal(t, "pods", c.Capacity(compile(pod)).Pods, 256)
}

func TestNetworkDevicesServeOneNodeEach(t *testing.T) {
	c := withDevices(poolOf("net", "allNodes: true", "", "", ""), oneDevice)
	for i := range 200 {
		check(c.Set(gpuNode(fmt.Sprint("n", i), 0)))
	}
	pods := set(claiming("p", "one"), 4)
	equal(t, "capacity", c.Capacity(pods.Query).Pods, 3)
	plan := c.PlaceGroups(placement.Group{Sets: []placement.PodSet{pods}, Count: 1})
	equal(t, "a group of four", []any{plan.Groups, plan.Undecided}, []any{0, false})
}

func TestClassServesExtendedResource(t *testing.T) {
	c := withDevices(gpuNode("a", 2), devicesOn("a", "", "", ""), devicesOn("b", "", "", "", ""),
		heldBy("held", "other", "b", "d0"), gpuClass("extendedResourceName: "+string(gpu)))
	capacity := c.Capacity(compile(gpuPod("p", 1)))
	equal(t, "pods", capacity.Pods, 5)
	equal(t, "limits", capacity.Limits, []placement.Limit{
		{Kind: placement.Devices, Key: string(gpu), Nodes: 1}, {Kind: placement.Resource, Key: string(gpu), Nodes: 1},
	})
	withInit := gpuPod("p", 1, "initContainers: [{name: i, resources: {limits: {nvidia.com/gpu: 3}}}]")
	const want = "container-0-nvidia.com/gpu=d1 container-0-nvidia.com/gpu=d2 container-1-nvidia.com/gpu=d3"
	equal(t, "an init container reuses devices", allocated(c, compile(withInit), "b"), want)
}

func TestPackingCountsTheDevicesOfAClass(t *testing.T) {
	c := withDevices(devicesOn("a", "", "", "", ""), devicesOn("b", "", "", "", ""), gpuNode("c", 3),
		heldBy("held", "other", "b", "d0"), gpuClass("extendedResourceName: "+string(gpu)))
	q := compile(gpuPod("p", 1), placement.WithPacking(map[corev1.ResourceName]int{gpu: 1}))
	equal(t, "nodes", c.Place(placement.PodSet{Query: q, Count: 7}).Nodes[0], strings.Fields("b b b c c c a"))
}

func TestSetLeavesASliceAsItIs(t *testing.T) {
	slice := devicesOn("a", "capacity: {memory: {value: 8, requestPolicy: {default: '0.5Gi'}}}")
	before := slice.DeepCopy()
	withDevices(slice)
	if !reflect.DeepEqual(slice, before) {
		t.Error("the slice was written to")
	}
}

func TestTaintRuleOfAnyVersion(t *testing.T) {
	const rule = `{apiVersion: resource.k8s.io/%s, kind: DeviceTaintRule, metadata: {name: r},
  spec: {deviceSelector: {pool: a}, taint: {key: k, effect: NoSchedule}}}`
	c, q := withDevices(devicesOn("a", ""), devicesOn("b", ""), oneDevice), compile(claiming("p", "one"))
	check(c.Set(parse[unstructured.Unstructured](rule, "v1")))
	equal(t, "tainted", c.Feasible(q).Names(), []string{"b"})
	check(c.Delete(parse[resourcev1beta2.DeviceTaintRule](rule, "v1beta2")))
	equal(t, "deleted", c.Feasible(q).Names(), []string{"a", "b"})
}

// runningWith returns a pod of a controller that has a device of node a from the template "one", and its claim.
func runningWith(name, controller, device string) (*corev1.Pod, *resourcev1.ResourceClaim) {
	pod, claim := claiming(name, "one"), heldBy(name+"-one", name, "a", device)
	pod.Spec.NodeName = "a"
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: controller, Name: "owner", Controller: new(true)}}
	claim.OwnerReferences = []metav1.OwnerReference{{Kind: "Pod", Name: name, Controller: new(true)}}
	return pod, claim
}

func TestDevicesOfPodsThatLeave(t *testing.T) {
	agent, agentClaim := runningWith("agent", "DaemonSet", "d0")
	web, webClaim := runningWith("web", "ReplicaSet", "d1")
	start := withDevices(devicesOn("a", "", "", ""), devicesOn("b", ""), oneDevice, agent, agentClaim, web, webClaim,
		heldBy("card", "user-1", "a", "d2"), sharingCard("user-1", on("a")), sharingCard("user-2", on("a")))
	equal(t, "vacated", freeDevices(start.Vacated(), "a"), []string{"d0", "d1", "d2"})
	equal(t, "bare", freeDevices(start.Bare(), "a"), []string{"d1", "d2"})
	equal(t, "vacated, then bare", freeDevices(start.Vacated().Bare(), "a"), []string{"d1", "d2"})

	c := start.Fork()
	check(c.Delete(web))
	equal(t, "deleted", freeDevices(c, "a"), nil)
	c.Evict("", "web")
	c.Evict("", "user-1")
	equal(t, "evicted", freeDevices(c, "a"), []string{"d1"})
	must(c.DeletePods("", &metav1.LabelSelector{MatchLabels: map[string]string{"app": "user"}}))
	equal(t, "with the last to share", freeDevices(c, "a"), []string{"d1", "d2"})

	c = start.Fork()
	moves := must(c.Drain("a"))
	equal(t, "drained to", moves[2].To, "b")
	equal(t, "after the drain", [][]string{freeDevices(c, "a"), freeDevices(c, "b")}, [][]string{{"d1", "d2"}, nil})

	urgent := claiming("urgent", "one")
	urgent.Spec.Priority = new(int32(9))
	plan, victims := start.Preempt(set(urgent, 2))
	equal(t, "no preemption for devices", []any{plan.Nodes[0], len(victims)}, []any{[]string{"b"}, 0})
	equal(t, "the original", freeDevices(start, "a"), nil)
}

func TestBindAllocatesThePodsOwnClaim(t *testing.T) {
	pending := claiming("p", "one")
	pending.Status = *parse[corev1.PodStatus]("resourceClaimStatuses: [{name: one, resourceClaimName: p-one}]")
	c := withDevices(devicesOn("a", "", "", ""), resourceClaim("p-one", requesting(exactly("r", "count: 2"))))
	equal(t, "pods like it", c.Capacity(compile(pending)).Pods, 1)
	check(c.Bind(pending, "a"))
	holder := c.Devices("a")[1].Holders[0]
	equal(t, "holder", append(podNames(holder.Pods), holder.Claim), []string{"p", "p-one"})
	check(c.Apply(resourceClaim("p-one", "")))
	equal(t, "free", freeDevices(c, "a"), []string{"d2"})

	c.CopyDevices("a", "b")
	equal(t, "on a copy", freeDevices(c, "b"), []string{"d0", "d1", "d2"})
}

func TestDeviceClaimsCountDevices(t *testing.T) {
	wanted := onRoot(1)
	c := withDevices(devicesOn("a", wanted, wanted, wanted+", "+unhealthy, onRoot(2)),
		poolOf("net", "allNodes: true", wanted), heldBy("held", "train", "a", "d0"), gpuPod("train", 0, on("a")),
		newTemplate("t", requesting(exactly("r", "count: 3", where("root", 1)))))
	q := compile(claiming("p", "t"))
	got := c.DeviceClaims(q, c.Nodes())[0].Requests[0]
	equal(t, "holders", podNames(got.Holders[0].Pods), []string{"train"})
	got.Holders = nil
	equal(t, "counts", got, placement.DeviceRequest{
		Name: "r", Path: "devices.requests[0].exactly", Class: "gpu", Count: 3,
		Devices: 5, OfClass: 5, Selected: []int{4}, Sized: 4, Tolerated: 3, Unheld: 2, Free: 2,
		MostTolerated: 3, MostFree: 2, Taints: []resourcev1.DeviceTaint{{Key: "xid", Effect: "NoSchedule"}},
	})
	equal(t, "in the way", podNames(c.Explain(q).Reasons("a")[0].Pods), []string{"train"})
}

func TestClaimsAreBlamedAloneBeforeTogether(t *testing.T) {
	c := withDevices(devicesOn("a", ""), devicesOn("b", "", ""), oneDevice,
		newTemplate("two", requesting(exactly("r", "count: 2"))))
	const want = `2 nodes
1 can meet resource claim two
0 of those can meet the resource claims together (b)`
	equal(t, "explanation", c.Explain(compile(claiming("p", "one", "two"))).String(), want)
}
