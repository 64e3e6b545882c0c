package placementtest

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
)

// Pod draws a pod to place, as its author would write it: without defaults.
func Pod(t *rapid.T) *corev1.Pod {
	pod := basePod(t, "incoming", 5)
	spec := &pod.Spec
	if oneIn(t, 5) {
		selectors := []map[string]string{{"model": "h100"}, {Zone: "z1"}, {Zone: "z2", "model": "h100"}}
		spec.NodeSelector = pick(t, selectors...)
	}
	preferred := sometimes(t, 4, 3, func(t *rapid.T) corev1.PreferredSchedulingTerm {
		return corev1.PreferredSchedulingTerm{Weight: weight(t), Preference: nodeTerm(t, oneIn(t, 4))}
	})
	nodes := &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: preferred}
	terms := sometimes(t, 4, 3, func(t *rapid.T) corev1.NodeSelectorTerm { return nodeTerm(t, true) })
	if terms != nil {
		nodes.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: terms}
	}
	spec.Affinity.NodeAffinity = nodes

	seen := map[string]bool{}
	for _, c := range sometimes(t, 3, 3, spread) {
		if id := c.TopologyKey + string(c.WhenUnsatisfiable); !seen[id] {
			seen[id] = true
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, c)
		}
	}
	if pod.Namespace == "default" && oneIn(t, 10) {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: "claim", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: pick(t, claims...)},
		}})
	}
	if oneIn(t, 12) {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: "weights", VolumeSource: corev1.VolumeSource{
			Image: &corev1.ImageVolumeSource{Reference: pick(t, images...)},
		}})
	}
	if oneIn(t, 25) {
		spec.Containers[0].RestartPolicy = new(corev1.ContainerRestartPolicyNever)
		spec.Containers[0].RestartPolicyRules = []corev1.ContainerRestartRule{{
			Action:    corev1.ContainerRestartRuleActionRestartAllContainers,
			ExitCodes: &corev1.ContainerRestartRuleOnExitCodes{Operator: "In", Values: []int32{1}},
		}}
	}
	if oneIn(t, 25) {
		spec.NodeName = NodeName(upTo(t, 4))
	}
	return pod
}

// RunningPod draws a pod that is bound to a node, or has finished there.
func RunningPod(t *rapid.T, name, node string) *corev1.Pod {
	pod := basePod(t, name, 14)
	pod.Spec.NodeName = node
	pod.Status.Phase = pick[corev1.PodPhase](t,
		"Running", "Running", "Running", "Running", "Running", "Running", "Pending", "Succeeded", "Failed")
	if oneIn(t, 8) {
		pod.DeletionTimestamp = &metav1.Time{}
	}
	if oneIn(t, 5) {
		resize(t, pod)
	}
	return pod
}

// basePod draws what both kinds of pod have. One in every few has each list of
// pod affinity terms.
func basePod(t *rapid.T, name string, few int) *corev1.Pod {
	meta := metav1.ObjectMeta{Name: name, Namespace: pick(t, namespaces...), Labels: podLabels(t)}
	pod := &corev1.Pod{ObjectMeta: meta}
	if kind := pick(t, "", "", "ReplicaSet", "StatefulSet", "Job", "ReplicationController"); kind != "" {
		version := cmp.Or(map[string]string{"Job": "batch/v1", "ReplicationController": "v1"}[kind], "apps/v1")
		pod.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: version, Kind: kind, Name: "owner", UID: "owner", Controller: new(true)},
		}
		if kind == "ReplicationController" {
			pod.Labels["app"] = "a"
		}
	}
	spec := &pod.Spec
	spec.Priority = new(pick[int32](t, 0, 0, -5, 100))
	spec.Containers = several(t, 1, 2, container)
	spec.InitContainers = sometimes(t, 4, 3, container)
	for i := range spec.Containers {
		spec.Containers[i].Name = fmt.Sprint("c", i)
	}
	for i := range spec.InitContainers {
		spec.InitContainers[i].Name = fmt.Sprint("i", i)
		if oneIn(t, 2) {
			spec.InitContainers[i].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
	}
	spec.HostNetwork = oneIn(t, 10)
	if oneIn(t, 8) {
		spec.Overhead = requests(t)
	}
	if oneIn(t, 8) {
		spec.Resources = &corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
		maybeAdd(t, spec.Resources.Requests, corev1.ResourceCPU, "-", "3", "0")
		maybeAdd(t, spec.Resources.Requests, corev1.ResourceMemory, "-", "6Gi")
		maybeAdd(t, spec.Resources.Limits, corev1.ResourceCPU, "-", "6")
		maybeAdd(t, spec.Resources.Limits, corev1.ResourceMemory, "-", "12Gi")
		maybeAdd(t, spec.Resources.Limits, hugePages, "-", "-", "16Mi")
	}
	spec.Tolerations = sometimes(t, 2, 3, toleration)
	preferred := func(t *rapid.T) corev1.WeightedPodAffinityTerm {
		return corev1.WeightedPodAffinityTerm{Weight: weight(t), PodAffinityTerm: podTerm(t)}
	}
	spec.Affinity = &corev1.Affinity{
		PodAffinity: &corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution:  sometimes(t, few+3, 2, podTerm),
			PreferredDuringSchedulingIgnoredDuringExecution: sometimes(t, few, 2, preferred),
		},
		PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution:  sometimes(t, few, 2, podTerm),
			PreferredDuringSchedulingIgnoredDuringExecution: sometimes(t, few, 2, preferred),
		},
	}
	return pod
}

