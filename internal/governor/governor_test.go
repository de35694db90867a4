package governor

import (
	"testing"
	"time"

	"github.com/flyball-go/flyball/law"
)

const (
	ms = time.Millisecond
	mb = 1 << 20
)

type lawFunc func(law.Observation) (law.Decision, bool)

func (f lawFunc) Decide(o law.Observation) (law.Decision, bool) { return f(o) }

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
