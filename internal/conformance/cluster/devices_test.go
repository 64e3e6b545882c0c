package cluster

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Only what Kubernetes 1.34 has on by default is drawn here.

const (
	// claimed stands for the resource that runs out, where that is the devices of a DRA driver.
	claimed corev1.ResourceName = "claimed"

	driver       = "gpu.example.com"
	claimCount   = "count/resourceclaims.resource.k8s.io"
	idleRequests = 1 // the devices that the idle claim asks for
)

// deviceStories are drawn with devices. Most are the usual ones, in which each pod claims as many as its size.
var deviceStories = slices.Concat(
	slices.Repeat([]story{{"update", (*drawing).update}}, 6),
	slices.Repeat([]story{{"newcomer", (*drawing).newcomer}}, 2),
	slices.Repeat([]story{{"several", (*drawing).several}}, 2),
	slices.Repeat([]story{{"eviction", (*drawing).eviction}}, 1),
	slices.Repeat([]story{{"autoscaler", (*drawing).autoscaler}}, 1),
	slices.Repeat([]story{{"new template", (*drawing).newTemplate}}, 5),
	slices.Repeat([]story{{"shared claim", (*drawing).sharedClaim}}, 3),
)

// setUpDevices publishes the devices of the nodes, and makes a template for each size of pod.
func (d *drawing) setUpDevices(counts []int) {
	class := &resourcev1.DeviceClass{ObjectMeta: clusterScoped(d.name, "gpu")}
	class.Spec.Selectors = selecting("device.driver == '" + driver + "'")
	d.setUpWith(class)
	for i, count := range counts {
		d.setUpWith(slice(d.name, d.nodes[i].Name, count, pick(d, "a100", "h100")))
	}
	for size := 1; size <= oversize; size++ {
		d.setUpWith(claimTemplate(d.name, templateOfSize(size), asking(exactly(d.name, size))))
	}
	// A dump without any claim does not say that there are none.
	d.setUpWith(deviceClaim(d.name, "idle", asking(exactly(d.name, idleRequests))))
}

// newTemplate adds one workload with a template of its own. Its pods are alike and the devices local, so each node
// takes as many as it would in any order.
func (d *drawing) newTemplate() {
	d.runOthers(d.IntN(2))
	d.restrict(true)

	w := d.workload(pick(d, "Deployment", "Deployment", "StatefulSet", "DaemonSet", "Job", "Pod"))
	w.deviceTemplate = "own"
	template := claimTemplate(d.name, w.deviceTemplate, d.deviceClaim())
	switch roll := d.IntN(100); {
	case roll < 7: // it is missing
	case roll < 25:
		d.setUpWith(template)
	case roll < 35:
		r := exactly(d.name, 1)
		r.Selectors = selecting("device.model == 'h100'") // it does not compile
		template.Spec.Spec.Devices = asking(r)
		d.change(template)
	default:
		d.change(template)
	}
	d.change(append(d.unchanged(), w.object())...)
}

func (d *drawing) deviceClaim() resourcev1.DeviceClaim {
	const attributes = "device.attributes['" + driver + "']"
	r := exactly(d.name, pick(d, 1, 1, 2, 2, 3))
	claim := asking(r)
	switch roll := d.IntN(100); {
	case roll < 30:
		r.Selectors = selecting(pick(d,
			attributes+".model == 'h100'", attributes+".model != 'h100'", attributes+".index < 3",
			"device.capacity['"+driver+"'].memory.compareTo(quantity('80Gi')) >= 0"))
	case roll < 37: // it fails on every device
		r.Selectors = selecting(attributes + ".product == 'h100'")
	case roll < 55:
		root := resourcev1.FullyQualifiedName(driver + "/root")
		claim.Constraints = []resourcev1.DeviceConstraint{{MatchAttribute: &root}}
	case roll < 67:
		r.AllocationMode, r.Count = resourcev1.DeviceAllocationModeAll, 0
	case roll < 87:
		claim.Requests[0] = resourcev1.DeviceRequest{Name: "gpu", FirstAvailable: []resourcev1.DeviceSubRequest{
			{Name: "large", DeviceClassName: r.DeviceClassName, Selectors: selecting(attributes + ".model == 'h100'")},
			{Name: "several", DeviceClassName: r.DeviceClassName, Count: r.Count},
		}}
	case roll < 93:
		r.DeviceClassName += "-absent"
	}
	return claim
}

