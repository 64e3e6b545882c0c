# Two flavors of GPU nodes behind one queue, which has quota for all of them.
apiVersion: v1
kind: Node
metadata: {name: l4-1, labels: {kubernetes.io/hostname: l4-1, example.com/gpu: l4, example.com/rack: r1}}
status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 2}}
---
apiVersion: v1
kind: Node
metadata: {name: h100-1, labels: {kubernetes.io/hostname: h100-1, example.com/gpu: h100, example.com/rack: r1}}
spec: {taints: [{key: example.com/h100, effect: NoSchedule}]}
status: {allocatable: {cpu: 64, memory: 512Gi, pods: 110, nvidia.com/gpu: 4}}
---
apiVersion: v1
kind: Node
metadata: {name: h100-2, labels: {kubernetes.io/hostname: h100-2, example.com/gpu: h100, example.com/rack: r2}}
spec: {taints: [{key: example.com/h100, effect: NoSchedule}]}
status: {allocatable: {cpu: 64, memory: 512Gi, pods: 110, nvidia.com/gpu: 4}}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: l4}
spec: {nodeLabels: {example.com/gpu: l4}}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: h100}
spec:
  nodeLabels: {example.com/gpu: h100}
  tolerations: [{key: example.com/h100, operator: Exists}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: research}
spec:
  namespaceSelector: {}
  preemption: {withinClusterQueue: LowerPriority}
  resourceGroups:
  - coveredResources: [nvidia.com/gpu]
    flavors:
    - {name: l4, resources: [{name: nvidia.com/gpu, nominalQuota: 2}]}
    - {name: h100, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: gpus, namespace: default}
spec: {clusterQueue: research}
