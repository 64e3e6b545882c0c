package profile_test

import (
	"strings"
	"testing"

	"github.com/hwfit/hwfit/profile"
)

func TestCompareWithOpenDataHub(t *testing.T) {
	theirs := func(namespace, name, spec string) string {
		return strings.Replace(in(namespace, name, spec), profile.APIVersion, "infrastructure.opendatahub.io/v1", 1)
	}
	const gpu = `identifiers: [` + cpu + `, ` + nvidia + `],
		scheduling: {type: Node, node: {nodeSelector: {pool: a}, tolerations: [{key: gpu, operator: Exists}]}}`
	set := newSet(t, green, theirs("ml", "gpu", gpu), theirs("opendatahub", "shared", gpu),
		theirs("kube-public", "alauda", gpu),
		theirs("ml", "queue", `scheduling: {type: Queue, kueue: {localQueueName: a, priorityClass: high}}`),
		`{apiVersion: dashboard.opendatahub.io/v1, kind: AcceleratorProfile, metadata: {name: old, namespace: ml},
			spec: {identifier: nvidia.com/gpu}}`,
		servingRuntime(`tolerations: [{key: spot, operator: Exists}],
			containers: [{name: kserve-container, resources: {requests: {cpu: 4}, limits: {cpu: 4}}}]`))
	notebook := func(pod string) string { return custom("kubeflow.org/v1", "Notebook", `template: {spec: {`+pod+`}}`) }
	asking := func(resources string) string {
		return notebook(`containers: [{name: main, resources: {` + resources + `}}]`)
	}
	for name, c := range map[string]struct{ profile, workload, want string }{
		"alike":              {"gpu", notebook(bare), ""},
		"our own format":     {"green", deployment(bare), ""},
		"Alauda's":           {"alauda", notebook(bare), ""},
		"a shared profile":   {"shared", notebook(bare), "refuse...only in the namespace ml...namespace: opendatahub"},
		"a legacy profile":   {"old", notebook(bare), "refuse...old-notebooks"},
		"another kind":       {"gpu", deployment(bare), "leave it as it is"},
		"a limit alone":      {"gpu", asking(`limits: {nvidia.com/gpu: 2}`), "request 1 and limit 2...invalid"},
		"a request alone":    {"gpu", asking(`requests: {cpu: 1}`), "limit 1, in place of request 1 and limit 2"},
		"out of range":       {"gpu", asking(`limits: {cpu: 64}`), "admit...range"},
		"another selector":   {"gpu", notebook(bare + `, nodeSelector: {pool: b}`), "overwrite...nodeSelector[pool]"},
		"a priority class":   {"queue", notebook(bare), "priority-class: high"},
		"unnamed containers": {"gpu", notebook(`containers: [{name: a}, {name: b}]`), "nothing of the profile"},
		"a custom predictor": {"gpu", inferenceService(`predictor: {` + bare + `}`), "no resources to the container"},
		"what a runtime sets": {
			"gpu", inferenceService(`predictor: {model: {` + model + `}}`), "request 2...inherits: spot",
		},
		"prefill": {
			"gpu", custom("serving.kserve.io/v1alpha2", "LLMInferenceService", `template: {}, prefill: {template: {}}`),
			"the pods of prefill",
		},
	} {
		t.Run(name, func(t *testing.T) {
			obj := naming(t, c.profile, c.workload)
			got := strings.Join(set.CompareWithOpenDataHub(obj), "\n")
			wantSame(t, "differs: "+got, c.want != "", got != "")
			wantWords(t, got, strings.Split(c.want, "...")...)
			staysDifferent := c.profile == "old" || name == "what a runtime sets"
			if rendered := set.ApplyNamed(obj, c.profile).Object; rendered != nil && !staysDifferent {
				wantSame(t, "once rendered", nil, set.CompareWithOpenDataHub(rendered))
			}
		})
	}
}
