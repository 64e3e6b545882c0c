package cluster

import (
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// A scenario is a cluster and a set of changes to it. Both come in stages, each
// of which settles before the next is applied.
type scenario struct {
	name, story    string
	setup, changes [][]object
	podsOnly       bool // the dump has no controllers
	contested      bool // changes compete, so that only the exit status is certain
}

// A drawing is a scenario in the making.
//
// No outcome may hang on the scheduler's choice among nodes. So there is either
// one node, or all pods have one size and room is only a count of pods.
type drawing struct {
	scenario
	*rand.Rand
	resource corev1.ResourceName // the one that runs out
	nodes    []*corev1.Node
	unit     int // on several nodes, the size of every pod; else 1
	free     int // what the running pods leave of the resource, in whole units on each node
	running  []*workload
	waiting  *workload // the one of them that has Pending pods, if any
	policies []object  // those that come with the changes
	names    int
}

// oversize is more than any node has.
const oversize = 9

func draw(seed uint64, withDevices bool) *scenario {
	d := &drawing{Rand: rand.New(rand.NewPCG(seed, 0))}
	d.name = fmt.Sprint("seed-", seed)
	d.podsOnly = d.chance(25)
	d.resource = pick[corev1.ResourceName](d, gpu, gpu, gpu, corev1.ResourceCPU)
	choices := stories
	if withDevices {
		d.name += "-devices"
		d.resource = claimed
		choices = deviceStories
	}
	d.drawNodes()

	story := pick(d, choices...)
	d.story = story.name
	story.draw(d)
	d.changes = slices.Insert(d.changes, 0, d.policies)
	return &d.scenario
}

func (d *drawing) chance(percent int) bool   { return d.IntN(100) < percent }
func (d *drawing) between(low, high int) int { return low + d.IntN(high-low+1) }
func (d *drawing) oneNode() bool             { return len(d.nodes) == 1 }

func pick[T any](d *drawing, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *drawing) setUp(objects ...object) { d.setup = append(d.setup, objects) }

// setUpWith adds to the last stage of the setup.
func (d *drawing) setUpWith(objects ...object) {
	last := len(d.setup) - 1
	d.setup[last] = append(d.setup[last], objects...)
}

func (d *drawing) change(objects ...object) { d.changes = append(d.changes, objects) }

func (d *drawing) drawNodes() {
	d.unit = 1
	capacities := []int{d.between(3, 8)}
	if d.chance(40) {
		d.unit = d.between(1, 2)
		capacities = make([]int, d.between(2, 3))
		for i := range capacities {
			capacities[i] = d.between(d.unit, 3*d.unit-1)
		}
	}
	d.setUp(namespace(d.name, ""))
	for i, capacity := range capacities {
		n := node(d.name, i, d.resource, capacity)
		if d.chance(40) {
			n.Spec.Taints = []corev1.Taint{{Key: gpu, Value: "present", Effect: corev1.TaintEffectNoSchedule}}
		}
		d.nodes = append(d.nodes, n)
		d.free += capacity - capacity%d.unit
		d.setUpWith(n)
	}
	if d.resource == claimed {
		d.setUpDevices(capacities)
	}
	if d.chance(10) { // then the running pods differ from their templates
		memory := corev1.ResourceList{"memory": resource.MustParse("1Gi")}
		d.setUpWith(limitRange(d.name, "defaults", corev1.LimitRangeItem{Default: memory}))
	}
}

func (d *drawing) size() int {
	if d.oneNode() {
		return pick(d, 1, 1, 2, 2, 3, 4)
	}
	return d.unit
}

func (d *drawing) workload(kind string) *workload {
	d.names++
	name := fmt.Sprint("app-", d.names)
	w := &workload{
		kind: kind, namespace: d.name, name: name, app: name, count: d.between(1, 3),
		resource: d.resource, size: d.size(), image: 1,
		security: pick(d, "restricted", "baseline", "baseline", "privileged"),
	}
	switch kind {
	case "Pod":
		w.count = 1
	case "DaemonSet":
		w.count = len(d.nodes)
	case "StatefulSet":
		w.parallel = d.chance(50)
	case "Job", "CronJob":
		w.completions = w.count + d.IntN(2)
	}
	d.drawStrategy(w)
	return w
}

func (d *drawing) drawStrategy(w *workload) {
	switch roll := d.IntN(100); {
	case roll < 30: // the default
	case w.kind == "Deployment" && roll < 45:
		w.strategy = "Recreate"
	case w.kind == "Deployment":
		w.surge = pick(d, "0", "0", "1", "2", "25%", "50%", "100%")
		w.unavailable = pick(d, "0", "0", "1", "2", "25%", "50%", "100%")
		if w.surge == "0" && w.unavailable == "0" {
			w.unavailable = "1"
		}
	case roll < 45:
		w.strategy = "OnDelete"
	case w.kind == "StatefulSet" && roll < 55:
		w.partition = 1
	case w.kind == "DaemonSet" && roll < 75:
		w.surge, w.unavailable = "1", "0"
	}
}

// run draws a workload that has room and sets it up. It returns nil if nothing is free.
func (d *drawing) run(kind string, edits ...func(*workload)) *workload {
	if d.free == 0 {
		return nil
	}
	w := d.workload(kind)
	w.size = min(w.size, d.free)
	w.count = min(w.count, d.free/w.size)
	if kind == "Job" {
		w.endless = d.chance(40)
		w.completions = w.count
	}
	for _, edit := range edits {
		edit(w)
	}
	if kind != "Job" || w.endless {
		d.free -= w.count * w.size
	}
	// A DaemonSet or a Job must have its room, and the Job leave it, before others come.
	if len(d.running) == 0 || slices.Contains([]string{"DaemonSet", "Job"}, d.running[len(d.running)-1].kind) {
		d.setUp()
	}
	d.setUpWith(w.object())
	d.running = append(d.running, w)
	return w
}

// runFirst may start what comes before other workloads: a DaemonSet or a Job.
func (d *drawing) runFirst() {
	small := func(w *workload) { w.size = d.unit }
	switch roll := d.IntN(100); {
	case roll < 12 && d.free > len(d.nodes)*d.unit:
		d.run("DaemonSet", small)
	case roll < 24:
		d.run("Job", small, func(w *workload) { w.count, w.completions = 1, 1 })
	}
}

func (d *drawing) runOthers(n int, edits ...func(*workload)) {
	for range n {
		d.run(pick(d, "Deployment", "Deployment", "StatefulSet", "Pod", "Pod"), edits...)
	}
}

// overfill scales a running workload until its last pod is Pending.
func (d *drawing) overfill(w *workload) {
	fit := d.free / w.size
	d.free -= fit * w.size
	w.count += fit
	if fit > 0 && w.parallel { // else chance decides which of the pods is left over
		d.setUp(w.object())
	}
	w.count++
	if w.kind == "Deployment" {
		w.count += d.IntN(2)
	}
	d.waiting = w
	d.setUp(w.object())
}

// runOversize sets up a workload whose pods fit no node.
func (d *drawing) runOversize(kind string) *workload {
	w := d.workload(kind)
	w.size = oversize
	d.running = append(d.running, w)
	d.waiting = w
	d.setUp(w.object())
	return w
}

// drawWaiting may leave some pods Pending. They are of one workload, since among
// several the order of the scheduler's queue would decide.
func (d *drawing) drawWaiting(percent int) {
	if !d.chance(percent) {
		return
	}
	if i := slices.IndexFunc(d.running, scalable); i >= 0 && d.chance(80) {
		d.overfill(d.running[i])
	} else {
		d.runOversize(pick(d, "Deployment", "Pod"))
	}
}

func scalable(w *workload) bool { return w.kind == "Deployment" || w.kind == "StatefulSet" }

// restrict ends the setup with limits that the running pods did not have to meet.
func (d *drawing) restrict(mayCloseNode bool) {
	d.setUp()
	if mayCloseNode && d.chance(15) {
		d.setUpWith(d.closedNode())
	}
	var policies []object
	if d.chance(28) {
		policies = append(policies, d.quota())
	}
	if d.chance(10) && d.resource != claimed {
		policies = append(policies, d.limitRange())
	}
	if d.chance(12) {
		policies = append(policies, namespace(d.name, pick(d, "baseline", "baseline", "restricted")))
	}
	if d.chance(20) {
		d.policies = append(d.policies, policies...)
	} else {
		d.setUpWith(policies...)
	}
}

func (d *drawing) closedNode() *corev1.Node {
	n := pick(d, d.nodes...).DeepCopy()
	taint := corev1.Taint{Key: "example.com/maintenance", Effect: corev1.TaintEffectNoSchedule}
	if d.chance(60) {
		n.Spec.Unschedulable = true
		taint.Key = corev1.TaintNodeUnschedulable
	}
	n.Spec.Taints = append(n.Spec.Taints, taint)
	return n
}

// quota returns one that is close to what the running workloads use.
func (d *drawing) quota() object {
	pods, used := 0, 0
	for _, w := range d.running {
		if w.kind != "Job" || w.endless {
			pods += w.count
			used += w.count * w.size
		}
	}
	spare := pick(d, -1, 0, 0, 1, 1, 2, 3, 4)
	switch roll := d.IntN(100); {
	case roll < 80 && d.resource == claimed:
		return d.claimQuota(pods, used, spare)
	case roll < 60:
		return quota(d.name, "requests."+d.resource, amount(max(0, used+spare*d.unit)))
	case roll < 85:
		return quota(d.name, "pods", amount(max(0, pods+spare)))
	case roll < 93: // it refuses pods that ask for no memory
		return quota(d.name, "requests.memory", resource.MustParse("100Gi"))
	}
	objects := pick[corev1.ResourceName](d, "count/deployments.apps", "count/statefulsets.apps")
	return quota(d.name, objects, amount(d.IntN(3)))
}

func (d *drawing) limitRange() object {
	hasDefaults := slices.ContainsFunc(d.setup[0], func(obj object) bool { return obj.GetName() == "defaults" })
	if d.oneNode() && !hasDefaults && d.chance(40) {
		memory := corev1.ResourceList{"memory": resource.MustParse(pick(d, "8Gi", "24Gi", "40Gi", "80Gi"))}
		return limitRange(d.name, "limits", corev1.LimitRangeItem{Default: memory})
	}
	most := corev1.ResourceList{d.resource: amount(d.between(1, 3))}
	return limitRange(d.name, "limits", corev1.LimitRangeItem{Max: most})
}

// unchanged returns some of the running workloads as they are, other than those given.
func (d *drawing) unchanged(except ...*workload) (objects []object) {
	for _, w := range d.running {
		if !slices.Contains(except, w) && d.chance(50) {
			objects = append(objects, w.object())
		}
	}
	return objects
}
