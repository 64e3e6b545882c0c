apiVersion: v1
kind: Namespace
metadata:
  name: hwfit
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: webhook, namespace: hwfit}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hwfit-webhook
rules:
# Profiles.
- apiGroups: [hwfit.io, infrastructure.opendatahub.io, dashboard.opendatahub.io]
  resources: [hardwareprofiles, acceleratorprofiles]
  verbs: [list, watch]
# What workloads inherit from.
- apiGroups: [serving.kserve.io]
  resources: [servingruntimes, clusterservingruntimes, llminferenceserviceconfigs]
  verbs: [list, watch]
- apiGroups: [odin.moreh.io]
  resources: [inferenceservicetemplates, clusterinferenceservicetemplates, runtimebases]
  verbs: [list, watch]
- apiGroups: [trainer.kubeflow.org]
  resources: [trainingruntimes, clustertrainingruntimes]
  verbs: [list, watch]
# What decides where pods run.
- apiGroups: [""]
  resources: [nodes, pods, namespaces, services, replicationcontrollers, persistentvolumes, persistentvolumeclaims,
    limitranges, resourcequotas]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments, replicasets, statefulsets, daemonsets]
  verbs: [list, watch]
- apiGroups: [batch, autoscaling, keda.sh, storage.k8s.io]
  resources: [jobs, horizontalpodautoscalers, scaledobjects, storageclasses]
  verbs: [list, watch]
- apiGroups: [resource.k8s.io]
  resources: [deviceclasses, resourceslices, devicetaintrules, resourceclaimtemplates, resourceclaims]
  verbs: [list, watch]
- apiGroups: [node.k8s.io, scheduling.k8s.io, config.openshift.io, quota.openshift.io]
  resources: [runtimeclasses, priorityclasses, schedulers, clusterresourcequotas]
  verbs: [list, watch]
# Queues.
- apiGroups: [kueue.x-k8s.io]
  resources: [localqueues, clusterqueues, resourceflavors, cohorts, topologies, admissionchecks,
    workloadpriorityclasses, provisioningrequestconfigs, workloads]
  verbs: [list, watch]
# What adds nodes.
- apiGroups: [karpenter.sh, karpenter.k8s.aws, karpenter.azure.com, eks.amazonaws.com, cloud.google.com]
  resources: [nodepools, nodeoverlays, ec2nodeclasses, aksnodeclasses, nodeclasses, computeclasses]
  verbs: [list, watch]
- apiGroups: [machine.openshift.io, autoscaling.openshift.io, cluster.x-k8s.io, infrastructure.cluster.x-k8s.io]
  resources: [machinesets, machinedeployments, machinepools, machineautoscalers, clusterautoscalers,
    awsmachinetemplates, azuremachinetemplates, gcpmachinetemplates]
  verbs: [list, watch]
# Kueue's configuration and the cluster autoscaler's status, and no other ConfigMap.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cluster-autoscaler-status, kueue-manager-config]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hwfit-webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hwfit-webhook}
subjects:
- {kind: ServiceAccount, name: webhook, namespace: hwfit}
