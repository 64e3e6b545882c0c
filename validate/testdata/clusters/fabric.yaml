# Two models, each with a fast network and without.
apiVersion: v1
kind: Node
metadata: {name: l4-ib, labels: {nvidia.com/gpu.product: NVIDIA-L4, example.com/infiniband: "true", cloud.google.com/gke-accelerator: nvidia-l4}}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
status: {allocatable: {cpu: 32, memory: 128Gi, nvidia.com/gpu: 4, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: l4-eth, labels: {nvidia.com/gpu.product: NVIDIA-L4}}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
status: {allocatable: {cpu: 32, memory: 128Gi, nvidia.com/gpu: 4, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: t4-ib, labels: {nvidia.com/gpu.product: Tesla-T4, example.com/infiniband: "true"}}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
status: {allocatable: {cpu: 32, memory: 128Gi, nvidia.com/gpu: 4, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: t4-eth, labels: {nvidia.com/gpu.product: Tesla-T4, example.com/spare: "true"}}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
status: {allocatable: {cpu: 32, memory: 128Gi, nvidia.com/gpu: 4, pods: 110}}
