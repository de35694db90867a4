package scale

import (
	"testing"
	"time"
)

const second = time.Second

func TestSteadyArrivalsAndThenNone(t *testing.T) {
	a, s := New(Config{Min: 1}), Sample{Submitted: 5000, Workers: 2, Running: 8}
	step := func(seconds int, arrivals, rate int64) (v Advice) {
		for range seconds {
			s.At, s.Submitted = s.At+second, s.Submitted+arrivals
			s.Ended = min(s.Ended+rate, s.Submitted)
			s.Running = int(min(8, s.Submitted-s.Ended))
			v = a.Observe(s)
		}
		return v
	}
	if v := step(60, 0, 20); v.WorkerRate != 10 || v.Replicas != 19 {
		t.Errorf("3,800 jobs are 20 s of work for 19: %+v", v)
	}
	s.Workers, s.Ended = 30, s.Submitted
	if v := step(300, 100, 300); v.Replicas != 12 || v.Startup < 50*second {
		t.Errorf("100 a second need 10, and some to spare: %+v", v)
	}
	if v := step(120, 0, 300); v.Replicas != 1 {
		t.Errorf("idle: %+v", v)
	}
}

func TestLongJobsAreNoBottleneck(t *testing.T) {
	const job = 600
	a, s := New(Config{Max: 100}), Sample{Submitted: 1e6, Workers: 10}
	for now := 1; now < 30*job; now++ {
		if now%job == 0 {
			s.Ended += 40
		}
		if now > 15*job && now%job == job-1 {
			s.Ended += 360
		}
		if now == 15*job {
			s.Workers = 100
		}
		s.At, s.Running = time.Duration(now)*second, 4*s.Workers
		if v := a.Observe(s); v.Replicas < s.Workers {
			t.Fatalf("at %v: %+v", s.At, v)
		}
	}
}

func TestOneJobGetsAWorker(t *testing.T) {
	if v := New(Config{}).Observe(Sample{Submitted: 1}); v.Replicas != 1 {
		t.Errorf("%+v", v)
	}
}
