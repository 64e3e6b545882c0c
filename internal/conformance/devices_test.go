package conformance

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	configv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/hwfit/hwfit/dra"
	"github.com/hwfit/hwfit/placement"
)

var devicePods = flag.Int("device-pods", 4000, "how many drawn pods with claims to put to the scheduler and placement")

// A deviceTrial is a cluster with devices, and what happens in it.
type deviceTrial struct {
	Earlier []runtime.Object // what placement held before the objects replaced it
	Objects []runtime.Object
	Steps   []step
}

// A step puts a pod to both sides, and then changes the cluster.
type step struct {
	Pod    *corev1.Pod
	Then   action
	Count  int // of pods to place
	Choice int // of a node to bind to, or of an app to evict
}

type action string

const (
	ask      action = "ask"      // nothing changes
	bind     action = "bind"     // the pod runs on any feasible node, and placement is given the objects
	place    action = "place"    // placement plans replicas, and assumes them
	placeTwo action = "placeTwo" // the same, with a second set of the step before
	evict    action = "evict"    // some running pods are deleted
)

func TestDevicesAgreeWithScheduler(t *testing.T) {
	c := newDeviceComparison(t, configv1.KubeSchedulerProfile{})
	agreeOnDevices(t, *devicePods, c.run)
	for _, what := range slices.Sorted(maps.Keys(c.seen)) {
		t.Logf("%8d %s", c.seen[what], what)
	}
	for _, feature := range deviceFeatures {
		if !t.Failed() && c.seen[feature.name] < *devicePods/1000 {
			t.Errorf("too few allocations have %s", feature.name)
		}
	}
}

func TestPackingOfDevicesAgreesWithScheduler(t *testing.T) {
	weights := map[corev1.ResourceName]int{"cpu": 1, extendedGPU: 5, extendedNIC: 2}
	c := newDeviceComparison(t, packing(weights))
	c.options = []placement.Option{placement.WithPacking(weights)}
	agreeOnDevices(t, *devicePods/2, func(tr deviceTrial) error {
		c.k.restart() // the scorer remembers which nodes a slice reaches, by their names
		return c.run(tr)
	})
}

// agreeOnDevices compares so many pods, and fails with what is left of the first trials that differ.
func agreeOnDevices(t *testing.T, pods int, compare func(deviceTrial) error) {
	differs := func(tr deviceTrial) bool { return compare(tr) != nil }
	differences := 0
	for seed := *firstSeed; seed < *firstSeed+pods/queriesPerCluster && differences < 3; seed++ {
		if tr := drawDeviceTrial(seed); differs(tr) {
			tr = shrink(tr, differs)
			t.Errorf("seed %d: %v\n%s", seed, compare(tr), tr)
			differences++
		}
	}
}

// The small trials have few ties and short plans. This one has many of both.
func TestDevicesAgreeOnAFleet(t *testing.T) {
	preferred := gpuClaim(2, true)
	preferred.Requests[0] = resourcev1.DeviceRequest{Name: "gpu", FirstAvailable: []resourcev1.DeviceSubRequest{
		{Name: "large", DeviceClassName: "gpu.nvidia.com", Selectors: celSelectors(h100Selector(0))},
		{Name: "small", DeviceClassName: "gpu.nvidia.com", Count: 2},
	}}
	tr := deviceTrial{Objects: gpuFleet(70)}
	for i, claim := range []resourcev1.DeviceClaim{gpuClaim(2, true, h100Selector(0)), preferred, gpuClaim(1, false)} {
		template, pod := claimingPod(fmt.Sprint("pod-", i), claim)
		pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{"cpu": *amount("16")}
		tr.Objects = append(tr.Objects, template)
		tr.Steps = append(tr.Steps, step{Pod: pod, Then: place, Count: 20 + 40*i})
	}
	if err := newDeviceComparison(t, configv1.KubeSchedulerProfile{}).run(tr); err != nil {
		t.Error(err)
	}
}

// A deviceComparison plays trials on both sides.
type deviceComparison struct {
	k         *deviceScheduler
	options   []placement.Option
	selectors map[string]dra.Selector
	seen      map[string]int       // what was compared, to show that the cases are not trivial
	distort   func(runtime.Object) // if set, it changes a copy of each object that placement is given

	cluster *placement.Cluster
	assumed bool // whether it has pods that no object describes
}

func newDeviceComparison(t *testing.T, profile configv1.KubeSchedulerProfile) *deviceComparison {
	return &deviceComparison{
		k: newDeviceScheduler(t, profile), selectors: map[string]dra.Selector{}, seen: map[string]int{},
	}
}

