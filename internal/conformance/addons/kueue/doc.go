// Package kueue compares hwfit's answers for queued workloads with those of Kueue's own cache and flavor assigner.
package kueue
