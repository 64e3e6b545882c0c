apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: hwfit
  annotations: {cert-manager.io/inject-ca-from: hwfit/webhook}
webhooks:
- name: workloads.hwfit.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig:
    service: {name: webhook, namespace: hwfit, path: /workloads}
  # While the webhook is down, only writes to workloads that have a profile fail.
  matchConditions:
  - name: has-a-profile
    expression: >-
      [object, oldObject].exists(o, o != null && has(o.metadata.annotations) &&
        o.metadata.annotations.exists(key, key in ['opendatahub.io/hardware-profile-name', 'hwfit.io/injected']))
  # Controllers such as KServe copy those annotations to what they create, down to the pods. The webhook leaves such a
  # child alone, so it is not asked: one whose controller is a workload, or whose record was made for another kind.
  - name: not-the-child-of-a-workload
    expression: >-
      !object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) && (
        (owner.apiVersion.contains('/') ? owner.apiVersion.split('/')[0] : '') + '/' + owner.kind in [
          '/Pod', '/ReplicationController', 'apps/DaemonSet', 'apps/Deployment', 'apps/ReplicaSet',
          'apps/StatefulSet', 'batch/CronJob', 'batch/Job', 'apps.nvidia.com/NIMPipeline',
          'apps.nvidia.com/NIMService', 'argoproj.io/ClusterWorkflowTemplate', 'argoproj.io/CronWorkflow',
          'argoproj.io/Rollout', 'argoproj.io/Workflow', 'argoproj.io/WorkflowTemplate', 'batch.volcano.sh/Job',
          'grove.io/PodCliqueSet', 'jobset.x-k8s.io/JobSet', 'kaito.sh/InferenceSet', 'kaito.sh/Workspace',
          'keda.sh/ScaledJob', 'kubeai.org/Model', 'kubeflow.org/JAXJob', 'kubeflow.org/MPIJob',
          'kubeflow.org/Notebook', 'kubeflow.org/PaddleJob', 'kubeflow.org/PyTorchJob', 'kubeflow.org/TFJob',
          'kubeflow.org/XGBoostJob', 'leaderworkerset.x-k8s.io/LeaderWorkerSet',
          'nvidia.com/DynamoComponentDeployment', 'nvidia.com/DynamoGraphDeployment',
          'odin.moreh.io/InferenceService', 'orchestration.aibrix.ai/RayClusterFleet',
          'orchestration.aibrix.ai/StormService', 'ray.io/RayCluster', 'ray.io/RayJob', 'ray.io/RayService',
          'serving.knative.dev/Configuration', 'serving.knative.dev/Service', 'serving.kserve.io/InferenceService',
          'serving.kserve.io/LLMInferenceService', 'trainer.kubeflow.org/TrainJob',
          'sagemaker.amazonaws.com/HyperPodPyTorchJob', 'workload.codeflare.dev/AppWrapper',
          'workload.serving.volcano.sh/ModelBooster', 'workload.serving.volcano.sh/ModelServing',
          'workloads.x-k8s.io/RoleBasedGroup'] ||
        object.metadata.?annotations[?'hwfit.io/injected'].optMap(record, !record.contains(
          '"kind":"' + request.kind.kind + (request.kind.group == '' ? '' : '.' + request.kind.group) + '"'
        )).orValue(false)))
  rules:
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [""],
    resources: [pods, replicationcontrollers, pods/resize]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [apps],
    resources: [daemonsets, deployments, replicasets, statefulsets]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [batch], resources: [cronjobs, jobs]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [apps.nvidia.com],
    resources: [nimpipelines, nimservices]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [argoproj.io],
    resources: [clusterworkflowtemplates, cronworkflows, rollouts, workflows, workflowtemplates]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [batch.volcano.sh], resources: [jobs]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [grove.io], resources: [podcliquesets]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [jobset.x-k8s.io], resources: [jobsets]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [kaito.sh], resources: [inferencesets, workspaces]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [keda.sh], resources: [scaledjobs]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [kubeai.org], resources: [models]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [kubeflow.org],
    resources: [jaxjobs, mpijobs, notebooks, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [leaderworkerset.x-k8s.io],
    resources: [leaderworkersets]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [nvidia.com],
    resources: [dynamocomponentdeployments, dynamographdeployments]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [odin.moreh.io], resources: [inferenceservices]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [orchestration.aibrix.ai],
    resources: [rayclusterfleets, stormservices]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [ray.io],
    resources: [rayclusters, rayjobs, rayservices]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [sagemaker.amazonaws.com],
    resources: [hyperpodpytorchjobs]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [serving.knative.dev],
    resources: [configurations, services]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [serving.kserve.io],
    resources: [inferenceservices, llminferenceservices]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [trainer.kubeflow.org], resources: [trainjobs]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [workload.codeflare.dev], resources: [appwrappers]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [workload.serving.volcano.sh],
    resources: [modelboosters, modelservings]}
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [workloads.x-k8s.io],
    resources: [rolebasedgroups]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: hwfit
  annotations: {cert-manager.io/inject-ca-from: hwfit/webhook}
webhooks:
- name: profiles.hwfit.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig:
    service: {name: webhook, namespace: hwfit, path: /profiles}
  rules:
  - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [hwfit.io], resources: [hardwareprofiles]}
