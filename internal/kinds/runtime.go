package kinds

import (
	"encoding/json"
	"reflect"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hwfit/hwfit/internal/decode"
)

// Runtimes say what a container runs and where its data comes from, and so may hold a
// credential in any field. These are the fields that are read; a test in package
// workload holds them to its types.
var runtimeFields = &Fields{Paths: []string{"metadata.creationTimestamp"}, Derive: keepRuntime}

var runtimeSpecs = map[string]shape{
	"ServingRuntime": servingRuntime, "ClusterServingRuntime": servingRuntime,
	"LLMInferenceServiceConfig": llmConfig,
	"RuntimeBase":               odinTemplate,
	"InferenceServiceTemplate":  odinTemplate, "ClusterInferenceServiceTemplate": odinTemplate,
	"TrainingRuntime": trainingRuntime, "ClusterTrainingRuntime": trainingRuntime,
}

func keepRuntime(object map[string]any, kept *unstructured.Unstructured) error {
	if spec := object["spec"]; spec != nil {
		kept.Object["spec"] = runtimeSpecs[kept.GetKind()].keep(spec)
	}
	return nil
}

var (
	servingRuntime = podSpec.and("labels disabled multiModel protocolVersions").with(shape{
		"annotations":           annotations,
		"supportedModelFormats": only("name version autoSelect priority"),
		"workerSpec":            podSpec.and("labels tensorParallelSize pipelineParallelSize"),
	})

	parallelism = only("data dataLocal pipeline")
	llmWorkload = only("replicas labels").with(shape{
		"scaling": only("minReplicas"), "parallelism": parallelism, "template": podSpec, "worker": podSpec,
		"kvCacheOffloading": shape{"secondary": shape{"fileSystem": shape{
			"emptyDir": only("size"), "pvc": only("spec").with(shape{"ref": only("name")}),
		}}},
	})
	llmConfig = llmWorkload.with(shape{
		"prefill":            llmWorkload,
		"model":              shape{"uri": rewrite(schemeOnly)},
		"storageInitializer": only("enabled"),
		"router": shape{"scheduler": only("replicas").with(shape{
			"template":  podSpec,
			"config":    rewrite(pluginsWithPods),
			"pool":      shape{"ref": only("name")},
			"tokenizer": shape{"template": podSpec},
		})},
	})

	odinTemplate = shape{
		"parallelism": parallelism, "template": podTemplate, "workerTemplate": podTemplate,
		"runtimeBaseRef": only("name"),
	}

	job = only("parallelism completions completionMode manualSelector").with(shape{"template": podTemplate})

	trainingRuntime = shape{
		"mlPolicy": only("numNodes").with(shape{"mpi": only("runLauncherAsNode")}),
		"template": templateOf(shape{
			"replicatedJobs": only("name groupName replicas").with(shape{
				"dependsOn": only("name status"), "template": templateOf(job),
			}),
			"volumeClaimPolicies": shape{"templates": shape{"metadata": only("name")}},
		}),
	}
)

// What admission, Pod Security included, and the scheduler read of a pod.
var (
	podTemplate = templateOf(podSpec)

	podSpec = only(`nodeName nodeSelector affinity tolerations topologySpreadConstraints schedulerName schedulingGates
		priority priorityClassName preemptionPolicy runtimeClassName overhead resources resourceClaims
		restartPolicy activeDeadlineSeconds os hostNetwork hostPID hostIPC hostUsers`).with(shape{
		"containers": container, "initContainers": container, "volumes": volume(), "securityContext": securityContext,
	})

	container = only("name image resources ports restartPolicy").with(shape{
		"securityContext": securityContext,
		"volumeMounts":    only("name mountPath readOnly"), "volumeDevices": only("name devicePath"),
	})

	securityContext = only(`privileged allowPrivilegeEscalation capabilities procMount runAsUser runAsNonRoot
		seLinuxOptions seccompProfile appArmorProfile`).with(shape{
		"sysctls": only("name"), "windowsOptions": only("hostProcess"),
	})

	annotations = prefixed{
		"kubectl.kubernetes.io/default-container", "alpha.jobset.sigs.k8s.io/", "leaderworkerset.sigs.k8s.io/",
		"kueue.x-k8s.io/", "multinode/", corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix,
	}
)

func templateOf(spec shape) shape {
	return shape{"metadata": only("name labels").with(shape{"annotations": annotations}), "spec": spec}
}

// volume keeps of most sources only which one it is.
func volume() shape {
	sources := shape{}
	for name := range decode.Fields(reflect.TypeFor[corev1.VolumeSource]()) {
		sources[name] = shape{}
	}
	return sources.and("name persistentVolumeClaim emptyDir hostPath").with(shape{
		"csi": only("driver"), "ephemeral": shape{"volumeClaimTemplate": only("spec")},
	})
}

var scheme = regexp.MustCompile(`^pvc://[^/]+/?|^[\w+.-]+://`)

// schemeOnly keeps what says how a model is attached, with its claim if any. The rest may be a signed link.
func schemeOnly(value any) any {
	if uri, ok := value.(string); ok && uri != "" {
		start := scheme.FindString(uri)
		if start == uri {
			return uri
		}
		return start + "redacted"
	}
	return shape{}.keep(value)
}

var addsPods = regexp.MustCompile(`token-producer|precise-prefix-cache|predicted-latency-producer`)

// pluginsWithPods keeps of a router's config the plugins that need a pod or a container.
func pluginsWithPods(config any) any {
	text, _ := json.Marshal(config) // what is not JSON names no plugin
	var plugins []any
	for _, name := range addsPods.FindAll(text, -1) {
		plugins = append(plugins, map[string]any{"type": string(name)})
	}
	if plugins == nil {
		return map[string]any{}
	}
	return map[string]any{"inline": map[string]any{"plugins": plugins}}
}