// sharedClaim has all the pods of one workload use one claim. They ask for nothing else, so any node that takes the
// first takes them all.
func (d *drawing) sharedClaim() {
	d.runOthers(d.IntN(2))
	w := d.workload(pick(d, "Deployment", "Deployment", "StatefulSet"))
	w.sharedClaim = "shared"
	claim := deviceClaim(d.name, w.sharedClaim, asking(exactly(d.name, w.size)))
	if isNew := d.free < w.size || d.chance(40); isNew {
		d.restrict(true)
		if d.chance(90) {
			d.change(claim)
		}
		d.change(append(d.unchanged(), w.object())...)
		return
	}

	d.setUp(claim, w.object())
	d.free -= w.size
	d.runOthers(d.IntN(2))
	d.restrict(false) // whether the claim can leave a closed node is a race between the old pods and the new
	changes := d.unchanged()
	if d.chance(50) {
		changes = append(changes, claim)
	}
	next := *w
	switch roll := d.IntN(100); {
	case roll < 50:
		next.image++
	case roll < 75:
		next.count++
	default:
		next = *d.workload(pick(d, "Deployment", "Job", "Pod"))
		next.sharedClaim = w.sharedClaim
	}
	d.change(append(changes, next.object())...)
}

// claimQuota returns a quota with some room beside the claims that the pods have.
func (d *drawing) claimQuota(pods, devices, spare int) object {
	if d.chance(30) {
		return quota(d.name, claimCount, amount(max(0, 1+pods+spare)))
	}
	return quota(d.name, deviceCount(d.name), amount(max(0, idleRequests+devices+spare*d.unit)))
}

func deviceCount(scenario string) corev1.ResourceName {
	return corev1.ResourceName(scenario + "-gpu" + corev1.ResourceClaimsPerClass)
}

func templateOfSize(size int) string { return fmt.Sprint("gpus-", size) }

// claimDevices makes a pod ask for devices in place of a resource.
func (w workload) claimDevices(spec *corev1.PodSpec) {
	entry := corev1.PodResourceClaim{Name: "gpus"}
	switch {
	case w.sharedClaim != "":
		entry.ResourceClaimName = &w.sharedClaim
	case w.deviceTemplate != "":
		entry.ResourceClaimTemplateName = &w.deviceTemplate
	default:
		entry.ResourceClaimTemplateName = new(templateOfSize(w.size))
	}
	spec.ResourceClaims = []corev1.PodResourceClaim{entry}
	spec.Containers[0].Resources = corev1.ResourceRequirements{Claims: []corev1.ResourceClaim{{Name: entry.Name}}}
}

// slice lists a node's GPUs, two to a PCIe root.
func slice(scenario, node string, count int, model string) *resourcev1.ResourceSlice {
	s := &resourcev1.ResourceSlice{ObjectMeta: clusterScoped(scenario, "gpus-of-"+node)}
	s.Spec.Driver, s.Spec.NodeName = driver, &node
	s.Spec.Pool = resourcev1.ResourcePool{Name: node, Generation: 1, ResourceSliceCount: 1}
	memory := resource.MustParse(map[string]string{"a100": "40Gi", "h100": "80Gi"}[model])
	for i := range int64(count) {
		s.Spec.Devices = append(s.Spec.Devices, resourcev1.Device{
			Name: fmt.Sprint("gpu-", i),
			Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{
				"model": {StringValue: &model}, "index": {IntValue: &i}, "root": {IntValue: new(i / 2)},
			},
			Capacity: map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": {Value: memory}},
		})
	}
	return s
}

