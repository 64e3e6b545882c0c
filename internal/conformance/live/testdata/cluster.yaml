apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels: {kubernetes.io/hostname: gpu-1, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
spec:
  taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
status:
  capacity: {cpu: 64, memory: 512Gi, pods: 110, nvidia.com/gpu: 8}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-2
  labels: {kubernetes.io/hostname: gpu-2, nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
spec:
  taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
status:
  capacity: {cpu: 64, memory: 512Gi, pods: 110, nvidia.com/gpu: 8}
---
apiVersion: v1
kind: Namespace
metadata: {name: ml}
---
apiVersion: v1
kind: Namespace
metadata: {name: team}
---
apiVersion: v1
kind: Namespace
metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: baseline}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: pods, namespace: team}
spec: {hard: {pods: 1}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: ml}
data: {password: not-for-snapshots}
---
# Each node takes one, and the third is Pending.
apiVersion: apps/v1
kind: Deployment
metadata: {name: llm, namespace: ml}
spec:
  replicas: 3
  selector: {matchLabels: {app: llm}}
  template:
    metadata: {labels: {app: llm}}
    spec:
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      containers:
      - name: main
        image: server:1
        env: [{name: TOKEN, value: not-for-snapshots}]
        resources: {limits: {nvidia.com/gpu: 5}}
---
# It lacks a toleration.
apiVersion: apps/v1
kind: Deployment
metadata: {name: embed, namespace: ml}
spec:
  replicas: 2
  selector: {matchLabels: {app: embed}}
  template:
    metadata: {labels: {app: embed}}
    spec:
      containers:
      - name: main
        image: server:1
        env: [{name: TOKEN, value: not-for-snapshots}]
        resources: {limits: {nvidia.com/gpu: 1}}
---
# The quota lets in one pod.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: team}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      containers:
      - name: main
        image: server:1
        env: [{name: TOKEN, value: not-for-snapshots}]
---
# The cluster has no RuntimeClass.
apiVersion: batch/v1
kind: Job
metadata: {name: train, namespace: ml}
spec:
  template:
    metadata: {labels: {app: train}}
    spec:
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      restartPolicy: Never
      runtimeClassName: nvidia
      containers:
      - name: main
        image: server:1
        env: [{name: TOKEN, value: not-for-snapshots}]
        resources: {limits: {nvidia.com/gpu: 1}}
---
# Pod Security refuses it.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: strict}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      hostPID: true
      containers:
      - name: main
        image: server:1
        env: [{name: TOKEN, value: not-for-snapshots}]
---
# Its claim gets no volume.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: ml}
spec:
  replicas: 2
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      containers:
      - name: main
        image: server:1
        env: [{name: TOKEN, value: not-for-snapshots}]
---
# It runs on both nodes.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs, namespace: ml}
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec:
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      containers:
      - name: main
        image: server:1
        env: [{name: TOKEN, value: not-for-snapshots}]
