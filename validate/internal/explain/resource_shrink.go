package explain

import (
	"slices"
	"sort"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// A cut lowers the largest request for a resource.
type cut struct {
	name corev1.ResourceName
	to   string
}

func (c cut) String() string { return string(c.name) + ": " + c.to }

func (c cut) apply(pod *corev1.Pod) {
	to := resource.MustParse(c.to)
	if level := pod.Spec.Resources; level != nil && resources.IsPodLevel(c.name) {
		level.Requests = podspec.WithAmount(level.Requests, c.name, to)
		return
	}
	top := podspec.TopRequester(pod, c.name)
	if n := top.Request(c.name); n == 0 || n > podspec.Milli(to) {
		top.SetRequest(c.name, to)
	}
}

// shrink lowers every request that the nodes are short of, in one edit.
func (d *diagnosis) shrink(c candidate) []fix.Edit {
	var cuts []cut
	e := fix.Edit{Cost: fix.Modest, Text: "lower the request"}
	for _, r := range c.rejections {
		if r.Kind != placement.Resource || r.shortage > tooSmall || r.resource() == corev1.ResourcePods {
			continue
		}
		to := d.lowered(c.nodes, r)
		if to <= 0 {
			return nil
		}
		if r.isHeld() {
			e.Cost = fix.Drastic
		}
		cuts = append(cuts, cut{r.resource(), amount(r.resource(), to)})
	}
	if len(cuts) == 0 {
		return nil
	}
	cutsDevices := slices.ContainsFunc(cuts, func(c cut) bool { return resources.IsExtended(c.name) })
	if cutsDevices {
		e.Text += " and limit"
	}
	severalContainers := len(d.pod.Spec.Containers)+len(d.pod.Spec.InitContainers) > 1
	if severalContainers && len(cuts) == 1 && d.written.Spec.Resources == nil {
		e.Text += " of container " + podspec.TopRequester(d.pod, cuts[0].name).Name
	}
	if d.daemonsDecide(c) {
		e.Text += " to what the DaemonSets leave"
	}
	e.Snippet = text.Lines(text.Each(cuts, cut.String)...)
	e.Pod = func(pod *corev1.Pod) {
		for _, cut := range cuts {
			cut.apply(pod)
		}
	}
	if cutsDevices {
		return []fix.Edit{e.GivingUp("the pod then gets fewer devices, if that will do")}
	}
	return []fix.Edit{e.GivingUp("less is then set aside for the pod")}
}

// daemonsDecide reports whether some nodes would have enough of a resource but for the pods of DaemonSets.
func (d *diagnosis) daemonsDecide(c candidate) bool {
	return slices.ContainsFunc(c.rejections, func(r rejection) bool {
		isLargeEnough := func(n *fleet.Node) bool { return n.Offers[r.resource()] >= podspec.Milli(r.Request) }
		return r.Kind == placement.Resource && r.shortage == tooSmall && c.nodes.Any(isLargeEnough)
	})
}

// lowered returns the request to write so that the nodes take the pods, or 0 if none will do.
func (d *diagnosis) lowered(nodes fleet.Nodes, r rejection) int64 {
	name, asked := r.resource(), podspec.Milli(r.Request)
	if resources.IsExtended(name) && asked <= podspec.Unit {
		return 0
	}
	room := d.roomFor(nodes, name)
	isSliver := r.isHeld() && room < asked/4 // it would fit, but not work
	switch {
	case room >= asked || isSliver:
		return 0
	case d.written.Spec.Resources != nil && resources.IsPodLevel(name):
		return roundDown(name, room)
	}
	return roundDown(name, podspec.TopRequester(d.pod, name).Request(name)-(asked-room))
}

// roomFor returns the largest request with which the nodes would take every pod
// of the set, going by one resource alone.
func (d *diagnosis) roomFor(nodes fleet.Nodes, name corev1.ResourceName) int64 {
	var free []int64
	for _, n := range nodes.Largest(min(max(d.wanted, 8), 64), name) {
		if node, ok := d.fix.Draft.Cluster.Node(n.Name); ok {
			free = append(free, podspec.Milli(node.Free[name]))
		}
	}
	if len(free) == 0 {
		return 0
	}
	if d.set.Source.PerNode {
		return slices.Min(free)
	}
	return int64(sort.Search(int(slices.Max(free)), func(i int) bool {
		var fit int64
		for _, f := range free {
			fit = quantity.Add(fit, f/int64(i+1))
		}
		return fit < int64(d.wanted)
	}))
}

// roundDown makes an amount one that a person would write.
func roundDown(name corev1.ResourceName, n int64) int64 {
	step := int64(podspec.Unit)
	switch {
	case resources.IsHugePages(name) && n >= podspec.Gibibyte, podspec.IsBytes(name) && n >= 8*podspec.Gibibyte:
		step = podspec.Gibibyte
	case podspec.IsBytes(name):
		step = 2 * podspec.Mebibyte
	case name == corev1.ResourceCPU && n < 4*podspec.Unit:
		step = 50
	}
	return n - n%step
}
