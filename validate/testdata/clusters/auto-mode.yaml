# EKS Auto Mode, with no node at all.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: gpu}
spec:
  template:
    spec:
      nodeClassRef: {group: eks.amazonaws.com, kind: NodeClass, name: default}
      taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
      requirements: [{key: eks.amazonaws.com/instance-family, operator: In, values: [g6, g6e]}]
---
apiVersion: eks.amazonaws.com/v1
kind: NodeClass
metadata: {name: default}
spec: {ephemeralStorage: {size: 80Gi}}
