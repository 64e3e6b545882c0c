package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/profile"
)

// withGPUs gives the sample's container a limit of its own.
func withGPUs(manifest string, n int) string {
	limited := fmt.Sprintf("name: server, resources: {limits: {nvidia.com/gpu: %d}},", n)
	return strings.Replace(manifest, "name: server,", limited, 1)
}

func node(name, product string, cpus, gpus int64) *corev1.Node {
	room := corev1.ResourceList{
		"cpu":    *resource.NewQuantity(cpus, resource.DecimalSI),
		"memory": *resource.NewQuantity(cpus<<33, resource.BinarySI),
		"pods":   resource.MustParse("110"),
	}
	n := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
		Status:     corev1.NodeStatus{Capacity: room, Allocatable: room},
	}
	if gpus > 0 {
		room["nvidia.com/gpu"] = *resource.NewQuantity(gpus, resource.DecimalSI)
		n.Labels["nvidia.com/gpu.product"] = product
		n.Spec.Taints = []corev1.Taint{{Key: "nvidia.com/gpu", Value: "present", Effect: corev1.TaintEffectNoSchedule}}
	}
	return n
}

// sample returns the profile and the Deployment of sample.yaml.
func sample(t testing.TB) (hardwareProfile, deployment string) {
	text, err := os.ReadFile("sample.yaml")
	must(t, err)
	hardwareProfile, deployment, _ = strings.Cut(string(text), "\n---\n")
	return hardwareProfile, deployment
}

func object(apiVersion, kind, name, profileName, spec string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, annotations: {%s: %q}}\nspec: {%s}",
		apiVersion, kind, name, profile.NameAnnotation, profileName, spec)
}

func pod(name, profileName string) string {
	return object("v1", "Pod", name, profileName, `tolerations: [{key: mine}], containers: [{name: main, image: x}]`)
}

// state is all that admission decides of a Deployment.
type state struct {
	Pod    corev1.PodSpec
	Record string
}

func (c *controlPlane) state(t *testing.T, name string) state {
	t.Helper()
	var d appsv1.Deployment
	must(t, c.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: name}, &d))
	return state{d.Spec.Template.Spec, d.Annotations[profile.RecordAnnotation]}
}