func (c *deviceComparison) compile(expression string) (_ dra.Selector, err error) {
	if c.selectors[expression] == nil {
		c.selectors[expression], err = dra.Compile(expression)
	}
	return c.selectors[expression], err
}

// A contender is a pod as each side takes it.
type contender struct {
	query  *placement.Query
	stored *corev1.Pod
	count  int
}

// run returns the first difference.
func (c *deviceComparison) run(tr deviceTrial) error {
	c.k.fill(tr.Objects)
	if err := c.load(tr); err != nil {
		return err
	}
	var previous []contender
	for _, s := range tr.Steps {
		query, err := placement.Compile(s.Pod, c.options...)
		if err != nil {
			return err
		}
		pod := contender{query, created(s.Pod), s.Count}
		if err := c.play(s, pod, previous); err != nil {
			return fmt.Errorf("%s: %w", s.Pod.Name, err)
		}
		previous = []contender{pod}
	}
	return nil
}

func (c *deviceComparison) load(tr deviceTrial) (err error) {
	c.cluster, c.assumed = new(placement.Cluster), false
	c.cluster.SetSelectorCompiler(c.compile)
	for _, kind := range []string{"ResourceSlice", "DeviceClass", "ResourceClaim", "ResourceClaimTemplate"} {
		c.cluster.SetComplete(kind, true)
	}
	gone := slices.DeleteFunc(slices.Clone(tr.Earlier), func(earlier runtime.Object) bool {
		return slices.ContainsFunc(tr.Objects, func(obj runtime.Object) bool { return keyOf(obj) == keyOf(earlier) })
	})
	return c.update(slices.Concat(tr.Earlier, tr.Objects), gone)
}

func keyOf(obj runtime.Object) [3]string {
	meta := obj.(metav1.Object)
	return [3]string{reflect.TypeOf(obj).Elem().Name(), meta.GetNamespace(), meta.GetName()}
}

// update tells placement of changes, as an informer would.
func (c *deviceComparison) update(changed, deleted []runtime.Object) (err error) {
	for _, obj := range changed {
		if c.distort != nil {
			obj = obj.DeepCopyObject()
			c.distort(obj)
		}
		err = errors.Join(err, c.cluster.Set(obj))
	}
	for _, obj := range deleted {
		err = errors.Join(err, c.cluster.Delete(obj))
	}
	return err
}

func (c *deviceComparison) play(s step, pod contender, previous []contender) error {
	c.seen["drawn pods"]++
	switch s.Then {
	case place:
		return c.place(pod)
	case placeTwo:
		return c.place(append([]contender{pod}, previous...)...)
	}
	made := c.k.create(pod.stored)
	d, err := c.compare(c.cluster, pod.query, made)
	switch {
	case err != nil:
		return err
	case s.Then == evict:
		return c.evict(apps[s.Choice%len(apps)], s.Choice%2 == 0)
	case s.Then == bind && len(d.feasible) > 0:
		node := d.feasible[s.Choice%len(d.feasible)]
		if c.assumed && slices.ContainsFunc(made.Spec.ResourceClaims, isShared) {
			c.k.bind(made, node, d, attached)
			return c.cluster.Assume(pod.query, node) // the claim's object would name pods that placement never saw
		}
		return c.update(c.k.bind(made, node, d, []string{attached, detached}[s.Count%2]), nil)
	}
	return nil
}

func isShared(entry corev1.PodResourceClaim) bool { return entry.ResourceClaimName != nil }

func (c *deviceComparison) evict(app string, byEvents bool) error {
	deleted, changed := c.k.evict(app)
	if byEvents && !c.assumed {
		return c.update(changed, deleted)
	}
	_, err := c.cluster.DeletePods(namespace, &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}})
	return err
}

// place checks every step of a plan, and that a set ends only where no pod fits. Both sides keep the pods.
func (c *deviceComparison) place(pods ...contender) error {
	var sets []placement.PodSet
	for _, pod := range pods {
		sets = append(sets, placement.PodSet{Query: pod.query, Count: pod.count})
	}
	plan := c.cluster.Place(sets...)
	if room, placed := c.cluster.Capacity(pods[0].query).Pods, len(plan.Nodes[0]); min(room, pods[0].count) != placed {
		return fmt.Errorf("Capacity is %d, but the plan for the scheduler is %v", room, plan.Nodes)
	}
	c.assumed = true
	stepwise := c.cluster.Fork()
	for i, pod := range pods {
		for step := range min(len(plan.Nodes[i])+1, pod.count) {
			if err := c.placeOne(stepwise, pod, firstOf(plan.Nodes[i][step:])); err != nil {
				return fmt.Errorf("plan %v, set %d, step %d: %w", plan.Nodes, i, step, err)
			}
		}
		if err := c.cluster.Assume(pod.query, plan.Nodes[i]...); err != nil {
			return err
		}
	}
	return nil
}

