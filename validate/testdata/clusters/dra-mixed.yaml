# To go with dra.yaml: a node with a MIG slice, and one with a GPU of AMD's.
apiVersion: v1
kind: Node
metadata: {name: mig-1, labels: {kubernetes.io/hostname: mig-1}}
status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: amd-1, labels: {kubernetes.io/hostname: amd-1}}
status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: mig.nvidia.com}
spec:
  selectors: [{cel: {expression: "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'mig'"}}]
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.amd.com}
spec:
  selectors: [{cel: {expression: "device.driver == 'gpu.amd.com'"}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: mig-1}
spec:
  driver: gpu.nvidia.com
  nodeName: mig-1
  pool: {name: mig-1, generation: 1, resourceSliceCount: 1}
  devices:
  - name: gpu-0-mig-1g5gb-19-0
    attributes:
      type: {string: mig}
      productName: {string: NVIDIA A100-PCIE-40GB}
      profile: {string: 1g.5gb}
      cudaComputeCapability: {version: 8.0.0}
    capacity: {memory: {value: 4864Mi}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: amd-1}
spec:
  driver: gpu.amd.com
  nodeName: amd-1
  pool: {name: amd-1, generation: 1, resourceSliceCount: 1}
  devices:
  - name: gpu-0-128
    attributes:
      type: {string: amdgpu}
      productName: {string: AMD_Instinct_MI300X_OAM}
    capacity: {memory: {value: 196592Mi}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimList
items: []
