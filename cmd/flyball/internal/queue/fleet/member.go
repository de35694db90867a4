// Package fleet runs the default law once for all the workers of a queue.
//
// Limiters that share a bottleneck each win by taking from the others, and
// together swamp it. So the senior worker pools what all have measured, shows
// that to one law, and broadcasts a level from which each works out its share. A
// worker that is alone, or hears nothing, goes by a law of its own.
//
// Nothing here bears on whether a job is run. Lost messages or two leaders at once
// cost only speed.
package fleet

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/governor"
	"github.com/flyball-go/flyball/law"
)

// saturated is the share of its cores above which a worker takes no more jobs,
// whatever the others can do. Lower leaves cores idle on a busy machine.
const saturated = 0.9

// A Member is one worker. It is the law of that worker's limiter, and must also
// be told of its jobs through [Member.Begin].
type Member struct {
	id uint64

	mu     sync.Mutex
	report Report // so far
	plan   Plan
	obeys  bool    // the leader has counted this worker in plan
	pace   float64 // that the limiter was last given

	own     law.Law // nil while it follows
	running int
	served  int       // jobs left running by the latest refusal
	emptied time.Time // when a job last ended
}

// NewMember returns a member whose share goes by cores. With 0 it takes no share,
// and is only counted.
func NewMember(cores int) *Member { return newMember(cores, rand.Uint64N(fractions)) }

func newMember(cores int, fraction uint64) *Member {
	id := uint64(time.Now().UnixMilli())*fractions + fraction
	return &Member{id: id, report: Report{Worker: id, Weight: cores}}
}

// Decide gives the limiter its share, or asks the member's own law.
func (m *Member) Decide(o law.Observation) (law.Decision, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := &m.report
	r.Most, r.Bound, r.Typical = o.Max, o.Bound, o.Typical
	if o.Elapsed > fastest/2 { // a shorter look at the CPU is all or nothing
		r.CPU, r.Cores = o.CPU, o.Cores
	}
	if r.Cores > 0 && r.CPU > saturated*r.Cores {
		r.Most = min(r.Most, max(o.Limit, int(math.Ceil(r.Cores))+1))
	}

	switch {
	case m.obeys && m.plan.Level > 0 && o.Limit > 0:
		share := r.share(m.plan.Level)
		d := law.Decision{Limit: share, Pace: m.plan.Pace * float64(share), Reason: "fleet: " + m.plan.Reason}
		news := share != o.Limit || d.Pace != m.pace || o.Elapsed > slowest // a new round reads the CPU anew
		m.own, m.pace = nil, d.Pace
		return d, news
	case m.own == nil:
		m.own = law.Knee()
		return m.own.Decide(law.Observation{Min: max(o.Min, min(o.Limit, o.Max)), Max: o.Max, Cores: o.Cores})
	case m.plan.Sharers > 1 && o.Tasks > 0 && o.Refused == 0:
		return law.Decision{}, false // the leader is about to take over, and all would climb at once
	}
	return m.own.Decide(o)
}

// Begin notes the start of a job. Call end with the error that its
// slot is released with.
func (m *Member) Begin() (end func(error)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := &m.report
	m.running++
	began, met, done, under := time.Now(), m.running, r.Done, r.Setting
	// The limiter hears of a plan only when it next asks, and its first jobs after a
	// rise meet few others.
	share := r.share(m.plan.Level)
	telling := m.plan.Level > 0 && met <= share && (!r.Bound || met >= share-share/4)
	return func(err error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.running--
		m.emptied = time.Now()
		outcome := gate.Classify(err).Outcome
		if outcome == governor.Succeeded {
			r.Done++
		}
		switch r.Ended++; {
		case under != r.Setting:
		case outcome == governor.Refused:
			r.Tally.Refused++
			m.served = m.running
		case outcome != governor.Cancelled && telling:
			r.Tally.add(time.Since(began), met, r.Done-done, outcome == governor.Failed)
		}
	}
}

// answer returns the report that p calls for, and then follows p.
func (m *Member) answer(p Plan, limit int) Report {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.report
	r.Limit, r.Running = limit, m.running
	if r.Tally.Refused > 0 {
		r.Running = m.served
	}
	if m.running == 0 && time.Since(m.emptied) > slowest { // an idle limiter asks its law nothing
		r.Bound, r.CPU = false, 0
	}
	m.report.Ended, m.report.Tally, m.report.Setting = 0, tally{}, setting{p.Leader, p.Setting}
	m.obeys = p.Leader != 0 && (m.obeys || p.Leader == m.plan.Leader)
	m.plan = p
	return r
}

// Plan returns the latest plan that the member has heard.
func (m *Member) Plan() Plan {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.plan
}

// Idle reports whether the member has no job.
func (m *Member) Idle() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.running == 0
}

// Leads reports whether the member is the fleet's leader.
func (m *Member) Leads() bool { return m.Plan().Leader == m.id }
