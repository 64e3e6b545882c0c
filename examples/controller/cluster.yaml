apiVersion: hwfit.io/v1alpha1
kind: HardwareProfile
metadata: {name: large}
spec:
  accelerator: {vendor: nvidia, minMemory: 80Gi}
  identifiers:
    - {identifier: nvidia.com/gpu, minCount: 1, defaultCount: 4, maxCount: 8}
---
apiVersion: v1
kind: Node
metadata:
  name: h100-1
  labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
spec:
  taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
status:
  allocatable: {cpu: 96, memory: 1Ti, nvidia.com/gpu: 8}
---
apiVersion: v1
kind: Pod
metadata: {name: fine-tune, namespace: research}
spec:
  nodeName: h100-1
  containers:
    - name: main
      resources:
        limits: {nvidia.com/gpu: 2}
