package sim

import (
	"math"
	"slices"
	"time"

	"github.com/flyball-go/flyball/internal/governor"
)

// Delay keeps any number of jobs waiting, as a network does.
type Delay struct {
	passive
	Time Times
}

func (d *Delay) arrive(w *World, j *Job) { w.schedule(d.Time(w.Rand), j) }

// Connect keeps a job waiting for a new connection, unless the process has opened more than it has jobs.
type Connect struct {
	passive
	Time Times
	open int
}

func (c *Connect) arrive(w *World, j *Job) {
	var wait time.Duration
	if j.client.Running() > c.open {
		c.open++
		wait = c.Time(w.Rand)
	}
	w.schedule(wait, j)
}

// Queue serves Workers jobs at once, in the order they came.
type Queue struct {
	Workers int
	Time    Times
	busy    int
	waiting []*Job
	head    int
}

func (q *Queue) arrive(w *World, j *Job) {
	if q.head > len(q.waiting)/2 {
		q.waiting, q.head = slices.Delete(q.waiting, 0, q.head), 0
	}
	q.waiting = append(q.waiting, j)
	q.serve(w)
}

func (q *Queue) leave(w *World, _ *Job) {
	q.busy--
	q.serve(w)
}

func (q *Queue) serve(w *World) {
	for ; q.busy < q.Workers && q.head < len(q.waiting); q.head++ {
		q.busy++
		w.schedule(q.Time(w.Rand), q.waiting[q.head])
	}
}

// A Curve is how many times slower a job runs with n jobs present.
type Curve func(n int) float64

// Thrash is flat up to k. Past it, the total rate falls as (k/n)^power.
func Thrash(k int, power float64) Curve {
	return func(n int) float64 {
		if n <= k {
			return 1
		}
		return math.Pow(float64(n)/float64(k), 1+power)
	}
}

// Crowded fixes a job's time by the crowd that it arrives to.
type Crowded struct {
	Curve  Curve
	Time   Times
	inside int
}

func (c *Crowded) arrive(w *World, j *Job) {
	c.inside++
	w.schedule(scale(c.Time(w.Rand), c.Curve(c.inside)), j)
}

func (c *Crowded) leave(*World, *Job) { c.inside-- }

// Shared slows and speeds all its jobs together as they come and go.
type Shared struct {
	passive
	Curve Curve
	Time  Times

	jobs     []sharedJob // the next to end is last
	progress float64     // work given to each job so far, in nanoseconds
	slowdown float64
	updated  time.Duration
	due      time.Duration
}

type sharedJob struct {
	*Job
	until float64
}

func (s *Shared) arrive(w *World, j *Job) { s.admit(w, j, s.Time(w.Rand)) }

func (s *Shared) admit(w *World, j *Job, work time.Duration) {
	s.advance(w)
	until := s.progress + float64(work)
	i, _ := slices.BinarySearchFunc(s.jobs, until, func(j sharedJob, until float64) int {
		if j.until > until {
			return -1
		}
		return 1
	})
	s.jobs = slices.Insert(s.jobs, i, sharedJob{j, until})
	s.plan(w)
}

func (s *Shared) advance(w *World) {
	if len(s.jobs) > 0 {
		s.progress += float64(w.now-s.updated) / s.slowdown
	}
	s.updated = w.now
}

func (s *Shared) plan(w *World) {
	if n := len(s.jobs); n > 0 {
		s.slowdown = s.Curve(n)
		wait := time.Duration(max(0, s.jobs[n-1].until-s.progress) * s.slowdown)
		s.due = w.now + wait
		w.schedule(wait, s)
	}
}

func (s *Shared) fire(w *World) {
	n := len(s.jobs) - 1
	if n < 0 || w.now != s.due {
		return // planned before the crowd changed
	}
	s.advance(w)
	j := s.jobs[n].Job
	s.jobs = s.jobs[:n]
	s.plan(w)
	j.fire(w)
}

// Batcher serves up to Size waiting jobs in one call, one call at a time.
type Batcher struct {
	Size            int
	PerCall, PerJob time.Duration
	waiting         []*Job
	serving         int
	called          bool
}

func (b *Batcher) arrive(w *World, j *Job) {
	b.waiting = append(b.waiting, j)
	b.call(w)
}

func (b *Batcher) leave(w *World, _ *Job) {
	b.serving--
	b.call(w)
}

// call lingers for a moment, so that jobs which come together go together.
func (b *Batcher) call(w *World) {
	if b.serving > 0 || b.called || len(b.waiting) == 0 {
		return
	}
	b.called = true
	w.After(b.PerCall/20, func() {
		b.called, b.serving = false, min(b.Size, len(b.waiting))
		for _, j := range b.waiting[:b.serving] {
			w.schedule(b.PerCall+time.Duration(b.serving)*b.PerJob, j)
		}
		b.waiting = b.waiting[b.serving:]
	})
}

// Flaky fails, or refuses, a share of jobs whatever the load.
type Flaky struct {
	passive
	Share   float64
	Refuses bool
}

func (f *Flaky) arrive(w *World, j *Job) {
	if w.Rand.Float64() < f.Share {
		j.result.Outcome = governor.Failed
		if f.Refuses {
			j.refuse(w, 0)
			return
		}
	}
	w.schedule(0, j)
}
