package xargs

import (
	"io/fs"
	"os"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
)

// mayOverlap reports whether commands may run at once though there is no -P.
func (r *runner) mayOverlap() bool {
	// A list that is split only for its length stands for one command, such as tar rf.
	if r.grouping == bySize || r.pool.Max == 1 {
		return false
	}
	if r.stdin == nil {
		return true
	}
	// Commands that share a pipe or file as their input must read it in turn.
	info, err := r.stdin.Stat()
	return err != nil || info.Mode()&fs.ModeCharDevice != 0
}

// startPrinter makes commands that run at once print as if they ran in turn.
func (r *runner) startPrinter() {
	r.printer = output.New(output.Config{
		Stdout: os.Stdout, Stderr: os.Stderr, Ordered: true, Lines: true, Stream: true,
		Merged: sameFile(os.Stdout, os.Stderr),
		// Not the bar's, whose erasing would take a part of a line with it.
		Around: func(write func()) { write() },
		Failed: r.kill,
	})
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// wait returns when all commands have ended and their output is printed, or soon
// after an interrupt if it can't be.
func (r *runner) wait() {
	if r.printer == nil {
		r.running.Wait()
		return
	}
	shell.Finish(r.interrupt, r.jobs, r.printer, r.running.Wait)
	if n := r.unshown.Load(); n > 0 && r.interrupt.Err() == nil && !r.unusable.Load() {
		r.warn("later commands that had already started, and whose output is left out: %d", n)
	}
}
