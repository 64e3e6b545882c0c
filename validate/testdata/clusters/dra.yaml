# No device plugin: NVIDIA's DRA driver offers four H100s on each of gpu-1 and gpu-2, and two L4s on gpu-3.
apiVersion: v1
kind: Node
metadata: {name: cpu-1, labels: {kubernetes.io/hostname: cpu-1}}
status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-1, labels: {kubernetes.io/hostname: gpu-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}
status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-2, labels: {kubernetes.io/hostname: gpu-2}}
status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-3, labels: {kubernetes.io/hostname: gpu-3}}
status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.nvidia.com}
spec:
  selectors: [{cel: {expression: "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'gpu'"}}]
  extendedResourceName: nvidia.com/gpu
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: gpu-1}
spec:
  driver: gpu.nvidia.com
  nodeName: gpu-1
  pool: {name: gpu-1, generation: 1, resourceSliceCount: 1}
  devices:
  - name: gpu-0
    attributes:
      type: {string: gpu}
      productName: {string: NVIDIA H100 80GB HBM3}
      resource.kubernetes.io/pcieRoot: {string: root-0}
      addressingMode: {string: HMM}
    capacity: {memory: {value: 81559Mi}}
  - name: gpu-1
    attributes:
      type: {string: gpu}
      productName: {string: NVIDIA H100 80GB HBM3}
      resource.kubernetes.io/pcieRoot: {string: root-0}
      addressingMode: {string: HMM}
    capacity: {memory: {value: 81559Mi}}
  - name: gpu-2
    attributes:
      type: {string: gpu}
      productName: {string: NVIDIA H100 80GB HBM3}
      resource.kubernetes.io/pcieRoot: {string: root-1}
      addressingMode: {string: HMM}
    capacity: {memory: {value: 81559Mi}}
  - name: gpu-3
    attributes:
      type: {string: gpu}
      productName: {string: NVIDIA H100 80GB HBM3}
      resource.kubernetes.io/pcieRoot: {string: root-1}
      addressingMode: {string: HMM}
    capacity: {memory: {value: 81559Mi}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: gpu-2}
spec:
  driver: gpu.nvidia.com
  nodeName: gpu-2
  pool: {name: gpu-2, generation: 1, resourceSliceCount: 1}
  devices:
  - name: gpu-0
    attributes:
      type: {string: gpu}
      productName: {string: NVIDIA H100 80GB HBM3}
      resource.kubernetes.io/pcieRoot: {string: root-0}
      addressingMode: {string: HMM}
    capacity: {memory: {value: 81559Mi}}
  - name: gpu-1
    attributes:
      type: {string: gpu}
      productName: {string: NVIDIA H100 80GB HBM3}
      resource.kubernetes.io/pcieRoot: {string: root-0}
      addressingMode: {string: HMM}
    capacity: {memory: {value: 81559Mi}}
  - name: gpu-2
    attributes:
      type: {string: gpu}
      productName: {string: NVIDIA H100 80GB HBM3}
      resource.kubernetes.io/pcieRoot: {string: root-1}
      addressingMode: {string: HMM}
    capacity: {memory: {value: 81559Mi}}
  - name: gpu-3
    attributes:
      type: {string: gpu}
      productName: {string: NVIDIA H100 80GB HBM3}
      resource.kubernetes.io/pcieRoot: {string: root-1}
      addressingMode: {string: HMM}
    capacity: {memory: {value: 81559Mi}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: gpu-3}
spec:
  driver: gpu.nvidia.com
  nodeName: gpu-3
  pool: {name: gpu-3, generation: 1, resourceSliceCount: 1}
  devices:
  - name: gpu-0
    attributes:
      type: {string: gpu}
      productName: {string: NVIDIA L4}
      resource.kubernetes.io/pcieRoot: {string: root-0}
    capacity: {memory: {value: 23034Mi}}
  - name: gpu-1
    attributes:
      type: {string: gpu}
      productName: {string: NVIDIA L4}
      resource.kubernetes.io/pcieRoot: {string: root-0}
    capacity: {memory: {value: 23034Mi}}
