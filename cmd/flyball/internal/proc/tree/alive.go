package tree

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
)

var self = os.Getpid()

// A roll is the state of every process group at one time.
type roll struct {
	groups  map[int]group // those with a living member; nil if unknown
	zombies []process     // the children of this process that have exited
}

type group struct {
	led   bool   // its leader lives
	heeds uint32 // the signals that some member does not ignore, from bit 0 for signal 1
}

// latest is the last roll, which a thousand jobs that end together share.
var latest struct {
	sync.Mutex
	began time.Time
	roll  roll
}

// Alive reports whether a process group has a member that is not a zombie, or
// may have. Sending signal 0 would not do, since zombies answer it.
func Alive(id int) bool {
	groups := current().groups
	_, ok := groups[id]
	return ok || groups == nil
}

// Deaf reports whether a process group has lost its leader, and all that is left
// of it ignores sig.
func Deaf(id int, sig syscall.Signal) bool {
	g, ok := current().groups[id]
	return ok && !g.led && g.heeds&(1<<(sig-1)) == 0
}

// Zombies returns the children of this process that have exited and are not in
// the process group except.
func Zombies(except int) (pids []int) {
	for _, p := range current().zombies {
		if p.group != except {
			pids = append(pids, p.pid)
		}
	}
	return pids
}

// current returns a roll that was begun after the call.
func current() roll {
	asked := time.Now()
	latest.Lock()
	defer latest.Unlock()
	if !latest.began.After(asked) {
		latest.began = time.Now()
		latest.roll = callRoll()
	}
	return latest.roll
}

func callRoll() roll {
	pids, ok := list()
	if !ok {
		return roll{}
	}
	r := roll{groups: make(map[int]group)}
	for _, pid := range pids {
		p, err := read(pid)
		switch {
		case scarce(err):
			return roll{}
		case err != nil: // it has gone
		case !p.dead:
			g := r.groups[p.group]
			r.groups[p.group] = group{led: g.led || pid == p.group, heeds: g.heeds | ^p.ignored}
		case p.parent == self:
			r.zombies = append(r.zombies, p)
		}
	}
	return r
}

// scarce tells a process that could not be read from one that has gone.
func scarce(err error) bool { return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) }
