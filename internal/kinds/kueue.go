package kinds

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// KueueGroup is the API group of Kueue.
const KueueGroup = "kueue.x-k8s.io"

// KueueConfigKey is the key of the manager's configuration in its ConfigMap.
const KueueConfigKey = "controller_manager_config.yaml"

func queueKind(kind string, scope bool, spec []string, status ...string) *Kind {
	fields := &Fields{Paths: spec, Status: status}
	return &Kind{Group: KueueGroup, Kind: kind, ClusterScoped: scope, Role: Queue, Applies: true, Fields: fields}
}

var kueueKinds = []*Kind{
	queueKind("LocalQueue", namespaced, []string{"spec"}),
	queueKind("ClusterQueue", clusterScoped, []string{"spec", "metadata.deletionTimestamp"},
		"status.flavorsReservation", "status.flavorsUsage", "status.pendingWorkloads", "status.conditions"),
	queueKind("ResourceFlavor", clusterScoped, []string{"spec"}),
	queueKind("Cohort", clusterScoped, []string{"spec"}),
	queueKind("Topology", clusterScoped, []string{"spec"}),
	queueKind("AdmissionCheck", clusterScoped, []string{"spec"}, "status.conditions"),
	queueKind("ProvisioningRequestConfig", clusterScoped, []string{"spec.provisioningClassName"}),
	queueKind("WorkloadPriorityClass", clusterScoped, []string{"value"}),
	{
		Group: KueueGroup, Kind: "Workload", Role: Queue, Volatile: true,
		Fields: &Fields{Derive: keepPodSets, Paths: []string{
			"metadata.uid", "metadata.creationTimestamp", "metadata.ownerReferences",
			"spec.queueName", "spec.priority", "spec.active", "status.admission", "status.reclaimablePods",
		}},
	},
}

// keepPodSets keeps the templates of a Workload that waits. Of one that is admitted, it keeps what they request.
func keepPodSets(object map[string]any, kept *unstructured.Unstructured) error {
	requests := only("resources restartPolicy")
	spec := only("resources overhead").with(shape{"containers": requests, "initContainers": requests})
	podSet := only("name count minCount topologyRequest").with(shape{"template": shape{"spec": spec}})
	if admission, _, _ := unstructured.NestedFieldNoCopy(object, "status", "admission"); admission == nil {
		podSet["template"] = podTemplate
	}
	keep := func(fields shape, path ...string) {
		if value, _, _ := unstructured.NestedFieldNoCopy(object, path...); value != nil {
			put(kept.Object, path, fields.keep(value))
		}
	}
	keep(podSet, "spec", "podSets")
	keep(only("type status lastTransitionTime"), "status", "conditions")
	keep(only("name state"), "status", "admissionChecks")
	return nil
}

// The manager's configuration may also hold the command and the variables that fetch another cluster's credentials.
var kueueConfig = only(`apiVersion kind namespace manageJobsWithoutQueueName managedJobsNamespaceSelector
	fairSharing resources featureGates`).with(shape{"integrations": only("frameworks externalFrameworks")})

func keepKueueConfig(object map[string]any, kept *unstructured.Unstructured) error {
	text, found, err := unstructured.NestedString(object, "data", KueueConfigKey)
	if err != nil || !found {
		return err
	}
	var config map[string]any
	if yaml.Unmarshal([]byte(text), &config) != nil { // its error may quote the text
		return fmt.Errorf("data[%s] is not a mapping in YAML", KueueConfigKey)
	}
	cut, err := yaml.Marshal(kueueConfig.keep(config))
	put(kept.Object, []string{"data", KueueConfigKey}, string(cut))
	return err
}
