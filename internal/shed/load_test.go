package shed

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
)

const (
	ms  = time.Millisecond
	sec = time.Second
)

// A backend does work that would take so long if it had nothing else to do.
type backend func(ctx context.Context, work time.Duration) error

// roomy is never short of anything.
func roomy(ctx context.Context, work time.Duration) error {
	select {
	case <-time.After(work):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// pool queues what it has no worker for.
func pool(workers int) backend {
	busy := make(chan struct{}, workers)
	return func(ctx context.Context, work time.Duration) error {
		select {
		case busy <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		defer func() { <-busy }()
		return roomy(ctx, work)
	}
}

// cores shares its time among all its calls, as a CPU does.
func cores(n int) backend { return newShared(n, 0) }

// thrashing does half as much in all with four times the calls that it has room for.
func thrashing(n int) backend { return newShared(n, 0.5) }

type shared struct {
	room, power float64

	mu    sync.Mutex
	done  float64 // work, by a call that has been there from the start
	at    time.Time
	calls []*share // soonest first
	timer *time.Timer
}

type share struct {
	until float64
	ended chan struct{}
}

func newShared(room int, power float64) backend {
	s := &shared{room: float64(room), power: power, at: time.Now()}
	s.timer = time.AfterFunc(0, func() { s.change(func() {}) })
	return func(ctx context.Context, work time.Duration) error {
		c := &share{ended: make(chan struct{})}
		s.change(func() {
			c.until = s.done + float64(work)
			i, _ := slices.BinarySearchFunc(s.calls, c, func(a, b *share) int { return cmp.Compare(a.until, b.until) })
			s.calls = slices.Insert(s.calls, i, c)
		})
		select {
		case <-c.ended:
			return nil
		case <-ctx.Done():
			s.change(func() { s.calls = slices.DeleteFunc(s.calls, func(o *share) bool { return o == c }) })
			return ctx.Err()
		}
	}
}

func (s *shared) speed() float64 { return math.Pow(min(1, s.room/float64(len(s.calls))), 1+s.power) }

func (s *shared) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.done, s.at = s.done+s.speed()*float64(time.Since(s.at)), time.Now()
	f()
	for len(s.calls) > 0 && s.calls[0].until <= s.done+1 {
		close(s.calls[0].ended)
		s.calls = s.calls[1:]
	}
	if len(s.calls) > 0 {
		s.timer.Reset(time.Duration((s.calls[0].until-s.done)/s.speed()) + 1)
	}
}

// A cost draws a call's work.
type cost func(*rand.Rand) time.Duration

func even(mean time.Duration) cost { return func(*rand.Rand) time.Duration { return mean } }

func exponential(mean time.Duration) cost {
	return func(r *rand.Rand) time.Duration { return time.Duration(r.ExpFloat64() * float64(mean)) }
}

func logNormal(mean time.Duration, sigma float64) cost {
	return func(r *rand.Rand) time.Duration {
		return time.Duration(math.Exp(sigma*r.NormFloat64()-sigma*sigma/2) * float64(mean))
	}
}

// mix is b for a share of calls, and otherwise a.
func mix(a, b cost, share float64) cost {
	return func(r *rand.Rand) time.Duration {
		if r.Float64() < share {
			return b(r)
		}
		return a(r)
	}
}

// A flow is calls that arrive at random, whatever becomes of them.
type flow struct {
	route    string
	rate     float64
	from, to time.Duration
	cost     cost
	backend  backend
	timeout  time.Duration // ten seconds if 0
}

type outcome struct {
	came, work, waited, took time.Duration
	lag                      time.Duration // orders calls that are admitted at one instant, so that runs repeat
	err                      error
}

type outcomes []outcome

// offer sends the flows to a new server, and returns what became of each one's calls.
func offer(seed uint64, flows ...flow) ([]outcomes, gate.Stats) {
	server := New(gate.Config{}, 0)
	start, all := time.Now(), make([]outcomes, len(flows))
	var wg sync.WaitGroup
	for i, f := range flows {
		draw := rand.New(rand.NewPCG(seed, uint64(i)))
		gap := exponential(time.Duration(float64(sec) / f.rate))
		for came := f.from + gap(draw); came < f.to; came += gap(draw) {
			all[i] = append(all[i], outcome{came: came, work: f.cost(draw), lag: time.Duration((len(all[i])*len(flows) + i) % 20011)})
		}
		wg.Go(func() {
			for j := range all[i] {
				o := &all[i][j]
				time.Sleep(o.came - time.Since(start))
				wg.Go(func() { f.call(server, o) })
			}
		})
	}
	wg.Wait()
	return all, server.Stats()
}

func (f flow) call(server *Server, o *outcome) {
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(f.timeout, 10*sec))
	defer cancel()
	start := time.Now()
	release, err := server.Admit(ctx, Request{Route: f.route})
	o.waited = time.Since(start)
	if err == nil {
		time.Sleep(o.lag)
		err = f.backend(ctx, o.work)
		release(err)
	}
	o.took, o.err = time.Since(start), err
}

// goodput is the share of the time of so many workers that went on calls that succeeded.
func (os outcomes) goodput(workers int, from, to time.Duration) float64 {
	var work time.Duration
	for _, o := range os {
		if ended := o.came + o.took; o.err == nil && ended >= from && ended < to {
			work += o.work
		}
	}
	return float64(work) / float64(to-from) / float64(workers)
}

// slowdown is the p99 of the successes that came between two times, over that with no load.
func (os outcomes) slowdown(from, to time.Duration) float64 {
	var took, work []time.Duration
	for _, o := range os {
		work = append(work, o.work)
		if o.err == nil && o.came >= from && o.came < to {
			took = append(took, o.took)
		}
	}
	if len(took) == 0 {
		return math.Inf(1)
	}
	slices.Sort(took)
	slices.Sort(work)
	return float64(took[len(took)*99/100]) / float64(work[len(work)*99/100])
}

// held counts the calls that came at from or later, and were made to wait or were shed.
func (os outcomes) held(from time.Duration) (n int) {
	for _, o := range os {
		if o.came >= from && (o.waited > 0 || errors.Is(o.err, ErrShed)) {
			n++
		}
	}
	return n
}
