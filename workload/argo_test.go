package workload_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestFieldsAreTracedToWhereTheyAreWritten(t *testing.T) {
	const (
		gpus     = "spec.containers[0].resources.limits[nvidia.com/gpu]"
		workflow = `{apiVersion: argoproj.io/v1alpha1, kind: Workflow, spec: {nodeSelector: {a: b}, templates: [
			{container: {}, podSpecPatch: "containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]"}]}}`
		dynamo = `{apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment,
			spec: {services: {W: {resources: {limits: {gpu: "1"}}}}}}`
		wrapper = `{apiVersion: workload.codeflare.dev/v1beta2, kind: AppWrapper,
			spec: {components: [{template: ` + dynamo + `}]}}`
	)
	for _, test := range []struct{ object, podField, want string }{
		{workflow, gpus, "spec.templates[0].podSpecPatch"},
		{workflow, "spec.nodeSelector[a]", "spec.nodeSelector"},
		{workflow, "spec.tolerations", "spec.templates[0].tolerations"},
		{workflow, "spec.containers[0].resources.limits[cpu]", "spec.templates[0].container.resources.limits[cpu]"},
		{dynamo, gpus, "spec.services.W.resources.limits[gpu]"},
		{wrapper, gpus, "spec.components[0].template.spec.services.W.resources.limits[gpu]"},
	} {
		expect(t, test.podField, mustRead(t, test.object).PodSets[0].FieldPath(test.podField), test.want)
	}
}

func TestAParameterThatDoublesInEachCallIsGivenUp(t *testing.T) {
	var templates strings.Builder
	const calls = 64
	for i := range calls {
		fmt.Fprintf(&templates, `{name: t%d, inputs: {parameters: [{name: p, default: x}]}, steps: [[{template: t%d,
			arguments: {parameters: [{name: p, value: "{{inputs.parameters.p}}{{inputs.parameters.p}}"}]}}]]},`, i, i+1)
	}
	w := mustRead(t, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Workflow, spec: {templates: [%s {name: t%d,
		inputs: {parameters: [{name: p}]}, container: {}, nodeSelector: {a: "{{inputs.parameters.p}}"}}]}}`,
		&templates, calls))
	expect(t, "caveats", len(w.Caveats), 1)
}
