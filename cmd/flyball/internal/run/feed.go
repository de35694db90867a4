package run

import (
	"context"
	"iter"
	"sync/atomic"
)

// Inputs are read ahead, so that the time left can be shown for a piped list of
// up to aheadTasks. More costs memory.
const (
	aheadTasks = 1 << 14
	aheadBytes = 8 << 20
)

// A feed reads tasks on its own goroutine, so that a run can end while its input is silent.
type feed struct {
	tasks chan task
	err   error // set before tasks is closed
	bytes level
}

// newFeed calls counted if it reads all tasks.
func newFeed(ctx context.Context, tasks iter.Seq2[task, error], counted func(int)) *feed {
	f := &feed{tasks: make(chan task, aheadTasks), bytes: newLevel()}
	go func() {
		defer close(f.tasks)
		n := 0
		for t, err := range tasks {
			if err != nil {
				f.err = err
				return
			}
			f.bytes.add(t.size())
			select {
			case f.tasks <- t:
			case <-ctx.Done():
			}
			n++
			room := f.bytes.waitBelow(ctx, aheadBytes)
			if !room {
				return
			}
		}
		counted(n)
	}()
	return f
}

// next returns the next task. It reports false at the end, with the input's error if any.
func (f *feed) next(ctx context.Context) (task, bool, error) {
	select {
	case t, ok := <-f.tasks:
		if !ok {
			return t, false, f.err
		}
		f.bytes.add(-t.size())
		return t, true, nil
	case <-ctx.Done():
		return task{}, false, nil
	}
}

func (t task) size() int {
	n := 0
	if t.block != nil && t.block.seat == nil { // a job that waits for more blocks must not wait for room
		n = cap(t.block.Data)
	}
	for _, v := range t.input {
		n += len(v) + 16
	}
	return n
}

// A level is a count whose fall one goroutine can wait for.
type level struct {
	n    atomic.Int64
	fell chan struct{}
}

func newLevel() level { return level{fell: make(chan struct{}, 1)} }

func (l *level) add(n int) {
	l.n.Add(int64(n))
	if n < 0 {
		select {
		case l.fell <- struct{}{}:
		default:
		}
	}
}

// waitBelow reports false if ctx ends first.
func (l *level) waitBelow(ctx context.Context, limit int64) bool {
	for l.n.Load() >= limit && ctx.Err() == nil {
		select {
		case <-l.fell:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