func selecting(expression string) []resourcev1.DeviceSelector {
	return []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: expression}}}
}

func exactly(scenario string, count int) *resourcev1.ExactDeviceRequest {
	return &resourcev1.ExactDeviceRequest{DeviceClassName: scenario + "-gpu", Count: int64(count)}
}

func asking(r *resourcev1.ExactDeviceRequest) resourcev1.DeviceClaim {
	return resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{{Name: "gpu", Exactly: r}}}
}

func deviceClaim(scenario, name string, devices resourcev1.DeviceClaim) *resourcev1.ResourceClaim {
	meta := metav1.ObjectMeta{Namespace: scenario, Name: name}
	return &resourcev1.ResourceClaim{ObjectMeta: meta, Spec: resourcev1.ResourceClaimSpec{Devices: devices}}
}

func claimTemplate(scenario, name string, devices resourcev1.DeviceClaim) *resourcev1.ResourceClaimTemplate {
	template := &resourcev1.ResourceClaimTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: scenario, Name: name}}
	template.Spec.Spec.Devices = devices
	return template
}

// awaitsClaim reports whether a pod is kept from the scheduler, which then gives it no condition.
func (s *sandbox) awaitsClaim(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.ResourceClaims, func(entry corev1.PodResourceClaim) bool {
		if entry.ResourceClaimName != nil {
			return s.get("ResourceClaim", *entry.ResourceClaimName) == nil
		}
		return len(pod.Status.ResourceClaimStatuses) == 0
	})
}

// claimProgress has a claim moving if every pod that owns it or has it reserved has ended, so that its devices
// are about to be freed. While other pods share it, one that has ended may stay listed, to no effect.
func (s *sandbox) claimProgress(claim *resourcev1.ResourceClaim) progress {
	p := progress{done: true, detail: fmt.Sprint("reserved for ", len(claim.Status.ReservedFor))}
	users := slices.Clone(claim.Status.ReservedFor)
	if owner := metav1.GetControllerOf(claim); owner != nil {
		users = append(users, resourcev1.ResourceClaimConsumerReference{Name: owner.Name, UID: owner.UID})
	}
	runs := func(user resourcev1.ResourceClaimConsumerReference) bool {
		pod, ok := s.get("Pod", user.Name).(*corev1.Pod)
		return ok && pod.UID == user.UID && pod.Status.Phase != corev1.PodSucceeded
	}
	p.moving = len(users) > 0 && !slices.ContainsFunc(users, runs)
	return p
}

// playGarbageCollector deletes the claims that were made for pods that are gone.
func (s *sandbox) playGarbageCollector(ctx context.Context) error {
	for _, claim := range s.list("ResourceClaim") {
		owner := metav1.GetControllerOf(claim)
		if owner == nil || claim.GetDeletionTimestamp() != nil || !s.progressOf(claim).moving {
			continue
		}
		// The cache of pods may be behind that of claims.
		pod, err := s.client.CoreV1().Pods(s.name).Get(ctx, owner.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && pod.UID != owner.UID {
			err = s.delete(ctx, claim)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// claimUsage returns what quotas should count of the claims.
func (s *sandbox) claimUsage() (claims, devices int64) {
	for _, obj := range s.list("ResourceClaim") {
		claims++
		request := obj.(*resourcev1.ResourceClaim).Spec.Devices.Requests[0]
		switch r := request.Exactly; {
		case r == nil: // the last alternative is the largest
			devices += request.FirstAvailable[len(request.FirstAvailable)-1].Count
		case r.AllocationMode == resourcev1.DeviceAllocationModeAll:
			devices += resourcev1.AllocationResultsMaxSize
		case r.DeviceClassName == s.name+"-gpu":
			devices += r.Count
		}
	}
	return claims, devices
}
