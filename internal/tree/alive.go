package tree

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
)

var self = os.Getpid()

// living is the latest list of groups, which a thousand jobs that end together share.
var living struct {
	sync.Mutex
	began  time.Time
	groups map[int]bool // nil if unknown
}

// Alive reports whether a process group has a member that is not a zombie, or
// may have. Sending signal 0 would not do, since zombies answer it.
func Alive(group int) bool {
	asked := time.Now()
	living.Lock()
	defer living.Unlock()
	if !living.began.After(asked) {
		living.began = time.Now()
		living.groups = livingGroups()
	}
	return living.groups == nil || living.groups[group]
}

func livingGroups() map[int]bool {
	pids, ok := list()
	if !ok {
		return nil
	}
	groups := make(map[int]bool)
	for _, pid := range pids {
		if p, err := read(pid); scarce(err) {
			return nil
		} else if err == nil && !p.dead {
			groups[p.group] = true
		}
	}
	return groups
}

// scarce tells a process that could not be read from one that has gone.
func scarce(err error) bool { return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) }
