package kinds

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// What admission commonly adds to a pod. Each list is of parts of names.
var (
	injectedVariables = strings.Fields(`AWS_ROLE_ AWS_WEB_ AWS_STS_ AWS_CONTAINER_ AWS_REGION AWS_DEFAULT_REGION AZURE_
		OTEL_ DD_ DT_ NEW_RELIC_ INSTANA_ ELASTIC_APM_ JAVA_TOOL_OPTIONS NODE_OPTIONS KUBERNETES_ JOB_COMPLETION_INDEX
		HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy SSL_CERT_ REQUESTS_CA_BUNDLE
		NODE_EXTRA_CA_CERTS TPU_WORKER_`)
	injectedVolumes = strings.Fields(`kube-api-access -token- aws-iam-token eks-pod-identity-token
		azure-identity-token`)

	// These are in the names of the containers that webhooks add, and in the keys by which
	// they are asked to or record that they did.
	injectors = strings.Fields(`inject sidecar istio linkerd envoy consul kuma dapr vault datadog dynatrace
		opentelemetry k8tz gcsfuse telepresence`)
	injectedContainers = strings.Fields(`proxy agent otc-container otel fluent log-shipper`)
	webhookKeys        = strings.Fields(`mutat webhook admission kyverno gatekeeper autopilot.gke.io
		openshift.io/scc poddefault kueue.x-k8s.io`)
)

func isInjectedVariable(name string) bool {
	return slices.ContainsFunc(injectedVariables, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func isInjectedVolume(name string) bool { return mentions(name, injectedVolumes) }

// showsWebhook reports whether a pod has a container, a label or an annotation that tells of a mutating webhook.
func showsWebhook(pod *corev1.Pod) bool {
	for _, keys := range []map[string]string{pod.Labels, pod.Annotations} {
		for key := range keys {
			if mentions(key, injectors) || mentions(key, webhookKeys) {
				return true
			}
		}
	}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			if name := containers[i].Name; mentions(name, injectors) || mentions(name, injectedContainers) {
				return true
			}
		}
	}
	return false
}

func mentions(name string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}
