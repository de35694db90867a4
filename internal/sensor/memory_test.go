package sensor

import "testing"

func fixedCeiling(ceiling int64) *gauge {
	return &gauge{readCeiling: func(int64) (int64, bool) { return ceiling, ceiling != 0 }}
}

func TestGauge(t *testing.T) {
	// 20 outside the heap, and 150 of objects on their way to 210.
	base := runtimeMemory{
		total: 1000, released: 530, idle: 300, objects: 150,
		live: 100, stacks: 6, globals: 4, goal: 210, percent: 100, limit: unlimited,
	}
	for _, c := range []struct {
		name                     string
		change                   func(*runtimeMemory)
		resident, limit, ceiling int64
		want                     Memory
	}{
		{name: "no bound", want: Memory{230, unlimited}},
		{name: "negative limit is none", limit: -1, want: Memory{230, unlimited}},
		{name: "limit", limit: 500, ceiling: 900, want: Memory{230, 270}},
		{name: "past the limit", limit: 200, want: Memory{230, -30}},
		{name: "ceiling", limit: 500, ceiling: 400, want: Memory{230, 170}},
		{name: "idle pages are not used", resident: 470, limit: 500, want: Memory{230, 270}},
		{name: "memory outside Go", resident: 700, limit: 500, want: Memory{400, 100}},
		{
			name: "heap past its goal", limit: 500, want: Memory{270, 230},
			change: func(r *runtimeMemory) { r.objects, r.idle = 250, 200 },
		},
		{
			name: "GOGC off", limit: 500, want: Memory{170, 330},
			change: func(r *runtimeMemory) { r.percent, r.goal = -1, 1<<62 },
		},
		{
			name: "GOMEMLIMIT far off", want: Memory{230, 880},
			change: func(r *runtimeMemory) { r.limit = 1000 },
		},
		{
			name: "GOMEMLIMIT sets the goal", want: Memory{170, 108},
			change: func(r *runtimeMemory) { r.limit, r.goal = 228, 205 },
		},
		{
			name: "GOMEMLIMIT of zero", want: Memory{170, -120},
			change: func(r *runtimeMemory) { r.limit, r.goal = 0, 100 },
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			rt := base
			if c.change != nil {
				c.change(&rt)
			}
			got, ok := fixedCeiling(c.ceiling).read(0, rt, c.resident, c.limit)
			if got != c.want || ok != (c.want.Room != unlimited) {
				t.Errorf("got %+v, %v, want %+v", got, ok, c.want)
			}
		})
	}
}

func TestGaugeSeesOwnGrowthBetweenReadings(t *testing.T) {
	available := int64(1000)
	g := gauge{
		ceiling:     cache[int64]{ttl: ceilingTTL},
		readCeiling: func(own int64) (int64, bool) { return own + available, true },
	}
	rt := runtimeMemory{limit: unlimited}
	if m, _ := g.read(0, rt, 100, 0); m.Room != 1000 {
		t.Errorf("Room = %d at first, want 1000", m.Room)
	}
	available -= 300 + 50 // taken by this process, and by another
	if m, _ := g.read(ceilingTTL-1, rt, 400, 0); m.Room != 700 {
		t.Errorf("Room = %d from the cache, want 700", m.Room)
	}
	if m, _ := g.read(ceilingTTL, rt, 400, 0); m.Room != 650 {
		t.Errorf("Room = %d when read again, want 650", m.Room)
	}
}
