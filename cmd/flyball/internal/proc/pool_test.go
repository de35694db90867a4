//go:build unix

package proc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc/tree"
)

func TestSlotsTakeTheLowestNumber(t *testing.T) {
	pool := newPool(t, Config{Fixed: 3})
	a, b, c := acquire(t, pool), acquire(t, pool), acquire(t, pool)
	b.Release(nil)
	d := acquire(t, pool)
	b.Release(nil)
	if got := fmt.Sprint(a.Number, b.Number, c.Number, d.Number, pool.held.Load()); got != "1 2 3 2 3" {
		t.Error(got)
	}
}

func TestDelayDoesNotRaiseTheLimit(t *testing.T) {
	for _, adopt := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			pool := newPool(t, Config{Delay: time.Second})
			var wg sync.WaitGroup
			began := time.Now()
			for range 50 {
				work := func(s *Slot) { time.Sleep(10 * time.Millisecond); s.Release(nil) }
				if !adopt {
					slot := acquire(t, pool)
					wg.Go(func() { work(slot) })
					continue
				}
				permit, _ := pool.Limiter().Acquire(t.Context())
				wg.Go(func() {
					slot, _ := pool.Adopt(t.Context(), permit)
					work(slot)
				})
			}
			wg.Wait()
			if took, s := time.Since(began), pool.Limiter().Stats(); took.Truncate(time.Second) != 49*time.Second || s.Limit > 2 {
				t.Errorf("adopt %v: took %v; %+v", adopt, took, s)
			}
		})
	}
}

func TestMinFreeHoldsJobsBack(t *testing.T) {
	acquire(t, newPool(t, Config{MinFree: 1})).Release(nil)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	pool := newPool(t, Config{MinFree: math.MaxInt64})
	if _, err := pool.Acquire(ctx); !errors.Is(err, context.DeadlineExceeded) || pool.Limiter().Stats().InFlight != 0 {
		t.Error(err)
	}
}

func TestShortageLowersTheLimitWithoutPacing(t *testing.T) {
	for _, fixed := range []int{0, 50} {
		synctest.Test(t, func(t *testing.T) {
			const jobs, room, length = 2000, 10, 100 * time.Millisecond
			pool := newPool(t, Config{Fixed: fixed})
			pool.meter.guarded = false
			var wg sync.WaitGroup
			resource, refused, began := make(chan bool, room), 0, time.Now()
			for started := 0; started < jobs; {
				slot := acquire(t, pool)
				select {
				case resource <- true:
					started++
					wg.Go(func() { time.Sleep(length); <-resource; slot.Release(nil) })
				default:
					refused++
					slot.Release(syscall.EAGAIN)
				}
			}
			wg.Wait()
			if took, s := time.Since(began), pool.Limiter().Stats(); took > jobs/room*length*11/10 || refused > jobs/10 || s.Pace > 0 {
				t.Errorf("fixed %d: took %v with %d refusals; %+v", fixed, took, refused, s)
			}
		})
	}
}

func TestHopelessShortageIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := newPool(t, Config{})
		for range 100 {
			slot, err := pool.Acquire(t.Context())
			if err != nil {
				if Scarce(err) || !strings.Contains(err.Error(), "too many open files") {
					t.Error(err)
				}
				return
			}
			slot.Release(syscall.EMFILE)
		}
		t.Error("still trying")
	})
}

func TestLowDescriptorLimitFailsNoJob(t *testing.T) {
	t.Parallel()
	for _, fixed := range []string{"0", "60"} {
		out, err := exec.Command("sh", "-c", `ulimit -n 40; ulimit -Sn 30; exec "$@"`, "sh",
			os.Args[0], "drive", fixed, "60", "sleep 0.05; ulimit -n").CombinedOutput()
		if err != nil || string(out) != strings.Repeat("30\n", 60) {
			t.Errorf("-j %s: %v: %s", fixed, err, out)
		}
	}
}

func TestLargeGrandchildrenStayWithinTheLimit(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "log")
	pool := newPool(t, Config{MemoryLimit: 800 << 20})
	must(t, runAll(t.Context(), pool, 5, "sh", "-c", `"$@"; true`, "sh", os.Args[0], "hog", log))
	if most := mostAtOnce(t, log, 5); most > 2 {
		t.Errorf("%d held their memory at once", most)
	}
	if peak := pool.meter.forecast.late.memory; peak < hogSize*9/10 || peak > hogSize*5/4 {
		t.Errorf("took a job's peak for %d MiB", peak>>20)
	}
}

