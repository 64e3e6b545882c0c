given:
- apiVersion: argoproj.io/v1alpha1
  kind: WorkflowTemplate
  metadata: {name: library}
  spec:
    entrypoint: train
    arguments: {parameters: [{name: pool, value: small}]}
    nodeSelector: {pool: "{{workflow.parameters.pool}}"}
    templates:
    - {name: unused, container: {}}
    - &train
      name: train
      inputs: {parameters: [{name: gpus, default: 1}]}
      podSpecPatch: '{containers: [{name: main, resources: {limits: {nvidia.com/gpu: {{ inputs.parameters.gpus }} }}}]}'
      container: {image: "{{item}}"}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: source}
  spec:
    selector: &selector {matchLabels: {app: a}}
    template: &pod {metadata: {labels: {app: a}}, spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 2}}}]}}
cases:
- name: a Rollout
  object: &rollout {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: a}, spec: {replicas: 3, selector: *selector, template: *pod}}
  want: |
    3 main [nvidia.com/gpu=2] spec.template.spec.containers[name=c].resources
- name: a Rollout takes the pod of a Deployment
  object: {<<: *rollout, spec: {replicas: 3, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: source}}}
  want: |
    3 main [nvidia.com/gpu=2] nowhere.containers[name=c].resources
- name: a Rollout whose Deployment is missing
  object: {<<: *rollout, spec: {replicas: 3, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: gone}}}
  want: |
    3 main [~] nowhere.containers[name=main].resources
    missing Deployment default/gone at spec.workloadRef
- name: node rules come from the template, its caller or the workflow, and arguments reach the patch
  object: &workflow
    apiVersion: argoproj.io/v1alpha1
    kind: Workflow
    metadata: {name: a}
    spec:
      entrypoint: all
      arguments: {parameters: [{name: size, value: "4"}]}
      nodeSelector: {from: workflow}
      tolerations: [{key: workflow}]
      templates:
      - name: all
        nodeSelector: {from: caller}
        steps:
        - [{name: a, template: train, arguments: {parameters: [{name: gpus, value: "{{workflow.parameters.size}}"}]}}]
        - [{name: b, inline: {nodeSelector: {own: "yes"}, script: {source: x}}}, {name: again, template: all}]
      - *train
      - {name: hook, containerSet: {containers: [{name: a}, {name: b, resources: {requests: {cpu: 1}}}]}, sidecars: [{name: s, resources: {requests: {cpu: 2}}}]}
  want: |
    1 train [from:caller nvidia.com/gpu=4 ~workflow] spec.templates[name=train].container.resources
    1 hook auxiliary [cpu=3 from:workflow ~workflow] spec.templates[name=hook].containerSet.containers[name=a].resources
    1 b auxiliary [own:yes ~workflow] spec.templates[name=all].steps[1][0].inline.script.resources
    stages [[0] [1] [2]]
- name: callers that disagree leave a parameter unknown
  object:
    <<: *workflow
    spec:
      entrypoint: all
      templates:
      - {name: all, dag: {tasks: [{name: a, template: train}, {name: b, template: train, arguments: {parameters: [{name: gpus, value: 8}]}}]}}
      - *train
  want: |
    1 train [] spec.templates[name=train].container.resources
    caveat spec.templates[1].podSpecPatch
- name: expressions that only a run fills in
  object:
    <<: *workflow
    spec: {templates: [{name: a, container: {}, nodeSelector: {a: b, c: "{{item}}"}, priorityClassName: "{{item}}", podSpecPatch: "{{item}}"}]}
  want: |
    1 a [a:b] spec.templates[name=a].container.resources
    caveat spec.templates[0].podSpecPatch
    caveat spec.templates[0].nodeSelector
    caveat spec.templates[0].priorityClassName
- name: a patch that is wrong whatever the parameters
  object: {<<: *workflow, spec: {templates: [{name: a, container: {}, resources: {}, podSpecPatch: "containers: 7"}]}}
  want: |
    1 a [] spec.templates[name=a].container.resources
    refused spec.templates[0].podSpecPatch
    unknown spec.templates[0].resources
- name: a workflow is made from a template, with its own arguments
  object: {<<: *workflow, spec: {workflowTemplateRef: {name: library}, arguments: {parameters: [{name: pool, value: big}]}}}
  want: |
    1 train [nvidia.com/gpu=1 pool:big] nowhere.containers[name=main].resources
- name: steps call other objects
  object:
    <<: *workflow
    kind: CronWorkflow
    spec:
      workflowSpec:
        templates:
        - name: all
          steps:
          - - {templateRef: {name: library, template: train}, arguments: {parameters: [{name: gpus, value: "2"}]}}
            - {templateRef: {name: gone, template: t, clusterScope: true}}
  want: |
    1 gone auxiliary [~] nowhere.containers[name=main].resources
    1 train [nvidia.com/gpu=2] nowhere.containers[name=main].resources
    stages [[0] [1]]
    missing ClusterWorkflowTemplate gone at spec.workflowSpec.templates[0].steps[0][1].templateRef
- name: a template creates a Job
  object:
    <<: *workflow
    kind: WorkflowTemplate
    spec:
      templates:
      - name: job
        resource:
          action: create
          manifest: |
            apiVersion: batch/v1
            kind: Job
            metadata: {name: {{workflow.name}}}
            spec: {parallelism: 2, template: {spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 8, cpu: {{item}}}}}]}}}
  want: |
    2 job [nvidia.com/gpu=8] nowhere.containers[name=c].resources
    suspended
    caveat spec.templates[0].resource.manifest
