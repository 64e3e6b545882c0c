package kinds

import (
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func poolKind(group, kind string, scope bool, fields *Fields) *Kind {
	return &Kind{Group: group, Kind: kind, ClusterScoped: scope, Role: Pool, Applies: true, Fields: fields}
}

func words(list string) []string { return strings.Fields(list) }

// Node classes and machines also hold user data, and so are kept field by field.
var poolKinds = []*Kind{
	poolKind("karpenter.sh", "NodePool", clusterScoped, &Fields{
		Paths: words(`metadata.deletionTimestamp spec.limits spec.weight spec.replicas spec.template.metadata.labels
			spec.template.spec.nodeClassRef spec.template.spec.requirements spec.template.spec.taints`),
		Status: words("status.conditions status.resources"),
	}),
	poolKind("karpenter.sh", "NodeOverlay", clusterScoped, paths("spec.requirements", "spec.capacity", "spec.weight")),
	poolKind("karpenter.k8s.aws", "EC2NodeClass", clusterScoped, &Fields{
		Paths: words(`spec.amiFamily spec.instanceStorePolicy spec.kubelet.maxPods spec.kubelet.podsPerCore
			spec.kubelet.kubeReserved spec.kubelet.systemReserved spec.kubelet.evictionHard`),
		Derive: keepShapes(map[string]filter{
			"spec.amiSelectorTerms":    only("alias"),
			"spec.blockDeviceMappings": only("deviceName rootVolume").with(shape{"ebs": only("volumeSize")}),
			"status.subnets":           only("zone"),
		}),
	}),
	poolKind("eks.amazonaws.com", "NodeClass", clusterScoped, paths("spec.ephemeralStorage.size")),
	poolKind("karpenter.azure.com", "AKSNodeClass", clusterScoped, paths("spec.maxPods", "spec.osDiskSizeGB")),

	poolKind("cloud.google.com", "ComputeClass", clusterScoped, &Fields{
		Paths: words(`spec.nodePoolAutoCreation.enabled spec.autopilot.enabled spec.whenUnsatisfiable
			spec.nodePoolConfig.nodeLabels spec.nodePoolConfig.taints spec.priorityDefaults.location`),
		Derive: keepShapes(map[string]filter{"spec.priorities": only(
			"machineType machineFamily minCores minMemoryGb gpu tpu spot nodepools location nodeLabels taints")}),
	}),

	poolKind("machine.openshift.io", "MachineSet", namespaced, machineGroupFields),
	poolKind("cluster.x-k8s.io", "MachineSet", namespaced, machineGroupFields),
	poolKind("cluster.x-k8s.io", "MachineDeployment", namespaced, machineGroupFields),
	poolKind("cluster.x-k8s.io", "MachinePool", namespaced, machineGroupFields),
	poolKind("infrastructure.cluster.x-k8s.io", "AWSMachineTemplate", namespaced, paths("status.capacity")),
	poolKind("infrastructure.cluster.x-k8s.io", "AzureMachineTemplate", namespaced, paths("status.capacity")),
	poolKind("infrastructure.cluster.x-k8s.io", "GCPMachineTemplate", namespaced, paths("status.capacity")),
	poolKind("autoscaling.openshift.io", "MachineAutoscaler", namespaced,
		paths("spec.maxReplicas", "spec.scaleTargetRef")),
	poolKind("autoscaling.openshift.io", "ClusterAutoscaler", clusterScoped, paths("spec.resourceLimits")),
}

var machineGroupFields = &Fields{
	Paths: words(`metadata.ownerReferences spec.replicas spec.template.metadata.labels
		spec.template.spec.metadata.labels spec.template.spec.taints spec.template.spec.infrastructureRef
		spec.template.spec.providerSpec.value.instanceType spec.template.spec.providerSpec.value.vmSize
		spec.template.spec.providerSpec.value.machineType`),
	Annotations: words(`capacity.cluster-autoscaler.kubernetes.io/ machine.openshift.io/
		cluster.x-k8s.io/cluster-api-autoscaler-`),
}

// keepShapes keeps a part of the values at some dotted paths.
func keepShapes(filters map[string]filter) func(map[string]any, *unstructured.Unstructured) error {
	return func(object map[string]any, kept *unstructured.Unstructured) error {
		for path, f := range filters {
			steps := strings.Split(path, ".")
			if value, _, _ := unstructured.NestedFieldNoCopy(object, steps...); value != nil {
				put(kept.Object, steps, f.keep(value))
			}
		}
		return nil
	}
}

// The status also holds times, which would make every snapshot differ, and the cloud's errors.
var autoscalerStatus = shape{"nodeGroups": only("name").with(shape{
	"health": only("maxSize cloudProviderTarget"), "scaleUp": only("status"),
})}

// proseGroup matches a node group in the status of a cluster autoscaler before 1.30.
var proseGroup = regexp.MustCompile(
	`Name:\s+(\S+)\s+Health:.*cloudProviderTarget=(\d{1,9}) .*maxSize=(\d{1,9}).*(?:\n.*){0,3}?ScaleUp:\s+(\w+)`)

// AutoscalerStatus returns what is read of the cluster autoscaler's status, which is YAML or the older prose.
func AutoscalerStatus(text string) map[string]any {
	var status map[string]any
	if yaml.Unmarshal([]byte(text), &status) == nil && status["nodeGroups"] != nil {
		kept, _ := autoscalerStatus.keep(status).(map[string]any)
		return kept
	}
	groups := []any{}
	for _, match := range proseGroup.FindAllStringSubmatch(text, -1) {
		target, _ := strconv.ParseInt(match[2], 10, 64)
		most, _ := strconv.ParseInt(match[3], 10, 64)
		groups = append(groups, map[string]any{
			"name": match[1], "scaleUp": map[string]any{"status": match[4]},
			"health": map[string]any{"cloudProviderTarget": target, "maxSize": most},
		})
	}
	return map[string]any{"nodeGroups": groups}
}

func keepAutoscalerStatus(object map[string]any, kept *unstructured.Unstructured) error {
	text, _, err := unstructured.NestedString(object, "data", "status")
	if err != nil {
		return err
	}
	cut, err := yaml.Marshal(AutoscalerStatus(text))
	put(kept.Object, []string{"data", "status"}, string(cut))
	return err
}