func TestRunningGrandchildIsSensed(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	pool := newPool(t, Config{})
	p, _ := start(ctx, t, pool, sh(`(x=$(printf %4000000s x); while :; do :; done); true`))
	eventually(t, "its memory and CPU time", func() bool {
		held := p.Memory()
		pool.meter.mu.Lock()
		defer pool.meter.mu.Unlock()
		return held > 4e6 && pool.meter.accounts[p].usage.CPU > 50*time.Millisecond
	})
	cancel()
	if e := p.Wait(); e.CPU < 50*time.Millisecond || e.PeakMemory < 4e6 || p.Memory() != 0 {
		t.Errorf("%+v", e)
	}
}

func TestUnderMake(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip("needs GNU make")
	}
	dir := t.TempDir()
	self, _ := os.Executable()
	makefile := fmt.Sprintf(`all: a b
a b:
	+@%[1]q drive 8 6 'printf + >>log; sleep 0.1; printf - >>log'
nested:
	+@%[1]q drive 1 1 '$(MAKE) -s all'
closed:
	@%[1]q drive 8 12 'printf + >>log; sleep 0.02; printf - >>log'
interrupted:
	+@! %[1]q drive 8 8 'echo >>began; [ $$(wc -l <began) -ge 3 ] && kill $$PPID; exec sleep 100' >/dev/null
`, self)
	must(t, os.WriteFile(filepath.Join(dir, "Makefile"), []byte(makefile), 0o600))
	for _, target := range []string{"all", "nested", "interrupted"} {
		_ = os.Remove(filepath.Join(dir, "log"))
		// Make complains of tokens that are lost, and of a jobserver that it can't reach.
		if out, err := exec.Command("make", "-s", "-j3", "-C", dir, target).CombinedOutput(); err != nil || len(out) > 0 {
			t.Fatalf("%s: %v: %s", target, err, out)
		}
		if target != "interrupted" {
			if most := mostAtOnce(t, filepath.Join(dir, "log"), 12); most > 3 {
				t.Errorf("%s: %d ran at once under -j3", target, most)
			}
		}
	}

	out, err := exec.Command("make", "-s", "-j3", "--jobserver-style=pipe", "-C", dir, "closed").CombinedOutput()
	if strings.Contains(string(out), "jobserver-style") { // before make 4.4 there is no other
		out, err = exec.Command("make", "-s", "-j3", "-C", dir, "closed").CombinedOutput()
	}
	if most := mostAtOnce(t, filepath.Join(dir, "log"), 12); err != nil || most != 1 || !strings.Contains(string(out), "with +") {
		t.Errorf("%d at once with the jobserver closed: %v: %s", most, err, out)
	}
}

func TestJobsThatOutgrowTheLimitArePausedAndAllEnd(t *testing.T) {
	t.Parallel()
	pool := newPool(t, Config{Fixed: 3, MemoryLimit: 8 << 20})
	pool.meter.forecast.ended = 100 // all of them tiny
	gate, open, err := os.Pipe()
	must(t, err)
	defer gate.Close()
	var running []*Process
	slots := []*Slot{acquire(t, pool), acquire(t, pool), acquire(t, pool)}
	for _, slot := range slots {
		defer slot.Release(nil)
		c := sh("x=$(printf %5000000s x); read _; true")
		c.Stdin = gate
		p, err := slot.Start(t.Context(), c)
		must(t, err)
		running = append(running, p)
	}
	eventually(t, "all but one paused", func() bool {
		usage, _ := survey(new(tree.Census), running)
		return len(slices.DeleteFunc(usage, func(u tree.Usage) bool { return !u.Stopped })) == 2
	})
	must(t, open.Close())
	var wg sync.WaitGroup
	for _, p := range running {
		wg.Go(func() {
			if e := p.Wait(); e.Code != 0 || e.Signal != 0 {
				t.Errorf("%+v", e)
			}
		})
	}
	wg.Wait()
}
