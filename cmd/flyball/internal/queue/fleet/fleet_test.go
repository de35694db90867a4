package fleet

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/law"
)

// A world is workers with real limiters, on a bus, calling one server.
type world struct {
	ctx     context.Context
	latency func(inFlight int) time.Duration // 0 refuses
	wg      sync.WaitGroup

	mu       sync.Mutex
	random   *rand.Rand
	links    []*link
	inFlight int

	done, refused, messages atomic.Int64
}

func simulate(t *testing.T, latency func(int) time.Duration, script func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		w := &world{ctx: ctx, latency: latency, random: rand.New(rand.NewPCG(1, 2))}
		defer w.wg.Wait()
		defer cancel()
		script(t, w)
	})
}

type link struct {
	*world
	plans   chan Plan
	reports chan Report // nil unless it leads
	cut     bool
}

func offer[T any](c chan T, v T) {
	select {
	case c <- v:
	default:
	}
}

func (l *link) each(f func(*link)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, to := range l.links {
		if !l.cut && !to.cut {
			f(to)
		}
	}
}

func (l *link) Broadcast(p Plan) {
	l.each(func(to *link) { l.messages.Add(1); offer(to.plans, p) })
}

func (l *link) Send(r Report) {
	l.messages.Add(1)
	l.each(func(to *link) { offer(to.reports, r) })
}

func (l *link) Plans() <-chan Plan { return l.plans }

func (l *link) Reports(context.Context) <-chan Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reports = make(chan Report, 4096)
	return l.reports
}

type worker struct {
	*Member
	limiter *flyball.Limiter
	link    *link
	stop    context.CancelFunc
}

func (w *worker) cutOff() {
	w.link.mu.Lock()
	defer w.link.mu.Unlock()
	w.link.cut = true
}

// hire starts n workers with endless jobs.
func (w *world) hire(n, cores, most int) (hired []*worker) {
	for range n {
		ctx, stop := context.WithCancel(w.ctx)
		k := &worker{Member: newMember(cores, uint64(len(w.links))*648055%fractions), link: &link{world: w, plans: make(chan Plan, 64)}, stop: stop}
		k.limiter = flyball.NewLimiter(flyball.WithMax(most), flyball.WithLaw(func() law.Law { return k.Member }))
		w.mu.Lock()
		w.links = append(w.links, k.link)
		w.mu.Unlock()
		w.wg.Go(func() { k.Run(ctx, k.link, func() int { return k.limiter.Stats().Limit }) })
		w.wg.Go(func() {
			for {
				permit, err := k.limiter.Acquire(ctx)
				if err != nil {
					return
				}
				end := k.Begin()
				w.wg.Go(func() {
					err := w.call()
					end(err)
					permit.Release(err)
				})
			}
		})
		hired = append(hired, k)
		time.Sleep(3 * time.Millisecond)
	}
	return hired
}

func (w *world) call() error {
	w.mu.Lock()
	took := time.Duration(float64(w.latency(w.inFlight+1)) * (0.8 + 0.4*w.random.Float64()))
	if took == 0 {
		w.mu.Unlock()
		w.refused.Add(1)
		time.Sleep(5 * time.Millisecond)
		return flyball.Overloaded(context.DeadlineExceeded)
	}
	w.inFlight++
	w.mu.Unlock()
	time.Sleep(took)
	w.mu.Lock()
	w.inFlight--
	w.mu.Unlock()
	w.done.Add(1)
	return nil
}

// wantRate lets d pass, and holds the rate in it to a share of best.
func (w *world) wantRate(t *testing.T, what string, d time.Duration, best, share float64) {
	t.Helper()
	before := w.done.Load()
	time.Sleep(d)
	got := float64(w.done.Load()-before) / d.Seconds() / best
	if t.Logf("%s: %.2f", what, got); got < share {
		t.Errorf("%s: %.2f of the best rate, want %.2f", what, got, share)
	}
}

const service = 160 * time.Millisecond

func thrashing(knee float64) func(int) time.Duration {
	return func(n int) time.Duration {
		return time.Duration(float64(service) * math.Pow(max(1, float64(n)/knee), 1.5))
	}
}

func steady(d time.Duration) func(int) time.Duration { return func(int) time.Duration { return d } }

