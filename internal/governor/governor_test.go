package governor

import (
	"strings"
	"testing"
	"time"

	"github.com/flyball-go/flyball/law"
)

const (
	ms = time.Millisecond
	mb = 1 << 20
)

// machine is sensors with a limit on memory, or with nothing readable if it has none.
type machine struct{ used, limit, reserved int64 }

func (*machine) CPU() (time.Duration, float64, bool) { return 0, 0, false }
func (m *machine) Memory() (int64, int64, bool)      { return m.used, m.limit - m.used, m.limit > 0 }
func (m *machine) Reserve(bytes int64) int64 {
	m.reserved += bytes
	return m.reserved
}

type lawFunc func(law.Observation) (law.Decision, bool)

func (f lawFunc) Decide(o law.Observation) (law.Decision, bool) { return f(o) }

// wave starts all the tasks that g admits, and ends them 10 ms later, once each has taken cost.
func wave(g *Governor, m *machine, now *time.Duration, cost int64) int {
	var tasks []Task
	for g.Admits(*now) {
		tasks = append(tasks, g.Start(*now))
	}
	g.Hold(*now, 1)
	*now += 10 * ms
	m.used = max(m.used, int64(len(tasks))*cost)
	for _, t := range tasks {
		g.End(*now, t, Result{})
	}
	return len(tasks)
}

func TestGuardPredictsCostBeforeGrowing(t *testing.T) {
	m, now := &machine{limit: 512 * mb}, time.Duration(0)
	g := New(now, Config{Law: law.Fixed(1000), Min: 1, Max: 1000, Sensors: m, Wary: true})
	if n := wave(g, m, &now, 4*mb); n != 3 {
		t.Errorf("%d tasks of unknown cost started", n)
	}
	// 117 fit, and each wave goes half way there.
	for _, want := range []int{60, 90, 105, 111, 117, 117} {
		if n := wave(g, m, &now, 4*mb); n < want-want/16 || n > want {
			t.Errorf("%d tasks of 4 MiB started, want about %d", n, want)
		}
	}
	if !strings.Contains(g.Reason(), "memory") {
		t.Errorf("the reason is %q", g.Reason())
	}
}

func TestOneTaskRunsWithNoRoom(t *testing.T) {
	m, now := &machine{used: 600 * mb, limit: 512 * mb}, time.Duration(0)
	g := New(now, Config{Law: law.Knee(), Min: 1, Max: 1000, Sensors: m})
	for range 20 {
		if n := wave(g, m, &now, 0); n != 1 {
			t.Fatalf("%d tasks started", n)
		}
	}
}

func TestIdleGovernorReservesNothing(t *testing.T) {
	m, now := &machine{limit: 512 * mb}, time.Duration(0)
	g := New(now, Config{Law: law.Fixed(50), Min: 1, Max: 50, Sensors: m, Wary: true})
	wave(g, m, &now, 4*mb)
	if m.reserved == 0 {
		t.Fatal("nothing was reserved for the rise")
	}
	if g.Hold(now, 0); m.reserved != 0 {
		t.Errorf("%d bytes stayed reserved", m.reserved)
	}
}

func TestUnreadableSensorsLeaveThroughput(t *testing.T) {
	m, now := &machine{}, time.Duration(0)
	g := New(now, Config{Law: law.Knee(), Min: 1, Max: 500, Sensors: m})
	for range 10 {
		wave(g, m, &now, 0)
	}
	if g.Limit() < 400 {
		t.Errorf("the limit reached only %d", g.Limit())
	}
}

func TestTasksCountUnderTheSettingTheyStartedIn(t *testing.T) {
	var seen law.Observation
	limit := 2
	g := New(0, Config{Min: 1, Max: 10, Sensors: &machine{}, Law: lawFunc(func(o law.Observation) (law.Decision, bool) {
		seen = o
		return law.Decision{Limit: limit}, o.Limit != limit
	})})
	first, old := g.Start(0), g.Start(0)
	limit = 3
	g.End(10*ms, first, Result{})
	fresh := g.Start(10 * ms)
	g.End(20*ms, old, Result{})
	g.End(50*ms, fresh, Result{})
	if seen.Tasks != 1 || seen.Latency != 40*ms || seen.Rate != 50 {
		t.Errorf("the round held %d tasks of %v at %v a second", seen.Tasks, seen.Latency, seen.Rate)
	}
}

func TestRetryAfterPausesStarts(t *testing.T) {
	g := New(0, Config{Law: law.Fixed(4), Min: 1, Max: 4, Sensors: &machine{}})
	g.End(ms, g.Start(0), Result{Outcome: Refused, RetryAfter: time.Second})
	if wake := g.Wake(2 * ms); g.Admits(time.Second) || wake != time.Second+ms || !g.Admits(wake) {
		t.Errorf("it wakes at %v", wake)
	}
}
