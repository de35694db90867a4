package sweep

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A program stands in for the command.
type program func(setting) run

// saturating gains up to knee, and takes a tenth longer when it tunes itself.
func saturating(knee int) program {
	return func(s setting) run {
		r := run{Seconds: 64 / float64(min(cmp.Or(s.count, knee), knee)), CPU: 0.5, Memory: int64(s.count+8) << 20}
		if s.count == adaptive {
			r.Seconds, r.recording = r.Seconds*1.1, "recording"
		}
		return r
	}
}

func (p program) noisy(seed uint64, share float64) program {
	random := rand.New(rand.NewPCG(seed, 0))
	return func(s setting) run {
		r := p(s)
		r.Seconds *= 1 + share*random.NormFloat64()
		return r
	}
}

// failing fails at once, which must not pass for speed.
func (p program) failing(kind failureKind, when func(setting) bool) program {
	return func(s setting) run {
		if when(s) {
			return run{Seconds: 1e-3, failure: &failure{Kind: kind, Message: string(kind), Stderr: "last\nwords"}}
		}
		return p(s)
	}
}

func fake(c config, p program) (s *sweep, ran *[]setting) {
	if c.words == nil {
		c.words = []string{"program"}
	}
	c.runs = cmp.Or(c.runs, 5)
	if err := c.check(); err != nil {
		panic(err)
	}
	c.cores, ran = 2, new([]setting)
	return &sweep{config: &c, status: &status{out: io.Discard}, run: func(_ context.Context, s setting) (run, error) {
		*ran = append(*ran, s)
		return p(s), nil
	}}, ran
}

