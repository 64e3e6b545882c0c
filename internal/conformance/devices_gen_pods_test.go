package conformance

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Some of these fail on a device that lacks what they read.
var requestSelectors = []string{
	"device.attributes['gpu.example.com'].model == 'h100'",
	"device.attributes['gpu.example.com'].?model.orValue('') in ['a100', 'l4']",
	"device.attributes['gpu.example.com'].?type.orValue('mig') == 'mig'",
	"device.driver != 'gpu.example.com' || device.attributes[device.driver].version.major() > 8",
	"device.capacity['gpu.example.com'].?memory.orValue(quantity('1Ti')).isGreaterThan(quantity('40Gi'))",
	"!device.attributes['gpu.example.com'].?uuid.orValue('').endsWith('0')",
	"device.attributes['resource.kubernetes.io'].?pcieRoot.orValue('') != 'p0'",
	"device.attributes['resource.kubernetes.io'].pcieRoot == 'p1'",
	"device.attributes[device.driver].exists(name, value, name == 'numa' && value == 1)",
	"!device.allowMultipleAllocations",
}

var apps = []string{"a", "b", "c"}

func drawDeviceTrial(seed int) deviceTrial {
	th := drawTheme(newDice(seed))
	tr := deviceTrial{Objects: th.drawCluster()}
	if th.oneIn(4) {
		tr.Earlier = th.drawCluster()
		tr.Earlier = append(tr.Earlier, th.drawHolders(tr.Earlier)...)
	}
	tr.Objects = append(tr.Objects, th.drawHolders(tr.Objects)...)
	for _, name := range []string{"shared-0", "shared-1"} {
		claim := &resourcev1.ResourceClaim{ObjectMeta: inNamespace(name)}
		claim.Spec.Devices = th.drawClaim()
		if th.oneIn(40) {
			claim.DeletionTimestamp = new(metav1.Unix(1, 0))
		}
		tr.Objects = append(tr.Objects, claim)
	}
	for i := range queriesPerCluster {
		pod, templates := th.drawPod(fmt.Sprint("pod-", i))
		tr.Objects = append(tr.Objects, templates...)
		tr.Steps = append(tr.Steps, step{
			Pod: pod, Count: th.between(1, 4), Choice: th.IntN(12),
			Then: oneOf(th.dice, ask, ask, ask, ask, bind, bind, place, placeTwo, evict),
		})
	}
	th.Shuffle(len(tr.Objects), func(i, j int) { tr.Objects[i], tr.Objects[j] = tr.Objects[j], tr.Objects[i] })
	return tr
}

func inNamespace(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name)}
}

// drawHolders draws claims that no allocator made, so they may overdraw a counter or a capacity.
func (th *theme) drawHolders(cluster []runtime.Object) (claims []runtime.Object) {
	held := map[string]bool{}
	for _, slice := range only[*resourcev1.ResourceSlice](cluster) {
		for _, device := range slice.Spec.Devices {
			name := slice.Spec.Pool.Name + "-" + device.Name
			if !held[name] && th.oneIn(8) {
				held[name] = true
				claims = append(claims, th.drawHolder(name, slice, device))
			}
		}
	}
	return claims
}

func (th *theme) drawHolder(name string, slice *resourcev1.ResourceSlice, device resourcev1.Device) runtime.Object {
	result := resourcev1.DeviceRequestAllocationResult{
		Request: "r0", Driver: slice.Spec.Driver, Pool: slice.Spec.Pool.Name, Device: device.Name,
	}
	if th.oneIn(8) {
		result.AdminAccess = new(true)
	}
	// Now and then the driver has changed its mind about sharing.
	if shareable := device.AllowMultipleAllocations != nil; th.sharing && shareable != th.oneIn(10) {
		result.ShareID = new(types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", th.IntN(1e9))))
		result.ConsumedCapacity = map[resourcev1.QualifiedName]resource.Quantity{
			oneOf[resourcev1.QualifiedName](th.dice, "memory", "bandwidth"): *amount(oneOf(th.dice, "20Gi", "70Gi")),
		}
	}
	claim := &resourcev1.ResourceClaim{ObjectMeta: inNamespace(name)}
	claim.Namespace = oneOf(th.dice, namespace, "other")
	claim.Spec.Devices.Requests = []resourcev1.DeviceRequest{
		{Name: "r0", Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: "other"}},
	}
	claim.Status.Allocation = &resourcev1.AllocationResult{}
	claim.Status.Allocation.Devices.Results = []resourcev1.DeviceRequestAllocationResult{result}
	return claim
}

