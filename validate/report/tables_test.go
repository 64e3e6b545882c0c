package report_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/report"
)

type scene struct {
	Nodes    []*corev1.Node
	Pods     []*corev1.Pod
	Profiles []*unstructured.Unstructured
}

func loadScene(t testing.TB) scene {
	t.Helper()
	var s scene
	data, err := os.ReadFile("testdata/scene.yaml")
	if err == nil {
		err = yaml.Unmarshal(data, &s)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s scene) checker(t testing.TB, platform validate.Platform) *validate.Checker {
	t.Helper()
	checker, err := validate.New(validate.Options{Platform: platform})
	for _, n := range s.Nodes {
		err = errors.Join(err, checker.Set(n))
	}
	for _, p := range s.Pods {
		err = errors.Join(err, checker.Set(p))
	}
	if err != nil {
		t.Fatal(err)
	}
	return checker
}

func (s scene) cluster(t testing.TB) *placement.Cluster { return s.checker(t, "").Cluster() }

func (s scene) profiles(t *testing.T, c *validate.Checker) *report.Profiles {
	t.Helper()
	var profiles []*profile.Profile
	for _, obj := range s.Profiles {
		p, err := profile.Load(obj)
		if err != nil {
			t.Fatal(err)
		}
		profiles = append(profiles, p)
	}
	r, err := report.NewProfiles(profiles, c)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestFleet(t *testing.T) {
	s := loadScene(t)
	golden(t, "nodes.txt", textOf(t, report.NewFleet(s.Nodes, s.cluster(t), nil), report.Style{}))
	golden(t, "nodes.json", written(t, report.NewFleet(s.Nodes[1:4], s.cluster(t), nil).WriteJSON))

	slices.Reverse(s.Nodes)
	golden(t, "nodes.txt",
		textOf(t, report.NewFleet(append(s.Nodes, nil, s.Nodes[0]), s.cluster(t), nil), report.Style{}))

	got := textOf(t, report.NewFleet(s.Nodes, nil, nil), report.Style{})
	if !strings.HasSuffix(got, "no running pods, so none is shown as used.\n") {
		t.Errorf("with no pods:\n%s", got)
	}
}

func TestFleetCountsAsFreeOnlyWhatAPodCanGet(t *testing.T) {
	const hog = `{metadata: {name: hog},
		spec: {nodeName: gpu, containers: [{resources: {requests: {cpu: 4, memory: 8Gi}}}]}}`
	for _, c := range []struct {
		node, note     string
		free, stranded int
	}{
		{`status: {allocatable: {nvidia.com/gpu: 4, cpu: 5, memory: 9Gi, pods: 2}}`, "", 4, 0},
		{`status: {allocatable: {nvidia.com/gpu: 4, cpu: 4}}`, "no CPU is left", 0, 4},
		{`status: {allocatable: {nvidia.com/gpu: 4, memory: 8Gi}}`, "no memory is left", 0, 4},
		{`status: {allocatable: {nvidia.com/gpu: 4, pods: 1}}`, "no pod slot is left", 0, 4},
		{`status: {allocatable: {nvidia.com/gpu: 4}}, spec: {unschedulable: true}`, "cordoned", 0, 4},
		{`status: {allocatable: {nvidia.com/gpu: 4}},
			spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}`, "out of service", 0, 4},
		{`status: {allocatable: {nvidia.com/gpu: 3}, capacity: {nvidia.com/gpu: 4}}`, "of a capacity of 4", 3, 0},
		{`status: {allocatable: {nvidia.com/gpu: 3}}`, "its labels count 4", 3, 0},
	} {
		var s scene
		node := `{metadata: {name: gpu, labels: {nvidia.com/gpu.count: "4"}}, ` + c.node + `}`
		if err := yaml.Unmarshal([]byte(`{nodes: [`+node+`], pods: [`+hog+`]}`), &s); err != nil {
			t.Fatal(err)
		}
		fleet := report.NewFleet(s.Nodes, s.cluster(t), nil)
		text, json := textOf(t, fleet, report.Style{}), written(t, fleet.WriteJSON)
		amounts := fmt.Sprintf(`"free": %d, "stranded": %d`, c.free, c.stranded)
		if !strings.Contains(strings.Join(strings.Fields(json), " "), amounts) || !strings.Contains(json, c.note) {
			t.Errorf("%s: want %s and %q in:\n%s", c.node, amounts, c.note, json)
		}
		if !strings.Contains(text, c.note) || strings.Contains(text, "STRANDED") != (c.stranded > 0) {
			t.Errorf("%s: want %q and %d stranded in:\n%s", c.node, c.note, c.stranded, text)
		}
	}
}

func TestProfiles(t *testing.T) {
	s := loadScene(t)
	if got := s.profiles(t, s.checker(t, "")).Unsatisfiable(); got != 1 {
		t.Errorf("where Karpenter may add a node, %d are unsatisfiable, want only the one without a toleration", got)
	}
	for _, n := range s.Nodes {
		delete(n.Labels, "karpenter.sh/nodepool")
	}
	r := s.profiles(t, s.checker(t, validate.Kubernetes))
	golden(t, "profiles.txt", textOf(t, r, report.Style{}))
	if got := r.Unsatisfiable(); got != 2 {
		t.Errorf("%d profiles are unsatisfiable, want 2", got)
	}
	if got := s.profiles(t, s.checker(t, validate.GKE)).Unsatisfiable(); got != 1 {
		t.Errorf("on GKE, which adds the toleration, %d are unsatisfiable, want 1", got)
	}
	got := textOf(t, s.profiles(t, nil), report.Style{})
	if strings.Contains(got, "FIT") || !strings.Contains(got, "no cluster") {
		t.Errorf("with no cluster:\n%s", got)
	}

	s.Profiles = s.Profiles[:1]
	r = s.profiles(t, s.checker(t, ""))
	r.Describe = true
	got = textOf(t, r, report.Style{})
	if !strings.Contains(got, "Accelerator:") || !strings.Contains(got, "Fit now: 5 pods\n") {
		t.Errorf("described:\n%s", got)
	}
	got = strings.Join(strings.Fields(written(t, r.WriteJSON)), "")
	if !strings.Contains(got, `"fit":{"verdict":"fits","pods":5}`) {
		t.Errorf("in JSON: %s", got)
	}
	if _, err := report.NewProfiles([]*profile.Profile{nil}, nil); err == nil {
		t.Error("a nil profile is accepted")
	}
}

func sampleDrift(text string) report.Drift {
	return report.Drift{
		{Object: "Deployment/a/current", Drift: profile.Drift{State: profile.Current}},
		{File: "a.yaml", Line: 3, Object: "Deployment/a/" + text, Drift: profile.Drift{
			State: profile.Outdated, Profile: "small",
			Changes: []profile.Change{{Path: "spec.nodeSelector[pool]", To: text}},
		}},
		{Object: "Job/a/gone", Drift: profile.Drift{
			State: profile.Deleted, Profile: "old",
			Errors: field.ErrorList{field.NotFound(field.NewPath("metadata"), text)},
		}},
	}
}

func TestDrift(t *testing.T) {
	golden(t, "drift.txt", textOf(t, sampleDrift("new"), report.Style{}))
	golden(t, "drift.json", written(t, sampleDrift("new").WriteJSON))
}

func TestModels(t *testing.T) {
	models := accel.Default().Models()
	r := report.NewModels(models)
	if got := strings.Count(textOf(t, r, report.Style{}), "\n"); got != len(models)+1 {
		t.Errorf("%d lines for %d models", got, len(models))
	}
	if got := strings.Count(written(t, r.WriteJSON), `"id":`); got != len(models) {
		t.Errorf("%d entries for %d models", got, len(models))
	}
}

func BenchmarkFleet(b *testing.B) {
	for _, n := range []int{5000, 50000} {
		b.Run(fmt.Sprintf("nodes=%d", n), func(b *testing.B) {
			kinds := loadScene(b)
			var s scene
			for i := range n {
				node, pod := kinds.Nodes[i%len(kinds.Nodes)].DeepCopy(), kinds.Pods[0].DeepCopy()
				node.Name = fmt.Sprint("node-", i)
				pod.Name, pod.Spec.NodeName = node.Name, node.Name
				s.Nodes, s.Pods = append(s.Nodes, node), append(s.Pods, pod)
			}
			c := s.cluster(b)
			for b.Loop() {
				if err := report.NewFleet(s.Nodes, c, nil).WriteText(io.Discard, report.Style{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
