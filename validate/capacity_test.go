package validate_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
	"github.com/hwfit/hwfit/workload"
)

// gkePool is three tainted nodes of four GPUs, in one rack.
const gkePool = `
apiVersion: v1
kind: Node
metadata:
  name: gpu
  annotations: {hwfit.io/count: "3"}
  labels: {cloud.google.com/gke-nodepool: gpu, cloud.google.com/gke-accelerator: nvidia-l4, rack: a}
spec: {taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]}
status: {allocatable: {cpu: 16, nvidia.com/gpu: 4}}
`

const twoGPUProfile = `
apiVersion: hwfit.io/v1alpha1
kind: HardwareProfile
metadata: {name: two}
spec:
  identifiers: [{identifier: nvidia.com/gpu, displayName: GPU, minCount: 1, maxCount: 2, defaultCount: 2}]
`

const gpuQuota = `{apiVersion: v1, kind: ResourceQuota, metadata: {name: gpus},
  spec: {hard: {requests.nvidia.com/gpu: 7}}}`

func objectOf(tb testing.TB, text string) runtime.Object {
	tb.Helper()
	objects, err := manifest.Objects(manifest.Read(manifest.Stream("object.yaml", strings.NewReader(text))))
	must(tb, err)
	return objects[0]
}

// server returns a Deployment with some metadata and limits.
func server(metadata, limits string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: llm, %s}, spec: {
  selector: {matchLabels: {app: llm}},
  template: {metadata: {labels: {app: llm}}, spec: {containers: [{name: main, resources: {limits: {%s}}}]}}}}`,
		metadata, limits)
}

const namesProfile = "annotations: {opendatahub.io/hardware-profile-name: two}"

func TestCapacity(t *testing.T) {
	running := func(app string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s-5d8f7b6c4-x2x4z, labels: {app: %[1]s}},
  spec: {nodeName: gpu-1, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 3}}}]}}`, app)
	}
	groups := func(annotations string) string {
		return `{apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet,
  metadata: {name: llm, annotations: {` + annotations + `}}, spec: {leaderWorkerTemplate: {size: 5,
  leaderTemplate: {spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}},
  workerTemplate: {spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}}`
	}
	for _, c := range []struct{ name, cluster, object, want string }{
		{"the platform adds the toleration", "", server("", "nvidia.com/gpu: 1"), "12 fits nvidia.com/gpu"},
		{"the profile gives the request", twoGPUProfile, server(namesProfile, ""), "6 fits nvidia.com/gpu"},
		{"CPU runs out first", "", server("", "nvidia.com/gpu: 1, cpu: 8"), "6 fits cpu"},
		{"another's pod takes room", running("other"), server("", "nvidia.com/gpu: 2"), "4 fits nvidia.com/gpu"},
		{"its own pod does not", running("llm"), server("", "nvidia.com/gpu: 2"), "6 fits nvidia.com/gpu"},
		{
			"a quota is tighter", gpuQuota, server("", "nvidia.com/gpu: 2"),
			"3 fits requests.nvidia.com/gpu of ResourceQuota default/gpus",
		},
		{"no node is large enough", "", server("", "nvidia.com/gpu: 5"), "0 never nvidia.com/gpu"},
		{"groups grow whole", "", groups(""), "2 fits nvidia.com/gpu; 8 fits nvidia.com/gpu"},
		{
			"a group has its rack to itself", "", groups("leaderworkerset.sigs.k8s.io/exclusive-topology: rack"),
			"1 fits rack; 4 fits rack",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			sets, err := newChecker(t, validate.Options{}, gkePool, c.cluster).Capacity(objectOf(t, c.object))
			must(t, err)
			var got []string
			for _, s := range sets {
				got = append(got, fmt.Sprint(s.Pods, " ", s.Verdict, " ", s.LimitedBy))
				if (s.Reason != "") != (s.Pods == 0) {
					t.Errorf("%d pods, with the reason %q", s.Pods, s.Reason)
				}
			}
			if got := strings.Join(got, "; "); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestCapacityOfWhatIsRefused(t *testing.T) {
	checker := newChecker(t, validate.Options{}, gkePool, twoGPUProfile)
	_, err := checker.Capacity(objectOf(t, server(namesProfile, "nvidia.com/gpu: 4")))
	if err == nil || !strings.Contains(err.Error(), "limits[nvidia.com/gpu]") {
		t.Errorf("above the profile's maximum: %v", err)
	}
	if _, err := checker.Capacity(objectOf(t, gpuQuota)); !errors.Is(err, workload.ErrUnknownKind) {
		t.Errorf("of a quota: %v", err)
	}
	if _, err := checker.Capacity(nil); err == nil {
		t.Error("nil has a capacity")
	}
}

func TestProfileCapacity(t *testing.T) {
	checker := newChecker(t, validate.Options{}, gkePool, twoGPUProfile, gpuQuota)
	for namespace, want := range map[string]int{"": 6, "default": 3, "other": 6} {
		got, err := checker.ProfileCapacity(checker.Profiles()[0], namespace)
		if err != nil || got.Pods != want || got.Verdict != validate.Fits || got.Object != "HardwareProfile/two" {
			t.Errorf("in %q: %+v and %v, want %d pods", namespace, got, err, want)
		}
	}
}
