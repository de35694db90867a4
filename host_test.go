package flyball_test

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/law"
)

// A stubHost has room for as many tasks as it is told, and keeps 3 of 5 cores busy.
type stubHost struct {
	room  atomic.Int64
	began time.Time
}

func hostWithRoom(tasks int64) *stubHost {
	h := &stubHost{began: time.Now()}
	h.room.Store(tasks)
	return h
}

func (h *stubHost) CPU() (time.Duration, float64, bool) { return 3 * time.Since(h.began), 5, true }
func (h *stubHost) Room() (int, string)                 { return int(h.room.Load()), "out of licences" }
func (h *stubHost) Memory() (used, perTask int64)       { return 7000, 70 }

func TestAHostsRoomBoundsTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := hostWithRoom(3)
		l := flyball.NewLimiter(flyball.WithHost(host), fixed(8))
		for _, c := range []struct {
			room    int64
			limit   int
			blocked bool
		}{{3, 3, true}, {6, 6, true}, {2, 2, true}, {0, 1, true}, {100, 8, false}} {
			host.room.Store(c.room)
			time.Sleep(time.Second)
			var g gauge
			must(t, flyball.ForEach(t.Context(), upTo(200), g.work, flyball.WithLimiter(l)))
			if s := l.Stats(); s.Limit != c.limit || (s.Reason == "out of licences") != c.blocked {
				t.Errorf("with room for %d the limit is %d, because %q; want %d", c.room, s.Limit, s.Reason, c.limit)
			}
		}
	})
}

func TestAHostsRoomHoldsFromTheFirstTask(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		wantPeak(t, run, 3, flyball.WithHost(hostWithRoom(3)), fixed(8))
		wantPeak(t, run, 5, flyball.WithHost(hostWithRoom(3)), fixed(8), flyball.WithMin(5))
	})
}

func TestTheLawSeesTheHostsFigures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var last law.Observation
		watch := scripted(func(o law.Observation) (law.Decision, bool) {
			if o.Tasks > 0 {
				last = o
			}
			return law.Decision{Limit: 2}, o.Limit == 0 || o.Elapsed >= 500*time.Millisecond
		})
		var g gauge
		must(t, flyball.ForEach(t.Context(), upTo(400), g.work, flyball.WithHost(hostWithRoom(6)), watch))
		if math.Abs(last.CPU-3) > 0.3 || last.Cores != 5 || last.Memory != 7000 || last.TaskMemory != 70 || last.Max != 6 {
			t.Errorf("the law saw %+v", last)
		}
	})
}

func TestBadHostOptionsAreNamed(t *testing.T) {
	for name, opts := range map[string][]flyball.Option{
		"nil":              {flyball.WithHost(nil)},
		"beside a Limiter": {flyball.WithHost(hostWithRoom(1)), flyball.WithLimiter(flyball.NewLimiter())},
	} {
		err := flyball.ForEach(t.Context(), upTo(1), func(context.Context, int) error { return nil }, opts...)
		if err == nil || !strings.Contains(err.Error(), "WithHost") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if v := panicOf(func() { flyball.NewLimiter(flyball.WithHost(nil)) }); !strings.Contains(fmt.Sprint(v), "WithHost") {
		t.Errorf("NewLimiter panicked with %v", v)
	}
}

func TestReadMachineIgnoresGOMAXPROCS(t *testing.T) {
	want := flyball.ReadMachine()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if got := flyball.ReadMachine(); got.Cores != want.Cores || got.Cores <= 0 || got.Cores > float64(runtime.NumCPU()) || got.FreeMemory <= 0 {
		t.Errorf("got %+v, and before that %+v", got, want)
	}
}
