package workload

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"time"
)

// ErrRefused is what a task returns when the server is too busy to take it.
var ErrRefused = errors.New("refused")

// A Task makes one attempt at one item. It is safe for concurrent use.
type Task func() error

// Env holds what must be the same in runs that are compared with each other.
type Env struct {
	// HashRate is the result of [Calibrate].
	HashRate float64 `json:"hashRate"`
	// Stream selects the sequence of random service times. Runs that share it
	// share their luck, which would otherwise swamp a short heavy-tailed run.
	Stream uint64 `json:"stream"`
}

// New starts a workload. Its servers last as long as the process, since each
// run has a process of its own.
func New(p Params, env Env) (Task, error) {
	work := newWork(p, env.Stream)
	service := func() time.Duration { return time.Duration(work() * float64(p.Service)) }
	switch p.Family {
	case CPU:
		return func() error { Burn(p.Service, env.HashRate); return nil }, nil
	case Grep:
		return newGrep(p.Seed)
	case Scan:
		return newScan(p, env.HashRate)
	case Find:
		return newFind(p.Service), nil
	case Memory:
		return func() error { Hold(p.Bytes, service()); return nil }, nil
	case HTTP:
		return OverHTTP(newQueue(p.K, service))
	case Tail:
		return newQueue(p.K, service), nil
	case Thrash, Fragile, Shift:
		return newThrash(p, work), nil
	case Reject:
		return newReject(p.K, service), nil
	}
	return nil, fmt.Errorf("unknown family %q", p.Family)
}

// newWork returns a source of task sizes whose mean is 1.
func newWork(p Params, stream uint64) func() float64 {
	if p.Sigma == 0 && !p.Jitter {
		return func() float64 { return 1 }
	}
	var mu sync.Mutex
	r := rand.New(rand.NewPCG(uint64(p.Seed), stream))
	return func() float64 {
		mu.Lock()
		defer mu.Unlock()
		if p.Sigma > 0 {
			return math.Exp(p.Sigma*r.NormFloat64() - p.Sigma*p.Sigma/2)
		}
		return 0.5 + r.Float64()
	}
}
