package workload

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestFirstFiveSeedsCoverTheRange(t *testing.T) {
	var ks []int
	for seed := 1; seed <= 5; seed++ {
		ks = append(ks, Draw(Thrash, seed).K)
	}
	slices.Sort(ks)
	if want := []int{10, 18, 32, 56, 100}; !slices.Equal(ks, want) {
		t.Errorf("k = %v, want %v", ks, want)
	}
}

func TestDrawsRepeatAndStayInRange(t *testing.T) {
	for seed := 1; seed <= 100; seed++ {
		for _, f := range []Family{Thrash, Shift} {
			p := Draw(f, seed)
			if !reflect.DeepEqual(p, Draw(f, seed)) {
				t.Errorf("%s differs between draws", p.Name())
			}
			for _, s := range p.Steady() {
				if s.K < 10 || s.K > 100 || s.Service < 2*time.Millisecond || s.Service > 20*time.Millisecond ||
					s.Power < 0.5 || s.Power > 1 {
					t.Errorf("%s is out of range: %v", p.Name(), p)
				}
			}
		}
	}
}

// rate drives task with n workers and returns its successes a second.
func rate(task Task, n int, length time.Duration) float64 {
	var successes atomic.Int64
	var wg sync.WaitGroup
	start := time.Now()
	for range n {
		wg.Go(func() {
			for time.Since(start) < length {
				if err := task(); errors.Is(err, ErrRefused) {
					time.Sleep(time.Millisecond)
				} else if time.Since(start) <= length {
					successes.Add(1)
				}
			}
		})
	}
	wg.Wait()
	return float64(successes.Load()) / length.Seconds()
}

func TestServerRates(t *testing.T) {
	const service = 10 * time.Millisecond
	phases := []Phase{{10, service}, {10, service / 2}, {5, service}}
	for _, tt := range []struct {
		p    Params
		n    int
		want float64
	}{
		{Params{Family: Thrash, Power: 1}, 5, 500},
		{Params{Family: Thrash, Power: 1}, 20, 500},
		{Params{Family: Thrash, Power: 0.5, Jitter: true}, 40, 500},
		{Params{Family: Thrash, Power: 1, Sharing: true}, 10, 1000},
		{Params{Family: Thrash, Power: 0.5, Sharing: true, Jitter: true}, 40, 500},
		{Params{Family: Shift, Power: 1, Phases: phases}, 10, (1000 + 2000 + 250) / 3.0},
		{Params{Family: Shift, Power: 1, Phases: phases, Sharing: true}, 10, (1000 + 2000 + 250) / 3.0},
		{Params{Family: Tail, Sigma: 0.5}, 40, 1000},
		{Params{Family: Reject}, 12, 1000},
	} {
		tt.p.K, tt.p.Service = 10, service
		synctest.Test(t, func(t *testing.T) {
			task, err := New(tt.p, Env{})
			if err != nil {
				t.Fatal(err)
			}
			if got := rate(task, tt.n, 3*PhaseLength); math.Abs(got/tt.want-1) > 0.03 {
				t.Errorf("%s %v with %d workers: %.0f a second, want %.0f", tt.p.Family, tt.p, tt.n, got, tt.want)
			}
		})
	}
}
