package placement_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/placement"
)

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

func TestDevicesOfAVictimServeLaterPods(t *testing.T) {
	web, webClaim := runningWith("web", "ReplicaSet", "d0")
	web.Spec.Containers[0].Resources.Limits["cpu"] = resource.MustParse("64")
	c := withDevices(devicesOn("a", "", ""), oneDevice, web, webClaim)
	urgent := claiming("urgent", "one")
	urgent.Spec.Priority = new(int32(9))
	plan, victims := c.Preempt(set(urgent, 3))
	equal(t, "nodes", plan.Nodes[0], []string{"a", "a"})
	equal(t, "victims", podNames(victims), []string{"web"})
	equal(t, "the original", freeDevices(c, "a"), []string{"d1"})
}

func TestGroupIsRefusedByCountingDevices(t *testing.T) {
	c := withDevices(gpuClass("extendedResourceName: "+string(gpu)),
		newTemplate("two", requesting(exactly("r", "count: 2"))),
		newTemplate("four", requesting(exactly("r", "count: 4"))))
	for i := range 100 {
		node := fmt.Sprint("n", i)
		check(c.Set(gpuNode(node, 0)))
		check(c.Set(devicesOn(node, make([]string, 5)...)))
	}
	for name, test := range map[string]struct {
		leader, worker *corev1.Pod
		workers        int // the most that fit beside the leader
	}{
		"one template":       {claiming("l", "four"), claiming("w", "four"), 99},
		"two sizes":          {claiming("l", "four"), claiming("w", "two"), 198},
		"extended resources": {gpuPod("l", 4), gpuPod("w", 2), 198},
	} {
		for extra, groups := range []int{1, 0} {
			sets := []placement.PodSet{set(test.leader, 1), set(test.worker, test.workers+extra)}
			plan := c.PlaceGroups(placement.Group{Sets: sets, Count: 1})
			equal(t, name, []any{plan.Groups, plan.Undecided}, []any{groups, false})
		}
	}
}

func TestGroupsWithClaimsKeepToADomain(t *testing.T) {
	c := withDevices(devicesOn("a", "", "", ""), devicesOn("b", "", "", "", "", ""), oneDevice)
	sets := []placement.PodSet{set(claiming("l", "one"), 1), set(claiming("w", "one"), 1)}
	plan := c.PlaceGroups(placement.Group{Sets: sets, Count: 4, TopologyKey: "zone"})
	equal(t, "domains", plan.Domains, []string{"z1", "z2", "z2"})
	equal(t, "undecided", plan.Undecided, false)
}

func TestGroupIsRearrangedForItsDevices(t *testing.T) {
	c := withDevices(devicesOn("a", onRoot(1)), devicesOn("b", onRoot(2)), oneDevice,
		newTemplate("first", requesting(exactly("r", where("root", 1)))))
	sets := []placement.PodSet{set(claiming("any", "one"), 1), set(claiming("choosy", "first"), 1)}
	plan := c.PlaceGroups(placement.Group{Sets: sets, Count: 1})
	equal(t, "as scheduled", plan.Groups, 0)
	equal(t, "rearranged", plan.Rearranged.Nodes, [][]string{{"b"}, {"a"}})
}

// Forks share what has been worked out about devices.
func TestForksWithOtherDevicesAreAskedAtOnce(t *testing.T) {
	c := withDevices(devicesOn("a", roots(1, 1, 2, 2)...), devicesOn("b", roots(3, 3, 4, 4)...),
		newTemplate("pair", requesting(exactly("r", "count: 2"))+sameRoot))
	q := compile(claiming("p", "pair"))
	var askers sync.WaitGroup
	for taken := range 4 {
		askers.Go(func() {
			for range 50 {
				fork := c.Fork()
				check(fork.Assume(q, fork.Place(placement.PodSet{Query: q, Count: taken}).Nodes[0]...))
				pods, free := fork.Capacity(q).Pods, fork.DeviceClaims(q, fork.Nodes())[0].Requests[0].Free
				if pods != 4-taken || free != 2*pods {
					t.Errorf("after %d pods there is room for %d, and %d devices are free", taken, pods, free)
				}
			}
		})
	}
	askers.Wait()
}