// bound waits until the sample has n pods, all on nodes.
func (c *controlPlane) bound(t *testing.T, n int) []corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	eventually(t, fmt.Sprint(n, " pods are bound"), func() error {
		must(t, c.List(t.Context(), &pods, client.MatchingLabels{"app": "llm"}))
		for _, pod := range pods.Items {
			if pod.Spec.NodeName == "" {
				return fmt.Errorf("%s is pending: %v", pod.Name, pod.Status.Conditions)
			}
		}
		if len(pods.Items) != n {
			return fmt.Errorf("there are %d", len(pods.Items))
		}
		return nil
	})
	return pods.Items
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// TestOnARealControlPlane follows one profile through its life. Each step builds on those before.
func TestOnARealControlPlane(t *testing.T) {
	c := startControlPlane(t)
	step := func(name string, run func(t *testing.T)) {
		if !t.Run(name, run) {
			t.FailNow()
		}
	}
	const h100 = "NVIDIA-H100-80GB-HBM3"
	var nodes []runtime.Object
	for _, n := range []*corev1.Node{
		node("cpu", "", 256, 0), node("l4", "NVIDIA-L4", 256, 8),
		node("h100-a", h100, 32, 4), node("h100-b", h100, 128, 8), node("h100-c", h100, 64, 4),
	} {
		nodes = append(nodes, n.DeepCopy())
		must(t, c.Create(t.Context(), n))
	}
	largeGPU, llm := sample(t)
	// No kubelet confirms a deletion or reports a pod ready, so a rollout must wait for neither.
	llm = strings.NewReplacer("      tolerations:", "      terminationGracePeriodSeconds: 0\n      tolerations:",
		"  selector:", "  strategy: {type: Recreate}\n  selector:").Replace(llm)
	var deployed state

	step("the pod is bound to the best node", func(t *testing.T) {
		c.kubectl(t, largeGPU+"\n---\n"+llm, "apply")
		deployed = c.state(t, "llm")
		pod := c.bound(t, 1)[0]
		same(t, "GPUs", "1", pod.Spec.Containers[0].Resources.Limits.Name("nvidia.com/gpu", "").String())

		cluster, err := placement.NewCluster(nodes...)
		must(t, err)
		query, err := placement.Compile(&corev1.Pod{Spec: deployed.Pod})
		must(t, err)
		same(t, "feasible nodes", []string{"h100-a", "h100-b", "h100-c"}, cluster.Feasible(query).Names())
		best, _ := cluster.Best(query)
		same(t, "node", best, pod.Spec.NodeName)
	})

	step("a need adds under 3 kB, in the dialect of the nodes", func(t *testing.T) {
		injected, err := json.Marshal(deployed)
		must(t, err)
		if len(injected) >= 3000 || !strings.Contains(deployed.Record, `"dialects":["gfd"]`) {
			t.Errorf("the pod and the record have %d bytes: %s", len(injected), injected)
		}
	})

	step("the maximum and a bad profile are refused", func(t *testing.T) {
		must(t, c.refuses(withGPUs(llm, 8),
			"spec.template.spec.containers[0].resources.limits[nvidia.com/gpu]", `"8"`, "1 to 4"))
		must(t, c.refuses(strings.Replace(largeGPU, "defaultCount: 4", "defaultCount: 40", 1),
			"spec.identifiers[0].maxCount", "defaultCount"))
		must(t, c.refuses(largeGPU+"\n  scheduling: {type: Queue, node: {}}", "type Queue takes kueue"))
	})

	step("pods that cannot be placed give a warning", func(t *testing.T) {
		many := strings.NewReplacer("llm", "many", "  selector:", "  replicas: 20\n  selector:").Replace(llm)
		eventually(t, "the running pod is counted", func() error {
			return mentions(c.preview(many), "Warning: 15 of 20", "nvidia.com/gpu")
		})
		out := c.preview(strings.Replace(many, "replicas: 20", "replicas: 15", 1))
		if strings.Contains(out, "Warning") {
			t.Errorf("a warning for pods that fit:\n%s", out)
		}
	})

	step("an existing Pod and Job are never changed", func(t *testing.T) {
		job := object("batch/v1", "Job", "job", "large-gpu", `suspend: true, `+
			`template: {spec: {restartPolicy: Never, `+
			`tolerations: [{key: mine}], containers: [{name: main, image: x}]}}`)
		for _, manifest := range []string{job, pod("pod", "large-gpu")} {
			c.kubectl(t, manifest, "apply")
			before := c.kubectl(t, manifest, "get", "-o", "jsonpath={..resources}{..tolerations}")
			must(t, mentions(before, "nvidia.com/gpu"))
			c.kubectl(t, manifest, "apply")
			out := c.kubectl(t, manifest, "annotate", "--overwrite", profile.NameAnnotation+"=other")
			must(t, mentions(out, "Warning", "cannot change"))
			c.kubectl(t, manifest, "apply")
			same(t, "spec", before, c.kubectl(t, manifest, "get", "-o", "jsonpath={..resources}{..tolerations}"))
		}
		out, _ := c.try("", "patch", "pod/pod", "--subresource=resize", "-p",
			`{"spec":{"containers":[{"name":"main","resources":{"requests":{"cpu":"20"},"limits":{"cpu":"20"}}}]}}`)
		must(t, mentions(out, "1 to 16"))
		c.kubectl(t, "", "delete", "pod/pod", "--force")
	})

	step("applying a manifest again changes nothing", func(t *testing.T) {
		for name, apply := range map[string][]string{"client": {"apply"}, "server": {"apply", "--server-side"}} {
			manifest := strings.NewReplacer("llm", name, "  selector:", "  replicas: 0\n  selector:",
				"      tolerations:", "      nodeSelector: {zone: north}\n      tolerations:").Replace(llm)
			for range 3 {
				generation := c.kubectl(t, manifest, append(apply, "-o", "jsonpath={.metadata.generation}")...)
				same(t, name+"-side: generation", "1", generation)
			}
			same(t, name+"-side: tolerations", deployed.Pod.Tolerations, c.state(t, name).Pod.Tolerations)
		}
	})

	step("an update of the profile leaves the workload untouched", func(t *testing.T) {
		c.kubectl(t, strings.Replace(largeGPU, "defaultCount: 4", "defaultCount: 6", 1), "apply")
		eventually(t, "new workloads get the update", func() error {
			return mentions(c.preview(pod("new", "large-gpu")), `cpu: "6"`)
		})
		c.untouched(t, llm, deployed)
	})

	step("an edit takes the new values", func(t *testing.T) {
		llm = strings.Replace(llm, "server:1", "server:2", 1)
		c.kubectl(t, llm, "apply")
		deployed = c.state(t, "llm")
		eventually(t, "the new pod runs", func() error {
			return mentions(c.bound(t, 1)[0].Spec.Containers[0].Resources.Limits.Cpu().String(), "6")
		})
	})

	step("a rollback takes the new values too", func(t *testing.T) {
		for _, image := range []string{"server:1", "server:2"} {
			c.kubectl(t, "", "rollout", "undo", "deployment/llm")
			eventually(t, "the pod of "+image+" runs", func() error {
				return mentions(c.bound(t, 1)[0].Spec.Containers[0].Image, image)
			})
			same(t, "resources", deployed.Pod.Containers[0].Resources, c.state(t, "llm").Pod.Containers[0].Resources)
		}
		same(t, "state", deployed, c.state(t, "llm"))
	})

	step("a value that a manifest comes to write is the user's", func(t *testing.T) {
		c.writeInjectedValue(t, largeGPU, llm)
	})

	step("a deletion of the profile leaves the workload untouched", func(t *testing.T) {
		c.kubectl(t, largeGPU, "delete")
		eventually(t, "new workloads are refused", func() error {
			return c.refuses(pod("new", "large-gpu"), "not found")
		})
		c.untouched(t, llm, deployed)
	})

	step("without the annotation all is taken back", func(t *testing.T) {
		c.kubectl(t, "", "annotate", "deployment/llm", profile.NameAnnotation+"-")
		want := state{Pod: *deployed.Pod.DeepCopy()}
		want.Pod.Affinity = nil
		want.Pod.Tolerations = want.Pod.Tolerations[:1]
		want.Pod.Containers[0].Resources = corev1.ResourceRequirements{}
		same(t, "state", want, c.state(t, "llm"))
	})

	step("Open Data Hub's profile goes into a service with a runtime", func(t *testing.T) {
		c.kubectl(t, object("serving.kserve.io/v1alpha1", "ServingRuntime", "vllm", "",
			`tolerations: [{key: inherited}], containers: [{name: kserve-container}]`), "apply")
		c.kubectl(t, object("infrastructure.opendatahub.io/v1", "HardwareProfile", "theirs", "",
			`identifiers: [{identifier: nvidia.com/gpu, minCount: 1, defaultCount: 2}], `+
				`scheduling: {type: Node, node: {tolerations: [{key: nvidia.com/gpu, operator: Exists}]}}`), "apply")
		service := object("serving.kserve.io/v1beta1", "InferenceService", "service", "theirs",
			`predictor: {model: {modelFormat: {name: vllm}, runtime: vllm, future: kept}}`)
		eventually(t, "both are known", func() error {
			return mentions(c.preview(service), "- key: inherited", "- key: nvidia.com/gpu",
				`nvidia.com/gpu: "2"`, "future: kept")
		})
	})

	step("claimed devices count against the maximum", func(t *testing.T) { c.claimTooMany(t) })
	step("an outage blocks no pod of a running service", func(t *testing.T) { c.outage(t) })
}

