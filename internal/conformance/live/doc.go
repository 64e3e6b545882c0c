// Package live runs hwfit --live against a real control plane on loopback. It is all
// tests, which need KUBEBUILDER_ASSETS; with -speed they also time it beside kubectl.
package live
