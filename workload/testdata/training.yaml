cases:
- name: a parameter server is auxiliary
  object: &tf
    apiVersion: kubeflow.org/v1
    kind: TFJob
    metadata: {name: a}
    spec:
      runPolicy: {suspend: true}
      tfReplicaSpecs:
        PS: {replicas: 2, template: &cpu {spec: {containers: [{name: tensorflow}]}}}
        Worker: {replicas: 4, template: &gpu {spec: {containers: [{name: tensorflow, resources: {limits: {nvidia.com/gpu: 1}}}]}}}
        Evaluator: null
  want: |
    2 ps auxiliary [] spec.tfReplicaSpecs.PS.template.spec.containers[name=tensorflow].resources
    4 worker [nvidia.com/gpu=1] spec.tfReplicaSpecs.Worker.template.spec.containers[name=tensorflow].resources
    suspended
- name: a chief and a master, and a selector outside the template
  object: {<<: *tf, spec: {tfReplicaSpecs: {Chief: {template: *cpu, nodeSelector: {a: b}}, Master: {template: *cpu}}}}
  want: |
    1 chief [] spec.tfReplicaSpecs.Chief.template.spec.containers[name=tensorflow].resources
    1 master [] spec.tfReplicaSpecs.Master.template.spec.containers[name=tensorflow].resources
    refused spec.tfReplicaSpecs.Master
    unknown spec.tfReplicaSpecs.Chief.nodeSelector
- name: XGBoost needs its master and its container
  object: {<<: *tf, kind: XGBoostJob, spec: {xgbReplicaSpecs: {Worker: {template: *cpu}}}}
  want: |
    1 worker [] spec.xgbReplicaSpecs.Worker.template.spec.containers[name=tensorflow].resources
    refused spec.xgbReplicaSpecs.Worker.template.spec.containers
    refused spec.xgbReplicaSpecs.Master
- name: JAX has only workers
  object: {<<: *tf, kind: JAXJob, spec: {jaxReplicaSpecs: {Master: {template: {spec: {containers: [{name: jax}]}}}}}}
  want: |
    1 master [] spec.jaxReplicaSpecs.Master.template.spec.containers[name=jax].resources
    refused spec.jaxReplicaSpecs.Master
- name: the launcher of v1 fetches kubectl
  object: {<<: *tf, kind: MPIJob, spec: {mpiReplicaSpecs: &noCount {Launcher: {template: *cpu}, Worker: {template: *gpu}}}}
  want: |
    1 launcher auxiliary [cpu=100m ephemeral-storage=5Gi memory=512Mi] spec.mpiReplicaSpecs.Launcher.template.spec.containers[name=tensorflow].resources
    0 worker [nvidia.com/gpu=1] spec.mpiReplicaSpecs.Worker.template.spec.containers[name=tensorflow].resources
- name: v2beta1 refuses workers without a count
  object: {<<: *tf, apiVersion: kubeflow.org/v2beta1, kind: MPIJob, spec: {runLauncherAsWorker: true, mpiReplicaSpecs: *noCount}}
  want: |
    1 launcher [] spec.mpiReplicaSpecs.Launcher.template.spec.containers[name=tensorflow].resources
    0 worker [nvidia.com/gpu=1] spec.mpiReplicaSpecs.Worker.template.spec.containers[name=tensorflow].resources
    refused spec.mpiReplicaSpecs.Worker.replicas
- name: Volcano's gang is above its tasks
  object:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: a}
    spec: {minAvailable: 4, tasks: [{name: ps, template: *cpu}, {name: worker, replicas: 3, template: *gpu}]}
  want: |
    0 ps auxiliary [] spec.tasks[name=ps].template.spec.containers[name=tensorflow].resources
    3 worker [nvidia.com/gpu=1] spec.tasks[name=worker].template.spec.containers[name=tensorflow].resources
    refused spec.minAvailable
- name: the Jobs that KEDA keeps running
  object:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledJob
    metadata: {name: a}
    spec: {minReplicaCount: 5, maxReplicaCount: 3, jobTargetRef: {parallelism: 4, completions: 2, template: *gpu}}
  want: |
    6 main [nvidia.com/gpu=1] spec.jobTargetRef.template.spec.containers[name=tensorflow].resources
- name: an AppWrapper holds known, described and other kinds
  object: &wrapper
    apiVersion: workload.codeflare.dev/v1beta2
    kind: AppWrapper
    metadata: {name: a}
    spec:
      components:
      - template: {apiVersion: v1, kind: Service, metadata: {name: s}}
      - template: {apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {parallelism: 2, template: *gpu}}
      - template:
          apiVersion: leaderworkerset.x-k8s.io/v1
          kind: LeaderWorkerSet
          metadata: {name: l}
          spec: {leaderWorkerTemplate: {size: 3, workerTemplate: *gpu}}
      - podSets: [{path: "template.spec.roles[0].pod", replicas: 4}]
        template: &fleet {apiVersion: example.com/v1, kind: Fleet, metadata: {name: f}, spec: {roles: [{pod: *gpu}]}}
      - template: *fleet
  want: |
    2 j [nvidia.com/gpu=1] spec.components[1].template.spec.template.spec.containers[name=tensorflow].resources
    3 l-worker [nvidia.com/gpu=1] spec.components[2].template.spec.leaderWorkerTemplate.workerTemplate.spec.containers[name=tensorflow].resources
    4 f [nvidia.com/gpu=1] spec.components[3].template.spec.roles[0].pod.spec.containers[name=tensorflow].resources
    groups 1 [{1 3}]
    caveat spec.components[4]
- name: the faults of a wrapped object have the wrapper's paths
  object:
    <<: *wrapper
    spec:
      components:
      - template: {apiVersion: apps/v1, kind: Deployment, spec: {replica: 2, template: *cpu}}
      - template: {apiVersion: workload.codeflare.dev/v1beta2, kind: AppWrapper}
  want: |
    1 main [] spec.components[0].template.spec.template.spec.containers[name=tensorflow].resources
    refused spec.components[0].template.spec.selector
    refused spec.components[1].template
    unknown spec.components[0].template.spec.replica
