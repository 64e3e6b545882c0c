package validate_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/validate"
)

// why asks about all pods, after a change if the text has one.
func why(t *testing.T, checker *validate.Checker, change string) validate.Result {
	t.Helper()
	if change != "" {
		checker = whatIf(t, checker, change)
	}
	result, err := checker.Why("")
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func whatIf(t *testing.T, checker *validate.Checker, text string) *validate.Checker {
	t.Helper()
	var change validate.Change
	if err := yaml.UnmarshalStrict([]byte(text), &change); err != nil {
		t.Fatal(err)
	}
	supposing, err := checker.WhatIf(change)
	if err != nil {
		t.Fatal(err)
	}
	return supposing
}

const waitingPods = `
{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 4}}}
---
apiVersion: v1
kind: Pod
metadata: {name: runs, namespace: ml, ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]}
spec: {nodeName: a, containers: [{name: main, image: i, resources: {requests: {cpu: 4}}}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: llm-5d9c-a
  namespace: ml
  labels: {pod-template-hash: 5d9c}
  ownerReferences: [{kind: ReplicaSet, name: llm-5d9c, controller: true}]
spec: {containers: [{name: main, image: i, resources: {requests: {cpu: 3}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: llm, namespace: other}
spec: {containers: [{name: main, image: i, resources: {requests: {cpu: 3}}}]}
`

func objectsOf(result validate.Result) (objects []string) {
	for _, f := range result.Findings {
		objects = append(objects, f.Object)
	}
	return objects
}

func TestWhyByName(t *testing.T) {
	const deployment, pod = "Deployment/ml/llm", "Pod/other/llm"
	checker := newChecker(t, validate.Options{}, waitingPods)
	for _, c := range []struct {
		namespace, name string
		want            []string
	}{
		{"", "llm", []string{deployment, pod}},
		{"other", "llm", []string{pod}},
		{"", "llm-5d9c-a", []string{deployment}},
		{"", "ml/llm", []string{deployment}},
		{"", "deployment/llm", []string{deployment}},
		{"", "pods/llm", []string{pod}},
		{"other", deployment, []string{deployment}},
		{"", "runs", nil},
	} {
		result, err := checker.Why(c.namespace, c.name)
		if got := objectsOf(result); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s in %q: got %v, %v; want %v", c.name, c.namespace, got, err, c.want)
		}
	}
	for _, name := range []string{"lm", "", "xllm", "job/llm", "runs"} {
		if _, err := checker.Why("other", name); err == nil {
			t.Errorf("%q was found", name)
		}
	}
}

func TestPodsThatAreNotAskedAboutCompete(t *testing.T) {
	checker := whatIf(t, newChecker(t, validate.Options{}, waitingPods), "add: {a: 1}")
	result, err := checker.Why("other")
	if err != nil || len(result.Placements) != 1 || !slices.Equal(result.Placements[0].Pending, []string{"llm"}) {
		t.Errorf("got %+v, %v; want the pod left without a node", result, err)
	}
}

func TestWhatIfFollowsItsChecker(t *testing.T) {
	checker := newChecker(t, validate.Options{}, waitingPods)
	before := why(t, checker, "")
	supposing := whatIf(t, whatIf(t, checker, "add: {a: 1}"), "{drain: [a], add: {a: 2}}")
	if got := why(t, supposing, ""); got.Coverage.Nodes != 4 || len(got.Placements) != 3 || len(got.Findings) > 0 {
		t.Errorf("with three new nodes, got %+v", got)
	}
	if node, _ := supposing.Cluster().Node("a"); len(node.Pods) > 0 || supposing.Cluster().PodCount() != 3 {
		t.Errorf("the pods have not moved from %+v", node)
	}
	if diff := cmp.Diff(before, why(t, checker, "")); diff != "" {
		t.Errorf("the first checker has changed:\n%s", diff)
	}

	if err := checker.Delete(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}}); err != nil {
		t.Fatal(err)
	}
	if nodes := supposing.Nodes(); len(nodes) > 0 {
		t.Errorf("the node has gone, and there are %d", len(nodes))
	}
}

func TestCapacityEachSharesPolicies(t *testing.T) {
	checker := whatIf(t, newChecker(t, validate.Options{}, waitingPods), "add: {a: 5}")
	sets, result := checker.CapacityEach(documents("app.yaml", `
{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {pods: 3}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: good}, spec: {containers: [{name: main, image: i}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: bad}, spec: {containers: 1}}
`)...)
	want := []validate.Capacity{{
		Object: "Pod/default/good", PodSet: "main", Pods: 3, LimitedBy: "pods of ResourceQuota default/few",
		Verdict: validate.Fits,
	}}
	if diff := cmp.Diff(want, sets); diff != "" || !slices.Equal(objectsOf(result), []string{"Pod/default/bad"}) {
		t.Errorf("findings %+v; capacity (-want +got):\n%s", result.Findings, diff)
	}
}
