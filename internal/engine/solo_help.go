package engine

import (
	"time"

	"github.com/flyball-go/flyball/internal/gate"
)

// Help comes to a solo in two ways. It sends for a goroutine when it has much left to do. And since it may
// be stuck in a slow item, a timer looks in on it, unless that goroutine is on its way.

// send starts a helper, unless one is on its way.
func (s *solo) send() {
	if s.hasSent {
		return
	}
	s.hasSent = true
	go s.help()
	// The scheduler keeps the newest goroutine for this busy core, and lets an idle one take it
	// only after a sleep. A later goroutine puts the helper where it can be taken at once.
	go func() {}()
}

// help sets the pool up on another core, while the caller goes on. If no core is free, the loop
// may well end without one.
func (s *solo) help() {
	gate.Spin(&s.lock)
	defer s.lock.Unlock()
	s.hasSent = false
	sharedSites.set(s.site, s.alone && s.wantsHelp)
	switch {
	case !s.alone:
	case s.wantsHelp:
		s.share()
	default:
		s.arm()
	}
}

// arm sets the timer, unless an earlier loop has.
func (s *solo) arm() {
	switch {
	case s.armed:
	case s.rescuer == nil:
		gate.Prepare()
		s.rescuer = time.AfterFunc(rescueAfter, s.rescue)
	default:
		s.rescuer.Reset(rescueAfter)
	}
	s.armed = true
}

func (s *solo) rescue() {
	s.lock.Lock()
	defer s.lock.Unlock()
	switch s.armed = false; {
	case !s.alone:
	case gate.Now()-s.since < worthSharing: // the timer was an earlier loop's
		s.arm()
	default:
		s.cheap, s.brief = false, false
		s.share()
	}
}
