# The stock kinds that a declaration can describe, in the form of a config file's "kinds".
# docs/workloads.md explains the fields. What takes code is in the refinements of stock.go.

- group: kubeflow.org
  kind: PyTorchJob
  finite: true
  whole: true
  suspend: spec.runPolicy.suspend
  pods:
  - template: spec.pytorchReplicaSpecs.*.template
    count: spec.pytorchReplicaSpecs.*.replicas
    main: pytorch
    labels:
      training.kubeflow.org/job-name: $(name)
      training.kubeflow.org/operator-name: pytorchjob-controller
      training.kubeflow.org/replica-type: $(set)
    varying: [training.kubeflow.org/replica-index]

- group: kubeflow.org
  kind: TFJob
  finite: true
  whole: true
  suspend: spec.runPolicy.suspend
  pods:
  - template: spec.tfReplicaSpecs.*.template
    count: spec.tfReplicaSpecs.*.replicas
    main: tensorflow
    helpers: [ps]
    labels:
      training.kubeflow.org/job-name: $(name)
      training.kubeflow.org/operator-name: tfjob-controller
      training.kubeflow.org/replica-type: $(set)
    varying: [training.kubeflow.org/replica-index]

- group: kubeflow.org
  kind: XGBoostJob
  finite: true
  whole: true
  suspend: spec.runPolicy.suspend
  pods:
  - template: spec.xgbReplicaSpecs.*.template
    count: spec.xgbReplicaSpecs.*.replicas
    main: xgboost
    labels:
      training.kubeflow.org/job-name: $(name)
      training.kubeflow.org/operator-name: xgboostjob-controller
      training.kubeflow.org/replica-type: $(set)
    varying: [training.kubeflow.org/replica-index]

- group: kubeflow.org
  kind: JAXJob
  finite: true
  whole: true
  suspend: spec.runPolicy.suspend
  pods:
  - template: spec.jaxReplicaSpecs.*.template
    count: spec.jaxReplicaSpecs.*.replicas
    main: jax
    labels:
      training.kubeflow.org/job-name: $(name)
      training.kubeflow.org/operator-name: jaxjob-controller
      training.kubeflow.org/replica-type: $(set)
    varying: [training.kubeflow.org/replica-index]

- group: kubeflow.org
  kind: PaddleJob
  finite: true
  whole: true
  suspend: spec.runPolicy.suspend
  pods:
  - template: spec.paddleReplicaSpecs.*.template
    count: spec.paddleReplicaSpecs.*.replicas
    main: paddle
    labels:
      training.kubeflow.org/job-name: $(name)
      training.kubeflow.org/operator-name: paddlejob-controller
      training.kubeflow.org/replica-type: $(set)
    varying: [training.kubeflow.org/replica-index]

- group: kubeflow.org
  kind: MPIJob
  finite: true
  whole: true
  suspend: spec.runPolicy.suspend
  pods:
  - name: launcher
    template: spec.mpiReplicaSpecs.Launcher.template
    count: spec.mpiReplicaSpecs.Launcher.replicas
    helpers: [launcher]
  - name: worker
    template: spec.mpiReplicaSpecs.Worker.template
    factors:
    - {paths: [spec.mpiReplicaSpecs.Worker.replicas], default: 0}
    varying: [training.kubeflow.org/replica-index]

- group: sagemaker.amazonaws.com
  kind: HyperPodPyTorchJob
  finite: true
  whole: true
  pods:
  - template: spec.replicaSpecs[].template
    count: spec.replicaSpecs[].replicas
    labels:
      HPJob: $(name)

- group: batch.volcano.sh
  kind: Job
  finite: true
  whole: true
  pods:
  - template: spec.tasks[].template
    factors:
    - {paths: ["spec.tasks[].replicas"], default: 0}
    helpers: [ps, launcher, mpimaster]
    labels:
      volcano.sh/job-name: $(name)
      volcano.sh/task-spec: $(set)
    varying: [volcano.sh/task-index]

- group: serving.knative.dev
  kind: Service
  pods:
  - &revision
    spec: spec.template.spec
    metadata: spec.template.metadata
    factors:
    - paths:
      - spec.template.metadata.annotations[autoscaling.knative.dev/min-scale]
      - spec.template.metadata.annotations[autoscaling.knative.dev/minScale]
      least: 1 # the first request starts a pod
    labels:
      serving.knative.dev/configuration: $(name)
    varying: [serving.knative.dev/revision]

- group: serving.knative.dev
  kind: Configuration
  pods: [*revision]

- group: orchestration.aibrix.ai
  kind: StormService
  pods:
  - template: spec.template.spec.roles[].template
    factors:
    - {paths: [spec.replicas], default: 0}
    - {paths: ["spec.template.spec.roles[].replicas"], default: 0}
    - {paths: ["spec.template.spec.roles[].podGroupSize"], least: 1, whole: true}
    helpers: [router, routing, proxy, gateway, frontend, planner, scheduler]
    labels:
      storm-service-name: $(name)
      role-name: $(set)
    varying: [roleset-name]

- group: apps.nvidia.com
  kind: NIMService
  pods:
  - fields: spec
    resources: spec.resources
    metadata: spec

- group: apps.nvidia.com
  kind: NIMPipeline
  pods:
  - when: spec.services[].enabled
    fields: spec.services[].spec
    resources: spec.services[].spec.resources
    metadata: spec.services[].spec