// untouched does to the sample all that must leave it as it was deployed.
func (c *controlPlane) untouched(t *testing.T, manifest string, deployed state) {
	for _, replicas := range []int{2, 1} {
		c.kubectl(t, "", "scale", "deployment/llm", fmt.Sprint("--replicas=", replicas))
		c.bound(t, replicas)
	}
	before := c.bound(t, 1)[0]
	for _, command := range []string{
		"label deployment/llm --overwrite team=research", `patch deployment/llm -p {"spec":{"replicas":3}}`,
		"annotate deployment/llm --overwrite " + profile.RecordAnnotation + "=forged",
		"annotate deployment/llm " + profile.RecordAnnotation + "-",
		"rollout restart deployment/llm",
	} {
		c.kubectl(t, "", strings.Fields(command)...)
		same(t, command, deployed, c.state(t, "llm"))
	}
	eventually(t, "the pods are new", func() error {
		for _, pod := range c.bound(t, 3) {
			same(t, "resources of a pod", before.Spec.Containers[0].Resources, pod.Spec.Containers[0].Resources)
			if pod.Name == before.Name {
				return fmt.Errorf("%s is still there", pod.Name)
			}
		}
		return nil
	})
	// Moving to server-side apply takes the tolerations from their first manager, before any webhook is called.
	for _, command := range []string{
		"apply", "apply --server-side --force-conflicts", "apply --server-side", "replace", "apply",
	} {
		c.kubectl(t, manifest, strings.Fields(command)...)
		same(t, command, deployed, c.state(t, "llm"))
	}
}

// writeInjectedValue has a manifest write the value that was injected, in each of kubectl's ways.
func (c *controlPlane) writeInjectedValue(t *testing.T, largeGPU, llm string) {
	twoGPUs := strings.NewReplacer("large-gpu", "two-gpus", "defaultCount: 1,", "defaultCount: 2,")
	c.kubectl(t, twoGPUs.Replace(largeGPU), "apply")
	eventually(t, "the profile is known", func() error {
		return mentions(c.preview(pod("new", "two-gpus")), `gpu: "2"`)
	})
	for name, write := range map[string][]string{
		"pinned-client": {"apply"}, "pinned-server": {"apply", "--server-side"}, "pinned-replace": {"replace"},
	} {
		manifest := strings.NewReplacer("llm", name, "  selector:", "  replicas: 0\n  selector:").Replace(llm)
		if write[0] == "replace" {
			c.kubectl(t, manifest, "create")
		} else {
			c.kubectl(t, manifest, write...)
		}
		c.kubectl(t, withGPUs(manifest, 1), write...)
		c.kubectl(t, "", "annotate", "--overwrite", "deployment/"+name, profile.NameAnnotation+"=two-gpus")
		limits := c.state(t, name).Pod.Containers[0].Resources.Limits
		same(t, name+": GPUs and CPUs", "1 4", fmt.Sprint(limits.Name("nvidia.com/gpu", ""), " ", limits.Cpu()))
	}
}
