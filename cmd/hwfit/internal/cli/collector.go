package cli

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// TuneCollector suits the garbage collector to a run that parses much while it
// holds little: it collects only when the process reaches a floor, or half as
// much again as it holds. A higher GOGC would make collections as rare, but it would
// multiply the memory of a large cluster. The user's own settings win.
func TuneCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	const floor, overhead = 200 << 20, 32 << 20
	debug.SetMemoryLimit(floor)
	debug.SetGCPercent(-1)
	go func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		limit := int64(floor)
		for range time.Tick(20 * time.Millisecond) {
			metrics.Read(live)
			if next := int64(live[0].Value.Uint64())*3/2 + overhead; next > limit {
				limit = next
				debug.SetMemoryLimit(limit)
			}
		}
	}()
}
