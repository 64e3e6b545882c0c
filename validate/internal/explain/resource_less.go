package explain

import (
	"fmt"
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

// surplusRemedies take a resource from containers that were not meant to have it.
func (d *diagnosis) surplusRemedies(name corev1.ResourceName) (edits []fix.Edit) {
	if name == corev1.ResourceCPU {
		return d.millicoreRemedies()
	}
	if !resources.IsExtended(name) {
		return nil
	}
	var defaulted, asking []string
	var limitRange string
	for c := range podspec.Containers(d.pod) {
		switch source, ok := d.defaultedBy(c, name); {
		case c.Request(name) == 0:
		case ok:
			defaulted = append(defaulted, c.Name)
			limitRange = source.String()
		case c.IsLongRunning():
			asking = append(asking, c.Name)
		}
	}
	if len(defaulted) > 0 {
		edits = append(edits, fix.DeclineDefault(name, defaulted, limitRange))
	}
	if len(asking) < 2 {
		return edits
	}
	main := asking[0]
	if i := d.set.Source.Main; i >= 0 && slices.Contains(asking, d.pod.Spec.Containers[i].Name) {
		main = d.pod.Spec.Containers[i].Name
	}
	sentence := fmt.Sprintf("ask for %s in container %s alone (containers cannot share a device)", name, main)
	return append(edits, fix.OfPod(fix.Small, sentence, fix.EachContainer(func(c podspec.Container) {
		if c.Name != main && slices.Contains(asking, c.Name) {
			c.Drop(name)
		}
	})))
}

// millicoreRemedies are for "cpu: 500", where "500m" was meant.
func (d *diagnosis) millicoreRemedies() []fix.Edit {
	const cpu = corev1.ResourceCPU
	cores := podspec.TopRequester(d.written, cpu).Request(cpu) / podspec.Unit
	comesNear := func(n *fleet.Node) bool { return n.Offers[cpu] > cores*podspec.Unit/2 }
	if cores < 100 || cores%50 != 0 || d.view.Fleet.All().Any(comesNear) {
		return nil
	}
	return []fix.Edit{{
		Cost: fix.Correction, Text: "write millicores with their m", Snippet: fmt.Sprintf("cpu: %dm", cores),
		Pod: func(pod *corev1.Pod) {
			podspec.TopRequester(pod, cpu).SetRequest(cpu, *resource.NewMilliQuantity(cores, resource.DecimalSI))
		},
	}}
}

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
	var caveat string
	if d.catalog.IsDevice(cuts[0].name) {
		e.Text += " and limit"
		caveat = " (if fewer will do)"
	}
	severalContainers := len(d.pod.Spec.Containers)+len(d.pod.Spec.InitContainers) > 1
	if severalContainers && len(cuts) == 1 && d.written.Spec.Resources == nil {
		e.Text += " of container " + podspec.TopRequester(d.pod, cuts[0].name).Name
	}
	e.Text += caveat
	e.Snippet = text.Lines(text.Each(cuts, cut.String)...)
	e.Pod = func(pod *corev1.Pod) {
		for _, cut := range cuts {
			cut.apply(pod)
		}
	}
	return []fix.Edit{e}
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
