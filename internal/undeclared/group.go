package undeclared

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// modelGroups are the API groups, with those below them, of projects that serve or train models.
var modelGroups = []string{
	"aibrix.ai", "apps.nvidia.com", "batch.volcano.sh", "bentoml.com", "flux-framework.org", "grove.io", "kaito.sh",
	"kserve.io", "kubeai.org", "kubedl.io", "kubeflow.org", "llm-d.ai", "llmaz.io", "llmkube.dev", "moreh.io",
	"ollama.ayaka.io", "ome.io", "paddlepaddle.org", "ray.io", "run.ai", "sagemaker.aws.amazon.com",
	"sagemaker.services.k8s.aws", "seldon.io", "serving.volcano.sh", "silogen.ai", "slinky.slurm.net", "vllm.ai",
	"workloads.x-k8s.io", "yatai.ai",
}

// podlessGroups speak of accelerators, containers or instance types, and ask for none:
// they hold queues, policies, machines, monitoring and routing.
var podlessGroups = []string{
	"apiextensions.crossplane.io", "autoscaling.openshift.io", "cert-manager.io", "cluster.x-k8s.io", "eksctl.io",
	"external-secrets.io", "gatekeeper.sh", "grafana.integreatly.org", "istio.io", "karpenter.azure.com",
	"karpenter.k8s.aws", "karpenter.sh", "kueue.x-k8s.io", "kyverno.io", "machine.openshift.io",
	"monitoring.coreos.com", "monitoring.googleapis.com", "nfd.k8s-sigs.io", "nfd.openshift.io", "route.openshift.io",
	"scheduling.run.ai", "scheduling.volcano.sh", "scheduling.x-k8s.io",
}

// kubernetesGroups are Kubernetes' own. Not all of k8s.io is: Spark's and Flink's operators have groups there.
var kubernetesGroups = []string{
	"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "apiserver.k8s.io",
	"authentication.k8s.io", "authorization.k8s.io", "autoscaling.k8s.io", "certificates.k8s.io", "config.k8s.io",
	"coordination.k8s.io", "discovery.k8s.io", "events.k8s.io", "kubeadm.k8s.io", "metrics.k8s.io",
	"networking.k8s.io", "node.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io",
	"storagemigration.k8s.io",
}

// podlessKind matches the kinds that only configure others, in any group.
var podlessKind = regexp.MustCompile(`(Adapter|Autoscaler|Binding|Class|Config|Configuration|Default|Driver|Policy|` +
	`Profile|Queue|Quota|Route|StorageContainer)$`)

// runningKind matches those of them that run all the same.
var runningKind = regexp.MustCompile(`(Deployment|Endpoint)Config$`)

// MayMakePods reports whether a kind is a custom one that is not known to make none.
func MayMakePods(kind schema.GroupKind) bool {
	onlyConfigures := podlessKind.MatchString(kind.Kind) && !runningKind.MatchString(kind.Kind)
	isCustom := strings.Contains(kind.Group, ".") && !within(kind, kubernetesGroups)
	return isCustom && !within(kind, podlessGroups) && !onlyConfigures
}

func runsModels(kind schema.GroupKind) bool {
	return within(kind, modelGroups) || kind.Group == "nvidia.com" && strings.HasPrefix(kind.Kind, "Dynamo")
}

func within(kind schema.GroupKind, groups []string) bool {
	return slices.ContainsFunc(groups, func(group string) bool {
		return kind.Group == group || strings.HasSuffix(kind.Group, "."+group)
	})
}
