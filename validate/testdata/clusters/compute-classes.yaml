# GKE Standard with a ComputeClass.
apiVersion: v1
kind: Node
metadata: {name: gke-prod-default-1a2b3c4d-x1, labels: {cloud.google.com/gke-nodepool: default}}
status: {allocatable: {cpu: 2, memory: 7Gi, pods: 110}}
---
apiVersion: cloud.google.com/v1
kind: ComputeClass
metadata: {name: serving}
spec:
  nodePoolAutoCreation: {enabled: true}
  priorities:
  - {gpu: {type: nvidia-l4, count: 1}, spot: true}
  - {machineType: a2-ultragpu-2g}
