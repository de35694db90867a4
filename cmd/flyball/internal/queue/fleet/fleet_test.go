package fleet

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/natstest"
)

const workers = 1000

func TestACensusCountsTheLiving(t *testing.T) {
	url := natstest.Start(t, &server.Options{}).ClientURL()
	asker, survivors, doomed := natstest.Connect(t, url), natstest.Connect(t, url), natstest.Connect(t, url)
	await := func(what string, want Census) {
		natstest.Eventually(t, what, func() bool {
			got, err := Count(t.Context(), asker, "roll")
			return err == nil && got == want
		})
	}
	await("there are none", Census{})

	var wg sync.WaitGroup
	t.Cleanup(wg.Wait)
	for i := range workers {
		nc, self := survivors, Census{Workers: 1, Running: 2, Limit: 3, Reason: "low"}
		if i == 0 {
			nc, self.Limit, self.Reason = doomed, 10, "high"
		}
		wg.Go(func() { _ = Join(t.Context(), nc, "roll", func() Census { return self }, func(Census) {}) })
	}
	await("all are counted", Census{Workers: 1000, Running: 2000, Limit: 3007, Reason: "high"})
	doomed.Close()
	await("one is missed", Census{Workers: 999, Running: 1998, Limit: 2997, Reason: "low"})
}

func TestAThousandWorkersTalkLittleAndOutliveTheirCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const latency = time.Millisecond
		var mu sync.Mutex
		var calls []time.Time
		var killCaller context.CancelFunc
		ears := make([]chan struct{}, workers)
		for i := range ears {
			ears[i] = make(chan struct{}, 1)
		}
		var wg sync.WaitGroup
		t.Cleanup(wg.Wait)
		for _, heard := range ears {
			ctx, kill := context.WithCancel(t.Context())
			wg.Go(func() {
				takeTurns(ctx, heard, func() {
					mu.Lock()
					calls, killCaller = append(calls, time.Now()), kill
					mu.Unlock()
					time.Sleep(latency)
					for _, ear := range ears {
						select {
						case ear <- struct{}{}:
						default:
						}
					}
					time.Sleep(quiet)
				})
			})
		}
		for range 10 {
			time.Sleep(time.Minute)
			mu.Lock()
			killCaller()
			mu.Unlock()
		}

		mu.Lock()
		defer mu.Unlock()
		if rate := len(calls) * 2 * workers / 600; rate > 550 {
			t.Errorf("%d messages a second", rate)
		}
		calls = append(calls, time.Now())
		for i := 1; i < len(calls); i++ {
			if gap := calls[i].Sub(calls[i-1]); gap > 2*Period {
				t.Errorf("no census for %v", gap)
			}
		}
	})
}
