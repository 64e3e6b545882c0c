cases:
- name: Knative serves from the container with a port
  object: &knative
    apiVersion: serving.knative.dev/v1
    kind: Service
    metadata: {name: a}
    spec:
      template:
        metadata: {annotations: {autoscaling.knative.dev/min-scale: "3", autoscaling.knative.dev/minScale: "2"}}
        spec: {containerConcurrency: 1, containers: [{image: a}, {image: b, ports: [{containerPort: 80}]}]}
  want: |
    3 main [] spec.template.spec.containers[1].resources
- name: a scale that is no number
  object: {<<: *knative, spec: {template: {metadata: {annotations: {autoscaling.knative.dev/minScale: many}}, spec: {}}}}
  want: |
    invalid spec.template.metadata.annotations[autoscaling.knative.dev/minScale]
- name: a StormService multiplies three counts
  object:
    apiVersion: orchestration.aibrix.ai/v1alpha1
    kind: StormService
    metadata: {name: a}
    spec:
      replicas: 2
      template:
        spec:
          roles:
          - {name: routing, replicas: 1, template: &cpu {spec: &cpuSpec {containers: [{name: c}]}}}
          - {name: decode, replicas: 3, podGroupSize: 4, template: &gpu {spec: &gpuSpec {containers: [{name: c, resources: &one {limits: {nvidia.com/gpu: 1}}}]}}}
  want: |
    2 routing auxiliary [] spec.template.spec.roles[name=routing].template.spec.containers[name=c].resources
    24 decode [nvidia.com/gpu=1] spec.template.spec.roles[name=decode].template.spec.containers[name=c].resources
    groups 6 [{1 4}]
- name: a fleet of Ray clusters
  object:
    apiVersion: orchestration.aibrix.ai/v1alpha1
    kind: RayClusterFleet
    metadata: {name: a}
    spec:
      replicas: 3
      template: {spec: {headGroupSpec: {template: *gpu}, workerGroupSpecs: [{groupName: w, replicas: 1, numOfHosts: 2, template: *gpu}]}}
  want: |
    3 head [nvidia.com/gpu=1] spec.template.spec.headGroupSpec.template.spec.containers[name=c].resources
    6 w [cpu=200m memory=256Mi nvidia.com/gpu=1] spec.template.spec.workerGroupSpecs[groupName=w].template.spec.containers[name=c].resources
    groups 3 [{1 2}]
- name: cliques in and out of scaling groups
  object:
    apiVersion: grove.io/v1alpha1
    kind: PodCliqueSet
    metadata: {name: a}
    spec:
      replicas: 2
      template:
        cliques:
        - {name: frontend, spec: {replicas: 0, podSpec: *cpuSpec}}
        - {name: leader, spec: {podSpec: *gpuSpec}}
        - {name: worker, spec: {replicas: 3, podSpec: *gpuSpec}}
        podCliqueScalingGroups: [{cliqueNames: [leader, worker], replicas: 2}, {cliqueNames: [worker]}]
  want: |
    2 frontend auxiliary [] spec.template.cliques[name=frontend].spec.podSpec.containers[name=c].resources
    4 leader [nvidia.com/gpu=1] spec.template.cliques[name=leader].spec.podSpec.containers[name=c].resources
    12 worker [nvidia.com/gpu=1] spec.template.cliques[name=worker].spec.podSpec.containers[name=c].resources
    groups 4 [{1 1} {2 3}]
    refused spec.template.podCliqueScalingGroups[1].cliqueNames[0]
- name: an autoscaled NIM on several nodes
  object: &nim
    apiVersion: apps.nvidia.com/v1alpha1
    kind: NIMService
    metadata: {name: a}
    spec:
      image: {repository: r}
      replicas: 9
      scale: {enabled: true, hpa: {minReplicas: 2}}
      multiNode: {parallelism: {pipeline: 3}}
      resources: *one
      nodeSelector: {a: b}
      runtimeClassName: ""
  want: |
    6 main [a:b nvidia.com/gpu=1] spec.resources
    groups 2 [{0 3}]
