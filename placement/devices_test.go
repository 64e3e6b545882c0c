package placement_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	resourcev1 "k8s.io/api/resource/v1"
	resourcev1beta2 "k8s.io/api/resource/v1beta2"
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

func TestSelectorThatTheAPIServerWouldRefuse(t *testing.T) {
	for expression, want := range map[string]string{
		"device.name == 'd0'": "claim t: request r, selector 1, device " + driver + "/a/d0, node a: does not compile",
		"lists.range(2000).all(i, lists.range(2000).all(j, i != j))": "too complex",
	} {
		selectors := fmt.Sprintf(`selectors: [{cel: {expression: "true"}}, {cel: {expression: %q}}]`, expression)
		c := withDevices(devicesOn("a", ""), newTemplate("t", requesting(exactly("r", selectors))))
		if _, _, err := c.Allocate(compile(claiming("p", "t")), "a"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", expression, err, want)
		}
	}
}

// Nodes share a search where the same devices have equal values, whichever those are.
func TestConstraintOnValuesThatDifferByNode(t *testing.T) {
	c := withDevices(gpuNode("c", 0), newTemplate("t", requesting(exactly("r", "count: 2"))+sameRoot),
		devicesOn("a", roots(1, 2, 2)...), devicesOn("b", roots(4, 3, 3)...), devicesOn("c", roots(2, 2, 1)...))
	q := compile(claiming("p", "t"))
	got := []string{allocated(c, q, "a"), allocated(c, q, "b"), allocated(c, q, "c")}
	equal(t, "devices", got, []string{"r=d1 r=d2", "r=d1 r=d2", "r=d0 r=d1"})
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
