package placement_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/placement"
)

// A toyDevice has a model and a root, where 0 is none. It is either shareable, with memory, or draws on a counter set.
type toyDevice struct{ model, root, memory, set, draw int }

// A toyOption asks for devices of a model, or of any for 0.
type toyOption struct{ model, count, memory int }

type toyClaim struct {
	requests   [][]toyOption
	constraint string
}

const toyCounter = 4

func between(t *rapid.T, least, most int) int {
	return least + rapid.IntRange(0, 1<<16).Draw(t, "")%(most-least+1)
}

func drawDevices(t *rapid.T) []toyDevice {
	devices, flavour := make([]toyDevice, between(t, 0, 8)), between(t, 0, 3)
	for i := range devices {
		d := toyDevice{model: min(between(t, 0, 40), between(t, 1, 2)), root: min(between(t, 0, 20), between(t, 1, 3))}
		switch {
		case flavour == 1 && between(t, 0, 1) == 0:
			d.memory = between(t, 3, 4)
		case flavour == 2:
			d.set, d.draw = between(t, 0, 1), between(t, 0, 3)
		}
		devices[i] = d
	}
	return devices
}

func drawClaim(t *rapid.T) toyClaim {
	c := toyClaim{constraint: []string{"", "", sameRoot, distinctRoots}[between(t, 0, 3)]}
	for range between(t, 1, 3) {
		options := make([]toyOption, between(t, 1, 2))
		for i := range options {
			options[i] = toyOption{between(t, 0, 2), between(t, 1, 3), max(between(t, -6, 2), 0)}
		}
		c.requests = append(c.requests, options)
	}
	return c
}

func toyPool(name, reach string, devices []toyDevice) runtime.Object {
	fields := numbered(len(devices), func(i int) string {
		d, attributes := devices[i], ""
		if d.model > 0 {
			attributes += fmt.Sprintf("model: {string: '%d'}, ", d.model)
		}
		if d.root > 0 {
			attributes += fmt.Sprintf("root: {int: %d}", d.root)
		}
		attributes = "attributes: {" + attributes + "}, "
		switch {
		case d.memory > 0:
			return attributes + fmt.Sprintf("allowMultipleAllocations: true, capacity: {memory: {value: %d}}", d.memory)
		case d.draw > 0:
			return attributes + draws(fmt.Sprint("g", d.set), d.draw)
		}
		return attributes
	})
	return partitioned(poolOf(name, reach, fields...), counterSet("g0", toyCounter), counterSet("g1", toyCounter))
}

func (c toyClaim) String() string {
	return requesting(numbered(len(c.requests), func(i int) string {
		options := numbered(len(c.requests[i]), func(j int) string {
			o := c.requests[i][j]
			fields := fmt.Sprintf("name: o%d, deviceClassName: gpu, count: %d", j, o.count)
			if o.model > 0 {
				fields += ", " + where("model", o.model)
			}
			if o.memory > 0 {
				fields += fmt.Sprintf(", capacity: {requests: {memory: %d}}", o.memory)
			}
			return "{" + fields + "}"
		})
		return fmt.Sprintf("{name: r%d, firstAvailable: [%s]}", i, strings.Join(options, ", "))
	})...) + c.constraint
}

// tolerant is the claim with selectors that raise no error.
func (c toyClaim) tolerant() string {
	return strings.ReplaceAll(c.String(), ".model", ".?model.orValue('')")
}

// A plainSearch tries every combination in order, and counts nothing beforehand.
type plainSearch struct {
	toyClaim
	devices []toyDevice
}

type toyPick struct{ request, option, device int }

// from returns what allocated would, or "" for a dead end.
func (s plainSearch) from(request int, picks []toyPick) string {
	if request == len(s.requests) {
		return strings.Join(numbered(len(picks), func(i int) string {
			return fmt.Sprintf("r%d/o%d=d%d", picks[i].request, picks[i].option, picks[i].device)
		}), " ")
	}
	for i, o := range s.requests[request] {
		if end := s.fill(toyPick{request, i, 0}, o.count, picks); end != "" {
			return end
		}
	}
	return ""
}

