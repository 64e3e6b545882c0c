given:
- &runtime
  apiVersion: trainer.kubeflow.org/v1alpha1
  kind: ClusterTrainingRuntime
  metadata: {name: torch}
  spec:
    mlPolicy: {numNodes: 2}
    template:
      spec:
        replicatedJobs:
        - {name: model-initializer, template: {spec: {template: {spec: {containers: [{name: fetch}]}}}}}
        - name: node
          dependsOn: [{name: model-initializer, status: Complete}]
          template: &trainer
            metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
            spec: &node {template: {spec: {tolerations: [{key: runtime}], containers: [{name: node, resources: {limits: {cpu: 2}}}]}}}
- <<: *runtime
  metadata: {name: mpi}
  spec:
    mlPolicy: {mpi: {runLauncherAsNode: true}}
    template: {spec: {replicatedJobs: [{name: launcher, template: *trainer}, {name: node, template: {spec: *node}}]}}
- <<: *runtime
  metadata: {name: side}
  spec:
    template:
      spec: {replicatedJobs: [{name: node, template: *trainer}, {name: side, template: {spec: {<<: *node, parallelism: 3, completions: 1}}}]}
- <<: *runtime
  metadata: {name: mpi-3}
  spec:
    mlPolicy: {numNodes: 3, mpi: {runLauncherAsNode: true}}
    template: {spec: {replicatedJobs: [{name: launcher, template: *trainer}, {name: node, template: {spec: *node}}]}}
cases:
- name: job set in stages
  object: &set
    apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata: {name: a, annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: block}}
    spec:
      replicatedJobs:
      - {name: cache, replicas: 0, template: {spec: &job {template: {spec: {containers: [{name: c}]}}}}}
      - {name: initializer, template: {spec: *job}}
      - name: train
        replicas: 2
        dependsOn: [{name: initializer, status: Complete}, {name: cache, status: Ready}]
        template: {metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}, spec: {<<: *job, parallelism: 4, completions: 3}}
  want: |
    0 cache [] spec.replicatedJobs[name=cache].template.spec.template.spec.containers[name=c].resources
    1 initializer auxiliary [] spec.replicatedJobs[name=initializer].template.spec.template.spec.containers[name=c].resources
    6 train [] spec.replicatedJobs[name=train].template.spec.template.spec.containers[name=c].resources
    groups 1 [{1 1}] block
    groups 2 [{2 3}] rack
    stages [[0 1] [0 2]]
- name: job set placed by selector
  object:
    <<: *set
    metadata: {name: a, annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: block, alpha.jobset.sigs.k8s.io/node-selector: "true"}}
    spec: {suspend: true, replicatedJobs: [{name: w, dependsOn: [{name: w}], template: {spec: *job}}]}
  want: |
    1 w [alpha.jobset.sigs.k8s.io/namespaced-job:default_a-w-0 ~alpha.jobset.sigs.k8s.io/no-schedule] spec.replicatedJobs[name=w].template.spec.template.spec.containers[name=c].resources
    suspended
    refused spec.replicatedJobs[0].dependsOn[0].name
- name: the Jobs of a set are Indexed, and so need completions
  object:
    <<: *set
    metadata: {name: a}
    spec:
      replicatedJobs:
      - {name: w, template: {spec: &two {<<: *job, parallelism: 2}}}
      - {name: loose, template: {spec: {<<: *two, completionMode: NonIndexed}}}
      - {name: idle, replicas: 0, dependsOn: [{name: idle, status: Complete}], template: {spec: *two}}
  want: |
    2 w [] spec.replicatedJobs[name=w].template.spec.template.spec.containers[name=c].resources
    2 loose [] spec.replicatedJobs[name=loose].template.spec.template.spec.containers[name=c].resources
    0 idle [] spec.replicatedJobs[name=idle].template.spec.template.spec.containers[name=c].resources
    refused spec.replicatedJobs[0].template.spec.completions
- name: so does a plain Job
  object: {apiVersion: batch/v1, kind: Job, spec: {<<: *two, completionMode: Indexed}}
  want: |
    2 main [] spec.template.spec.containers[name=c].resources
    refused spec.completions
