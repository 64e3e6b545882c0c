//go:build unix

// Package cputime times benchmarks by the processor time of the whole process.
// That includes the garbage collector, and a busy machine hardly stretches it.
package cputime

import (
	"runtime"
	"syscall"
	"time"
)

// Used returns the time so far.
func Used() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// PerCall returns the mean over at least a second of calls, which it numbers from 0.
func PerCall(call func(i int)) time.Duration {
	runtime.GC()
	start, calls := Used(), 0
	for batch := 1; Used()-start < time.Second; batch += 1 + batch/4 {
		for range batch {
			call(calls)
			calls++
		}
	}
	return (Used() - start) / time.Duration(calls)
}
