package proc

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc/tree"
)

// reapPeriod is the least time between searches for orphans that have exited.
// Longer lets more zombies count against pids.max; shorter reads /proc more often.
const reapPeriod = 50 * time.Millisecond

// reapOrphans does the duty of init if orphans come to this process, as they do
// to the first process of a container.
var reapOrphans = sync.OnceFunc(func() {
	if os.Getpid() != 1 && !isSubreaper() {
		return
	}
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	go func() {
		for range exits {
			began := time.Now()
			// Children in our own group were started through package os, which waits for them.
			family.reapStrangers(tree.Zombies(syscall.Getpgrp()))
			time.Sleep(max(reapPeriod, tightShare*time.Since(began)))
		}
	}()
})

func isSubreaper() bool {
	var is int32
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&is)), 0)
	return errno == 0 && is != 0
}

// reapStrangers reaps those of zombies that no job will.
func (r *registry) reapStrangers(zombies []int) {
	if len(zombies) == 0 {
		return
	}
	r.awake.Lock() // so that every job that has started is listed
	defer r.awake.Unlock()
	awaited := make(map[int]bool)
	r.each(func(p *Process) { awaited[p.pid], awaited[p.anchor] = true, true })
	for _, pid := range zombies {
		if !awaited[pid] {
			_, _ = syscall.Wait4(pid, nil, syscall.WNOHANG, nil) // its job may just have done so
		}
	}
}
