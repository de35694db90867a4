package governor

import (
	"strings"
	"testing"
	"time"

	"github.com/flyball-go/flyball/law"
)

// machine is sensors with a limit on one resource, or with nothing readable if it has none.
type machine struct {
	resource            Resource
	used, limit         int64
	peak                int64
	claims              Claim
	collections, queued int
}

func (*machine) Collections() int64                  { return 0 }
func (*machine) CPU() (time.Duration, float64, bool) { return 0, 0, false }
func (m *machine) Memory() (int64, int64, bool)      { return m.used, m.limit - m.used, m.limit > 0 }
func (m *machine) Collect()                          { m.collections++ }

func (m *machine) Levels() (levels [Resources]Level, queued int) {
	used, room, ok := m.Memory()
	levels[m.resource] = Level{Used: used, Proven: used, Room: room, Free: room, Bounded: ok}
	return levels, m.queued
}

func (m *machine) Reserve(_ Resource, c Claim) Claim {
	m.claims = Claim{m.claims.Tasks + c.Tasks, m.claims.Promised + c.Promised}
	return m.claims
}

func (m *machine) take(amount int64) {
	m.used += amount
	m.peak = max(m.peak, m.used)
}

// fill starts all the tasks that g admits within 50 ms.
func fill(g *Governor, now *time.Duration) (tasks []Task) {
	for end := *now + 50*ms; *now < end; *now += glance {
		for g.Admits(*now) {
			tasks = append(tasks, g.Start(*now))
		}
		g.Hold(*now, DefaultMax)
	}
	return tasks
}

// wave runs tasks that take cost only just before they end, and keep it, and returns how many.
func wave(g *Governor, m *machine, now *time.Duration, cost int64) int {
	tasks := fill(g, now)
	m.take(max(int64(len(tasks))*cost-m.used, 0))
	for _, t := range tasks {
		g.End(*now, t, Result{})
	}
	return len(tasks)
}

// A job is a backlog of tasks under one governor. Each takes its cost a moment after it starts.
type job struct {
	*Governor
	left, most int
	length     time.Duration
	cost       func(left int) int64
	running    []jobTask
	wakeAt     time.Duration
}

type jobTask struct {
	Task
	cost  int64
	taken bool
}

func newJob(m *machine, c Config, tasks int, length time.Duration, cost func(left int) int64) *job {
	c.Sensors, c.Min, c.Max, c.Wary = m, 1, DefaultMax, true
	if c.Law == nil {
		c.Law = law.Fixed(DefaultMax) // so that only the guard holds tasks back
	}
	return &job{Governor: New(0, c), left: tasks, length: length, cost: cost}
}

func each(cost int64) func(int) int64 { return func(int) int64 { return cost } }

func (j *job) step(m *machine, now time.Duration) {
	for i := len(j.running) - 1; i >= 0 && !j.running[i].taken; i-- {
		j.running[i].taken = true
		m.take(j.running[i].cost)
	}
	for len(j.running) > 0 && j.running[0].Age(now) >= j.length {
		j.End(now, j.running[0].Task, Result{})
		m.take(-j.running[0].cost)
		j.running = j.running[1:]
	}
	if j.left > 0 && now >= j.wakeAt {
		j.Tick(now)
		j.wakeAt = j.Wake(now)
	}
	for ; j.left > 0 && j.Admits(now); j.left-- {
		j.running = append(j.running, jobTask{Task: j.Start(now), cost: j.cost(j.left)})
	}
	j.Hold(now, j.left)
	j.most = max(j.most, len(j.running))
}

// run steps the jobs until they are done or the time is up, and returns the time.
func run(m *machine, most time.Duration, jobs ...*job) (now time.Duration) {
	for isBusy := true; isBusy && now < most; now += glance {
		isBusy = false
		for _, j := range jobs {
			j.step(m, now)
			isBusy = isBusy || j.left+len(j.running) > 0
		}
	}
	return now
}

func TestComputingTasksAreReadBeforeTheLimitRises(t *testing.T) {
	m := &countedMachine{}
	g := New(0, Config{Law: law.Fixed(100), Min: 1, Max: 100, Sensors: m, Computing: true})
	g.End(time.Microsecond, g.Start(0), Result{})
	if m.readings != 0 || g.Limit() != 4 {
		t.Errorf("at first: %d readings and a limit of %d, want none and a task for each core", m.readings, g.Limit())
	}
	if g.Tick(time.Millisecond); m.readings == 0 || g.Limit() != 100 {
		t.Errorf("then: %d readings and a limit of %d", m.readings, g.Limit())
	}
}

