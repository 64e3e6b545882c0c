# OpenShift with a MachineSet at zero.
apiVersion: v1
kind: Node
metadata: {name: worker-1, labels: {node.openshift.io/os_id: rhcos}}
status: {allocatable: {cpu: 2, memory: 7Gi, pods: 250}}
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: gpu-a
  namespace: openshift-machine-api
  annotations: {machine.openshift.io/vCPU: "8", machine.openshift.io/memoryMb: "32768", machine.openshift.io/GPU: "1"}
spec:
  replicas: 0
  template:
    spec:
      metadata: {labels: {cluster-api/accelerator: l4, nvidia.com/gpu.product: NVIDIA-L4}}
      taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
      providerSpec: {value: {instanceType: g6.2xlarge}}
---
apiVersion: autoscaling.openshift.io/v1beta1
kind: MachineAutoscaler
metadata: {name: gpu-a, namespace: openshift-machine-api}
spec: {minReplicas: 0, maxReplicas: 3, scaleTargetRef: {kind: MachineSet, name: gpu-a}}
---
apiVersion: autoscaling.openshift.io/v1
kind: ClusterAutoscaler
metadata: {name: default}
spec: {resourceLimits: {maxNodesTotal: 20}}
