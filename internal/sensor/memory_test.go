package sensor

import "testing"

func gaugeOf(resident, ceiling int64) *memoryGauge {
	return newMemoryGauge(
		func() (int64, bool) { return resident, resident != 0 },
		func(int64) (int64, bool) { return ceiling, ceiling != 0 })
}

// heap has 20 outside it, and 150 of objects on their way to 200.
var heap = runtimeStats{
	total: 1000, released: 530, idle: 300, objects: 150,
	live: 100, goal: 200, percent: 100, limit: unlimited, cycles: 1,
}

func TestMemoryGauge(t *testing.T) {
	for _, c := range []struct {
		name                     string
		change                   func(*runtimeStats)
		resident, limit, ceiling int64
		used, room, free         int64
	}{
		{name: "no bound", used: 220},
		{name: "negative limit is none", limit: -1, used: 220},
		{name: "limit", limit: 500, ceiling: 900, used: 220, room: 280, free: 140},
		{name: "past the limit", limit: 200, used: 220, room: -20, free: -10},
		{name: "ceiling", limit: 500, ceiling: 400, used: 220, room: 180, free: 90},
		{name: "idle pages are not used", resident: 470, limit: 500, used: 220, room: 280, free: 140},
		{name: "memory outside Go", resident: 700, limit: 500, used: 450, room: 50, free: 25},
		{
			name: "GOGC off", limit: 500, used: 170, room: 330, free: 330,
			change: func(r *runtimeStats) { r.percent, r.goal = -1, 1<<62 },
		},
		{
			name: "GOMEMLIMIT leaves garbage out", ceiling: 900, used: 120, room: 108, free: 58,
			change: func(r *runtimeStats) { r.limit = 228 },
		},
		{
			name: "GOMEMLIMIT above the ceiling", ceiling: 400, used: 220, room: 180, free: 90,
			change: func(r *runtimeStats) { r.limit = 1000 },
		},
		{
			name: "GOMEMLIMIT of zero", used: 120, room: -120, free: -170,
			change: func(r *runtimeStats) { r.limit = 0 },
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			rt := heap
			if c.change != nil {
				c.change(&rt)
			}
			want := Level{Used: c.used, Proven: c.used, Room: c.room, Free: c.free, Bounded: c.room != 0}
			if got := gaugeOf(c.resident, c.ceiling).read(0, rt, c.limit); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestGrowthShowsBeforeACollectionAndGarbageDoesNot(t *testing.T) {
	g, rt := gaugeOf(0, 0), heap
	rt.limit = 1000
	for _, step := range []struct{ cycles, objects, used, proven int64 }{
		{1, 150, 120, 120},
		{2, 100, 120, 120}, // a collection freed 100
		{2, 200, 120, 120}, // so as much again is likely to be garbage
		{2, 260, 180, 120},
	} {
		rt.idle += rt.objects - step.objects
		rt.cycles, rt.objects = step.cycles, step.objects
		if got := g.read(0, rt, 0); got.Used != step.used || got.Proven != step.proven {
			t.Errorf("at %+v got %+v", step, got)
		}
	}
}

func TestGaugeSeesOwnGrowthBetweenReadings(t *testing.T) {
	resident, available := int64(100), int64(1000)
	g := newMemoryGauge(
		func() (int64, bool) { return resident, true },
		func(own int64) (int64, bool) { return own + available, true })
	rt := runtimeStats{limit: unlimited}
	if m := g.read(0, rt, 0); m.Room != 1000 {
		t.Errorf("Room = %d at first, want 1000", m.Room)
	}
	resident, available = resident+300, available-300-50 // another process has taken 50
	if m := g.read(ceilingTTL-1, rt, 0); m.Room != 700 {
		t.Errorf("Room = %d from the cache, want 700", m.Room)
	}
	if m := g.read(ceilingTTL+grace, rt, 0); m.Room != 650 {
		t.Errorf("Room = %d when read again, want 650", m.Room)
	}
}