// A countedMachine has four cores and no bounds.
type countedMachine struct {
	machine
	readings int
}

func (*countedMachine) CPU() (time.Duration, float64, bool) { return 0, 4, true }

func (m *countedMachine) Levels() (levels [Resources]Level, queued int) {
	m.readings++
	return levels, 0
}

func TestGuardPredictsCostBeforeGrowing(t *testing.T) {
	m, now := &machine{limit: 512 * mb}, time.Duration(0)
	g := New(now, Config{Law: law.Fixed(1000), Min: 1, Max: 1000, Sensors: m, Wary: true})
	for _, want := range []int{3, 117, 117, 117} {
		if n := wave(g, m, &now, 4*mb); n != want {
			t.Errorf("%d tasks of 4 MiB started, want %d", n, want)
		}
	}
	if !strings.Contains(g.Reason(), "memory") {
		t.Errorf("the reason is %q", g.Reason())
	}
}

func TestALawsFirstLimitIsTrustedUnlessWary(t *testing.T) {
	for wary, want := range map[bool]int{false: 24, true: 3} {
		first := lawFunc(func(o law.Observation) (law.Decision, bool) { return law.Decision{Limit: min(24, o.Max)}, true })
		if g := New(0, Config{Law: first, Min: 1, Max: 1000, Sensors: &machine{limit: 512 * mb}, Wary: wary}); g.Limit() != want {
			t.Errorf("with Wary %v the first limit is %d, want %d", wary, g.Limit(), want)
		}
	}
}

func TestTheFirstEndDoesNotSendTheLawBackToOne(t *testing.T) {
	m, least := &machine{limit: 256 * mb}, DefaultMax
	watcher := lawFunc(func(o law.Observation) (law.Decision, bool) {
		if o.Limit > 0 {
			least = min(least, o.Max)
		}
		return law.Decision{Limit: 2}, true
	})
	j := newJob(m, Config{Law: watcher, Insistent: true}, 200, 2*time.Second, each(4e6))
	if run(m, 3*time.Second, j); j.most < 50 || least < law.Guess {
		t.Errorf("with %d in flight the law was held to %d", j.most, least)
	}
}

func TestWhatIsNeverGivenBackDoesNotStarveTasks(t *testing.T) {
	m, now := &machine{limit: 512 * mb}, time.Duration(0)
	g := New(now, Config{Law: law.Fixed(1000), Min: 1, Max: 1000, Sensors: m, Wary: true})
	wave(g, m, &now, 4*mb)
	wave(g, m, &now, 4*mb)
	m.used = 490 * mb
	for range 200 {
		if n := wave(g, m, &now, 4*mb); n < 100 {
			t.Fatalf("%d tasks started", n)
		}
	}
}

func TestOneTaskRunsWithNoRoomAndGarbageIsSought(t *testing.T) {
	m, now := &machine{used: 600 * mb, limit: 512 * mb}, time.Duration(0)
	g := New(now, Config{Law: law.Knee(), Min: 1, Max: 1000, Sensors: m})
	for range 20 {
		if n := wave(g, m, &now, 0); n != 1 {
			t.Fatalf("%d tasks started", n)
		}
	}
	if m.collections == 0 {
		t.Error("no collection was asked for")
	}
}

func TestIdleGovernorClaimsNothing(t *testing.T) {
	m, now := &machine{limit: 512 * mb}, time.Duration(0)
	g := New(now, Config{Law: law.Fixed(50), Min: 1, Max: 50, Sensors: m, Wary: true})
	wave(g, m, &now, 4*mb)
	if m.claims.Promised == 0 {
		t.Fatal("nothing was reserved for the rise")
	}
	if g.Hold(now, 0); m.claims != (Claim{}) {
		t.Errorf("%+v stayed claimed", m.claims)
	}
}

func TestAStragglerClaimsLittle(t *testing.T) {
	m, now := &machine{resource: Threads, limit: 1000}, time.Duration(0)
	g := New(now, Config{Law: law.Fixed(500), Min: 1, Max: 500, Sensors: m})
	wave(g, m, &now, 0)
	for _, task := range fill(g, &now)[1:] {
		g.End(now, task, Result{})
		g.Hold(now, 0)
	}
	if m.claims.Promised < 1 || m.claims.Promised > 2 {
		t.Errorf("one task claims %+v", m.claims)
	}
}

