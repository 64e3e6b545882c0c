// Package kueue compares hwfit's answers for queued workloads with those of Kueue's own scheduler.
package kueue
