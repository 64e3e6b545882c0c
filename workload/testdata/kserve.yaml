given:
- &runtime
  apiVersion: serving.kserve.io/v1alpha1
  kind: ClusterServingRuntime
  metadata: {name: plain}
  spec:
    supportedModelFormats: [{name: vllm, autoSelect: true, priority: 1}, {name: sklearn, version: "1", autoSelect: true}]
    tolerations: [{key: runtime}]
    containers: &containers [{name: kserve-container, resources: {requests: {cpu: 2, memory: 1Gi}}}]
- <<: *runtime
  metadata: {name: preferred}
  spec: {supportedModelFormats: &best [{name: vllm, autoSelect: true, priority: 5}], nodeSelector: {runtime: preferred}, containers: *containers}
- {<<: *runtime, metadata: {name: a-disabled}, spec: {supportedModelFormats: *best, disabled: true, containers: *containers}}
- {<<: *runtime, metadata: {name: a-grpc}, spec: {supportedModelFormats: *best, protocolVersions: [grpc-v2], nodeSelector: {runtime: grpc}}}
- {<<: *runtime, metadata: {name: a-manual}, spec: {supportedModelFormats: [{name: vllm, priority: 9}]}}
- <<: *runtime
  kind: ServingRuntime
  metadata: {name: plain, namespace: team}
  spec: {supportedModelFormats: [{name: vllm, autoSelect: true}], nodeSelector: {runtime: team}}
- <<: *runtime
  metadata: {name: a-ray}
  spec: {supportedModelFormats: *best, workerSpec: {pipelineParallelSize: 2, containers: [{name: worker-container}]}}
- {<<: *runtime, metadata: {name: mp}, spec: {annotations: {multinode/executor-backend: mp}, workerSpec: {}}}
- <<: *runtime
  metadata: {name: second-protocol}
  spec:
    supportedModelFormats: [{name: triton, autoSelect: true}, {name: vLLM, autoSelect: true}, {name: huggingface, autoSelect: true}]
    protocolVersions: [v2]
    nodeSelector: {runtime: v2}
cases:
- name: the model overrides the runtime by key
  object: &service
    apiVersion: serving.kserve.io/v1beta1
    kind: InferenceService
    metadata: {name: a}
    spec: {predictor: {minReplicas: 2, model: {runtime: plain, resources: {requests: {cpu: 8}, limits: {nvidia.com/gpu: 1}}}}}
  want: |
    2 predictor [cpu=8 memory=1Gi nvidia.com/gpu=1 ~runtime] spec.predictor.model.resources
- name: the runtime with the highest priority is selected
  object: {<<: *service, spec: &auto {predictor: {minReplicas: 0, model: {modelFormat: {name: vllm}}}}}
  want: |
    1 predictor [cpu=2 memory=1Gi runtime:preferred] spec.predictor.model.resources
- name: the namespace's runtime comes before the cluster's
  object: {<<: *service, metadata: {name: a, namespace: team}, spec: *auto}
  want: |
    1 predictor [runtime:team] spec.predictor.model.resources
- name: a framework's key is a format
  object: {<<: *service, spec: {predictor: {tolerations: [{key: own}], sklearn: {}}}}
  want: |
    1 predictor [cpu=2 memory=1Gi ~own] spec.predictor.sklearn.resources
- name: triton speaks the second protocol
  object: {<<: *service, spec: {predictor: {model: {modelFormat: {name: triton}}}}}
  want: &v2 |
    1 predictor [runtime:v2] spec.predictor.model.resources
- name: so does vLLM
  object: {<<: *service, spec: {predictor: {model: {modelFormat: {name: vLLM}}}}}
  want: *v2
- name: and the huggingface key
  object: {<<: *service, spec: {predictor: {huggingface: {}}}}
  want: |
    1 predictor [runtime:v2] spec.predictor.huggingface.resources
- name: no runtime has the version
  object: {<<: *service, spec: {predictor: {model: {storageUri: "s3://m", modelFormat: {name: sklearn, version: "0"}}}}}
  want: |
    1 predictor [cpu=100m memory=100Mi] spec.predictor.model.resources
    missing a ServingRuntime for the model's format at spec.predictor.model
- name: a disabled runtime and a misplaced selector
  object: {<<: *service, spec: {predictor: {timeout: 5, model: {runtime: a-disabled, nodeSelector: {a: b}}}}}
  want: |
    1 predictor [cpu=2 memory=1Gi] spec.predictor.model.resources
    refused spec.predictor.model.runtime
    unknown spec.predictor.model.nodeSelector
- name: custom components get stock defaults and inherit nothing
  object:
    <<: *service
    metadata: {name: a, annotations: {serving.kserve.io/stop: "true"}}
    spec:
      predictor: {nodeSelector: {a: b}, containers: [{resources: {limits: {cpu: 4}}}]}
      transformer: {minReplicas: 3, containers: [{name: pre}]}
      explainer: {art: {type: SquareAttack}}
  want: |
    1 predictor [a:b cpu=1 memory=2Gi] spec.predictor.containers[0].resources
    3 transformer auxiliary [cpu=1 memory=2Gi] spec.transformer.containers[name=pre].resources
    1 explainer auxiliary [cpu=1 memory=2Gi] spec.explainer.art.resources
    suspended
