//go:build unix

package run

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/clitest"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
)

// A live run has its input and output in the test's hands.
type live struct {
	*exec.Cmd
	in     io.WriteCloser
	out    io.ReadCloser
	lines  *bufio.Reader
	stderr bytes.Buffer
}

func begin(t *testing.T, cmd *exec.Cmd) *live {
	l := &live{Cmd: cmd}
	l.in, _ = cmd.StdinPipe()
	l.out, _ = cmd.StdoutPipe()
	l.lines, cmd.Stderr = bufio.NewReader(l.out), &l.stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return l
}

func (l *live) exchange(t *testing.T, input, want string) {
	t.Helper()
	_, _ = io.WriteString(l.in, input)
	if got, err := l.lines.ReadString('\n'); got != want {
		t.Fatalf("got %q, %v, want %q", got, err, want)
	}
}

func TestInterruptLeavesNoOrphanAndLogsNothing(t *testing.T) {
	dir := t.TempDir()
	// Every process of the job holds this pipe, which so ends with the last of them.
	if err := exec.Command("mkfifo", dir+"/held").Run(); err != nil {
		t.Skip("needs mkfifo")
	}
	l := begin(t, ours(t, dir, "--lb", "--joblog", "log", "exec 3>held; sleep 600 & echo {}; wait"))
	_, _ = io.WriteString(l.in, "a\n")
	held, err := os.Open(dir + "/held")
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	l.exchange(t, "", "a\n")
	_ = l.Process.Signal(os.Interrupt)
	_, _ = io.Copy(io.Discard, held)
	if err := l.Wait(); err == nil || strings.Count(readLog(dir), "\n") != 1 {
		t.Errorf("got %v, and the log %q", err, readLog(dir))
	}
}

func TestResumeAfterKill(t *testing.T) {
	dir := t.TempDir()
	args := words("-k --joblog log --resume echo")
	l := begin(t, ours(t, dir, args...))
	l.exchange(t, "a\n", "a\n")
	l.exchange(t, "b\n", "b\n") // so a has been logged
	_ = l.Process.Kill()
	_ = l.Wait()
	logged := strings.SplitAfter(readLog(dir), "\n")
	write(t, dir, "log", logged[0]+logged[1]+"2\t:\t1700000000.000\t     0.001\t0\t2\t0\t0\tec")
	for _, want := range []string{"b\nc\n", ""} {
		if got := finish(t, ours(t, dir, args...), "a\nb\nc\n"); got != (result{want, "", 0}) {
			t.Errorf("got %#v, want %q", got, want)
		}
	}
}

func TestClosedPipeEndsTheRunQuietly(t *testing.T) {
	for _, mode := range []string{"--group", "--lb", "-u"} {
		l := begin(t, ours(t, "", mode, "echo"))
		l.exchange(t, "a\n", "a\n")
		_ = l.out.Close()
		_, _ = io.WriteString(l.in, "b\n") // and the input stays open
		if _ = l.Wait(); l.ProcessState.ExitCode() != exit.ClosedPipe || l.stderr.Len() > 0 {
			t.Errorf("%s gave %v, %q", mode, l.ProcessState, &l.stderr)
		}
	}
}

func TestFewDescriptorsFailNoJob(t *testing.T) {
	list := strings.Repeat("x\n", 40)
	cmd := ours(t, "", "-j0", "-k", "sleep 0.05; echo")
	through(t, cmd, "sh", `ulimit -n 32; exec "$@"`)
	if got := finish(t, cmd, list); got != (result{list, "", 0}) {
		t.Errorf("got %#v", got)
	}
}

func TestBackgroundChildFinishesAndIsHeard(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	got := finish(t, ours(t, dir, "(sleep 1.5; echo log >&2; touch b) & echo {}", ":::", "a"), "")
	if _, err := os.Stat(dir + "/b"); err != nil || got != (result{"a\n", "log\n", 0}) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestDaemonDoesNotHoldUpTheRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir() // the daemon ends when this is removed
	got := finish(t, ours(t, dir, "(while test -d {}; do sleep 0.2; done) >/dev/null 2>&1 & echo a; echo b >/dev/stdout", ":::", dir), "")
	if got != (result{"a\nb\n", "", 0}) {
		t.Errorf("got %#v", got)
	}
}

func TestTimeoutEndsAJobThatIsHeldOpen(t *testing.T) {
	t.Parallel()
	clitest.Need(t, "setsid")
	for _, prefix := range []string{"", "setsid"} {
		dir := t.TempDir() // the child ends when this is removed
		got := finish(t, ours(t, dir, "--timeout", "0.5", "touch {}; "+prefix+" sh -c 'while test -e a; do sleep 0.2; done' &", ":::", "a"), "")
		if !strings.Contains(got.stderr, "timed out") {
			t.Errorf("%q: got %#v", prefix, got)
		}
	}
}

func TestAnInterruptedJobShowsOnlyItsStandardError(t *testing.T) {
	for _, mode := range []string{"--group", "-k"} {
		dir := t.TempDir()
		clitest.Need(t, "mkfifo")
		if err := exec.Command("mkfifo", dir+"/ready").Run(); err != nil {
			t.Fatal(err)
		}
		l := begin(t, ours(t, dir, "-j2", mode, "trap 'echo cleaned {} >&2; exit 1' INT; echo half; echo >ready; while :; do sleep 0.05; done", ":::", "a", "b"))
		ready, err := os.OpenFile(dir+"/ready", os.O_RDWR, 0)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.ReadFull(ready, make([]byte, 2))
		_, _ = ready.Close(), l.Process.Signal(os.Interrupt)
		stdout, _ := io.ReadAll(l.out)
		_ = l.Wait()
		if said := l.stderr.String(); len(stdout) > 0 || !strings.Contains(said, "cleaned a\n") || !strings.Contains(said, "cleaned b\n") {
			t.Errorf("%s gave %q and %q", mode, stdout, said)
		}
	}
}
