package manifest

import (
	"iter"
	"runtime"
	"slices"
	"sync"
)

const (
	batchSize = 128 << 10 // bytes of text that are worth a goroutine
	batchLen  = 256       // pieces that are, however short
	maxAhead  = 4 << 20   // bytes of text in work at once: a parsed tree is dozens of times larger
)

// A batch is a run of pieces that one goroutine parses.
type batch[T any] struct {
	pieces  []*piece
	size    int
	results []T
	done    chan struct{}
}

// A pipeline parses batches at once, and yields their results in order.
type pipeline[T any] struct {
	parse   func(*piece) []T
	yield   func(T) bool
	queue   []*batch[T]
	ahead   int // bytes of text in the queue
	running sync.WaitGroup
}

// inParallel returns what parse makes of each piece of the inputs, in order.
// Its goroutines have ended by the time the iteration does.
func inParallel[T any](inputs []Input, parse func(*piece) []T) iter.Seq[T] {
	return func(yield func(T) bool) {
		pl := pipeline[T]{parse: parse, yield: yield}
		defer pl.running.Wait()
		pl.run(inputs)
	}
}

func (pl *pipeline[T]) run(inputs []Input) {
	maxQueue := 4 * runtime.GOMAXPROCS(0)
	next, count := new(batch[T]), 0
	for _, input := range inputs {
		if input.pieces == nil {
			continue
		}
		for p := range input.pieces {
			p.number = count
			count++
			next.pieces = append(next.pieces, p)
			next.size += len(p.text)
			if next.size < batchSize && len(next.pieces) < batchLen {
				continue
			}
			pl.start(next)
			if !pl.drain(maxQueue) {
				return
			}
			next = new(batch[T])
		}
	}
	pl.start(next)
	pl.drain(0)
}

func (pl *pipeline[T]) start(b *batch[T]) {
	pl.queue = append(pl.queue, b)
	pl.ahead += b.size
	b.done = make(chan struct{})
	pl.running.Go(func() {
		defer close(b.done)
		for _, p := range b.pieces {
			b.results = append(b.results, pl.parse(p)...)
		}
	})
}

// drain yields results until at most keep batches are left, and reports whether yield wants more.
func (pl *pipeline[T]) drain(keep int) bool {
	for len(pl.queue) > keep || pl.ahead > maxAhead {
		b := pl.queue[0]
		<-b.done
		pl.queue = slices.Delete(pl.queue, 0, 1)
		pl.ahead -= b.size
		for _, result := range b.results {
			if !pl.yield(result) {
				return false
			}
		}
	}
	return true
}