func TestWorkersShareAThrashingServer(t *testing.T) {
	for _, c := range []struct{ workers, knee int }{{4, 8}, {4, 32}, {16, 48}} {
		simulate(t, thrashing(float64(c.knee)), func(t *testing.T, w *world) {
			w.hire(c.workers, 2, 1000)
			w.wantRate(t, "from the start", 30*time.Second, float64(c.knee)/service.Seconds(), 0.8)
			w.wantRate(t, "later", 30*time.Second, float64(c.knee)/service.Seconds(), 0.85)
		})
	}
}

func TestUnequalWorkersAreEachFilled(t *testing.T) {
	simulate(t, steady(service), func(t *testing.T, w *world) {
		w.hire(2, 2, 3)
		w.hire(1, 1, 40)
		w.hire(1, 16, 10)
		time.Sleep(2 * time.Second)
		w.wantRate(t, "four", 10*time.Second, 56/service.Seconds(), 0.93)
		w.hire(4, 2, 20)
		time.Sleep(3 * time.Second)
		w.wantRate(t, "and four more", 10*time.Second, 136/service.Seconds(), 0.93)
	})
}

func TestTheFleetOutlivesItsLeaders(t *testing.T) {
	simulate(t, thrashing(24), func(t *testing.T, w *world) {
		workers := w.hire(2, 2, 1000)
		time.Sleep(15 * time.Second)
		workers = append(workers, w.hire(4, 2, 1000)...)
		w.wantRate(t, "after joins", 30*time.Second, 24/service.Seconds(), 0.8)
		for left := 5; left > 3; left-- {
			leaders := 0
			for i, k := range workers {
				if k != nil && k.Leads() {
					k.cutOff()
					k.stop()
					workers[i] = nil
					leaders++
				}
			}
			w.wantRate(t, "after a death", 30*time.Second, 24/service.Seconds(), 0.8)
			for _, k := range workers {
				if k != nil && (leaders != 1 || k.Plan().Workers != left) {
					t.Fatalf("%d led, and then the plan was %+v", leaders, k.Plan())
				}
			}
		}
	})
}

func TestAWorkerThatHearsNothingGoesByItsOwnLaw(t *testing.T) {
	simulate(t, thrashing(16), func(t *testing.T, w *world) {
		workers := w.hire(2, 2, 1000)
		time.Sleep(10 * time.Second)
		workers[0].cutOff()
		workers[0].stop()
		workers[1].cutOff()
		time.Sleep(5 * time.Second)
		w.wantRate(t, "alone", 20*time.Second, 16/service.Seconds(), 0.8)
	})
}

func TestAWorkerWithAFixedLimitHoldsNoOtherBack(t *testing.T) {
	simulate(t, steady(service), func(t *testing.T, w *world) {
		w.hire(1, 0, 1)
		w.hire(1, 2, 50)
		time.Sleep(3 * time.Second)
		w.wantRate(t, "both", 10*time.Second, 51/service.Seconds(), 0.9)
	})
}

func TestLongJobsFillEveryWorker(t *testing.T) {
	simulate(t, steady(time.Hour), func(t *testing.T, w *world) {
		workers := w.hire(10, 2, 8)
		time.Sleep(time.Minute)
		for _, k := range workers {
			if s := k.limiter.Stats(); s.InFlight != 8 {
				t.Errorf("%+v", s)
			}
		}
	})
}

func TestRefusalsLowerTheFleetsLimit(t *testing.T) {
	refusing := func(n int) time.Duration {
		if n > 20 {
			return 0
		}
		return service
	}
	simulate(t, refusing, func(t *testing.T, w *world) {
		w.hire(4, 2, 1000)
		time.Sleep(10 * time.Second)
		done, refused := w.done.Load(), w.refused.Load()
		w.wantRate(t, "refusing", 30*time.Second, 20/service.Seconds(), 0.8)
		if done, refused = w.done.Load()-done, w.refused.Load()-refused; refused > done/10 {
			t.Errorf("%d refused, %d done", refused, done)
		}
	})
}

func TestAThousandWorkersTalkLittle(t *testing.T) {
	simulate(t, steady(10*time.Second), func(t *testing.T, w *world) {
		workers := w.hire(1000, 1, 1)
		time.Sleep(5 * time.Second)
		before := w.messages.Load()
		time.Sleep(10 * time.Second)
		if rate, p := (w.messages.Load()-before)/10, workers[999].Plan(); rate > 1200 || p.Workers != 1000 {
			t.Errorf("%d messages a second, and the plan is %+v", rate, p)
		}
	})
}
