given:
- apiVersion: &v odin.moreh.io/v1alpha1
  kind: RuntimeBase
  metadata: {name: vllm}
  spec:
    template: &base
      spec:
        tolerations: [{key: base}]
        containers: [{name: proxy}, {name: main, resources: {limits: {cpu: 4, amd.com/gpu: 1}}}]
- {apiVersion: *v, kind: RuntimeBase, metadata: {name: vllm-dp}, spec: {workerTemplate: *base}}
- apiVersion: *v
  kind: InferenceServiceTemplate
  metadata: {name: wide, namespace: mif}
  spec:
    runtimeBaseRef: {name: vllm-dp}
    replicas: 9
    parallelism: {data: 16, dataLocal: 8}
    workerTemplate: {spec: {containers: [{name: main, resources: {limits: {amd.com/gpu: 8}}}]}}
- {apiVersion: *v, kind: ClusterInferenceServiceTemplate, metadata: {name: pool}, spec: {template: {spec: {nodeSelector: {pool: shared}}}}}
- {apiVersion: *v, kind: InferenceServiceTemplate, metadata: {name: pool, namespace: default}, spec: {template: {spec: {nodeSelector: {pool: own}}}}}
cases:
- name: template alone is a deployment
  object: &service
    apiVersion: *v
    kind: InferenceService
    metadata: {name: a}
    spec: {replicas: 2, parallelism: {tensor: 4}, template: &own {spec: {containers: [{name: main, resources: {limits: {amd.com/gpu: 4}}}]}}}
  want: |
    2 main [amd.com/gpu=4] spec.template.spec.containers[name=main].resources
- name: maps merge by key and the cluster's template comes first
  object: {<<: *service, spec: {runtimeBaseRef: {name: vllm}, templateRefs: [{name: pool}], template: *own}}
  want: |
    1 main [amd.com/gpu=4 cpu=4 pool:shared ~base] spec.template.spec.containers[name=main].resources
- name: tolerations are replaced whole
  object:
    <<: *service
    spec:
      runtimeBaseRef: {name: vllm}
      templateRefs: [{name: pool, kind: InferenceServiceTemplate}]
      template: {spec: {tolerations: [{key: own}]}}
  want: |
    1 main [amd.com/gpu=1 cpu=4 pool:own ~own] spec.template.spec.containers[name=main].resources
- name: nulls, empty lists and directives hide nothing
  object: {<<: *service, spec: {runtimeBaseRef: {name: vllm}, template: {spec: {tolerations: [], containers: [{name: main, resources: null, $patch: delete}]}}}}
  want: |
    1 main [amd.com/gpu=1 cpu=4 ~base] spec.template.spec.containers[name=main].resources
    unknown spec.template.spec.containers[0].$patch
- name: a template brings the base and the parallelism but no replicas
  object: {<<: *service, spec: {templateRefs: [{name: wide}]}}
  want: |
    2 worker [amd.com/gpu=8 cpu=4 ~base] spec.workerTemplate.spec.containers[name=main].resources
    groups 1 [{0 2}]
- name: dataLocal defaults to data
  object: {<<: *service, spec: {replicas: 3, parallelism: {data: 8}, workerTemplate: *own}}
  want: |
    3 worker [amd.com/gpu=4] spec.workerTemplate.spec.containers[name=main].resources
    groups 3 [{0 1}]
- name: leader and pipeline workers
  object: {<<: *service, spec: {replicas: 2, parallelism: {pipeline: 3}, template: *own, workerTemplate: *own}}
  want: |
    2 leader [amd.com/gpu=4] spec.template.spec.containers[name=main].resources
    4 worker [amd.com/gpu=4] spec.workerTemplate.spec.containers[name=main].resources
    groups 2 [{0 1} {1 2}]
- name: workers without parallelism
  object: {<<: *service, spec: {workerTemplate: *own}}
  want: |
    1 worker [amd.com/gpu=4] spec.workerTemplate.spec.containers[name=main].resources
    groups 1 [{0 1}]
    refused spec.parallelism
- name: a leader and workers without parallelism
  object: {<<: *service, spec: {replicas: 3, template: *own, workerTemplate: *own}}
  want: |
    3 leader [amd.com/gpu=4] spec.template.spec.containers[name=main].resources
    3 worker [amd.com/gpu=4] spec.workerTemplate.spec.containers[name=main].resources
    groups 3 [{0 1} {1 1}]
    refused spec.parallelism
- name: two bases and two kinds of parallelism
  object: {<<: *service, spec: {runtimeBaseRef: {name: vllm-dp}, templateRefs: [{name: wide}], parallelism: {pipeline: 2}}}
  want: |
    2 worker [amd.com/gpu=8 cpu=4 ~base] spec.workerTemplate.spec.containers[name=main].resources
    groups 1 [{0 2}]
    refused spec.templateRefs[0]
    refused spec.parallelism
- name: missing references
  object: {<<: *service, spec: {runtimeBaseRef: {name: gone-pp}, templateRefs: [{name: lost}]}}
  want: |
    1 worker [] spec.workerTemplate.spec.containers[name=main].resources
    groups 1 [{0 1}]
    missing InferenceServiceTemplate default/lost at spec.templateRefs[0]
    missing RuntimeBase gone-pp at spec.runtimeBaseRef
- name: an expression in a selector
  object: {<<: *service, spec: {runtimeBaseRef: {name: vllm}, template: {spec: {nodeSelector: {a: b, team: "{{ .Namespace }}"}}}}}
  want: |
    1 main [a:b amd.com/gpu=1 cpu=4 ~base] spec.template.spec.containers[name=main].resources
    caveat spec.template.spec.nodeSelector
- name: a container without a name cannot be merged
  object: {<<: *service, spec: {runtimeBaseRef: {name: vllm}, template: {spec: {containers: [{image: x}]}}}}
  want: |
    invalid spec.template
- name: no template anywhere
  object: {<<: *service, spec: {replicas: 1}}
  want: |
    1 main [] spec.template.spec.containers[name=main].resources
    refused spec.template.spec.containers
