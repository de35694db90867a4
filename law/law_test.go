package law_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/flyball-go/flyball/law"
)

// The default law's accuracy is tested by simulation, in internal/sim.

func TestBadArgumentsPanicByName(t *testing.T) {
	for name, f := range map[string]func(){
		"Fixed":  func() { law.Fixed(0) },
		"gain":   func() { law.PID(math.NaN(), 0) },
		"period": func() { law.PID(0, -1) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, name) {
					t.Errorf("%s: got %q", name, got)
				}
			}()
			f()
		}()
	}
}

func TestPIDFollowsTheTalk(t *testing.T) {
	pid := law.PID(0.1, 0)
	d, _ := pid.Decide(law.Observation{})
	if d.Limit != 1 {
		t.Fatalf("started at %d", d.Limit)
	}
	if _, ok := pid.Decide(law.Observation{Limit: 1, Elapsed: 99 * time.Millisecond, CPU: 1, Cores: 4}); ok {
		t.Error("it decided within the period")
	}
	if _, ok := pid.Decide(law.Observation{Limit: 1, Elapsed: time.Second}); ok {
		t.Error("it decided with no reading of the CPU")
	}
	for _, step := range []struct {
		use, limit, setPoint int
	}{
		{25, 24, 100}, // 0.1 × (75 + 75 + 75), rounded up
		{90, 17, 92},  // a jump: 0.1 × (2 + 2 − 73)
		{90, 16, 88},  // no change: 0.1 × (−2 − 2 − 4)
		{85, 17, 88},  // 0.1 × (3 + 1 + 5)
	} {
		d, _ = pid.Decide(law.Observation{Limit: d.Limit, Elapsed: 100 * time.Millisecond, CPU: float64(step.use), Cores: 100})
		if d.Limit != step.limit || !strings.HasSuffix(d.Reason, fmt.Sprintf(" %d%%", step.setPoint)) {
			t.Fatalf("at %d%%: got %+v, want %+v", step.use, d, step)
		}
	}
}

// Whatever it is shown, the law's decisions make sense and say why.
func TestKneeSurvivesAnyObservations(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		size := func(most float64) float64 { return math.Floor(math.Pow(most, r.Float64())) - 1 }
		knee, o := law.Knee(), law.Observation{Min: 1, Max: 8192}
		for range 1000 {
			if d, ok := knee.Decide(o); ok {
				if d.Limit < 1 || !(d.Pace >= 0) || math.IsInf(d.Pace, 0) || d.Reason == "" || strings.Contains(d.Reason, "NaN") {
					t.Fatalf("seed %d: %+v from %+v", seed, d, o)
				}
				o.Limit = min(d.Limit, o.Max)
			}
			o.Elapsed, o.Latency, o.Typical = time.Duration(size(1e10)), time.Duration(size(1e10)), time.Duration(size(1e10))
			o.Age += o.Elapsed
			o.Clock, o.Quiet = o.Age, time.Duration(size(1e9))
			o.Running, o.Waiting, o.Bound = r.IntN(o.Limit+2), int(size(100)), r.IntN(8) > 0
			o.Tasks, o.Refused = int(size(1e4)), r.IntN(20)/19
			o.Failed, o.Grain = r.IntN(o.Tasks+1)*r.IntN(2), 1
			o.Done += int64(o.Tasks - o.Failed)
			o.Concurrency, o.Rate, o.Spread = 1+float64(r.IntN(o.Limit)), size(1e7), size(5)
			o.LogLatency = math.Log(max(o.Latency, 1).Seconds())
			o.CPU, o.Cores = size(5), size(5)
		}
	}
}

// halving is a law that starts high and halves the limit at each refusal.
type halving struct{}

func (halving) Decide(o law.Observation) (law.Decision, bool) {
	if o.Limit == 0 {
		return law.Decision{Limit: 64, Reason: "starting"}, true
	}
	return law.Decision{Limit: o.Limit / 2, Reason: "refused"}, o.Refused > 0
}

func ExampleLaw() {
	var l law.Law = halving{} // for flyball.WithLaw
	d, decided := l.Decide(law.Observation{Limit: 64, Refused: 1})
	fmt.Println(d.Limit, d.Reason, decided)
	// Output: 32 refused true
}
