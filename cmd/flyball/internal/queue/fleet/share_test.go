package fleet

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/law"
)

// start gives a worker endless jobs that only wait, for so long each.
func start(t *testing.T, job time.Duration) (*Share, *flyball.Limiter) {
	share := &Share{Law: law.Knee()}
	l := flyball.NewLimiter(flyball.WithMax(100), flyball.WithLaw(func() law.Law { return share }))
	var wg sync.WaitGroup
	t.Cleanup(wg.Wait)
	for range 101 {
		wg.Go(func() {
			for t.Context().Err() == nil {
				_ = l.Do(t.Context(), func(context.Context) error {
					time.Sleep(job)
					return nil
				})
			}
		})
	}
	return share, l
}

func TestAWorkerStartsWithItsShare(t *testing.T) {
	for workers, share := range map[int]int{0: 32, 1: 32, 4: 8, 1000: 2} { // 0 is a census that failed
		synctest.Test(t, func(t *testing.T) {
			s, l := start(t, time.Hour)
			want := func(after time.Duration, limit int) {
				t.Helper()
				time.Sleep(after)
				if got := l.Stats(); got.InFlight != limit {
					t.Errorf("one of %d workers has %+v, want %d in flight", workers, got, limit)
				}
			}
			want(time.Second, 2)
			s.SetWorkers(workers)
			want(time.Second, share)
			want(patience-3*time.Second, share)
			want(patience, law.Guess)
		})
	}
}

func TestTheShareEndsWithTheFirstJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, l := start(t, time.Second)
		s.SetWorkers(1000)
		time.Sleep(10 * time.Second)
		if got := l.Stats(); got.Limit <= law.Guess {
			t.Errorf("got %+v", got)
		}
	})
}

func TestJobsThatComputeFillTheCores(t *testing.T) {
	s := &Share{Law: law.Knee()}
	s.SetWorkers(1000)
	o := law.Observation{Min: 1, Max: 1000, Cores: 16}
	first, _ := s.Decide(o)
	o.Limit, o.Running, o.Waiting, o.CPU = first.Limit, first.Limit, 1, float64(first.Limit)
	o.Age, o.Elapsed, o.Quiet = 50*time.Millisecond, 50*time.Millisecond, 50*time.Millisecond
	if d, _ := s.Decide(o); d.Limit != 16 {
		t.Errorf("got %+v", d)
	}
}
