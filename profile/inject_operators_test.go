package profile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hwfit/hwfit/profile"
)

func workflow(spec string) string { return custom("argoproj.io/v1alpha1", "Workflow", spec) }

func TestKindsOfOperators(t *testing.T) {
	const (
		template = `template: {spec: {` + bare + `}}`
		role     = `{` + template + `}`
		job      = `{apiVersion: batch/v1, kind: Job, spec: {` + template + `}}`
	)
	set := newSet(t, green, red)
	for _, test := range []struct {
		apiVersion, kind string
		pods             int
		spec             string
	}{
		{"kubeflow.org/v2beta1", "MPIJob", 1, `mpiReplicaSpecs: {Launcher: ` + role + `, Worker: ` + role + `}`},
		{"kubeflow.org/v1", "TFJob", 1, `tfReplicaSpecs: {PS: ` + role + `, Worker: ` + role + `}`},
		{"batch.volcano.sh/v1alpha1", "Job", 2, `tasks: [` + role + `, {name: b, ` + template + `}]`},
		{"serving.knative.dev/v1", "Service", 1, `template: {spec: {containers: [{image: unnamed}]}}`},
		{"keda.sh/v1alpha1", "ScaledJob", 1, `jobTargetRef: ` + role},
		{"argoproj.io/v1alpha1", "Rollout", 1, template},
		{"argoproj.io/v1alpha1", "Workflow", 2, `templates: [{script: {}}, {steps: [[{inline: {container: {}}}]]}]`},
		{"workload.codeflare.dev/v1beta2", "AppWrapper", 1, `components: [{template: ` + job + `}]`},
		{"apps.nvidia.com/v1alpha1", "NIMService", 1, `replicas: 1`},
		{"apps.nvidia.com/v1alpha1", "NIMPipeline", 1, `services: [{name: a, enabled: true, spec: {}}, {spec: {}}]`},
		{"nvidia.com/v1alpha1", "DynamoGraphDeployment", 1, `services: {Frontend: {}, Worker: {}}`},
		{"nvidia.com/v1beta1", "DynamoGraphDeployment", 1, `components: [{name: a}]`},
		{"grove.io/v1alpha1", "PodCliqueSet", 1, `template: {cliques: [{name: a, spec: {podSpec: {` + bare + `}}}]}`},
		{"orchestration.aibrix.ai/v1alpha1", "StormService", 1, `template: {spec: {roles: [` + role + `]}}`},
		{"orchestration.aibrix.ai/v1alpha1", "RayClusterFleet", 1, `template: {spec: {headGroupSpec: ` + role + `}}`},
		{"kaito.sh/v1alpha1", "InferenceSet", 1, `template: {inference: ` + role + `}`},
	} {
		obj := parse(t, custom(test.apiVersion, test.kind, test.spec))
		t.Run(obj.GetKind(), func(t *testing.T) {
			got := accepted(t, set.ApplyNamed(obj, "green"))
			spec := fmt.Sprint(got.Object["spec"])
			wantSame(t, "selectors in "+spec, test.pods, strings.Count(spec, "pool:green"))
			wantSame(t, "requests and limits in "+spec, 2*test.pods, strings.Count(spec, "nvidia.com/gpu:1"))
			wantSame(t, "applied again", got, accepted(t, set.Apply(got)))
			wantSame(t, "switched", accepted(t, set.ApplyNamed(obj, "red")), accepted(t, set.ApplyNamed(got, "red")))
			wantSame(t, "removed", obj, accepted(t, set.ApplyNamed(got, "")))
		})
	}
}

func TestAStepKeepsTheWorkflowsNodeRules(t *testing.T) {
	set := newSet(t, green)
	obj := parse(t, workflow(`nodeSelector: {zone: a}, tolerations: [{key: spot}],
		templates: [{name: a, container: {}}]`))
	got := accepted(t, set.ApplyNamed(obj, "green"))
	wantWords(t, fmt.Sprint(got.Object["spec"].(map[string]any)["templates"]), "pool:green zone:a", "key:spot")
	wantSame(t, "removed", obj, accepted(t, set.ApplyNamed(got, "")))
}

func TestAPodThatIsMadeElsewhereTakesNoProfile(t *testing.T) {
	set := newSet(t, green)
	for _, test := range []struct{ object, reason string }{
		{custom("kubeai.org/v1", "Model", `resourceProfile: "cpu:1"`), "KubeAI makes the pod"},
		{custom("kaito.sh/v1beta1", "Workspace", ``), "from its preset"},
		{custom("argoproj.io/v1alpha1", "Rollout", `workloadRef: {kind: Deployment, name: d}`), "in the Deployment d"},
		{workflow(`templates: [{container: {}, podSpecPatch: "tolerations: [{key: a}]"}]`), "podSpecPatch overrides"},
	} {
		wantRefused(t, set.ApplyNamed(parse(t, test.object), "green"), profile.OriginConflict,
			"metadata.annotations["+profile.NameAnnotation+"]: "+test.reason)
	}
}

func TestDynamosAmountsAreHeldToTheBounds(t *testing.T) {
	graph := custom("nvidia.com/v1alpha1", "DynamoGraphDeployment", `services: {W: {resources: {limits: {gpu: "64"}}}}`)
	wantRefused(t, newSet(t, green).ApplyNamed(parse(t, graph), "green"), profile.OriginBounds,
		"spec.services.W.resources.limits[gpu]: maximum")
}
