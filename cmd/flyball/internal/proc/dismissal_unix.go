//go:build unix

package proc

import (
	"syscall"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc/tree"
)

// A dismissal is the asking of one job to end.
type dismissal struct {
	signal syscall.Signal
	told   map[int]syscall.Signal // the latest that each group was sent
}

// press tells whichever of g's groups are due to be told, and reports whether any
// lives. A nested flyball is left to tell its own jobs, since a second signal
// would cut their cleaning up short.
func (d *dismissal) press(g *group) bool {
	if d.told == nil {
		d.told = make(map[int]syscall.Signal)
		d.tell(g.pid, d.signal)
		g.thaw() // a stopped process can't act on it
	}
	alive := d.pressOne(g.pid)
	if !alive || !g.nested {
		for _, id := range g.offshoots {
			alive = d.pressOne(id) || alive
		}
	}
	return alive
}

func (d *dismissal) pressOne(id int) (alive bool) {
	if !tree.Alive(id) {
		return false
	}
	switch told := d.told[id]; {
	case told == 0:
		d.tell(id, d.signal)
	case told != syscall.SIGTERM && tree.Deaf(id, told): // a shell starts "child &" so, for Ctrl-C
		d.tell(id, syscall.SIGTERM)
	}
	return true
}

func (d *dismissal) tell(id int, sig syscall.Signal) {
	d.told[id] = sig
	_ = syscall.Kill(-id, sig)
}
