# AKS with node auto-provisioning.
apiVersion: v1
kind: Node
metadata: {name: aks-system-1, labels: {kubernetes.azure.com/agentpool: system, kubernetes.azure.com/mode: system}}
status: {allocatable: {cpu: 2, memory: 7Gi, pods: 30}}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: gpu}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.azure.com, kind: AKSNodeClass, name: default}
      requirements:
      - key: karpenter.azure.com/sku-name
        operator: In
        values: [Standard_NC4as_T4_v3, Standard_NC24ads_A100_v4, Standard_NC48ads_A100_v4]
