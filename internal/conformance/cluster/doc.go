// Package cluster holds the checker's verdicts against a real control plane. It
// is all tests; docs/conformance.md says what they draw and how to run them.
package cluster