func weight(t *rapid.T) int32 { return pick[int32](t, 1, 100, 7, 33, 50) }

func requests(t *rapid.T) corev1.ResourceList {
	list := corev1.ResourceList{}
	maybeAdd(t, list, corev1.ResourceCPU, "-", "500m", "1", "250m", "0", "1500u", "2")
	maybeAdd(t, list, corev1.ResourceMemory, "-", "1Gi", "512Mi", "3G", "0", "1500m", "4Gi")
	return list
}

func container(t *rapid.T) corev1.Container {
	c := corev1.Container{Image: pick(t, images...)}
	c.Resources = corev1.ResourceRequirements{Requests: requests(t), Limits: corev1.ResourceList{}}
	if oneIn(t, 3) {
		maybeAdd(t, c.Resources.Limits, corev1.ResourceCPU, "-", "-", "2")
		maybeAdd(t, c.Resources.Limits, corev1.ResourceMemory, "-", "-", "4Gi")
		maybeAdd(t, c.Resources.Limits, GPU, "-", "1", "1", "2", "4", "0")
		maybeAdd(t, c.Resources.Limits, hugePages, "-", "-", "-", "-", "6Mi")
		maybeAdd(t, c.Resources.Requests, corev1.ResourceEphemeralStorage, "-", "-", "-", "4Gi")
	}
	c.Ports = sometimes(t, 8, 2, func(t *rapid.T) corev1.ContainerPort {
		port := pick[int32](t, 80, 443)
		return corev1.ContainerPort{
			ContainerPort: port, HostPort: pick(t, port, port, 0),
			Protocol: pick[corev1.Protocol](t, "", "TCP", "UDP"),
			HostIP:   pick(t, "", "0.0.0.0", "192.0.2.1", "192.0.2.2"),
		}
	})
	return c
}

// resize gives a pod the status of one whose resources are being changed.
func resize(t *rapid.T, pod *corev1.Pod) {
	statuses := func(containers []corev1.Container) (all []corev1.ContainerStatus) {
		for _, c := range containers {
			status := corev1.ContainerStatus{Name: c.Name}
			if oneIn(t, 2) {
				status.AllocatedResources = requests(t)
			}
			if oneIn(t, 2) {
				status.Resources = &corev1.ResourceRequirements{Requests: requests(t)}
			}
			all = append(all, status)
		}
		return all
	}
	pod.Status.ContainerStatuses = statuses(pod.Spec.Containers)
	pod.Status.InitContainerStatuses = statuses(pod.Spec.InitContainers)
	if oneIn(t, 3) {
		pod.Status.AllocatedResources = requests(t)
	}
	if oneIn(t, 3) {
		pod.Status.Resources = &corev1.ResourceRequirements{Requests: requests(t)}
	}
	if reason := pick(t, "", corev1.PodReasonDeferred, corev1.PodReasonInfeasible); reason != "" {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodResizePending, Status: "True", Reason: reason}}
	}
}

