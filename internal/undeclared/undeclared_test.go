package undeclared_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/undeclared"
)

func TestFind(t *testing.T) {
	const custom = "Server.example.com"
	for _, test := range []struct{ kind, spec, want string }{
		{custom, "{pod: {containers: [{name: a}]}}", "spec.pod.containers"},
		{custom, "{steps: [{image: a, script: b}]}", "spec.steps[0]"},
		{custom, "{mainContainer: {image: a}}", "spec.mainContainer"},
		{custom, "{limits: {amd.com/gpu: '2'}}", "spec.limits[amd.com/gpu]"},
		{custom, "{limits: {example.com/npu: 1}}", "spec.limits[example.com/npu]"},
		{custom, "{workers: {gpusPerNode: 8}}", "spec.workers.gpusPerNode"},
		{custom, "{num_gpus: 1}", "spec.num_gpus"},
		{custom, "{executor: {gpu: {quantity: 1}}}", "spec.executor.gpu"},
		{custom, "{resourceClaims: [{name: a}]}", "spec.resourceClaims"},
		{custom, "{vmSize: Standard_NC24ads_A100_v4}", "spec.vmSize"},
		{custom, "{instanceType: g5.xlarge}", "spec.instanceType"},
		{custom, "{server: {instanceTypes: [ml.m5.large, ml.g5.xlarge]}}", "spec.server.instanceTypes[1]"},
		{custom, "{instance_type: ml.trn1.32xlarge}", "spec.instance_type"},
		{custom, "{machineType: a3-highgpu-8g}", "spec.machineType"},
		{custom, "{nodeSelector: {node.kubernetes.io/instance-type: p5.48xlarge}}",
			"spec.nodeSelector[node.kubernetes.io/instance-type]"},
		{"JumpStartModel.inference.sagemaker.aws.amazon.com", "{model: a}", "kind"},
		{"EndpointConfig.inference.sagemaker.aws.amazon.com", "{instanceType: ml.g5.xlarge}", "spec.instanceType"},
		{"Application.argoproj.io", `{values: "limits:\n  nvidia.com/gpu: 1"}`, "spec.values"},
		{"SparkApplication.sparkoperator.k8s.io", "{executor: {gpu: {quantity: 1}}}", "spec.executor.gpu"},
		{"Predictor.mlops.seldon.io", "{model: a}", "kind"},

		{custom, "{limits: {nvidia.com/gpu: 0}, gpu: {enabled: false, count: 1}, gpus: '0'}", ""},
		{custom, "{instanceType: m5.large, image: a}", ""},
		{custom, "{selector: {nvidia.com/gpu.present: 'true'}}", ""},
		{"ClusterPolicy.nvidia.com", "{driver: {image: a, args: [b]}}", ""},
		{"Queue.scheduling.volcano.sh", "{capability: {nvidia.com/gpu: 8}}", ""},
		{"ResourceSlice.resource.k8s.io", "{devices: [{gpus: 1}]}", ""},
		{"PodDefault.kubeflow.org", "{desc: a}", ""},
		{"ClusterConfig.eksctl.io", "{instanceType: g5.xlarge}", ""},
		{"LLMInferenceServiceConfig.serving.kserve.io", "{template: {containers: [{name: a}]}}", ""},
		{"ConfigMap", "{gpus: 1}", ""},
	} {
		kind := schema.ParseGroupKind(test.kind)
		data, err := yaml.YAMLToJSON([]byte(
			"{apiVersion: " + kind.WithVersion("v1").GroupVersion().String() + ", kind: " + kind.Kind +
				", spec: " + test.spec + "}"))
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if sign := undeclared.Find(&runtime.Unknown{Raw: data}, kind); sign != nil {
			got = sign.Path.String()
		}
		if got != test.want {
			t.Errorf("%s %s: the sign is at %q, want %q", test.kind, test.spec, got, test.want)
		}
	}
}
