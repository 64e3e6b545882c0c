package validate_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
)

// The pod has the profile's need, and is Pending in the cluster for Why.
const (
	anyGPUProfile = `
apiVersion: hwfit.io/v1alpha1
kind: HardwareProfile
metadata: {name: gpu}
spec: {accelerator: {vendor: nvidia, minMemory: 20Gi}}
`
	anyGPUPod = `
apiVersion: v1
kind: Pod
metadata: {name: llm, namespace: default, annotations: {opendatahub.io/hardware-profile-name: gpu}}
spec: {containers: [{name: main, image: app}]}
`
)

func TestEveryCallStartsTheSameNode(t *testing.T) {
	for file, want := range map[string]string{
		"karpenter.yaml":        "about 1 new g6.xlarge node of NodePool gpu-g6",
		"auto-mode.yaml":        "about 1 new g6.xlarge node of NodePool gpu",
		"aks-provisioning.yaml": "about 1 new Standard_NC24ads_A100_v4 node of NodePool gpu",
		"compute-classes.yaml":  "about 1 new g2-standard-4 node of ComputeClass default",
		"machine-sets.yaml":     "about 1 new g6.2xlarge node of MachineSet gpu-a",
	} {
		dump := readFile(t, filepath.Join("testdata", "clusters", file))
		dump = strings.Replace(dump, "{name: serving}", "{name: default}", 1) // the pod selects no ComputeClass
		var snapshot strings.Builder
		input := manifest.Stream(file, strings.NewReader(dump))
		must(t, manifest.WriteSnapshot(&snapshot, manifest.SnapshotOptions{}, input))
		t.Run(file, func(t *testing.T) { checkNewNode(t, dump, want) })
		t.Run(file+" as a snapshot", func(t *testing.T) { checkNewNode(t, snapshot.String(), want) })
	}
}

func checkNewNode(t *testing.T, cluster, want string) {
	checker := newChecker(t, validate.Options{}, cluster, anyGPUProfile)
	pod := documents("pod.yaml", anyGPUPod)
	checked := checker.CheckAll(pod...).Placements[0]
	sets, _ := checker.CapacityEach(pod...)
	ofProfile, err := checker.ProfileCapacity(checker.Profiles()[0], "")
	must(t, err)
	pending := checker.Profiles()[0].Pod()
	pending.Namespace = "default"
	must(t, checker.Set(pending))
	explained := why(t, checker, "").Placements[0]

	for _, verdict := range []validate.Verdict{checked.Verdict, sets[0].Verdict, ofProfile.Verdict, explained.Verdict} {
		if verdict != validate.ScaleUp {
			t.Fatalf("check: %+v\ncapacity: %+v\nprofile: %+v\nwhy: %+v", checked, sets[0], ofProfile, explained)
		}
	}
	if got := checked.NewNodes[0].String(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if diff := cmp.Diff(checked.NewNodes, explained.NewNodes); diff != "" {
		t.Errorf("-check +why:\n%s", diff)
	}
}

func TestAddedInstanceTypeSettlesTheVerdict(t *testing.T) {
	cluster := strings.Replace(readFile(t, "testdata/clusters/auto-mode.yaml"), "[g6, g6e]", "[p9]", 1)
	catalog, err := accel.Default().WithInstanceTypes(accel.InstanceType{
		Cloud: accel.AWS, Name: "p9.48xlarge", CPUs: 192, MemoryMiB: 2 << 20, Model: "b300", GPUs: 8,
	})
	must(t, err)
	for want, options := range map[validate.Verdict]validate.Options{
		validate.Unknown: {}, validate.ScaleUp: {Catalog: catalog},
	} {
		result := newChecker(t, options, cluster, anyGPUProfile).CheckAll(documents("pod.yaml", anyGPUPod)...)
		if got := result.Placements[0].Verdict; got != want {
			t.Errorf("got %s, want %s: %+v", got, want, result.Findings)
		}
	}
}