- name: PyTorchJob with keys in any case
  object:
    apiVersion: kubeflow.org/v1
    kind: PyTorchJob
    spec:
      nprocPerNode: "8"
      pytorchReplicaSpecs:
        WORKER: {replicas: 3, template: &torch {spec: {containers: [{name: logs}, {name: pytorch}]}}}
        master: {template: *torch}
  want: |
    1 master [] spec.pytorchReplicaSpecs.master.template.spec.containers[name=pytorch].resources
    3 worker [cpu=50m memory=10Mi] spec.pytorchReplicaSpecs.WORKER.template.spec.containers[name=pytorch].resources
- name: stopped notebook
  object:
    apiVersion: kubeflow.org/v1beta1
    kind: Notebook
    metadata: {name: lab, annotations: {kubeflow-resource-stopped: ""}}
    spec: {template: {spec: {containers: [{name: login}, {name: lab}]}}}
  want: |
    1 main [] spec.template.spec.containers[name=lab].resources
    suspended
- name: TrainJob with patches
  object: &train
    apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainJob
    metadata: {name: a}
    spec:
      runtimeRef: {name: torch}
      trainer: &gpus {resourcesPerNode: {limits: {nvidia.com/gpu: 8}}}
      runtimePatches:
      - manager: team
        trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: {template: {spec: {tolerations: [{key: own}]}}}}}]}}}
  want: |
    1 model-initializer auxiliary [] spec.runtimePatches[manager=hwfit.io/profile].trainingRuntimeSpec.template.spec.replicatedJobs[name=model-initializer].template.spec.template.spec.containers[name=fetch].resources
    2 node [cpu=2 nvidia.com/gpu=8 ~own] spec.trainer.resourcesPerNode
    stages [[0] [1]]
- name: TrainJob whose launcher is a node, with older overrides
  object:
    <<: *train
    spec:
      runtimeRef: {name: mpi}
      trainer: {<<: *gpus, numNodes: 4}
      podTemplateOverrides: [{targetJobs: [{name: node}], spec: {nodeSelector: {a: b}}}]
  want: |
    1 launcher [cpu=2 nvidia.com/gpu=8 ~runtime] spec.trainer.resourcesPerNode
    3 node [a:b cpu=2 nvidia.com/gpu=8 ~runtime] spec.trainer.resourcesPerNode
- name: TrainJob does not fall back to the cluster's runtime
  object:
    <<: *train
    spec:
      runtimeRef: {name: torch, kind: TrainingRuntime}
      trainer: {<<: *gpus, numNodes: 4}
      podSpecOverrides: [{targetJobs: [{name: node}], nodeSelector: {a: b}}]
  want: |
    4 node [a:b nvidia.com/gpu=8] spec.trainer.resourcesPerNode
    missing TrainingRuntime default/torch at spec.runtimeRef
- name: TrainJob that overrides what it may not
  object:
    <<: *train
    spec:
      runtimeRef: {name: mpi}
      podTemplateOverrides: [{targetJobs: [{name: node}, {name: worker}], spec: {priorityClassName: p, initContainers: [{name: x}]}}]
  want: |
    1 launcher [cpu=2 ~runtime] spec.trainer.resourcesPerNode
    1 node [cpu=2 ~runtime] spec.trainer.resourcesPerNode
    refused spec.podTemplateOverrides[0].spec.priorityClassName
    refused spec.podTemplateOverrides[0].spec.initContainers[0].name
    refused spec.podTemplateOverrides[0].targetJobs[1].name
- name: Trainer gives every Job as many completions as pods
  object: {<<: *train, spec: {runtimeRef: {name: side}, podSpecOverrides: [{targetJobs: [{name: node}]}]}}
  want: |
    1 node [cpu=2 ~runtime] spec.trainer.resourcesPerNode
    3 side auxiliary [cpu=2 ~runtime] spec.podSpecOverrides[targetJobs=[map[name:side]]].containers[name=node].resources
- name: the numNodes of an MPI runtime goes to its launcher
  object: {<<: *train, spec: {runtimeRef: {name: mpi-3}}}
  want: |
    3 launcher [cpu=2 ~runtime] spec.trainer.resourcesPerNode
    1 node [cpu=2 ~runtime] spec.trainer.resourcesPerNode
