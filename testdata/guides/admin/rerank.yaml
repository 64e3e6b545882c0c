apiVersion: apps/v1
kind: Deployment
metadata: {name: rerank, namespace: serving}
spec:
  selector:
    matchLabels: {app: rerank}
  template:
    metadata:
      labels: {app: rerank}
    spec:
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      containers: [{name: main, image: rerank, resources: {limits: {nvidia.com/gpu: 2}}}]
