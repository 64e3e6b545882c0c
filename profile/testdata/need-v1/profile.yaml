apiVersion: hwfit.io/v1alpha1
kind: HardwareProfile
metadata: {name: large, namespace: ml}
spec:
  accelerator: {vendor: nvidia, minMemory: 80Gi}
