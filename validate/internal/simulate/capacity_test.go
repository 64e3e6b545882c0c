package simulate_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/validate"
)

const (
	node  = `{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: "8", pods: "110"}}}`
	quota = `{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: "3"}}}`
	steps = `
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: steps}
spec:
  replicatedJobs:
  - name: first
    template: {spec: {template: {spec: {containers: [{name: a, image: a}]}}}}
  - name: second
    dependsOn: [{name: first, status: Complete}]
    template: {spec: {template: {spec: {containers: [{name: b, image: b}]}}}}
`
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	u := new(unstructured.Unstructured)
	if err := yaml.Unmarshal([]byte(text), u); err != nil {
		t.Fatal(err)
	}
	return u
}

func TestStepsThatRunInTurnEachHaveTheWholeQuota(t *testing.T) {
	checker, err := validate.New(validate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{node, quota} {
		if err := checker.Set(parse(t, text)); err != nil {
			t.Fatal(err)
		}
	}
	sets, err := checker.Capacity(parse(t, steps))
	if err != nil || len(sets) != 2 || sets[0].Pods != 3 || sets[1].Pods != 3 {
		t.Errorf("got %+v and the error %v, want two sets of 3 pods", sets, err)
	}
}