func (th *theme) drawPod(name string) (pod *corev1.Pod, templates []runtime.Object) {
	pod = &corev1.Pod{ObjectMeta: inNamespace(name)}
	pod.Labels = map[string]string{"app": oneOf(th.dice, apps...)}
	extended := th.extended && th.oneIn(2)
	th.drawContainers(&pod.Spec, extended)
	th.drawNodeRules(pod)
	count := oneOf(th.dice, 1, 1, 1, 2)
	if extended {
		count = oneOf(th.dice, 0, 0, 1)
	}
	for i := range count {
		entry := corev1.PodResourceClaim{Name: fmt.Sprint("c", i)}
		switch roll := th.IntN(100); {
		case roll == 0:
			entry.ResourceClaimName = new("missing")
		case roll == 1:
			entry.ResourceClaimTemplateName = new("missing")
		case roll < 22:
			entry.ResourceClaimName = new(fmt.Sprint("shared-", i))
		default:
			template := &resourcev1.ResourceClaimTemplate{ObjectMeta: inNamespace(name + "-" + entry.Name)}
			template.Spec.Spec.Devices = th.drawClaim()
			templates = append(templates, template)
			entry.ResourceClaimTemplateName = &template.Name
		}
		pod.Spec.ResourceClaims = append(pod.Spec.ResourceClaims, entry)
	}
	return pod, templates
}

func (th *theme) drawContainers(spec *corev1.PodSpec, extended bool) {
	draw := func(name string) corev1.Container {
		limits := corev1.ResourceList{"cpu": resource.MustParse(oneOf(th.dice, "100m", "500m", "1"))}
		for extended && len(limits) < 3 && th.oneIn(len(limits)*len(limits)) {
			resourceName := oneOf[corev1.ResourceName](th.dice, extendedGPU, extendedGPU, extendedGPU, extendedGPU,
				extendedNIC, corev1.ResourceName(resourcev1.ResourceDeviceClassPrefix+"whole"))
			limits[resourceName] = resource.MustParse(oneOf(th.dice, "0", "1", "1", "1", "2"))
		}
		return corev1.Container{Name: name, Image: "server", Resources: corev1.ResourceRequirements{Limits: limits}}
	}
	for i := range oneOf(th.dice, 1, 1, 1, 2) {
		spec.Containers = append(spec.Containers, draw(fmt.Sprint("main-", i)))
	}
	for extended && len(spec.InitContainers) < 3 && th.oneIn(3) {
		container := draw(fmt.Sprint("init-", len(spec.InitContainers)))
		if th.oneIn(3) {
			container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		spec.InitContainers = append(spec.InitContainers, container)
	}
}

// drawNodeRules adds rules that run before the devices' filter, or compete with its score.
func (th *theme) drawNodeRules(pod *corev1.Pod) {
	peers := &metav1.LabelSelector{MatchLabels: pod.Labels}
	switch th.IntN(16) {
	case 0:
		pod.Spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: "a"}
	case 1:
		pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{LabelSelector: peers, TopologyKey: corev1.LabelHostname},
			},
		}}
	case 2, 3:
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, LabelSelector: peers,
			WhenUnsatisfiable: oneOf(th.dice, corev1.DoNotSchedule, corev1.ScheduleAnyway),
		}}
	}
}

func (th *theme) drawClaim() (claim resourcev1.DeviceClaim) {
	var names []string // that a constraint can list
	for i := range oneOf(th.dice, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3, th.IntN(2)) {
		request := resourcev1.DeviceRequest{Name: fmt.Sprint("r", i)}
		names = append(names, request.Name)
		if th.oneIn(4) {
			request.FirstAvailable = th.drawAlternatives()
			names = append(names, request.Name+"/"+oneOf(th.dice, request.FirstAvailable...).Name)
		} else {
			request.Exactly = th.drawRequest()
		}
		claim.Requests = append(claim.Requests, request)
	}
	for len(names) > 0 && len(claim.Constraints) < 2 && th.oneIn(3) {
		claim.Constraints = append(claim.Constraints, th.drawConstraint(names))
	}
	return claim
}

