package engine

import (
	"sync/atomic"

	"github.com/flyball-go/flyball/internal/site"
)

var (
	// slowSites had slow items in their last loop, so the next need not start alone and wait to be rescued.
	slowSites siteSet

	// sharedSites were worth sharing, so the next loop sends for help as it starts.
	sharedSites siteSet
)

// A siteSet is a plain table in which a site may oust another, since every loop looks in it.
type siteSet [251]atomic.Uintptr

func (s *siteSet) place(at site.ID) *atomic.Uintptr { return &s[at%site.ID(len(s))] }

func (s *siteSet) has(at site.ID) bool { return s.place(at).Load() == uintptr(at) }

func (s *siteSet) set(at site.ID, in bool) {
	switch {
	case in == s.has(at):
	case in:
		s.place(at).Store(uintptr(at))
	default:
		s.place(at).Store(0)
	}
}