func (c *deviceComparison) placeOne(cluster *placement.Cluster, pod contender, node string) error {
	c.seen["steps of plans"]++
	made := c.k.create(pod.stored)
	d, err := c.compare(cluster, pod.query, made)
	switch {
	case err != nil:
		return err
	case node != firstOf(d.top):
		return fmt.Errorf("the scheduler's top nodes are %v", d.top)
	case node == "":
		return nil
	}
	c.k.bind(made, node, d, attached)
	return cluster.Assume(pod.query, node)
}

// compare compares the feasible nodes, the best, the errors that stop a pod, and the devices on each feasible node.
func (c *deviceComparison) compare(cluster *placement.Cluster, q *placement.Query, pod *corev1.Pod) (decision, error) {
	d := c.k.decide(pod)
	c.count(pod, d)
	x := cluster.Explain(q)
	stopped := slices.ContainsFunc(x.Causes, func(c placement.Cause) bool { return c.Kind == placement.DeviceError })
	feasible := cluster.Feasible(q).Names()
	best, _ := cluster.Best(q)
	switch {
	case len(x.NotEvaluated) > 0:
		return d, fmt.Errorf("%v is not evaluated, and the scheduler has %v", x.NotEvaluated, d.feasible)
	case stopped != (d.err != nil) && !d.early: // Explain goes on past a missing claim or class
		return d, errors.Join(d.err, fmt.Errorf("the scheduler has %v, and Explain says\n%v", d.feasible, x))
	case !slices.Equal(feasible, d.feasible), !slices.Equal(x.Feasible.Names(), d.feasible):
		return d, fmt.Errorf("Feasible = %v, the scheduler has %v, and Explain says\n%v", feasible, d.feasible, x)
	case best != firstOf(d.top):
		return d, fmt.Errorf("Best = %q, the scheduler's top nodes are %v", best, d.top)
	}
	for _, node := range d.feasible {
		allocations, ok, err := cluster.Allocate(q, node)
		if err != nil {
			return d, fmt.Errorf("the scheduler has devices on %s, but: %w", node, err)
		}
		got, want := describeOurs(allocations), describeTheirs(pod, d.claims[node])
		if !ok || !maps.Equal(got, want) {
			return d, fmt.Errorf("on %s, Allocate = %v, %v, and the scheduler has %v", node, got, ok, want)
		}
	}
	return d, nil
}

// describeOurs describes each allocation under the pod's name for the claim, which is "" for extended resources.
func describeOurs(allocations []placement.Allocation) map[string]string {
	described := map[string]string{}
	for _, a := range allocations {
		described[a.Name] = describeAllocation(&a.AllocationResult)
	}
	return described
}

func describeTheirs(pod *corev1.Pod, claims []*resourcev1.ResourceClaim) map[string]string {
	described := map[string]string{}
	for _, claim := range claims {
		if isForExtendedResources(claim) && len(claim.Spec.Devices.Requests) > 0 {
			described[""] = describeAllocation(claim.Status.Allocation)
		}
		for _, entry := range pod.Spec.ResourceClaims {
			if claimName(pod, entry) == claim.Name {
				described[entry.Name] = describeAllocation(claim.Status.Allocation)
			}
		}
	}
	return described
}

// extendedRequest matches the name of a request for an extended resource. The two sides name only the container alike.
var extendedRequest = regexp.MustCompile(`^(container-[0-9]+)-.*`)

func describeAllocation(a *resourcev1.AllocationResult) string {
	var text strings.Builder
	for _, r := range a.Devices.Results {
		fmt.Fprintf(&text, "%s=%s/%s/%s", extendedRequest.ReplaceAllString(r.Request, "$1"), r.Driver, r.Pool, r.Device)
		if r.AdminAccess != nil && *r.AdminAccess {
			text.WriteString(",admin")
		}
		if r.ShareID != nil {
			text.WriteString(",shared")
		}
		for _, name := range slices.Sorted(maps.Keys(r.ConsumedCapacity)) {
			consumed := r.ConsumedCapacity[name]
			fmt.Fprintf(&text, ",%s:%dm", name, consumed.MilliValue())
		}
		text.WriteString(" ")
	}
	text.Write(asJSON(a.NodeSelector))
	return text.String()
}