func (th *theme) drawConstraint(requests []string) (constraint resourcev1.DeviceConstraint) {
	attribute := oneOf[resourcev1.FullyQualifiedName](th.dice, pcieRoot, pcieRoot, pcieRoot,
		gpuDriver+"/numa", gpuDriver+"/model", gpuDriver+"/version", gpuDriver+"/parent", gpuDriver+"/uuid")
	if th.oneIn(3) {
		constraint.DistinctAttribute = &attribute
	} else {
		constraint.MatchAttribute = &attribute
	}
	if th.oneIn(2) {
		constraint.Requests = slices.DeleteFunc(slices.Clone(requests), func(string) bool { return th.oneIn(3) })
	}
	return constraint
}

func (th *theme) drawAlternatives() (alternatives []resourcev1.DeviceSubRequest) {
	for i := range th.between(1, 3) {
		r := th.drawRequest()
		alternatives = append(alternatives, resourcev1.DeviceSubRequest{
			Name: fmt.Sprint("s", i), DeviceClassName: r.DeviceClassName, Selectors: r.Selectors,
			AllocationMode: r.AllocationMode, Count: r.Count, Tolerations: r.Tolerations, Capacity: r.Capacity,
		})
	}
	return alternatives
}

func (th *theme) drawRequest() *resourcev1.ExactDeviceRequest {
	r := &resourcev1.ExactDeviceRequest{DeviceClassName: oneOf(th.dice, "gpu", "gpu", "gpu", "whole", "other")}
	switch {
	case th.oneIn(200):
		r.DeviceClassName = "missing"
	case th.network && th.oneIn(3):
		r.DeviceClassName = "nic"
	}
	isWide := th.wide && r.DeviceClassName == "other"
	switch {
	case th.oneIn(12), isWide && th.oneIn(2):
		r.AllocationMode = resourcev1.DeviceAllocationModeAll
	case th.oneIn(200):
		r.Count = resourcev1.AllocationResultsMaxSize + 1
	case !isWide: // Kubernetes would take hours to refuse several of so many
		r.Count = oneOf[int64](th.dice, 0, 0, 1, 1, 2, 2, 3)
	}
	for len(r.Selectors) < 2 && th.oneIn(4) {
		r.Selectors = append(r.Selectors, celSelectors(oneOf(th.dice, th.selectors...))...)
	}
	if th.oneIn(15) {
		r.AdminAccess = new(!th.oneIn(4))
	}
	for th.taints && len(r.Tolerations) < 2 && th.oneIn(3) {
		r.Tolerations = append(r.Tolerations, th.drawToleration())
	}
	if th.oneIn(20) || th.sharing && th.oneIn(2) {
		r.Capacity = th.drawCapacityRequest(r.DeviceClassName)
	}
	return r
}

func (th *theme) drawToleration() resourcev1.DeviceToleration {
	effect := oneOf[resourcev1.DeviceTaintEffect](th.dice, "", "", "NoSchedule", "NoExecute")
	if th.oneIn(2) {
		return resourcev1.DeviceToleration{Key: oneOf(th.dice, "", "xid", "drain"), Operator: "Exists", Effect: effect}
	}
	return resourcev1.DeviceToleration{
		Key: "xid", Value: oneOf(th.dice, "", "79"), Effect: effect,
		Operator: oneOf[resourcev1.DeviceTolerationOperator](th.dice, "", "Equal"),
	}
}

func (th *theme) drawCapacityRequest(class string) *resourcev1.CapacityRequirements {
	var name resourcev1.QualifiedName = "memory"
	switch {
	case class == "nic":
		name = "bandwidth"
	case th.oneIn(20):
		name = gpuDriver + "/memory"
	}
	requests := map[resourcev1.QualifiedName]resource.Quantity{}
	if !th.oneIn(6) {
		requests[name] = *amount(oneOf(th.dice, "0", "1", "10Gi", "12Gi", "20Gi", "28Gi", "40Gi", "41Gi"))
	}
	if th.oneIn(6) {
		requests["shares"] = *amount(oneOf(th.dice, "1", "50m", "600m", "1100m"))
	}
	return &resourcev1.CapacityRequirements{Requests: requests}
}
