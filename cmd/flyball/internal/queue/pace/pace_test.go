package pace

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A site is a ledger at some distance, with a clock that is days off, and the starts of its workers.
type site struct {
	t    *testing.T
	trip time.Duration // there and back
	wg   sync.WaitGroup

	mu       sync.Mutex
	last     time.Time
	revision uint64
	requests int
	starts   []time.Time
}

func (s *site) ask(f func()) {
	time.Sleep(s.trip / 2)
	s.mu.Lock()
	s.requests++
	f()
	s.mu.Unlock()
	time.Sleep(s.trip / 2)
}

func (s *site) Now(context.Context) (now time.Time, _ error) {
	s.ask(func() { now = time.Now().Add(-99 * time.Hour) })
	return now, nil
}

func (s *site) LastTurn(context.Context) (at time.Time, revision uint64, _ error) {
	s.ask(func() { at, revision = s.last, s.revision })
	return at, revision, nil
}

func (s *site) BookTurn(_ context.Context, at time.Time, revision uint64) (ok bool, _ error) {
	s.ask(func() {
		if ok = revision == s.revision; ok {
			s.last, s.revision = at, revision+1
		}
	})
	return ok, nil
}

// join adds workers that each run jobs in some slots, until they are killed.
func (s *site) join(workers, slots int, job, interval time.Duration) (kill func()) {
	ctx, kill := context.WithCancel(s.t.Context())
	s.t.Cleanup(s.wg.Wait)
	for range workers {
		p := New(s, interval)
		for range slots {
			s.wg.Go(func() {
				for p.Wait(ctx) == nil {
					s.mu.Lock()
					s.starts = append(s.starts, time.Now())
					s.mu.Unlock()
					_ = sleep(ctx, job)
				}
			})
		}
	}
	return kill
}

// want checks that a share of the turns since began were used, and that no start gained more
// on the rate than a booking can be late by.
func (s *site) want(began time.Time, interval time.Duration, share float64) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	slices.SortFunc(s.starts, time.Time.Compare)
	if used := float64(len(s.starts)) * float64(interval) / float64(time.Since(began)); used < share {
		s.t.Errorf("%.3f of the rate was used", used)
	}
	var due time.Time
	for _, at := range s.starts {
		if early := due.Sub(at); early > s.trip {
			s.t.Fatalf("a start at %v is %v early", at.Sub(began), early)
		}
		due = slices.MaxFunc([]time.Time{due, at}, time.Time.Compare).Add(interval)
	}
}

func TestTheRateHoldsAndIsUsed(t *testing.T) {
	for name, c := range map[string]struct {
		workers, slots         int
		interval, trip, length time.Duration
	}{
		"one worker":         {1, 8, 100 * time.Millisecond, time.Millisecond, time.Minute},
		"a slow rate":        {5, 2, time.Hour, time.Millisecond, 24 * time.Hour},
		"a crowd":            {300, 2, 100 * time.Millisecond, time.Millisecond, 20 * time.Second},
		"faster than a trip": {4, 200, 2 * time.Millisecond, 20 * time.Millisecond, 10 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, began := &site{t: t, trip: c.trip}, time.Now()
				s.join(c.workers, c.slots, 300*time.Millisecond, c.interval)
				time.Sleep(c.length)
				s.want(began, c.interval, 0.98)
			})
		})
	}
}

func TestWorkersJoinAndLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const interval = 50 * time.Millisecond
		s, began := &site{t: t, trip: 2 * time.Millisecond}, time.Now()
		s.join(1, 1, time.Minute, interval) // which can't use an even share
		s.join(1, 8, interval, interval)
		for n := range 6 {
			kill := s.join(1+5*n, 8, interval, interval)
			time.Sleep(20 * time.Second)
			kill()
		}
		s.want(began, interval, 0.95) // the turns that the dead had booked are lost
	})
}

func TestAnIdleSpellSavesUpNoTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, began := &site{t: t, trip: time.Millisecond}, time.Now()
		s.join(3, 4, 30*time.Second, 10*time.Millisecond)
		time.Sleep(100 * time.Second)
		s.want(began, 10*time.Millisecond, 0.004)
	})
}

func TestANewRateDoesNotWaitOutTheOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &site{t: t, trip: time.Millisecond}
		kill := s.join(10, 4, 0, time.Hour)
		time.Sleep(time.Minute)
		kill()
		began := time.Now()
		s.join(1, 4, 0, time.Second)
		time.Sleep(time.Minute)
		s.want(began, time.Second, 0.98)
	})
}

func TestACrowdAsksLittle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, seconds = 1000, 10
		s := &site{t: t, trip: time.Millisecond}
		kill := s.join(workers, 1, 0, 100*time.Millisecond)
		time.Sleep(seconds * time.Second)
		kill()
		s.wg.Wait()
		if each := float64(s.requests) / workers / seconds; each > 5 {
			t.Errorf("each worker made %.1f requests a second", each)
		}
	})
}