- name: a pipeline runs what is enabled, and a NIM without GPUs may get some
  object:
    <<: *nim
    kind: NIMPipeline
    spec: {services: [{name: "off", spec: {resources: *one}}, {name: embed, enabled: true, spec: {replicas: 2, toleration: []}}]}
  want: |
    2 embed [] spec.services[name=embed].spec.resources
    caveat spec.services[1].spec.resources
    unknown spec.services[1].spec.toleration
- name: Dynamo's amounts win over the container's
  object: &dynamo
    apiVersion: nvidia.com/v1alpha1
    kind: DynamoGraphDeployment
    metadata: {name: a}
    spec:
      services:
        Frontend: {resources: {limits: {nvidia.com/gpu: "1"}}}
        Worker:
          replicas: 3
          multinode: {}
          resources: {requests: {cpu: "8"}, limits: {gpu: "4", gpuType: amd.com/gpu, custom: {rdma/ib: "1"}}}
          extraPodSpec: {containers: [{name: logs}], mainContainer: {resources: {requests: {cpu: 1, memory: 1Gi}}}}
  want: |
    1 frontend auxiliary [] spec.services.Frontend.extraPodSpec.mainContainer.resources
    6 worker [amd.com/gpu=4 cpu=8 memory=1Gi rdma/ib=1] spec.services.Worker.extraPodSpec.mainContainer.resources
    groups 3 [{1 2}]
    refused spec.services.Frontend.resources.limits[nvidia.com/gpu]
- name: Dynamo's components need no main container
  object:
    <<: *dynamo
    apiVersion: nvidia.com/v1beta1
    spec:
      components:
      - {name: Door, type: frontend}
      - {name: decode, type: decode, multinode: {nodeCount: 4}, podTemplate: {spec: {containers: [{name: main, resources: *one}]}}}
  want: |
    1 door auxiliary [] spec.components[name=Door].podTemplate.spec.containers[name=main].resources
    4 decode [nvidia.com/gpu=1] spec.components[name=decode].podTemplate.spec.containers[name=main].resources
    groups 1 [{1 4}]
- name: KAITO creates its nodes
  object: &workspace
    apiVersion: kaito.sh/v1beta1
    kind: Workspace
    metadata: {name: a}
    resource: {count: 2, instanceType: Standard_NC24ads_A100_v4, labelSelector: {matchLabels: {a: b}}}
    inference: {template: *gpu}
  want: |
    2 main [nvidia.com/gpu=1 ~nvidia.com/gpu ~sku] inference.template.spec.containers[name=c].resources
    caveat resource.instanceType
- name: a preset on nodes that exist, as many as the status says
  object: {<<: *workspace, resource: {labelSelector: {matchLabels: {a: b}}}, inference: {preset: {name: p}}, status: {targetNodeCount: 3}}
  want: |
    3 main [nvidia.com/gpu=1 ~nvidia.com/gpu ~sku] nowhere.containers[name=main].resources
    caveat resource
- name: a set of workspaces
  object:
    apiVersion: kaito.sh/v1alpha1
    kind: InferenceSet
    metadata: {name: a}
    spec: {replicas: 2, template: {resource: {instanceType: t}, inference: {preset: {name: p}}}}
  want: |
    2 main [~nvidia.com/gpu ~sku] nowhere.containers[name=main].resources
    caveat spec.template.resource.instanceType
- name: KubeAI holds the replicas to their bounds
  object: &model {apiVersion: kubeai.org/v1, kind: Model, metadata: {name: a}, spec: {replicas: 9, maxReplicas: 4, resourceProfile: "nvidia-gpu-l4:2"}}
  want: |
    4 main [~] nowhere.containers[name=main].resources
    caveat spec.resourceProfile
- name: a resource profile without its count
  object: {<<: *model, spec: {resourceProfile: cpu}}
  want: |
    1 main [~] nowhere.containers[name=main].resources
    refused spec.resourceProfile
