nodes:
  - metadata: {name: h100-1, labels: &h100 {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3, nvidia.com/gpu.memory: "81559"}}
    spec: &tainted {taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]}
    status: &eight {allocatable: {cpu: 96, memory: 1Ti, pods: 110, nvidia.com/gpu: 8, mellanox/hca: 100}}
  - metadata: {name: h100-2, labels: *h100}
    spec: *tainted
    status: *eight
  - metadata: {name: cpu-1}
    status: {allocatable: {cpu: 8, memory: 32Gi, pods: 110}}
  - metadata: {name: mig-1, labels: {accelerator: nvidia-a100, gpu-memory: 40gb}}
    spec: *tainted
    status: {allocatable: {cpu: 32, memory: 256Gi, pods: 110, nvidia.com/gpu: 0, nvidia.com/mig-1g.5gb: 7, nvidia.com/mig-3g.20gb: 2}}
  - metadata: {name: h100-3, labels: *h100}
    spec: {unschedulable: true}
    status: *eight
  - metadata: {name: amd-1, labels: {moai.moreh.io/accelerator.model: mi300x, karpenter.sh/nodepool: instinct}}
    spec: {taints: [{key: amd.com/gpu, effect: NoSchedule}]}
    status: {allocatable: {cpu: 96, memory: 1Ti, pods: 110, amd.com/gpu: 7}} # one has failed under its pod
  - metadata: {name: old-1, labels: {nvidia.com/gpu.product: Tesla-K80-SHARED, nvidia.com/gpu.replicas: "4"}}
    spec: *tainted
    status: {allocatable: {cpu: 8, memory: 32Gi, pods: 110, nvidia.com/gpu: 4}}
  - metadata: {name: odd-1, labels: {nvidia.com/gpu.family: A100, nvidia.com/gpu.memory: 16Gi}}
    status: {allocatable: {cpu: 8, memory: 32Gi, pods: 110}}
pods:
  - metadata: {name: a}
    spec: {nodeName: h100-1, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 2}}}]}
  - metadata: {name: b}
    spec: {nodeName: h100-2, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 3}}}]}
  - metadata: {name: c}
    spec: {nodeName: amd-1, containers: [{name: main, resources: {limits: {amd.com/gpu: 8}}}]}
profiles:
  - &profile
    apiVersion: hwfit.io/v1alpha1
    kind: HardwareProfile
    metadata: {name: two-large, namespace: platform}
    spec:
      displayName: 大型 GPU
      accelerator: {vendor: nvidia, minMemory: 80Gi}
      identifiers: [{identifier: nvidia.com/gpu, minCount: 1, defaultCount: 2}]
  - <<: *profile
    metadata: {name: instinct}
    spec:
      accelerator: {models: [mi300x]}
      identifiers: [{identifier: amd.com/gpu, minCount: 1, defaultCount: 1}]
  - <<: *profile
    metadata: {name: no-toleration}
    spec:
      identifiers: [{identifier: amd.com/gpu, minCount: 1, defaultCount: 1}]
  - <<: *profile
    metadata: {name: huge}
    spec:
      identifiers: [{identifier: cpu, minCount: 1, defaultCount: 200}]
  - <<: *profile
    metadata: {name: retired}
    spec:
      enabled: false
      identifiers: [{identifier: cpu, minCount: 1, defaultCount: 200}]
  - <<: *profile
    metadata: {name: queued}
    spec:
      identifiers: [{identifier: cpu, minCount: 1, defaultCount: 2}]
      scheduling: {type: Queue, kueue: {localQueueName: main}}
  - <<: *profile
    metadata: {name: claimed}
    spec:
      identifiers: [{identifier: cpu, minCount: 1, defaultCount: 2}]
      dra: {resourceClaimTemplateName: one-gpu}