func swept(t *testing.T, c config, p program) *report {
	t.Helper()
	s, _ := fake(c, p)
	if err := s.measure(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s.report(false)
}

func (c curve) top() int { return c.Points[len(c.Points)-1].Count }

func wantText(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestTheLadderClimbsWhileItGains(t *testing.T) {
	above := func(n int) func(setting) bool { return func(s setting) bool { return s.count > n } }
	for name, c := range map[string]struct {
		program
		knee, top int
	}{
		"serial":            {saturating(1), 1, 4},
		"computing":         {saturating(2), 2, 8},
		"waiting":           {saturating(200), 256, 1024},
		"endless":           {saturating(1e6), topRung, topRung},
		"refused":           {saturating(200).failing(exited, above(20)), 16, 32},
		"hungry":            {saturating(200).failing(overMemory, above(8)), 8, 16},
		"hangs when high":   {saturating(200).failing(timedOut, above(8)), 8, 16},
		"too slow when low": {saturating(64).failing(timedOut, func(s setting) bool { return s.count > 0 && s.count < 32 }), 64, 256},
		"always hangs":      {saturating(1).failing(timedOut, above(-1)), 0, timeoutTop},
		"always fails":      {saturating(1).failing(exited, above(-1)), 0, 4},
	} {
		if got := swept(t, config{}, c.program).Curves[0]; got.Knee != c.knee || got.top() != c.top {
			t.Errorf("%s: the knee is %d and the top %d, want %d and %d", name, got.Knee, got.top(), c.knee, c.top)
		}
	}
	if got := firstRungs(6); !slices.Equal(got, []int{1, 2, 4, 6, 8, 16}) {
		t.Errorf("six cores start with %v", got)
	}
}

func TestRunsAreInterleaved(t *testing.T) {
	s, ran := fake(config{counts: []int{8, 1, 3, 8}, procs: []int{1, 2}, runs: 3}, saturating(64))
	if err := s.measure(t.Context()); err != nil {
		t.Fatal(err)
	}
	const settings = 8 // with the adaptive ones
	rounds := slices.Collect(slices.Chunk((*ran)[1:], settings))
	for _, round := range rounds {
		seen := map[setting]bool{}
		for _, s := range round {
			seen[s] = true
		}
		if len(seen) != settings {
			t.Errorf("a round ran %v", round)
		}
	}
	if len(rounds) != 3 || slices.Equal(rounds[0], rounds[1]) {
		t.Errorf("ran %v", rounds)
	}
	wantText(t, s.report(false).text(true), "No count above 8 was tried")
}

func TestNoiseSeldomMovesTheKnee(t *testing.T) {
	const seeds = 200
	right := 0
	for seed := range uint64(seeds) {
		if swept(t, config{}, saturating(16).noisy(seed, 0.05)).Curves[0].Knee == 16 {
			right++
		}
	}
	if right < seeds*9/10 {
		t.Errorf("right in %d of %d", right, seeds)
	}
}

func TestOneStallIsOwnedUpTo(t *testing.T) {
	runs := map[int]int{}
	r := swept(t, config{}, func(s setting) run {
		r := saturating(16)(s)
		runs[s.count]++
		if runs[s.count] == 2 && s.count == 16 {
			r.Seconds *= 5
		}
		return r
	})
	if c := r.Curves[0]; c.Knee != 32 || c.LowKnee != 16 {
		t.Errorf("the knee is %d, and at least %d", c.Knee, c.LowKnee)
	}
	wantText(t, r.text(true), "as low as 16")
}

func TestOneFailedRunVoidsItsCount(t *testing.T) {
	runs := 0
	r := swept(t, config{counts: []int{1, 2, 4}}, saturating(4).failing(exited, func(s setting) bool {
		if s.count == 4 {
			runs++
		}
		return s.count == 4 && runs == 3
	}))
	if c := r.Curves[0]; c.Best != 2 || c.at(4).Score != nil || runs != 3 {
		t.Errorf("the best is %d, after %d runs at 4", c.Best, runs)
	}
	wantText(t, r.text(true), "Not scored: n=4 (exit).\n    last\n    words\n")
	if strings.Contains(r.bench(), "Sweep/n=4") {
		t.Errorf("benchstat would score it:\n%s", r.bench())
	}
}

func TestHowTheCountReachesTheProgram(t *testing.T) {
	silent := func(knee int) program {
		return func(s setting) run { return run{Seconds: saturating(knee)(s).Seconds} }
	}
	for name, c := range map[string]struct {
		config
		program
		reach    reach
		adaptive bool
		want     string
	}{
		"flyball":      {config{}, saturating(8), byEnvironment, true, "91% (91% to 91%) of the speed of the best count, 8"},
		"words":        {config{words: []string{"make", "-j{n}"}}, silent(8), byWords, false, "The knee is at 8"},
		"own tuning":   {config{words: []string{"zstd", "-T{n}"}, adaptive: "0"}, silent(8), byWords, true, "The adaptive run takes 8.80s"},
		"in the shell": {config{words: []string{"sh", "-c", "make -j$FLYBALL_LIMIT"}}, silent(8), byEnvironment, false, "The knee is at 8"},
		"in a script":  {config{}, silent(8), unseen, false, "The knee is at 8"},
		"deaf":         {config{}, silent(1).noisy(1, 0.05), unseen, false, "no way to reach the program, so there is no knee"},
	} {
		r := swept(t, c.config, c.program)
		if r.Reach != c.reach || (r.Curves[0].Adaptive != nil) != c.adaptive || (r.Curves[0].Knee == 0) != (name == "deaf") {
			t.Errorf("%s: %s", name, r.json())
		}
		wantText(t, r.text(true), c.want)
	}
}

func TestCurvesShareABaseline(t *testing.T) {
	r := swept(t, config{procs: []int{4, 1}}, func(s setting) run { return saturating(s.procs)(s) })
	wantText(t, r.text(true), "The knee is at 4 with GOMAXPROCS=4: 16.0s, 4.00 times as fast as n=1 GOMAXPROCS=1.", "GOMAXPROCS=1: The knee is at 1")
}

func TestASweepCanBeCutShortAnywhere(t *testing.T) {
	for allowed := range 12 {
		s, ran := fake(config{procs: []int{1, 2}}, saturating(8))
		finish := s.run
		s.run = func(ctx context.Context, at setting) (run, error) {
			if len(*ran) == allowed {
				return run{Seconds: 1e-3}, context.Canceled
			}
			return finish(ctx, at)
		}
		err := s.measure(t.Context())
		r := s.report(true)
		if n := strings.Count(r.bench(), "BenchmarkSweep"); !errors.Is(err, context.Canceled) || n != max(allowed-1, 0) {
			t.Errorf("after %d runs: %v, and %d reported", allowed, err, n)
		}
		wantText(t, r.text(false), "cut short")
		wantText(t, r.json(), `"partial": true`)
	}
}
