# What `kubectl get nodes,pods -A -o yaml` prints, cut down.
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels: {kubernetes.io/hostname: gpu-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
spec:
  taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
status:
  allocatable: {cpu: 96, memory: 1Ti, nvidia.com/gpu: 8}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-2
  labels: {kubernetes.io/hostname: gpu-2, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
spec:
  taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
status:
  allocatable: {cpu: 96, memory: 1Ti, nvidia.com/gpu: 8}
---
apiVersion: v1
kind: Pod
metadata:
  name: chat-5d8f-a
  namespace: serving
  labels: {app: chat, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: chat-5d8f, controller: true}]
spec:
  nodeName: gpu-1
  tolerations: [{key: nvidia.com/gpu, operator: Exists}]
  containers: [{name: main, image: chat, resources: {limits: {nvidia.com/gpu: 4}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: chat-5d8f-b
  namespace: serving
  labels: {app: chat, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: chat-5d8f, controller: true}]
spec:
  nodeName: gpu-2
  tolerations: [{key: nvidia.com/gpu, operator: Exists}]
  containers: [{name: main, image: chat, resources: {limits: {nvidia.com/gpu: 4}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: embed-5d8f-a
  namespace: serving
  labels: {app: embed, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: embed-5d8f, controller: true}]
spec:
  nodeName: gpu-2
  tolerations: [{key: nvidia.com/gpu, operator: Exists}]
  containers: [{name: main, image: embed, resources: {limits: {nvidia.com/gpu: 1}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: tune-5d8f-a
  namespace: research
  labels: {app: tune, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: tune-5d8f, controller: true}]
spec:
  tolerations: [{key: nvidia.com/gpu, operator: Exists}]
  containers: [{name: main, image: tune, resources: {limits: {nvidia.com/gpu: 8}}}]
status: {phase: Pending}
