package service

import (
	"maps"
	"time"
)

const (
	// maxPause bounds a busy server's say over how long its clients stand still, and maxQuotaWait
	// a quota's, which may be hourly. A call that is told to wait longer is not retried. More obeys
	// longer bans, and lets one wrong header hang a program for longer.
	maxPause     = 2 * time.Minute
	maxQuotaWait = time.Hour + time.Minute

	// While a quota stays used up and does not say for how long, calls wait for one part in
	// probesPerDrought of the time so far, up to maxProbeGap. Fewer parts, or a longer gap, is
	// refused less, and is later to see the quota return.
	probesPerDrought = 4
	maxProbeGap      = 10 * time.Second

	// After runOfRefusals, calls also go one at a time until one succeeds, or at most maxRunGap
	// apart. Fewer stops them for a chance refusal.
	runOfRefusals = 4
	maxRunGap     = time.Second

	// Waiting is given up once a quota has refused everything for patience, and after fewestWaits
	// waits. More outlasts longer quotas that are not announced, and hangs longer on spent credit.
	patience    = 5 * time.Minute
	fewestWaits = 3

	// A hold that no call has renewed for holdMemory after its end starts afresh.
	holdMemory = time.Minute

	// maxScopes bounds each kind of record that a server has by route or credential.
	maxScopes = 1024
)

// A hold keeps calls from being sent while they would be refused.
type hold struct {
	since      time.Time // the first refusal with no success after it
	until      time.Time
	asked      time.Time // the end of the wait that refusals called for; a probe may add to it
	waits      int       // that have ended in another refusal
	refusals   int       // by a quota that named no wait
	cause      error
	isHopeless bool // calls fail rather than wait
}

// holds are those of one server.
type holds map[scope]*hold

// over returns the hold that keeps a call in s waiting the longest, or nil.
func (hs holds) over(s scope, now time.Time) (longest *hold) {
	for _, wider := range s.widening() {
		if h := hs[wider]; h != nil && h.until.After(now) {
			longest, now = h, h.until
		}
	}
	return longest
}

// place holds the calls in s, after the refusal of one that began at the given time.
func (hs *holds) place(s scope, r refusal, began, now time.Time) *hold {
	h := (*hs)[s]
	if h == nil || now.Sub(h.asked) > holdMemory {
		h = &hold{since: now}
		hs.add(s, h, now)
	}
	if !began.Before(h.asked) {
		h.waits++
	}
	wait := min(r.wait, maxPause)
	h.cause = errPaused
	if r.isQuota {
		h.cause = ErrQuota
		drought := now.Sub(h.since)
		h.isHopeless = h.isHopeless || r.isSpent || drought > patience && h.waits > fewestWaits
		if r.wait <= maxQuotaWait {
			wait = r.wait
		}
		wait = max(wait, min(drought/probesPerDrought, maxProbeGap))
		if r.wait == 0 {
			h.refusals++
		}
		if h.isHopeless {
			wait = max(wait, maxProbeGap)
		}
	}
	if asked := now.Add(wait); asked.After(h.asked) {
		h.asked = asked
	}
	h.until = h.asked
	return h
}

// probe notes that a call in s has begun, and holds others for its usual time if it is likely to be refused.
func (hs holds) probe(s scope, usual time.Duration, now time.Time) {
	for _, wider := range s.widening() {
		if h := hs[wider]; h != nil && h.refusals >= runOfRefusals && now.Sub(h.asked) <= holdMemory {
			h.until = now.Add(min(usual, maxRunGap))
		}
	}
}

func (hs *holds) add(s scope, h *hold, now time.Time) {
	if len(*hs) >= maxScopes {
		maps.DeleteFunc(*hs, func(_ scope, h *hold) bool { return !h.until.After(now) })
	}
	if *hs == nil || len(*hs) >= maxScopes {
		*hs = holds{}
	}
	(*hs)[s] = h
}

// lift ends the holds that a call in s has shown to be over.
func (hs holds) lift(s scope, began time.Time) {
	for _, wider := range s.widening() {
		if h := hs[wider]; h != nil && !began.Before(h.asked) {
			delete(hs, wider)
		}
	}
}
