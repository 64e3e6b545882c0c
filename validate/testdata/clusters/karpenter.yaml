# EKS with Karpenter. The GPU pools are at zero.
apiVersion: v1
kind: Node
metadata: {name: system, labels: {eks.amazonaws.com/nodegroup: system, topology.kubernetes.io/zone: us-east-1a}}
spec: {providerID: "aws:///us-east-1a/i-1"}
status: {allocatable: {cpu: 2, memory: 7Gi, pods: 29}}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: gpu}
spec: {blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 100Gi}}]}
status: {subnets: [{zone: us-east-1a}, {zone: us-east-1b}]}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: gpu-g6}
spec:
  weight: 10
  limits: {nvidia.com/gpu: 8}
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: gpu}
      taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
      startupTaints: [{key: node.cilium.io/agent-not-ready, effect: NoExecute}]
      requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [g6]}]
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: gpu-p5}
spec:
  template:
    metadata: {labels: {team: research}}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: gpu}
      taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
      requirements:
      - {key: node.kubernetes.io/instance-type, operator: In, values: [p5.48xlarge]}
      - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
