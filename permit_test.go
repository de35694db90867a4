package flyball_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/law"
)

var errNoCapacity = errors.New("no capacity")

func TestDiscardFreesTheSlotAndTeachesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen law.Observation // no round ends, so it covers every task
		l := flyball.NewLimiter(scripted(func(o law.Observation) (law.Decision, bool) {
			seen = o
			return law.Decision{Limit: 1}, o.Limit == 0
		}))
		for range 20 {
			p := acquire(t, l)
			next := make(chan flyball.Permit)
			go func() { next <- acquire(t, l) }()
			time.Sleep(time.Second)
			p.Discard()
			kept := <-next
			p.Discard()
			p.Release(errNoCapacity)
			wantLoad(t, l, 1, 0)
			time.Sleep(10 * time.Millisecond)
			kept.Release(nil)
		}
		if s := l.Stats(); s.Succeeded != 20 || s.Failed != 0 || s.Refused != 0 || s.InFlight != 0 {
			t.Errorf("got %+v", s)
		}
		if seen.Tasks == 0 || seen.Tasks > 20 || seen.Latency != 10*time.Millisecond {
			t.Errorf("the law saw %d tasks that took %v", seen.Tasks, seen.Latency)
		}
		flyball.Permit{}.Discard()
	})
}

func TestRetryIsOnlyForRefusals(t *testing.T) {
	l := flyball.NewLimiter(fixed(1))
	for _, err := range []error{nil, errNoCapacity} {
		if wait, again := acquire(t, l).Retry(err, 1); wait != 0 || again {
			t.Errorf("%v gave %v, %v", err, wait, again)
		}
	}
	if s := l.Stats(); s.Succeeded != 1 || s.Failed != 1 || s.InFlight != 0 {
		t.Errorf("got %+v", s)
	}
}

func TestRetryGivesTenMoreAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := flyball.NewLimiter(fixed(1))
		for refusals := 1; refusals <= 11; refusals++ {
			wait, again := acquire(t, l).Retry(flyball.OverloadedFor(errNoCapacity, time.Minute), refusals)
			wantLoad(t, l, 0, 0)
			if again != (refusals <= 10) || again && (wait <= time.Minute || wait > time.Minute+2*time.Second) {
				t.Errorf("refusal %d gave %v, %v", refusals, wait, again)
			}
			time.Sleep(wait)
		}
		if s := l.Stats(); s.Refused != 11 {
			t.Errorf("got %+v", s)
		}
	})
}

func TestRetryExcusesTheLawsOwnOvershoot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, dial := dialled(2)
		within, over := acquire(t, l), acquire(t, l)
		dial.Store(1)
		if _, again := within.Retry(flyball.Overloaded(errNoCapacity), 11); again {
			t.Error("a refusal within the new limit was excused")
		}
		if _, again := over.Retry(flyball.Overloaded(errNoCapacity), 11); !again {
			t.Error("a refusal above the new limit used up the item's retries")
		}
	})
}

func TestBackoffDoublesWithJitter(t *testing.T) {
	const ms = time.Millisecond
	custom := flyball.Backoff{First: time.Second, Max: 5 * time.Second}
	for _, c := range []struct {
		flyball.Backoff
		n           int
		err         error
		least, most time.Duration
	}{
		{flyball.Backoff{}, 1, errNoCapacity, 5 * ms, 10 * ms},
		{flyball.Backoff{}, 4, nil, 40 * ms, 80 * ms},
		{flyball.Backoff{}, math.MaxInt, nil, 1000 * ms, 2000 * ms},
		{flyball.Backoff{}, 1, flyball.OverloadedFor(errNoCapacity, time.Second), 1005 * ms, 1010 * ms},
		{flyball.Backoff{First: -1, Max: -1}, 1, nil, 5 * ms, 10 * ms},
		{custom, 2, nil, 1000 * ms, 2000 * ms},
		{custom, 9, nil, 2500 * ms, 5000 * ms},
		{flyball.Backoff{First: time.Minute}, 1, nil, 30 * time.Second, time.Minute},
	} {
		waits := map[time.Duration]bool{}
		for range 100 {
			wait := c.After(c.n, c.err)
			if wait < c.least || wait > c.most {
				t.Fatalf("%+v gave %v", c, wait)
			}
			waits[wait] = true
		}
		if len(waits) == 1 {
			t.Errorf("%+v has no jitter", c)
		}
	}
}

func TestFlushWaitsForObserversAndTheRecording(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	var limit atomic.Int64
	proceed := make(chan struct{})
	l, dial := dialled(1, flyball.WithRecording(path), flyball.WithObserver(func(e flyball.Event) {
		<-proceed
		limit.Store(int64(e.Decision.Limit))
	}))
	dial.Store(77)
	for l.Stats().Limit != 77 {
		acquire(t, l).Release(errNoCapacity)
	}
	go close(proceed)
	l.Flush()
	if got := limit.Load(); got != 77 {
		t.Errorf("the observer has seen a limit of %d", got)
	}
	if text, err := os.ReadFile(path); err != nil || !strings.Contains(string(text), `"limit":77`) {
		t.Errorf("the recording is %q, with %v", text, err)
	}
}

func TestStatsSayWhetherTheLimitIsPinned(t *testing.T) {
	for value, want := range map[string]flyball.Stats{"": {Limit: 2}, "5": {Limit: 5, Pinned: true}} {
		t.Setenv("FLYBALL_LIMIT", value)
		if s := flyball.NewLimiter(fixed(2)).Stats(); s.Limit != want.Limit || s.Pinned != want.Pinned {
			t.Errorf("FLYBALL_LIMIT=%s gave %+v", value, s)
		}
	}
}