func TestTasksThatGrowStayNearTheLimit(t *testing.T) {
	for _, c := range []struct {
		resource            Resource
		limit, small, large int64
	}{{Memory, 256 * mb, 100e3, 20e6}, {Memory, 400 * mb, 0, 8e6}, {Descriptors, 256, 0, 7}} {
		m := &machine{resource: c.resource, limit: c.limit}
		j := newJob(m, Config{}, 5000, 50*ms, func(left int) int64 {
			if left > 200 {
				return c.small
			}
			return c.large
		})
		run(m, time.Minute, j)
		if j.left > 0 || j.most < 100 || m.peak > c.limit+c.large {
			t.Errorf("%+v: the peak was %d, with at most %d in flight and %d left", c, m.peak, j.most, j.left)
		}
	}
}

func TestTasksThatHaveYetToRunAreNotTakenForSmall(t *testing.T) {
	m := &machine{limit: 256 * mb}
	j := newJob(m, Config{}, 100_000, 10*ms, each(0))
	now := run(m, 100*ms, j)
	m.queued = 1000
	for end := now + 20*ms; now < end; now += glance {
		j.step(m, now)
	}
	if j.most < 200 || len(j.running) != law.Guess {
		t.Errorf("%d ran at once, and then %d while the cores were taken", j.most, len(j.running))
	}
}

func TestTasksThatShrinkGetTheRoomBack(t *testing.T) {
	m := &machine{limit: 256 * mb}
	j := newJob(m, Config{}, 20_000, 50*ms, func(left int) int64 {
		if left > 19_900 {
			return 20e6
		}
		return 100e3
	})
	if run(m, 2*time.Second, j); j.most < 500 {
		t.Errorf("at most %d ran at once", j.most)
	}
}

func TestSmallTasksReachThousandsInTwoRoundTrips(t *testing.T) {
	m := &machine{limit: 16 << 30}
	j := newJob(m, Config{}, 100_000, 20*ms, each(10e3))
	if run(m, 40*ms, j); j.most != DefaultMax || m.collections > 0 {
		t.Errorf("at most %d ran at once, with %d collections", j.most, m.collections)
	}
}

func TestDescriptorsAndThreadsLastWhereAGuessedPoolsDo(t *testing.T) {
	for _, c := range []struct {
		resource    Resource
		limit, cost int64
		jobs        int
	}{
		{Descriptors, 256, 1, 1}, {Descriptors, 256, 7, 1}, {Descriptors, 1024, 3, 1}, {Descriptors, 256, 1, 4},
		{Descriptors, 1024, 7, 4}, {Descriptors, 256, 0, 20}, {Threads, 200, 1, 1}, {Threads, 200, 1, 4},
	} {
		const tasks, length = 3200, 10 * ms
		m := &machine{resource: c.resource, limit: c.limit}
		var jobs []*job
		for range c.jobs {
			jobs = append(jobs, newJob(m, Config{}, tasks, length, each(c.cost)))
		}
		pool := tasks / law.Guess * length
		if took := run(m, time.Minute, jobs...); m.peak > c.limit || took > pool+pool/10 {
			t.Errorf("%+v: the peak was %d, and it took %v to the pool's %v", c, m.peak, took, pool)
		}
	}
}

func TestStuckTasksPassTheGuardSlowly(t *testing.T) {
	for _, c := range []struct {
		limit, cost int64
		after       time.Duration
		least, most int
	}{
		{limit: 256 * mb, cost: mb, after: 8 * time.Second, least: 200, most: 256},
		{limit: 256 * mb, cost: mb, after: time.Minute, least: 400, most: 700},
		{limit: 1, cost: mb, after: 5 * time.Second, least: 3, most: 6},
		{limit: 16 << 30, cost: 10e3, after: 1500 * ms, least: 5000, most: 5000},
	} {
		m := &machine{limit: c.limit}
		j := newJob(m, Config{Law: law.Fixed(2), Insistent: true}, 5000, time.Hour, each(c.cost))
		if run(m, c.after, j); j.most < c.least || j.most > c.most {
			t.Errorf("%+v: %d ran at once", c, j.most)
		}
	}
}
