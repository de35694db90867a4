//go:build unix

package proc

import (
	"fmt"
	"os"
	"sync"
	"syscall"
)

// wardenScript waits for the end of its input, and kills the groups listed in descriptor 3.
const wardenScript = `trap '' HUP INT QUIT TERM; read -r _; while read -r g; do [ "$g" ] && kill -s KILL -- "-$g"; done <&3`

// rowSize is the length of a row of the warden's list: a group's number or blanks, and a newline.
const rowSize = 12

// A warden kills the jobs if the command dies first, as of SIGKILL, which it can't
// pass on. It is a shell in a session of its own that reads a pipe from the command.
// The list of jobs is in a file, so that the shell sleeps through their starts and ends.
//
// A nil warden does nothing. Jobs run without one where there is no shell.
type warden struct {
	pid            int
	lifeline, list *os.File

	mu   sync.Mutex
	rows map[int]int64 // the offset of each group's
	free []int64
}

func newWarden(null *os.File) *warden {
	list, err := namelessFile()
	if err != nil {
		return nil
	}
	input, lifeline, err := os.Pipe()
	if err != nil {
		_ = list.Close()
		return nil
	}
	defer input.Close()
	pid, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", wardenScript}, &syscall.ProcAttr{
		Dir: "/", Files: []uintptr{input.Fd(), null.Fd(), null.Fd(), list.Fd()}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		_, _ = list.Close(), lifeline.Close()
		return nil
	}
	return &warden{pid: pid, lifeline: lifeline, list: list, rows: make(map[int]int64)}
}

func (w *warden) add(group int) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, listed := w.rows[group]; listed {
		return
	}
	row := int64(len(w.rows)) * rowSize
	if last := len(w.free) - 1; last >= 0 {
		row, w.free = w.free[last], w.free[:last]
	}
	w.rows[group] = row
	_, _ = w.list.WriteAt(fmt.Appendf(nil, "%*d\n", rowSize-1, group), row) // no job should fail for this
}

func (w *warden) remove(group int) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if row, listed := w.rows[group]; listed {
		delete(w.rows, group)
		w.free = append(w.free, row)
		_, _ = w.list.WriteAt(fmt.Appendf(nil, "%*s\n", rowSize-1, ""), row)
	}
}

// close returns once any groups that are still listed have been killed.
func (w *warden) close() {
	if w != nil {
		_, _ = w.lifeline.Close(), w.list.Close()
		bury(w.pid)
	}
}
