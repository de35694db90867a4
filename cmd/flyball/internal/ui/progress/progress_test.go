package progress

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/flyball-go/flyball"
)

func steady() flyball.Stats { return flyball.Stats{Limit: 8, InFlight: 8, Reason: "holding"} }

// A tape records what is written to a terminal.
type tape struct {
	mu   sync.Mutex
	text string
}

func (t *tape) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text += string(p)
	return len(p), nil
}

func (t *tape) take() (s string) {
	synctest.Wait()
	t.mu.Lock()
	defer t.mu.Unlock()
	s, t.text = t.text, ""
	return s
}

func onTerminal(width int) (*Bar, *tape) {
	out := new(tape)
	return start(&terminal{out: out, width: func() int { return width }}, steady), out
}

func TestAShortRunOrOneInTheBackgroundShowsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for width, length := range map[int]time.Duration{80: quietStart - 1, 0: time.Minute} {
			b, out := onTerminal(width)
			time.Sleep(length)
			b.Around(func() {})
			b.Stop()
			time.Sleep(time.Minute)
			if got := out.take(); got != "" {
				t.Errorf("after %v at width %d: %q", length, width, got)
			}
		}
	})
}

func TestTheLineMakesWayForOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, out := onTerminal(80)
		expect := func(want string) {
			t.Helper()
			if got := out.take(); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		b.SetTotal(1000)
		b.Add(4)
		time.Sleep(quietStart)
		const line = enterRow + "4/1000  10/s  1m40s left  limit 8  #  holding" + leaveRow
		expect(eraseBelow + line)
		b.Around(func() { _, _ = out.Write([]byte("no newline")) })
		expect(eraseBelow + "no newline" + line)
		b.Stop()
		b.Around(b.screen.hide)
		expect(eraseBelow)
	})
}

func TestAFileGetsPlainLinesOnlyIfForced(t *testing.T) {
	for force, want := range map[bool]string{false: "output\n", true: "output\n1 done  limit 8  #  holding\n"} {
		t.Setenv("LC_ALL", "C")
		synctest.Test(t, func(t *testing.T) {
			f, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
			if err != nil {
				t.Fatal(err)
			}
			defer f.Close()
			b := Start(Config{Out: f, Force: force, Stats: steady})
			b.Add(1)
			b.Around(func() { _, _ = f.WriteString("output\n") })
			b.Stop()
			b.Stop()
			if got, _ := os.ReadFile(f.Name()); strings.ReplaceAll(string(got), "▇", "#") != want {
				t.Errorf("forced %v: %q", force, got)
			}
		})
	}
}

func TestTheLineFitsAnyWidth(t *testing.T) {
	f := frame{done: 1234, total: 99999, rate: 0.5, limits: []int{1, 4, 16, 64, 32}, reason: "looking for spare capacity"}
	if got, want := f.render(100, style{unicode: true}), "1234/99999  30.0/min  54h52m left  limit 32  ▁▁▂▇▄  looking for spare capacity"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for width := range 100 {
		if line := f.render(width, style{unicode: true}); utf8.RuneCountInString(line) > width {
			t.Errorf("%q is wider than %d", line, width)
		}
	}
}

func TestTheRateFollowsAChange(t *testing.T) {
	now, done := time.Now(), int64(0)
	m := newMeter(now)
	for _, perSecond := range []int64{1000, 50, 1} {
		var f frame
		for range 100 {
			now, done = now.Add(time.Second), done+perSecond
			f = m.observe(now, done, 0, steady())
		}
		if f.rate != float64(perSecond) || len(f.limits) != graphCells {
			t.Errorf("rate %v with %d cells; want %d", f.rate, len(f.limits), perSecond)
		}
	}
}
