apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: n1, labels: {a: b}, annotations: {k3s.io/node-args: SECRET, k3s.io/node-env: SECRET}, managedFields: [{manager: SECRET}]}
  spec: {providerID: "aws:///z/i-1", podCIDR: SECRET}
  status: {allocatable: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 2}, addresses: [{type: InternalIP, address: SECRET}], nodeInfo: {machineID: SECRET}}
- apiVersion: v1
  kind: Pod
  metadata: {name: p, namespace: ml, annotations: {kubectl.kubernetes.io/last-applied-configuration: SECRET}}
  spec:
    nodeName: n1
    ephemeralContainers: [{name: e, command: [SECRET]}]
    initContainers: [{name: i, command: [SECRET], env: [{name: A, value: SECRET}]}]
    containers: [{name: c, args: [SECRET], resources: {limits: {nvidia.com/gpu: 1}}}]
  status: {phase: Running, message: SECRET, conditions: [{type: PodResizePending, message: SECRET}], containerStatuses: [{name: c, lastState: {terminated: {message: SECRET}}}]}
- apiVersion: serving.kserve.io/v1alpha1
  kind: ServingRuntime
  metadata: {name: r, namespace: ml, annotations: {kubectl.kubernetes.io/last-applied-configuration: SECRET}}
  spec:
    annotations: {vault.hashicorp.com/agent-inject-command-x: SECRET, kubectl.kubernetes.io/last-applied-configuration: SECRET}
    builtInAdapter: {env: [{name: A, value: SECRET}]}
    containers: [{name: kserve-container, image: x, workingDir: SECRET}]
    volumes: [{name: b, secret: {secretName: SECRET}}, {name: c, nfs: {server: SECRET}}]
    securityContext: {windowsOptions: {gmsaCredentialSpec: SECRET}}
    workerSpec: {containers: [{name: w, command: [SECRET]}]}
- apiVersion: serving.kserve.io/v1alpha1
  kind: LLMInferenceServiceConfig
  metadata: {name: c, namespace: ml}
  spec:
    model: {uri: "hf://SECRET", lora: {adapters: [{uri: "s3://SECRET"}]}}
    tracing: {exporterEndpoint: "https://u:SECRET@h"}
    router:
      route: {http: {spec: {rules: [{filters: [{requestHeaderModifier: {set: [{name: Authorization, value: SECRET}]}}]}]}}}
      scheduler: {config: {inline: {plugins: [{type: precise-prefix-cache-scorer, parameters: {redisAddr: "redis://u:SECRET@h", huggingFaceToken: SECRET}}]}}}
- apiVersion: trainer.kubeflow.org/v1alpha1
  kind: ClusterTrainingRuntime
  metadata: {name: t}
  spec: {template: {metadata: {annotations: {a: SECRET, alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}, spec: {replicatedJobs: [{name: node, template: {spec: {template: {metadata: {annotations: {ad.datadoghq.com/x.instances: SECRET}}, spec: {containers: [{name: node, image: x, env: [{name: A, value: SECRET}]}]}}}}}]}}}
- {apiVersion: v1, kind: Service, metadata: {name: s, namespace: ml, annotations: {a: SECRET}}, spec: {selector: {a: b}}}
- {apiVersion: hwfit.io/v1alpha1, kind: HardwareProfile, metadata: {name: h, annotations: {kubectl.kubernetes.io/last-applied-configuration: SECRET}}, spec: {}}
