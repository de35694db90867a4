package main

import (
	"errors"
	"math"
	"testing"
	"time"
)

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 0.005*want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestMeter(t *testing.T) {
	const ms = time.Millisecond
	m := newMeter(time.Second)
	task := func(from, to time.Duration, err error) {
		m.begin(from)
		m.end(to, err)
	}
	task(1*ms, 251*ms, nil)
	task(2*ms, 752*ms, nil)
	task(600*ms, 601*ms, nil)
	task(700*ms, 700*ms, errors.New("refused"))
	task(901*ms, 5000*ms, nil) // in flight, but no success

	whole := m.measure(window{To: time.Second})
	near(t, "goodput", whole.Goodput, 3*0.75)
	near(t, "in flight", whole.InFlight, 1.1)
	near(t, "settled", whole.Settled, 0.704)
	late := m.measure(window{500 * ms, time.Second})
	near(t, "late goodput", late.Goodput, 4*2.0/3)
	near(t, "late in flight", late.InFlight, 0.704)
}

func TestTaperedGoodputIgnoresWaves(t *testing.T) {
	const length = 600 * time.Millisecond
	for service := 45 * time.Millisecond; service <= 55*time.Millisecond; service += time.Millisecond {
		m := newMeter(length)
		for at := time.Duration(0); at < length; at += service {
			m.begin(at)
			m.end(at+service, nil)
		}
		near(t, "tapered goodput", m.measure(window{To: length}).Tapered, 1/service.Seconds())
	}
}

func TestFigures(t *testing.T) {
	run := func(goodput float64) []measure {
		return []measure{{Goodput: goodput, InFlight: 15, Settled: 20, PeakRSS: int64(goodput)}}
	}
	dead := []measure{{Died: "out of memory"}}
	r := result{Limits: []limits{{Best: 12, Knee: 10}}, Runs: map[string][][]measure{
		bestFixed: {run(100), run(500), run(90)},
		"steady":  {run(80), run(10), run(95)},
		"slow":    {run(20), dead, run(30)},
		"dead":    {dead, dead, run(100)},
	}}
	steady, slow := r.figure("steady", 0), r.figure("slow", 0)
	near(t, "score", steady.score, 0.8)
	near(t, "in flight", steady.inFlight, 1.5)
	near(t, "settled", steady.settled, 2)
	near(t, "peak ratio", steady.peakRatio, 0.8)

	both := combine([]figure{steady, slow})
	near(t, "combined score", both.score, 0.4)
	near(t, "worst", both.worst, 0.2)
	near(t, "deaths", float64(both.died), 1)
	near(t, "score with a dead seed", combine([]figure{steady, r.figure("dead", 0)}).score, 0)
}

func TestShiftIsScoredByPhase(t *testing.T) {
	r := result{Windows: make([]window, 3), Limits: []limits{{1, 1}, {1, 1}, {1, 1}}, Runs: map[string][][]measure{
		bestFixed: {{{Goodput: 10}, {Goodput: 1000}, {Goodput: 100}}},
		"live":    {{{Goodput: 2}, {Goodput: 1000}, {Goodput: 60}}},
		"dead":    {{{Goodput: 10}, {Goodput: 1000}, {Died: "out of memory"}}},
	}}
	near(t, "score", r.shiftFigure("live").score, 0.6)
	near(t, "score of a run that died", r.shiftFigure("dead").score, 0)
}

func TestQuantile(t *testing.T) {
	xs := make([]float64, 200)
	for i := range xs {
		xs[i] = float64(200 - i)
	}
	near(t, "p99", quantile(xs, 0.99), 198)
	near(t, "median", median(xs), 100.5)
}
