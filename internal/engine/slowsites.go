package engine

import (
	"sync/atomic"

	"github.com/flyball-go/flyball/internal/site"
)

// slowSites holds the sites whose last loop had slow items, so that the next need not start alone
// and wait to be rescued. Every loop looks, so it is a plain table in which a site may oust another.
var slowSites siteSet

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
