package site

import (
	"cmp"
	"math"
	"time"

	"github.com/flyball-go/flyball/law"
)

// A cut shows a knee if tasks had got slower by kneeSlowdown. Less takes a trial that found nothing
// for a knee, and holds later calls under it.
const kneeSlowdown = 1.2

// A search is the default law, told where to start and watched for what it finds.
type search struct {
	law     law.Law
	start   int           // 0 for a cold start
	trip    time.Duration // expected of the first tasks, so that the wait for them is not taken for a stall
	lowest  float64       // latency of a round, as a logarithm
	metKnee bool
}

func newSearch(start int) *search {
	return &search{law: law.Knee(), start: start, lowest: math.Inf(1)}
}

func (s *search) Decide(o law.Observation) (law.Decision, bool) {
	o.Start, o.Typical = s.start, cmp.Or(o.Typical, s.trip)
	d, decided := s.law.Decide(o)
	if !decided {
		return d, false
	}
	hasQueued := false
	if o.Tasks > 0 {
		s.lowest = min(s.lowest, o.LogLatency)
		hasQueued = o.LogLatency > s.lowest+math.Log(kneeSlowdown)
	}
	if d.Limit < o.Limit && (hasQueued || o.Refused > 0 || o.Failed > 0) {
		s.metKnee = true
	}
	return d, true
}