- name: the stock limit would be below the request
  object: {<<: *service, spec: {predictor: {containers: [{name: kserve-container, resources: {requests: {cpu: 4}}}]}}}
  want: |
    1 predictor [cpu=4 memory=2Gi] spec.predictor.containers[name=kserve-container].resources
    caveat spec.predictor.containers[0].resources
- name: ModelMesh
  object: {<<: *service, metadata: {annotations: {serving.kserve.io/deploymentMode: ModelMesh}}}
  want: |
    caveat metadata.annotations[serving.kserve.io/deploymentMode]
- name: a canary overlays the predictor
  object:
    <<: *service
    spec:
      predictor: {minReplicas: 10, model: {runtime: plain, resources: {limits: {amd.com/gpu: 1}}}}
      canary: [{trafficPercent: 25, predictor: {name: next, nodeSelector: {a: b}}}]
  want: |
    10 predictor [amd.com/gpu=1 cpu=2 memory=1Gi ~runtime] spec.predictor.model.resources
    3 canary-next [a:b amd.com/gpu=1 cpu=2 memory=1Gi ~runtime] spec.canary[0].predictor.model.resources

- name: multi-node with no GPUs written
  object: {<<: *service, metadata: &multi {name: a, annotations: {serving.kserve.io/autoscalerClass: none}}, spec: {predictor: {tolerations: [{key: own}], model: {modelFormat: {name: vllm}, storageUri: "pvc://m"}, workerSpec: {}}}}
  want: |
    1 predictor [nvidia.com/gpu=1 ~own] spec.predictor.model.resources
    1 worker [nvidia.com/gpu=1] spec.predictor.workerSpec.containers[name=worker-container].resources
- name: multi-node by process, where a limit names the GPU
  object: {<<: *service, metadata: *multi, spec: {predictor: {model: {runtime: mp, storageUri: "pvc://m", resources: {limits: {amd.com/gpu: 1}}}, workerSpec: {tensorParallelSize: 4, pipelineParallelSize: 3}}}}
  want: |
    1 predictor [amd.com/gpu=4] spec.predictor.model.resources
    2 worker [nvidia.com/gpu=4] spec.predictor.workerSpec.containers[name=worker-container].resources
- name: multi-node that fits one worker's GPUs
  object: {<<: *service, metadata: *multi, spec: {predictor: {model: &ray {runtime: a-ray, storageUri: "pvc://m"}, workerSpec: &four {containers: [{resources: {requests: {nvidia.com/gpu: 4}}}]}}}}
  want: |
    1 predictor [nvidia.com/gpu=2] spec.predictor.model.resources
    0 worker [nvidia.com/gpu=4] spec.predictor.workerSpec.containers[0].resources
- name: multi-node whose head takes the rest
  object: {<<: *service, metadata: *multi, spec: {predictor: {model: *ray, workerSpec: &ten {<<: *four, tensorParallelSize: 5}}}}
  want: |
    1 predictor [nvidia.com/gpu=2] spec.predictor.model.resources
    2 worker [nvidia.com/gpu=4] spec.predictor.workerSpec.containers[0].resources
- name: multi-node whose head is too small
  object: {<<: *service, metadata: *multi, spec: {predictor: {model: {<<: *ray, resources: {requests: {nvidia.com/gpu: 1}}}, workerSpec: *ten}}}
  want: |
    1 predictor [nvidia.com/gpu=1] spec.predictor.model.resources
    2 worker [nvidia.com/gpu=4] spec.predictor.workerSpec.containers[0].resources
    refused spec.predictor.model.resources.requests[nvidia.com/gpu]
- name: multi-node with GPUs on the head alone
  object: {<<: *service, metadata: *multi, spec: {predictor: {model: {<<: *ray, resources: {requests: {nvidia.com/gpu: 3}}}, workerSpec: {tensorParallelSize: 4}}}}
  want: |
    1 predictor [nvidia.com/gpu=3] spec.predictor.model.resources
    5 worker [nvidia.com/gpu=1] spec.predictor.workerSpec.containers[name=worker-container].resources
- name: multi-node that no version takes
  object: {<<: *service, spec: {predictor: {model: {runtime: a-ray, storageUri: "hf://m", env: [{name: TENSOR_PARALLEL_SIZE}]}, workerSpec: {pipelineParallelSize: 0}}}}
  want: |
    1 predictor [cpu=100m memory=100Mi nvidia.com/gpu=1] spec.predictor.model.resources
    0 worker [cpu=100m memory=100Mi nvidia.com/gpu=1] spec.predictor.workerSpec.containers[name=worker-container].resources
    refused spec.predictor.workerSpec.pipelineParallelSize
    refused spec.predictor.model.storageUri
    refused metadata.annotations[serving.kserve.io/autoscalerClass]
    refused spec.predictor.model.env[0]
- name: a named runtime must have the format's version and the protocol
  object: {<<: *service, spec: {predictor: {model: {runtime: second-protocol, protocolVersion: v1, modelFormat: {name: triton, version: "2"}}}}}
  want: |
    1 predictor [runtime:v2] spec.predictor.model.resources
    refused spec.predictor.model.protocolVersion
    refused spec.predictor.model.modelFormat
- name: a custom container names its model in a variable
  object: {<<: *service, spec: {predictor: {containers: [{name: kserve-container, env: [{name: STORAGE_URI, value: "oci://m"}]}]}}}
  want: |
    1 predictor [cpu=1010m memory=2063Mi] spec.predictor.containers[name=kserve-container].resources
