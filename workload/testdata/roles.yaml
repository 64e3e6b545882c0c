cases:
- name: a ModelServing's roles, with and without workers
  object: &serving
    apiVersion: workload.serving.volcano.sh/v1alpha1
    kind: ModelServing
    metadata: {name: a}
    spec:
      replicas: 2
      template:
        roles:
        - {name: proxy, workerReplicas: 0, entryTemplate: &cpu {spec: {containers: [{name: c}]}}}
        - name: decode
          replicas: 3
          workerReplicas: 4
          entryTemplate: &gpu {spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}
          workerTemplate: *gpu
  want: |
    2 proxy auxiliary [] spec.template.roles[name=proxy].entryTemplate.spec.containers[name=c].resources
    6 decode [nvidia.com/gpu=1] spec.template.roles[name=decode].entryTemplate.spec.containers[name=c].resources
    24 decode-worker [nvidia.com/gpu=1] spec.template.roles[name=decode].workerTemplate.spec.containers[name=c].resources
    groups 6 [{1 1} {2 4}]
- name: workers need a template
  object: {<<: *serving, spec: {template: {roles: [{name: r, workerReplicas: 1, entryTemplate: *cpu}]}}}
  want: |
    1 r [] spec.template.roles[name=r].entryTemplate.spec.containers[name=c].resources
    refused spec.template.roles[0].workerTemplate
- name: a ModelBooster's server spans nodes, and other workers are not run
  object: &booster
    apiVersion: workload.serving.volcano.sh/v1alpha1
    kind: ModelBooster
    metadata: {name: a}
    spec:
      backend:
        type: vLLM
        replicas: 2
        workers:
        - {type: server, replicas: 3, pods: 4, resources: &two {limits: {nvidia.com/gpu: 2}}}
        - {type: decode, replicas: 1}
  want: |
    24 server [nvidia.com/gpu=2] spec.backend.workers[type=server].resources
    groups 6 [{0 4}]
- name: a disaggregated ModelBooster has one pod for each replica
  object:
    <<: *booster
    spec:
      backend:
        type: vLLMDisaggregated
        replicas: 2
        workers: [{type: decode, replicas: 3, pods: 4, resources: *two}, {type: prefill}]
  want: |
    0 prefill [] spec.backend.workers[type=prefill].resources
    6 decode [nvidia.com/gpu=2] spec.backend.workers[type=decode].resources
- name: a ModelBooster needs the workers of its backend
  object: {<<: *booster, spec: {backend: {type: vLLM, replicas: 1, workers: [{type: decode}]}}}
  want: |
    refused spec.backend.workers
- name: the patterns of a RoleBasedGroup
  object: &group
    apiVersion: workloads.x-k8s.io/v1alpha2
    kind: RoleBasedGroup
    metadata: {name: a}
    spec:
      roleTemplates: &templates [{name: base, template: *gpu}]
      roles:
      - {name: router, standalonePattern: {template: *cpu}}
      - name: prefill
        replicas: 2
        leaderWorkerPattern: {size: 3, templateRef: {name: base, patch: &pool {spec: {nodeSelector: {pool: a}}}}}
      - name: decode
        leaderWorkerPattern:
          size: 4
          template: *gpu
          workerTemplatePatch: &more {spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 8}}}]}}
      - {name: own, replicas: 2, customComponentsPattern: {components: [{name: x, size: 5, template: *gpu}]}}
  want: |
    1 router auxiliary [] spec.roles[name=router].standalonePattern.template.spec.containers[name=c].resources
    6 prefill [nvidia.com/gpu=1 pool:a] spec.roles[name=prefill].leaderWorkerPattern.templateRef.patch.spec.containers[name=c].resources
    1 decode-leader [nvidia.com/gpu=1] spec.roles[name=decode].leaderWorkerPattern.leaderTemplatePatch.spec.containers[name=c].resources
    3 decode-worker [nvidia.com/gpu=8] spec.roles[name=decode].leaderWorkerPattern.workerTemplatePatch.spec.containers[name=c].resources
    10 own-x [nvidia.com/gpu=1] spec.roles[name=own].customComponentsPattern.components[name=x].template.spec.containers[name=c].resources
    groups 2 [{1 3}]
    groups 1 [{2 1} {3 3}]
    groups 2 [{4 5}]
- name: the roles of v1alpha1
  object:
    <<: *group
    apiVersion: workloads.x-k8s.io/v1alpha1
    spec:
      roleTemplates: *templates
      roles:
      - {name: one, templateRef: {name: base}, templatePatch: *pool}
      - {name: two, template: *gpu, leaderWorkerSet: {size: 2, patchLeaderTemplate: *more}}
      - {name: lost, templateRef: {name: none}, templatePatch: *cpu}
  want: |
    1 one [nvidia.com/gpu=1 pool:a] spec.roles[name=one].templatePatch.spec.containers[name=c].resources
    1 two-leader [nvidia.com/gpu=8] spec.roles[name=two].leaderWorkerSet.patchLeaderTemplate.spec.containers[name=c].resources
    1 two-worker [nvidia.com/gpu=1] spec.roles[name=two].leaderWorkerSet.patchWorkerTemplate.spec.containers[name=c].resources
    1 lost [] spec.roles[name=lost].templatePatch.spec.containers[name=c].resources
    groups 1 [{1 1} {2 1}]
    refused spec.roles[2].templateRef.name
- name: a HyperPod job
  object:
    apiVersion: sagemaker.amazonaws.com/v1
    kind: HyperPodPyTorchJob
    spec: {replicaSpecs: [{name: pods, replicas: 4, template: *gpu}]}
  want: |
    4 pods [nvidia.com/gpu=1] spec.replicaSpecs[name=pods].template.spec.containers[name=c].resources
