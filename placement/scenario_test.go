package placement_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/placement"
)

// A scenario is a file of testdata: a cluster, and pods with what becomes of each.
type scenario struct {
	Nodes []struct {
		Name        string
		Labels      map[string]string
		Taints      []corev1.Taint
		Cordoned    bool
		Allocatable corev1.ResourceList // besides 64 CPUs, 256Gi and 110 pods
	}
	Running []corev1.Pod
	Cases   []scenarioCase
}

type scenarioCase struct {
	Name   string
	Labels map[string]string
	Spec   string // a PodSpec, as text so that a case can hold a mistake

	Error    string    // part of the error from reading or compiling it
	Feasible *[]string // then each of the rest that is given
	Plan     []string
	Explain  string
}

func TestScenarios(t *testing.T) {
	for _, file := range must(filepath.Glob("testdata/*.yaml")) {
		var s scenario
		check(yaml.UnmarshalStrict(must(os.ReadFile(file)), &s))
		c := s.cluster()
		for _, tc := range s.Cases {
			t.Run(filepath.Base(file)+"/"+tc.Name, func(t *testing.T) { tc.run(t, c) })
		}
	}
}

func (tc scenarioCase) run(t *testing.T, c *placement.Cluster) {
	pod := new(corev1.Pod)
	pod.Labels = tc.Labels
	var q *placement.Query
	err := yaml.UnmarshalStrict([]byte(tc.Spec), &pod.Spec)
	if err == nil {
		q, err = placement.Compile(pod)
	}
	if err != nil || tc.Error != "" {
		if err == nil || tc.Error == "" || !strings.Contains(err.Error(), tc.Error) {
			t.Fatalf("got error %v, want %q", err, tc.Error)
		}
		return
	}
	equal(t, "feasible", c.Feasible(q).Names(), *tc.Feasible)
	if tc.Plan != nil {
		equal(t, "plan", c.Place(placement.PodSet{Query: q, Count: len(tc.Plan)}).Nodes[0], tc.Plan)
	}
	if tc.Explain != "" {
		equal(t, "explanation", c.Explain(q).String()+"\n", tc.Explain)
	}
}

func (s *scenario) cluster() *placement.Cluster {
	c := new(placement.Cluster)
	for _, n := range s.Nodes {
		node := gpuNode(n.Name, 0)
		delete(node.Status.Allocatable, gpu)
		maps.Copy(node.Labels, n.Labels)
		maps.Copy(node.Status.Allocatable, n.Allocatable)
		node.Spec = corev1.NodeSpec{Taints: n.Taints, Unschedulable: n.Cordoned}
		check(c.Set(node))
	}
	check(c.Set(&corev1.PodList{Items: s.Running}))
	return c
}
