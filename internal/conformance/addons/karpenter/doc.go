// Package karpenter holds hwfit against Karpenter's own provisioner, which runs in
// process with a fake cloud and a fake client. It has only tests.
package karpenter
