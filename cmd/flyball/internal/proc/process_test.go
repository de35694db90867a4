//go:build unix

package proc

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc/tree"
)

func TestExits(t *testing.T) {
	pool := newPool(t, Config{Fixed: 3})
	for script, want := range map[string]Exit{"exit 0": {}, "exit 7": {Code: 7}, "kill -9 $$": {Signal: syscall.SIGKILL}} {
		p, _ := start(t.Context(), t, pool, sh(script))
		if e := p.Wait(); e.Code != want.Code || e.Signal != want.Signal || e.TimedOut || e.Took <= 0 {
			t.Errorf("%s: %+v", script, e)
		}
	}
}

func TestWaitingWithNoDescriptor(t *testing.T) {
	p, _ := start(t.Context(), t, newPool(t, Config{}), sh("sleep 0.05; exit 3"))
	children.until(p.reap)
	if p.exit.Code != 3 {
		t.Errorf("%+v", p.exit)
	}
	family.remove(p)
	p.meter.ended(p, &p.exit)
}

func TestProgramsAreFoundAsByExecvp(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, mode := range map[string]os.FileMode{"a/both": 0o644, "a/denied": 0o644, "b/both": 0o755, "b/moved": 0o755, "moved": 0o755} {
		must(t, errors.Join(os.MkdirAll("a", 0o755), os.MkdirAll("b", 0o755), os.WriteFile(name, []byte("echo "+name+" $1 $WHO"), mode)))
	}
	t.Setenv("PATH", "missing:a:b:")
	t.Setenv("WHO", "old")
	pool := newPool(t, Config{Fixed: 9})
	expect := func(name, want string) {
		p, out := start(t.Context(), t, pool, Command{Args: []string{name, "x"}, Env: []string{"WHO=new"}})
		if got, _ := io.ReadAll(out); p.Wait().Code != 0 || string(got) != want+" x new\n" {
			t.Errorf("%s printed %q", name, got)
		}
	}
	expect("both", "b/both")
	expect("moved", "b/moved")
	must(t, os.Remove("b/moved"))
	expect("moved", "moved")

	slot := acquire(t, pool)
	for name, want := range map[string]error{"denied": fs.ErrPermission, "./a": fs.ErrPermission, "absent": fs.ErrNotExist, "./absent": fs.ErrNotExist, "": fs.ErrNotExist} {
		if _, err := slot.Start(t.Context(), Command{Args: []string{name}}); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", name, err, want)
		}
	}
}

func TestTimeoutEndsTheGroup(t *testing.T) {
	t.Parallel()
	c := sh("sleep 100 & sleep 100")
	c.Timeout = 100 * time.Millisecond
	p, out := start(t.Context(), t, newPool(t, Config{}), c)
	if e := p.Wait(); !e.TimedOut || e.Signal != syscall.SIGTERM || tree.Alive(p.pid) {
		t.Errorf("%+v", e)
	}
	_, _ = io.ReadAll(out) // an orphan would hold it open
}

func TestStubbornGrandchildIsKilledAfterTheGrace(t *testing.T) {
	t.Parallel()
	const grace = 200 * time.Millisecond
	ctx, cancel := context.WithCancel(t.Context())
	p, out := start(ctx, t, newPool(t, Config{KillAfter: grace}), sh("(trap '' TERM; echo 1; sleep 100) & wait"))
	readNumber(t, out)
	cancel()
	if e := p.Wait(); e.TimedOut || e.Took < grace || tree.Alive(p.pid) {
		t.Errorf("%+v", e)
	}
}

func TestInterruptedJobOutlastsKillAfter(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancelCause(t.Context())
	c := sh("trap 'sleep 0.3; exit 7' TERM; echo 1; while :; do sleep 0.01; done")
	p, out := start(ctx, t, newPool(t, Config{KillAfter: time.Nanosecond}), c)
	readNumber(t, out)
	cancel(&Interrupt{syscall.SIGTERM})
	if e := p.Wait(); e.Code != 7 {
		t.Errorf("%+v", e)
	}
}

func TestAwaitedJobIsNamedAndASecondSignalKillsIt(t *testing.T) {
	t.Parallel()
	cmd, out := driver(t, 1, 1, "trap '' TERM; echo $$; sleep 600; true")
	job := readNumber(t, out)
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	notice, _ := out.ReadString('\n')
	name, _ := out.ReadString('\n')
	if !strings.Contains(notice, "waiting") || !strings.Contains(name, "sleep 600") || !tree.Alive(job) {
		t.Errorf("alive %v after %s%s", tree.Alive(job), notice, name)
	}
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	if _ = cmd.Wait(); tree.Alive(job) {
		t.Error("the job lives")
	}
}