func (s plainSearch) fill(next toyPick, left int, picks []toyPick) string {
	if left == 0 {
		return s.from(next.request+1, picks)
	}
	o := s.requests[next.request][next.option]
	for ; next.device < len(s.devices); next.device++ {
		d, with := s.devices[next.device], append(slices.Clip(picks), next)
		switch {
		case d.memory == 0 && slices.ContainsFunc(picks, func(p toyPick) bool { return p.device == next.device }):
		case o.model > 0 && d.model == 0:
			return "error"
		case (o.model == 0 || o.model == d.model) && s.haveRoom(with) && s.meetConstraint(with):
			if end := s.fill(toyPick{next.request, next.option, next.device + 1}, left-1, with); end != "" {
				return end
			}
		}
	}
	return ""
}

func (s plainSearch) haveRoom(picks []toyPick) bool {
	drawn, consumed := map[int]int{}, map[int]int{}
	for _, p := range picks {
		d, memory := s.devices[p.device], s.requests[p.request][p.option].memory
		if memory == 0 {
			memory = d.memory
		}
		drawn[d.set] += d.draw
		consumed[p.device] += memory
		if drawn[d.set] > toyCounter || consumed[p.device] > d.memory {
			return false
		}
	}
	return true
}

func (s plainSearch) meetConstraint(picks []toyPick) bool {
	roots := map[int]bool{}
	for _, p := range picks {
		roots[s.devices[p.device].root] = true
	}
	switch s.constraint {
	case sameRoot:
		return !roots[0] && len(roots) == 1
	case distinctRoots:
		return !roots[0] && len(roots) == len(picks)
	}
	return true
}

func TestCountingChangesNoAnswer(t *testing.T) {
	c, q := withDevices(), compile(claiming("p", "t"))
	rapid.Check(t, func(t *rapid.T) {
		devices := drawDevices(t)
		check(c.Set(toyPool("a", on("a"), devices)))
		for range 10 {
			claim := drawClaim(t)
			check(c.Set(newTemplate("t", claim.String())))
			want := plainSearch{claim, devices}.from(0, nil)
			if want == "" {
				want = "no fit"
			}
			equal(t, claim.String(), allocated(c, q, "a"), want)
		}
	})
}

var toyNodes = []string{"a", "b", "c"}

// drawDeviceObjects returns devices, some of them held, and two templates and a claim to ask for them by.
func drawDeviceObjects(t *rapid.T) []runtime.Object {
	objects := []runtime.Object{
		gpuNode("c", between(t, 0, 2), "zone=z1"), gpuClass("extendedResourceName: " + string(gpu)),
		newTemplate("t0", drawClaim(t).String()), newTemplate("t1", requesting(exactly("r"))),
		resourceClaim("card", drawClaim(t).String()),
	}
	var local []toyDevice
	for _, node := range toyNodes {
		if local == nil || between(t, 0, 1) == 0 { // nodes that are alike share their searches
			local = drawDevices(t)
		}
		objects = append(objects, toyPool(node, on(node), local),
			heldBy("held-"+node, "other", node, fmt.Sprint("d", between(t, 0, 9))))
	}
	const inZone = "nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [z1]}]}]}"
	if between(t, 0, 2) == 0 {
		objects = append(objects, toyPool("net", inZone, drawDevices(t)))
	}
	return objects
}

func drawDevicePod(t *rapid.T) *corev1.Pod {
	pod := []*corev1.Pod{
		claiming("p", "t0"), claiming("p", "t1"), claiming("p", "t1", "t0"), sharingCard("p"), gpuPod("p", 1),
	}[between(t, 0, 4)]
	if between(t, 0, 3) == 0 {
		pod.Spec.TopologySpreadConstraints = gpuPod("p", 0, zoneSpread("p", 1)).Spec.TopologySpreadConstraints
	}
	return pod
}

