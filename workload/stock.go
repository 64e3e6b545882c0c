package workload

import (
	_ "embed"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// Every reader knows the kinds of this file, in any version: those that
// stock.yaml declares, and those that take code.

// coded is set by init, as a kind that wraps others looks them up in it.
var coded map[schema.GroupKind]readFunc

func init() {
	coded = map[schema.GroupKind]readFunc{
		{Kind: "Pod"}:                        builtin(readPod),
		{Kind: "ReplicationController"}:      builtin(readReplicationController),
		{Group: "apps", Kind: "Deployment"}:  builtin(readDeployment),
		{Group: "apps", Kind: "ReplicaSet"}:  builtin(readReplicaSet),
		{Group: "apps", Kind: "StatefulSet"}: builtin(readStatefulSet),
		{Group: "apps", Kind: "DaemonSet"}:   builtin(readDaemonSet),
		{Group: "batch", Kind: "Job"}:        builtin(readJob),
		{Group: "batch", Kind: "CronJob"}:    builtin(readCronJob),

		{Group: kserveGroup, Kind: "InferenceService"}:           custom(readInferenceService),
		{Group: kserveGroup, Kind: "LLMInferenceService"}:        custom(readLLMService),
		{Group: odinGroup, Kind: "InferenceService"}:             custom(readOdinService),
		{Group: "nvidia.com", Kind: "DynamoGraphDeployment"}:     custom(readDynamoGraph),
		{Group: "nvidia.com", Kind: "DynamoComponentDeployment"}: custom(readDynamoComponent),
		{Group: "kaito.sh", Kind: "Workspace"}:                   custom(readWorkspace),
		{Group: "kaito.sh", Kind: "InferenceSet"}:                custom(readInferenceSet),
		{Group: kthenaGroup, Kind: "ModelServing"}:               custom(readModelServing),
		{Group: kthenaGroup, Kind: "ModelBooster"}:               custom(readModelBooster),
		{Group: "kubeai.org", Kind: "Model"}:                     custom(readKubeAIModel),

		{Group: "leaderworkerset.x-k8s.io", Kind: "LeaderWorkerSet"}: custom(readLeaderWorkerSet),
		{Group: "jobset.x-k8s.io", Kind: "JobSet"}:                   custom(readJobSet),
		{Group: "grove.io", Kind: "PodCliqueSet"}:                    custom(readPodCliqueSet),
		{Group: "workloads.x-k8s.io", Kind: "RoleBasedGroup"}:        custom(readRoleBasedGroup),
		{Group: "keda.sh", Kind: "ScaledJob"}:                        custom(readScaledJob),
		appWrapper:                                                   custom(readAppWrapper),

		{Group: "ray.io", Kind: "RayCluster"}:                       custom(readRayCluster),
		{Group: "ray.io", Kind: "RayJob"}:                           custom(readRayJob),
		{Group: "ray.io", Kind: "RayService"}:                       custom(readRayService),
		{Group: "orchestration.aibrix.ai", Kind: "RayClusterFleet"}: custom(readRayFleet),

		{Group: kubeflowGroup, Kind: "Notebook"}: custom(readNotebook),
		{Group: trainerGroup, Kind: "TrainJob"}:  custom(readTrainJob),

		{Group: argoGroup, Kind: "Rollout"}:      custom(readRollout),
		{Group: argoGroup, Kind: "Workflow"}:     custom(readWorkflow),
		{Group: argoGroup, Kind: "CronWorkflow"}: custom(readCronWorkflow),
		workflowTemplate:                         custom(readWorkflowTemplate),
		clusterWorkflowTemplate:                  custom(readWorkflowTemplate),
	}
}

//go:embed stock.yaml
var declarations []byte

// refinements add to a declared kind what its controller refuses, adds or leaves out.
var refinements = map[string]func(*builder){
	"PyTorchJob.kubeflow.org":           refinePyTorchJob,
	"PaddleJob.kubeflow.org":            checkRoles("paddle", "Master", "Worker"),
	"XGBoostJob.kubeflow.org":           checkRoles("xgboost", "Master", "Worker"),
	"JAXJob.kubeflow.org":               checkRoles("jax", "Worker"),
	"TFJob.kubeflow.org":                checkRoles("tensorflow"),
	"MPIJob.kubeflow.org":               refineMPIJob,
	"Job.batch.volcano.sh":              refineVolcanoJob,
	"Service.serving.knative.dev":       refineKnative,
	"Configuration.serving.knative.dev": refineKnative,
	"NIMService.apps.nvidia.com":        refineNIM,
	"NIMPipeline.apps.nvidia.com":       refineNIM,
}

var plain = sync.OnceValue(func() map[schema.GroupKind]readFunc {
	var kinds []Kind
	if err := yaml.UnmarshalStrict(declarations, &kinds); err != nil {
		panic(err) // any test of a custom kind would show it
	}
	readers := map[schema.GroupKind]readFunc{}
	for _, k := range kinds {
		declared, errs := k.compile()
		if len(errs) > 0 {
			panic(errs.ToAggregate())
		}
		name := schema.GroupKind{Group: k.Group, Kind: k.Kind}
		readers[name] = declared.reader(refinements[name.String()])
	}
	return readers
})

func stockReader(kind schema.GroupKind) readFunc {
	if read := coded[kind]; read != nil {
		return read
	}
	return plain()[kind]
}