func TestSignalReachesAGroupThatTheJobMade(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("timeout"); err != nil {
		t.Skip("needs timeout")
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	p, out := start(ctx, t, newPool(t, Config{}), sh("trap : TERM; timeout 600 sh -c 'echo $PPID; sleep 600'; true"))
	offshoot := readNumber(t, out)
	awaitOffshoot(t, p)
	cancel(&Interrupt{syscall.SIGTERM})
	if e := p.Wait(); e.Code != 0 || tree.Alive(offshoot) {
		t.Errorf("%+v", e)
	}
}

func TestGroupThatOutlivesTheJobsOwnIsEnded(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("timeout"); err != nil {
		t.Skip("needs timeout")
	}
	ctx, cancel := context.WithCancel(t.Context())
	p, out := start(ctx, t, newPool(t, Config{}), sh("timeout 600 sh -c 'echo $PPID; sleep 600' & wait"))
	offshoot := readNumber(t, out)
	awaitOffshoot(t, p)
	must(t, syscall.Kill(p.pid, syscall.SIGKILL))
	p.Wait()
	cancel()
	if p.slot.Release(nil); tree.Alive(offshoot) {
		t.Error("it lives")
	}
}

func awaitOffshoot(t *testing.T, p *Process) {
	t.Helper()
	eventually(t, "the group", func() (seen bool) {
		p.whileRunning(func() { seen = len(p.offshoots) > 0 })
		return seen
	})
}

func TestPausedTimeDoesNotCount(t *testing.T) {
	t.Parallel()
	p, _ := start(t.Context(), t, newPool(t, Config{Fixed: 1}), sh("sleep 600"))
	p.setPaused(true)
	p.timeOutAfter(10 * time.Millisecond)
	select {
	case <-p.ended:
		t.Error("it timed out while paused")
	case <-time.After(200 * time.Millisecond):
	}
	p.setPaused(false)
	if e := p.Wait(); !e.TimedOut || !p.slot.untimed {
		t.Errorf("%+v; kept from the law: %v", e, p.slot.untimed)
	}
}

func TestBackgroundOfAJobIsEndedUntilRelease(t *testing.T) {
	t.Parallel()
	for _, released := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		p, _ := start(ctx, t, newPool(t, Config{}), sh("sleep 100 &"))
		p.Wait()
		if released {
			p.slot.Release(nil)
		}
		cancel()
		p.slot.Release(nil)
		if tree.Alive(p.pid) != released {
			t.Errorf("released %v, alive %v", released, !released)
		}
		if released {
			p.signal(syscall.SIGKILL)
		}
	}
}

func TestSignalsReachTheJobs(t *testing.T) {
	t.Parallel()
	for name, sig := range map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP} {
		if inherited, _ := exec.Command("sh", "-c", "kill -"+name+" $$; echo ignored").Output(); len(inherited) > 0 {
			continue
		}
		cmd, out := driver(t, 2, 5, "trap 'echo got "+name+"' "+name+"; sh -c 'echo $PPID; exec sleep 100'")
		groups := []int{readNumber(t, out), readNumber(t, out)}
		must(t, cmd.Process.Signal(sig))
		rest, _ := io.ReadAll(out)
		if cmd.Wait() == nil || strings.Count(string(rest), "got "+name) != 2 || !strings.Contains(string(rest), sig.String()) {
			t.Errorf("%s: %s", name, rest)
		}
		if tree.Alive(groups[0]) || tree.Alive(groups[1]) {
			t.Errorf("%s left an orphan", name)
		}
	}
}

func TestSuspendAndResume(t *testing.T) {
	t.Parallel()
	cmd, out := driver(t, 1, 1, "echo $$; exec sleep 100")
	job := readNumber(t, out)
	both := func(want bool) func() bool {
		return func() bool {
			u, _ := new(tree.Census).Take([]int{job, cmd.Process.Pid})
			return u[job].Stopped == want && u[cmd.Process.Pid].Stopped == want
		}
	}
	must(t, cmd.Process.Signal(syscall.SIGTSTP))
	eventually(t, "both stop", both(true))
	must(t, cmd.Process.Signal(syscall.SIGCONT))
	eventually(t, "both resume", both(false))
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait()
}