func toleration(t *rapid.T) corev1.Toleration {
	from := taint(t)
	own := corev1.Toleration{Key: from.Key, Effect: pick(t, "", from.Effect)}
	own.Operator = pick[corev1.TolerationOperator](t, "Exists", "", "Equal")
	if own.Operator != corev1.TolerationOpExists {
		own.Value = from.Value
	} else if oneIn(t, 3) {
		own.Key = pick(t, "", corev1.TaintNodeUnschedulable)
	}
	if own.Effect == corev1.TaintEffectNoExecute && oneIn(t, 2) {
		own.TolerationSeconds = new(int64(30))
	}
	return own
}

type requirement = corev1.NodeSelectorRequirement

// nodeTerm draws a term, with a bound that is no integer only if allowed.
func nodeTerm(t *rapid.T, badBounds bool) (term corev1.NodeSelectorTerm) {
	if oneIn(t, 20) {
		return term
	}
	term.MatchFields = sometimes(t, 8, 1, func(t *rapid.T) requirement {
		op := pick[corev1.NodeSelectorOperator](t, "NotIn", "In")
		return requirement{Key: "metadata.name", Operator: op, Values: []string{NodeName(upTo(t, 3))}}
	})
	if term.MatchFields != nil && oneIn(t, 2) {
		return term
	}
	term.MatchExpressions = several(t, 1, 2, func(t *rapid.T) requirement {
		if badBounds && oneIn(t, 12) {
			return requirement{Key: "count", Operator: "Gt", Values: []string{"16Gi"}}
		}
		return pick(t,
			requirement{Key: "model", Operator: "In", Values: []string{"h100", "a100"}},
			requirement{Key: Zone, Operator: "In", Values: []string{"z2", "z1", ""}},
			requirement{Key: "model", Operator: "NotIn", Values: []string{"a100"}},
			requirement{Key: Rack, Operator: "NotIn", Values: []string{"r1", "r2"}},
			requirement{Key: Rack, Operator: "Exists"},
			requirement{Key: "model", Operator: "DoesNotExist"},
			requirement{Key: "count", Operator: "Gt", Values: []string{"1"}},
			requirement{Key: "count", Operator: "Lt", Values: []string{"8"}},
		)
	})
	return term
}

func topologyKey(t *rapid.T) string {
	return pick(t, Host, Host, Host, Host, Zone, Zone, Zone, Rack, Rack, "model", "unused")
}

func podTerm(t *rapid.T) corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{TopologyKey: topologyKey(t), LabelSelector: podSelector(t)}
	term.Namespaces = sometimes(t, 5, 2, func(t *rapid.T) string { return pick(t, namespaces...) })
	if oneIn(t, 4) {
		notDev := []metav1.LabelSelectorRequirement{{Key: "env", Operator: "NotIn", Values: []string{"dev"}}}
		term.NamespaceSelector = pick(t,
			&metav1.LabelSelector{},
			&metav1.LabelSelector{MatchLabels: map[string]string{"env": "prod"}},
			&metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: "team"}},
			&metav1.LabelSelector{MatchExpressions: notDev},
		)
	}
	if term.LabelSelector != nil {
		switch upTo(t, 7) {
		case 6:
			term.MatchLabelKeys = []string{"rev"}
		case 7:
			term.MismatchLabelKeys = []string{"rev"}
		}
	}
	return term
}

func spread(t *rapid.T) corev1.TopologySpreadConstraint {
	policy := func() *corev1.NodeInclusionPolicy {
		return pick(t, nil, new(corev1.NodeInclusionPolicyHonor), new(corev1.NodeInclusionPolicyIgnore))
	}
	c := corev1.TopologySpreadConstraint{
		TopologyKey: topologyKey(t), MaxSkew: pick[int32](t, 1, 1, 2, 5), LabelSelector: podSelector(t),
		WhenUnsatisfiable:  pick(t, corev1.DoNotSchedule, corev1.ScheduleAnyway),
		NodeAffinityPolicy: policy(), NodeTaintsPolicy: policy(),
	}
	if c.WhenUnsatisfiable == corev1.DoNotSchedule && oneIn(t, 4) {
		c.MinDomains = new(pick[int32](t, 2, 3, 6))
	}
	if c.LabelSelector != nil && oneIn(t, 5) {
		c.MatchLabelKeys = []string{"rev"}
	}
	return c
}