func allDevices(c *placement.Cluster) (list []string) {
	for _, node := range toyNodes {
		for _, d := range c.Devices(node) {
			list = append(list, fmt.Sprint(node, d.Pool, d.Name, d.Free, len(d.Holders), len(d.Attributes)))
		}
	}
	return list
}

// placeByHand takes on up to so many pods, each on its best node.
func placeByHand(t *rapid.T, c *placement.Cluster, set placement.PodSet) (nodes []string) {
	for range set.Count {
		equal(t, "Explain", c.Explain(set.Query).Feasible.Names(), c.Feasible(set.Query).Names())
		node, ok := c.Best(set.Query)
		if !ok {
			break
		}
		check(c.Assume(set.Query, node))
		nodes = append(nodes, node)
	}
	return nodes
}

func TestPlansWithDevicesMatchOnePodAtATime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := withDevices(drawDeviceObjects(t)...)
		sets := []placement.PodSet{set(drawDevicePod(t), between(t, 1, 3)), set(drawDevicePod(t), between(t, 1, 3))}

		fork := c.Fork()
		byHand := [][]string{placeByHand(t, fork, sets[0]), placeByHand(t, fork, sets[1])}
		equal(t, "Place", c.Place(sets...).Nodes, byHand)
		fork.Forget(sets[0].Query)
		fork.Forget(sets[1].Query)
		equal(t, "after Forget", allDevices(fork), allDevices(c))

		all := placeByHand(t, fork, placement.PodSet{Query: sets[0].Query, Count: 1000})
		equal(t, "Capacity", c.Capacity(sets[0].Query).Pods, len(all))

		fork, want := c.Fork(), make([][]string, 2)
		for range 3 {
			first, second := placeByHand(t, fork, sets[0]), placeByHand(t, fork, sets[1])
			if len(first) < sets[0].Count || len(second) < sets[1].Count {
				break
			}
			want[0], want[1] = append(want[0], first...), append(want[1], second...)
		}
		equal(t, "PlaceGroups", c.PlaceGroups(placement.Group{Sets: sets, Count: 3}).Nodes, want)
	})
}

func TestCountingRefusesNoGroupThatFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := withDevices(drawDeviceObjects(t)...)
		// An error stops a pod only until another takes the device, and that is no reason to look further.
		check(c.Set(newTemplate("t0", drawClaim(t).tolerant())))
		check(c.Set(resourceClaim("card", drawClaim(t).tolerant())))
		first, second := set(drawDevicePod(t), between(t, 1, 6)), set(drawDevicePod(t), between(t, 1, 12))
		nodes := c.Place(first, second).Nodes
		first.Count, second.Count = len(nodes[0]), len(nodes[1])
		plan := c.PlaceGroups(placement.Group{Sets: []placement.PodSet{second, first}, Count: 1})
		if plan.Groups == 0 && plan.Rearranged == nil && !plan.Undecided {
			t.Fatalf("refused, though the other order gives %v", nodes)
		}
	})
}

func TestDevicesDependOnNoHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		q, old, objects := compile(drawDevicePod(t)), drawDeviceObjects(t), drawDeviceObjects(t)
		c := withDevices(old...)
		change := func(apply func(runtime.Object) error, objects []runtime.Object) {
			for _, obj := range rapid.Permutation(objects).Draw(t, "order") {
				check(apply(obj))
				if between(t, 0, 1) == 0 {
					c.Feasible(q)
				}
			}
		}
		change(c.Delete, old[between(t, 0, len(old)-1):])
		change(c.Set, objects)
		fresh := withDevices(objects...)
		equal(t, "devices", allDevices(c), allDevices(fresh))
		equal(t, "explanation", c.Explain(q).String(), fresh.Explain(q).String())
	})
}
