# hwfit snapshot, format 2
---
apiVersion: hwfit.io/v1alpha1
kind: Snapshot
metadata:
  name: contents
spec:
  format: 2
  supplied:
  - ClusterServingRuntime
  - HardwareProfile
  - LLMInferenceServiceConfig
  - LimitRange
  - Namespace
  - Node
  - PersistentVolume
  - Pod
  - PriorityClass
  - ResourceQuota
  - RuntimeClass
  - StatefulSet
---
apiVersion: serving.kserve.io/v1alpha1
kind: ClusterServingRuntime
metadata:
  creationTimestamp: "2026-03-01T08:00:00Z"
  name: vllm
spec:
  containers:
  - image: registry.example.com/server:1
    name: kserve-container
    resources:
      limits:
        nvidia.com/gpu: "1"
  nodeSelector:
    env: prod
  supportedModelFormats:
  - autoSelect: true
    name: huggingface
  volumes:
  - csi:
      driver: s3.example.com
    name: cache
---
apiVersion: infrastructure.opendatahub.io/v1
kind: HardwareProfile
metadata:
  annotations:
    opendatahub.io/disabled: "true"
  name: small
  namespace: opendatahub
spec:
  identifiers:
  - defaultCount: 2
    displayName: CPU
    identifier: cpu
    minCount: 1
---
apiVersion: serving.kserve.io/v1alpha1
kind: LLMInferenceServiceConfig
metadata:
  name: model
  namespace: ml
spec:
  model:
    uri: https://redacted
---
apiVersion: v1
kind: LimitRange
metadata:
  name: defaults
  namespace: ml
spec:
  limits:
  - default:
      cpu: "1"
    type: Container
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    openshift.io/node-selector: ""
  labels:
    env: prod
  name: ml
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    hwfit.io/count: "2"
  name: burst
status:
  allocatable:
    amd.com/gpu: "8"
    cpu: "96"
    memory: 1Ti
    pods: "110"
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    hami.io/node-nvidia-register: GPU-0,10,81920,100,NVIDIA-H100-80GB-HBM3,0,true
  labels:
    kubernetes.io/hostname: gpu-a
    node-role.kubernetes.io/worker: ""
    nvidia.com/gpu.present: "true"
  name: gpu-a
spec:
  taints:
  - effect: NoSchedule
    key: nvidia.com/gpu
    value: present
status:
  allocatable:
    cpu: 63500m
    memory: 500Gi
    nvidia.com/gpu: "8"
    pods: "250"
  images:
  - names:
    - registry.example.com/server:1
    sizeBytes: 9000000000
  nodeInfo:
    kubeletVersion: v1.37.2
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: pv-1
spec:
  csi:
    driver: disk.example.com
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    app: plugin
    controller-revision-hash: 5c9d
    pod-template-generation: "3"
  name: plugin-x7k2p
  namespace: kube-system
  ownerReferences:
  - apiVersion: apps/v1
    controller: true
    kind: DaemonSet
    name: plugin
    uid: 0b6e1d0c-0000-4000-8000-000000000002
spec:
  containers:
  - name: main
    resources:
      requests:
        cpu: 100m
  nodeName: gpu-a
status:
  phase: Running
---
apiVersion: v1
kind: Pod
metadata:
  annotations:
    hwfit.io/program-digest: command/main=84868da8 env/main=d159d85c:f981 setup/main=7b9f036d
      volume/token=32ea47d9
  labels:
    app: server
  name: server-0
  namespace: ml
spec:
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector: {}
        namespaceSelector: {}
        topologyKey: kubernetes.io/hostname
  containers:
  - image: registry.example.com/server:1
    name: main
    resources:
      limits:
        nvidia.com/gpu: "2"
  nodeName: gpu-a
  priority: 0
  volumes:
  - name: weights
    persistentVolumeClaim:
      claimName: weights
status:
  phase: Running
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: none
value: 0
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: gpus
  namespace: ml
spec:
  hard:
    requests.nvidia.com/gpu: "8"
status:
  used:
    requests.nvidia.com/gpu: "2"
---
apiVersion: node.k8s.io/v1
handler: nvidia
kind: RuntimeClass
metadata:
  name: nvidia
scheduling:
  nodeSelector:
    env: prod
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    hwfit.io/claim-templates-digest: 74234e98afe7498fb5daf1f3
    hwfit.io/template-digest: 007b4becd38fa8564e116872
  name: server
  namespace: ml
spec:
  selector:
    matchLabels:
      app: server
