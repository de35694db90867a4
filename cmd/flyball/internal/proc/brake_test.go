package proc

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// Each job grows by a step at every sample, holds its size for a while, and ends.
func TestBrakeHoldsJobsToTheLimitAndOneMore(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		jobs, size, step := 2+rng.IntN(15), 50+rng.Int64N(500), 1+rng.Int64N(10)
		loads, left := make([]load, jobs), make(map[*Process]int64)
		for i := range loads {
			loads[i].job = new(Process)
			left[loads[i].job] = size/step + rng.Int64N(50)
		}
		var b brake
		for r := (reading{capacity: 400}); len(loads) > 0; r.at = r.at.Add(time.Millisecond) {
			var total int64
			for i := range loads {
				if l := &loads[i]; !l.paused {
					l.memory = min(l.memory+step, size)
					left[l.job]--
				}
				total, r.largest = total+loads[i].memory, max(r.largest, loads[i].memory)
			}
			if total > r.capacity+size {
				t.Fatalf("seed %d: %d jobs of %d held %d", seed, jobs, size, total)
			}
			loads = slices.DeleteFunc(loads, func(l load) bool { return left[l.job] == 0 })
			r.ended = jobs - len(loads)
			if b.apply(loads, r); len(loads) > 0 && countPaused(loads) == len(loads) {
				t.Fatalf("seed %d: every job is paused", seed)
			}
		}
	}
}

func TestBrakeLetsGoOfAJobThatTheRestMayAwait(t *testing.T) {
	for cores, want := range map[float64]time.Duration{0: idleStall, 1: busyStall} {
		var b brake
		loads, began := []load{{memory: 300}, {memory: 200}, {memory: 100}}, time.Now()
		var waited time.Duration
		for ; waited <= 2*busyStall; waited += time.Second {
			b.apply(loads, reading{at: began.Add(waited), capacity: 400, largest: 300, cpu: time.Duration(cores * float64(waited))})
			if countPaused(loads) < 2 {
				break
			}
		}
		if waited != want+time.Second || countPaused(loads) != 1 {
			t.Errorf("using %v cores: %d paused after %v", cores, countPaused(loads), waited)
		}
	}
}

func countPaused(loads []load) (n int) {
	for _, l := range loads {
		if l.paused {
			n++
		}
	}
	return n
}
