apiVersion: apps/v1
kind: Deployment
metadata:
  name: llm
  namespace: ml
  annotations: {opendatahub.io/hardware-profile-name: large}
spec:
  template:
    spec:
      containers:
      - {name: main, image: v1}
