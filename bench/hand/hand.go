// Package hand holds the concurrency that a careful programmer would write
// without a library.
package hand

import (
	"iter"
	"sync"
	"sync/atomic"
)

// Each calls fn for each index below n, on a pool of workers.
func Each(n, workers int, fn func(i int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for range min(n, workers) {
		wg.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				fn(i)
			}
		})
	}
	wg.Wait()
}

// Split adds up part over equal shares of n indexes, a goroutine for each.
func Split(n, shares int, part func(lo, hi int) int) int {
	var total atomic.Int64
	var wg sync.WaitGroup
	for i := range shares {
		wg.Go(func() { total.Add(int64(part(i*n/shares, (i+1)*n/shares))) })
	}
	wg.Wait()
	return int(total.Load())
}

// Batches groups in into new slices of size items. The last may be shorter.
func Batches[T any](in iter.Seq[T], size int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		batch := make([]T, 0, size)
		for item := range in {
			batch = append(batch, item)
			if len(batch) < size {
				continue
			}
			if !yield(batch) {
				return
			}
			batch = make([]T, 0, size)
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}

// Ordered maps in on a pool of workers that is fed by a buffered channel, and
// yields the results in input order. After a break it still drains in.
func Ordered[T, R any](in iter.Seq[T], workers, buffer int, fn func(T) R) iter.Seq[R] {
	type task struct {
		item   T
		result chan R
	}
	return func(yield func(R) bool) {
		tasks, results := make(chan task, buffer), make(chan chan R, workers+buffer)
		var wg sync.WaitGroup
		wg.Go(func() {
			for item := range in {
				t := task{item, make(chan R, 1)}
				results <- t.result
				tasks <- t
			}
			close(tasks)
			close(results)
		})
		for range workers {
			wg.Go(func() {
				for t := range tasks {
					t.result <- fn(t.item)
				}
			})
		}
		wanted := true
		for result := range results {
			wanted = wanted && yield(<-result)
		}
		wg.Wait()
	}
}
