//go:build unix

package xargs

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
)

func numbers(n int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = fmt.Sprintf("%06d", i)
	}
	return all
}

// under runs cmd with a ulimit.
func under(limit string, cmd *exec.Cmd) *exec.Cmd {
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", "ulimit " + limit + ` && exec "$@"`, "sh"}, cmd.Args...)
	return cmd
}

func wantEachOnce(t *testing.T, cmd *exec.Cmd, n int) result {
	t.Helper()
	r, stderr := observe(t, cmd, strings.Join(numbers(n), "\n"))
	if got := slices.Sorted(strings.FieldsSeq(r.Stdout)); r.Code != 0 || !slices.Equal(got, numbers(n)) {
		t.Errorf("%q: exit %d with %d of %d items\n%.500s", cmd.Args, r.Code, len(got), n, stderr)
	}
	return r
}

func TestEveryItemRunsOnceAndIsTracedInOrder(t *testing.T) {
	for _, flags := range []string{"", "-P0", "-P3", "--max-jobs=2 --max-slowdown=inf --memory-limit=1G"} {
		r := wantEachOnce(t, command(t, append(strings.Fields(flags), "-tn1")...), 40)
		if want := "echo " + strings.Join(numbers(40), "\necho ") + "\n"; r.Trace != want {
			t.Errorf("%s: traced %q", flags, r.Trace)
		}
	}
}

func TestScarceDescriptorsFailNoCommand(t *testing.T) {
	for _, flags := range []string{"-n1", "-n1 -P0"} {
		wantEachOnce(t, under("-n 20", command(t, append(strings.Fields(flags), "sh", "-c", "sleep 0.02; echo $0")...)), 60)
	}
}

func TestLinesFitBesideALargeEnvironment(t *testing.T) {
	cmd := under("-s 512", command(t, "-P1"))
	cmd.Env = append(cmd.Env, "BULK="+strings.Repeat("x", 60_000))
	wantEachOnce(t, cmd, 20_000)
}

// started starts cmd with a pipe as its output, which ends when every process that holds it has.
func started(t *testing.T, cmd *exec.Cmd) (*bufio.Reader, *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	t.Cleanup(func() { r.Close() })
	cmd.Stdout = w
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return bufio.NewReader(r), r
}

func TestAnAbortWaitsForRunningCommands(t *testing.T) {
	// The slow command ends only once the abort has been reported.
	log := t.TempDir() + "/log"
	stderr, err := os.Create(log)
	if err != nil {
		t.Fatal(err)
	}
	defer stderr.Close()
	cmd := command(t, "-n1", "-P2", "sh", "-c", `[ $1 = abort ] && exit 255; until [ -s "$0" ]; do sleep 0.01; done; echo $1`, log)
	cmd.Stdin, cmd.Stderr = strings.NewReader("slow abort never"), stderr
	if out, _ := cmd.Output(); string(out) != "slow\n" || cmd.ProcessState.ExitCode() != exitAborted {
		t.Errorf("output %q, %v", out, cmd.ProcessState)
	}
}

func TestASignalLeavesNoOrphan(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		cmd := command(t, "-n1", "-P2", "sh", "-c", `sh -c 'echo up; exec sleep 60'; echo survived`)
		in, err := cmd.StdinPipe() // left open, so that the signal meets a blocked read
		if err != nil {
			t.Fatal(err)
		}
		out, _ := started(t, cmd)
		fmt.Fprintln(in, "a b")
		if _, err := io.ReadFull(out, make([]byte, len("up\nup\n"))); err != nil {
			t.Fatal(err)
		}
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		_ = cmd.Wait()
		if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != signal {
			t.Errorf("ended with %v; want %v", cmd.ProcessState, signal)
		}
		ended := make(chan []byte, 1)
		go func() { rest, _ := io.ReadAll(out); ended <- rest }()
		select {
		case rest := <-ended:
			if len(rest) > 0 {
				t.Errorf("%v: a command went on to print %q", signal, rest)
			}
		case <-time.After(30 * time.Second):
			t.Fatalf("%v: a process still holds the output", signal)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("y\n", len(p)/2)), nil }

func TestAClosedPipeEndsTheRunQuietly(t *testing.T) {
	var stderr strings.Builder
	cmd := command(t, "-n1")
	cmd.Stdin, cmd.Stderr = endless{}, &stderr
	out, pipe := started(t, cmd)
	if _, err := out.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	pipe.Close()
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exitKilled || stderr.Len() > 0 {
		t.Errorf("%v, with %q", cmd.ProcessState, &stderr)
	}
}

func TestAClosedPipeEndsATrace(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	r.Close()
	defer w.Close()
	cmd := command(t, "-tn1", "true")
	cmd.Stdin, cmd.Stderr = strings.NewReader("a b c"), w
	if _ = cmd.Run(); cmd.ProcessState.ExitCode() != exit.ClosedPipe {
		t.Error(cmd.ProcessState)
	}
}

func TestTheBarIsShownOnlyWhenAsked(t *testing.T) {
	if _, stderr := observe(t, command(t, "-n1", "--bar"), "a b c"); !strings.Contains(stderr, "3 done") {
		t.Errorf("with --bar: %q", stderr)
	}
	if _, stderr := observe(t, command(t, "-n1"), "a b c"); stderr != "" {
		t.Errorf("without: %q", stderr)
	}
}
