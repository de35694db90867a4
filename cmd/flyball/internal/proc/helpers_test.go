//go:build unix

package proc

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

// The test binary doubles as a small command built on a Pool, and as a job.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 {
		switch os.Args[1] {
		case "drive":
			if err := drive(os.Args[2], os.Args[3], os.Args[4]); err != nil {
				fmt.Println("error:", err)
				os.Exit(1)
			}
			syscall.Exit(0) // os.Exit would sleep under the race detector
		case "hog":
			hog()
		}
	}
	for _, name := range []string{"MAKEFLAGS", "FLYBALL_LIMIT"} {
		_ = os.Unsetenv(name)
	}
	m.Run()
}

// drive runs a script count times, as the verbs do.
func drive(fixed, count, script string) error {
	j, _ := strconv.Atoi(fixed)
	n, _ := strconv.Atoi(count)
	ctx, stop := Interruptible(context.Background())
	defer stop()
	pool, err := NewPool(Config{Fixed: j})
	if err != nil {
		return err
	}
	return errors.Join(runAll(ctx, pool, n, "sh", "-c", script), pool.Close(), context.Cause(ctx))
}

// runAll passes each job's output through a pipe, so that jobs cost descriptors.
func runAll(ctx context.Context, pool *Pool, n int, args ...string) error {
	var wg sync.WaitGroup
	errs := make([]error, n)
	for i := range n {
		slot, err := pool.Acquire(ctx)
		if errs[i] = err; err != nil {
			break
		}
		wg.Go(func() {
			err := slot.Run(ctx, Task{Attempt: func(slot *Slot) Outcome {
				errs[i] = runOne(ctx, slot, args)
				return Outcome{Err: errs[i]}
			}})
			errs[i] = cmp.Or(err, errs[i])
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

func runOne(ctx context.Context, slot *Slot, args []string) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	p, err := slot.Start(ctx, Command{Args: args, Stdout: w, Stderr: os.Stderr})
	w.Close()
	if err != nil {
		return err
	}
	_, _ = io.Copy(struct{ io.Writer }{os.Stdout}, struct{ io.Reader }{r})
	if e := p.Wait(); e.Code != 0 || e.Signal != 0 {
		return fmt.Errorf("code %d, signal %d", e.Code, e.Signal)
	}
	return nil
}

const hogSize = 300 << 20

// hog is slow to take its memory, and logs when it holds it.
func hog() {
	log, _ := os.OpenFile(os.Args[2], os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	time.Sleep(250 * time.Millisecond)
	fmt.Fprint(log, "+")
	b, err := syscall.Mmap(-1, 0, hogSize, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		panic(err)
	}
	for i := 0; i < len(b); i += 4096 {
		b[i] = 1
	}
	fmt.Fprint(log, "-")
	syscall.Exit(0)
}

func newPool(t *testing.T, c Config) *Pool {
	t.Helper()
	pool, err := NewPool(c)
	must(t, err)
	t.Cleanup(func() { must(t, pool.Close()) })
	return pool
}

func acquire(t *testing.T, pool *Pool) *Slot {
	t.Helper()
	slot, err := pool.Acquire(t.Context())
	must(t, err)
	return slot
}

// start returns a running job and its output.
func start(ctx context.Context, t *testing.T, pool *Pool, c Command) (*Process, *bufio.Reader) {
	t.Helper()
	r, w, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { r.Close() })
	defer w.Close()
	slot := acquire(t, pool)
	t.Cleanup(func() { slot.Release(nil) })
	c.Stdout = w
	p, err := slot.Start(ctx, c)
	must(t, err)
	return p, bufio.NewReader(r)
}

func sh(script string) Command { return Command{Args: []string{"/bin/sh", "-c", script}} }

// driver starts drive, and returns its output.
func driver(t *testing.T, fixed, count int, script string) (*exec.Cmd, *bufio.Reader) {
	t.Helper()
	cmd := exec.Command(os.Args[0], "drive", strconv.Itoa(fixed), strconv.Itoa(count), script)
	r, w, err := os.Pipe()
	must(t, err)
	defer w.Close()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = w, w, &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), r.Close() })
	return cmd, bufio.NewReader(r)
}

func readNumber(t *testing.T, r io.Reader) (n int) {
	t.Helper()
	_, err := fmt.Fscanln(r, &n)
	must(t, err)
	return n
}

func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for began := time.Now(); !ok(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			t.Fatal("never saw ", what)
		}
	}
}

// mostAtOnce reads a log in which jobs wrote + as they began and - as they ended.
func mostAtOnce(t *testing.T, path string, jobs int) (most int) {
	t.Helper()
	log, err := os.ReadFile(path)
	if err != nil || len(log) != 2*jobs {
		t.Fatalf("log of %d jobs: %q, %v", jobs, log, err)
	}
	n := 0
	for _, c := range log {
		if n--; c == '+' {
			n += 2
		}
		most = max(most, n)
	}
	return most
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
