// Package conformance holds hwfit against Kubernetes' own code: the scheduler,
// its allocation of devices, the API server's validation, and its admission
// plugins. It is all tests, and a module of its own so that users do not
// inherit k8s.io/kubernetes.
package conformance
