# Three nodes with one GPU each in two zones, and a zone with none.
apiVersion: v1
kind: Node
metadata: {name: gpu-1, labels: {kubernetes.io/hostname: gpu-1, topology.kubernetes.io/zone: a, nvidia.com/gpu.product: NVIDIA-L4}}
status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 1}}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-2, labels: {kubernetes.io/hostname: gpu-2, topology.kubernetes.io/zone: a, nvidia.com/gpu.product: NVIDIA-L4}}
status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 1}}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-3, labels: {kubernetes.io/hostname: gpu-3, topology.kubernetes.io/zone: b, nvidia.com/gpu.product: NVIDIA-L4}}
status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 1}}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
---
apiVersion: v1
kind: Node
metadata: {name: cpu-1, labels: {kubernetes.io/hostname: cpu-1, topology.kubernetes.io/zone: c}}
status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}
