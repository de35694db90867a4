package watch

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"
)

const (
	// duplicateWithin is how soon a second signal is taken for a copy of the first, as when one
	// goes to a process group and is also passed on.
	duplicateWithin = 500 * time.Millisecond

	// drainTime is how long to wait in all for more of standard error once the program
	// has ended. Something that it left in the background may never close the pipe.
	drainTime = 300 * time.Millisecond
)

// An Ending is how a command ended.
type Ending struct {
	Code      int            // as a shell gives it
	Interrupt syscall.Signal // that this process received meanwhile, or 0
}

// run runs cmd and outlives it: a signal is passed on, to cmd and to any others, and
// a second one kills cmd.
func run(cmd *exec.Cmd, others func() []*os.Process) (Ending, error) {
	signals := make(chan os.Signal, 4)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return Ending{}, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	var ending Ending
	var first time.Time
	for {
		select {
		case s := <-signals:
			again := !first.IsZero()
			if again && time.Since(first) < duplicateWithin {
				continue
			}
			first = time.Now()
			ending.Interrupt, _ = s.(syscall.Signal)
			forward(s, again, cmd.Process, others())
		case err := <-ended:
			if _, failed := errors.AsType[*exec.ExitError](err); err != nil && !failed {
				return ending, err
			}
			ending.Code = cmd.ProcessState.ExitCode()
			if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				ending.Code = 128 + int(status.Signal())
			}
			return ending, nil
		}
	}
}

// forward ignores errors: they mean that the process has ended, or on Windows that it
// can't be signalled, and the console has told it already.
func forward(s os.Signal, again bool, child *os.Process, probes []*os.Process) {
	// Ctrl-C has gone to them all, and many programs take a second as "quit now".
	if s != os.Interrupt || !onTerminal() {
		for _, p := range probes {
			_ = p.Signal(s)
		}
		if len(probes) == 0 { // or the go tool ends when they do
			_ = child.Signal(s)
		}
	}
	if again {
		_ = child.Kill()
	}
}

func onTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) || term.IsTerminal(int(os.Stdout.Fd())) || term.IsTerminal(int(os.Stderr.Fd()))
}

// runSifted runs cmd, and gives sift what it writes to standard error.
func runSifted(cmd *exec.Cmd, sift func([]byte)) (Ending, error) {
	r, w, err := pipe()
	if err != nil {
		return Ending{}, err
	}
	cmd.Stderr = w
	chunks := make(chan []byte)
	go func() { // it may be left blocked, but the process is about to end
		defer close(chunks)
		defer r.Close()
		for buf := make([]byte, 64<<10); ; {
			n, err := r.Read(buf)
			if err != nil {
				return
			}
			chunks <- bytes.Clone(buf[:n])
		}
	}()

	var over atomic.Bool
	sifted := make(chan struct{})
	go func() {
		defer close(sifted)
		drain(chunks, &over, sift)
	}()
	ending, err := run(cmd, func() []*os.Process { return nil })
	_ = w.Close()
	over.Store(true)
	<-sifted
	return ending, err
}

// drain stops when chunks closes, or has kept it waiting for long after the end. Time
// spent in sift does not count, so a slow terminal loses nothing.
func drain(chunks <-chan []byte, over *atomic.Bool, sift func([]byte)) {
	tick := time.NewTicker(drainTime / 4)
	defer tick.Stop()
	for waited := time.Duration(0); waited < drainTime; {
		var p []byte
		began, late, open := time.Now(), over.Load(), true
		select {
		case p, open = <-chunks:
		case <-tick.C:
		}
		if !open {
			return
		}
		if late {
			waited += min(time.Since(began), drainTime/4) // a stall of this process is not a wait
		}
		sift(p)
	}
}
