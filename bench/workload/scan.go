package workload

import (
	"os"
	"sync"
)

func newScan(p Params, hashRate float64) (Task, error) {
	grep, err := newGrep(p.Seed)
	if err != nil {
		return nil, err
	}
	// The queue is deep so that callers wait in the kernel and not on it.
	requests := make(chan *os.File, 1<<14)
	for range p.K {
		go func() {
			for verdict := range requests {
				Burn(p.Service, hashRate)
				if _, err := verdict.Write([]byte{1}); err != nil {
					_ = verdict.Close() // The caller's read fails in turn.
				}
			}
		}()
	}
	var pipes pipePool
	return func() error {
		pipe, err := pipes.get()
		if err != nil {
			return err
		}
		requests <- pipe.w
		if _, err := pipe.r.Read(make([]byte, 1)); err != nil {
			return err
		}
		pipes.put(pipe)
		return grep()
	}, nil
}

// A blockingPipe holds a thread while it is read, as a slow open does.
type blockingPipe struct{ r, w *os.File }

type pipePool struct {
	mu   sync.Mutex
	idle []blockingPipe
}

func (p *pipePool) get() (blockingPipe, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		pipe := p.idle[last]
		p.idle = p.idle[:last]
		return pipe, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return blockingPipe{}, err
	}
	r.Fd() // This puts the file in blocking mode.
	return blockingPipe{r, w}, nil
}

func (p *pipePool) put(pipe blockingPipe) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, pipe)
}
