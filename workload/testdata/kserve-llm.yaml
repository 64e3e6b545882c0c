given:
- &config
  apiVersion: serving.kserve.io/v1alpha2
  kind: LLMInferenceServiceConfig
  metadata: {name: split, namespace: kserve}
  spec:
    replicas: 2
    router: {scheduler: {}}
    template: &gpu {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}
    prefill: {template: *gpu}
- {<<: *config, metadata: {name: big}, spec: {template: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 8}}}]}}}
- {<<: *config, metadata: {name: kserve-config-llm-template, namespace: tuned}, spec: {template: {nodeSelector: {from: preset}}}}
cases:
- name: no template at all
  object: &service {apiVersion: serving.kserve.io/v1alpha1, kind: LLMInferenceService, metadata: {name: a}, spec: {parallelism: {pipeline: 4}}}
  want: |
    1 main [] spec.template.containers[name=main].resources
- name: a preset that was supplied
  object: {<<: *service, metadata: {name: a, namespace: tuned}, spec: {scaling: {minReplicas: 3}, template: *gpu}}
  want: |
    3 main [from:preset nvidia.com/gpu=1] spec.template.containers[name=main].resources
- name: configs add pods, and later ones win
  object: {<<: *service, spec: {baseRefs: [{name: split}, {name: big}], prefill: {replicas: 3}}}
  want: |
    2 main [nvidia.com/gpu=8] spec.template.containers[name=main].resources
    3 prefill [nvidia.com/gpu=1] spec.prefill.template.containers[name=main].resources
    1 scheduler auxiliary [cpu=1 memory=2Gi] spec.router.scheduler.template.containers[name=main].resources
- name: a missing config
  object: {<<: *service, spec: {baseRefs: [{name: gone}], worker: *gpu}}
  want: |
    1 worker [nvidia.com/gpu=1] spec.worker.containers[name=main].resources
    groups 1 [{0 1}]
    missing LLMInferenceServiceConfig default/gone at spec.baseRefs[0]
- name: the data-parallel leader lacks the worker's resources
  object:
    <<: *service
    metadata: {name: a, annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: rack}}
    spec: {replicas: 2, parallelism: {data: 32, dataLocal: 8}, worker: *gpu}
  want: |
    2 leader [] spec.template.containers[name=main].resources
    6 worker [nvidia.com/gpu=1] spec.worker.containers[name=main].resources
    groups 2 [{0 1} {1 3}] rack
- name: pipeline prefill without a leader template
  object: {<<: *service, spec: {replicas: 5, template: *gpu, prefill: {parallelism: {pipeline: 3}, worker: *gpu}}}
  want: |
    5 main [nvidia.com/gpu=1] spec.template.containers[name=main].resources
    3 prefill-worker [nvidia.com/gpu=1] spec.prefill.worker.containers[name=main].resources
    groups 1 [{1 3}]
    missing LLMInferenceServiceConfig default/kserve-config-llm-prefill-worker-pipeline-parallel at spec.prefill.parallelism.pipeline
- name: a worker without parallelism
  object: {<<: *service, spec: {parallelism: {tensor: 2}, worker: *gpu}}
  want: |
    1 worker [nvidia.com/gpu=1] spec.worker.containers[name=main].resources
    groups 1 [{0 1}]
    refused spec.parallelism
- name: a plugin brings the tokenizer
  object: {<<: *service, spec: {router: {scheduler: {replicas: 2, config: {inline: {plugins: [{type: token-producer}]}}}}}}
  want: |
    1 main [] spec.template.containers[name=main].resources
    2 scheduler auxiliary [cpu=1 memory=2Gi] spec.router.scheduler.template.containers[name=main].resources
    1 tokenizer auxiliary [cpu=1 memory=4Gi] spec.router.scheduler.tokenizer.template.containers[name=main].resources
- name: an existing pool, and resource claims
  object:
    <<: *service
    metadata: {name: a, annotations: {serving.kserve.io/exp-dra-device-class: gpu}}
    spec: {router: {scheduler: {pool: {ref: {name: p}}}}}
  want: |
    1 main [] spec.template.containers[name=main].resources
- name: the caches on disk add up, and a plugin brings the latency predictor
  object:
    <<: *service
    spec:
      kvCacheOffloading: {secondary: [&disk {fileSystem: {emptyDir: {size: 2Gi}}}, *disk, {fileSystem: {pvc: {ref: {name: c}}}}]}
      router: {scheduler: {config: {inline: {plugins: [{type: predicted-latency-producer}]}}}}
  want: |
    1 main [ephemeral-storage=4Gi] spec.template.containers[name=main].resources
    1 scheduler auxiliary [cpu=11 memory=10Gi] spec.router.scheduler.template.containers[name=main].resources
- name: parallelism is checked without a worker
  object: {<<: *service, spec: {parallelism: {data: 2, dataLocal: 0, pipeline: 2}}}
  want: |
    1 main [] spec.template.containers[name=main].resources
    refused spec.parallelism.dataLocal
    refused spec.parallelism
