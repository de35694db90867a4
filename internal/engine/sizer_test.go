package engine

import (
	"testing"
	"time"
)

// feed runs tasks one after another, and returns the largest.
func feed(s *sizer, perCall, perItem time.Duration, mayGrow bool) (largest int) {
	for range 500 {
		n := s.Next()
		s.Issue()
		s.Observe(n, perCall+time.Duration(n)*perItem, progress{age: time.Hour, roomy: mayGrow})
		largest = max(largest, n)
	}
	return largest
}

func TestSettles(t *testing.T) {
	const us, ms = time.Microsecond, time.Millisecond
	for name, c := range map[string]struct {
		sizer            sizer
		perCall, perItem time.Duration
		lo, hi           int
	}{
		"quick items fill the target":     {newSizer(1e6, false), 0, us, 1000, 1000},
		"slow items go alone":             {newSizer(1e6, false), 0, ms, 1, 1},
		"free items stop at the most":     {newSizer(500, false), 0, 0, 500, 500},
		"fixed":                           {fixedSizer(7), ms, us, 7, 7},
		"free calls fill the target":      {newSizer(1e6, true), 0, us, 500, 2000},
		"free calls of slow items":        {newSizer(1e6, true), 0, ms, 1, 1},
		"a call's cost is spread":         {newSizer(1e6, true), 5 * ms, 100 * us, 500, 4000},
		"calls stop at the most":          {newSizer(37, true), 5 * ms, us, 37, 37},
		"calls stop near the longest one": {newSizer(1e6, true), 400 * ms, ms, 100, 1000},
	} {
		feed(&c.sizer, c.perCall, c.perItem, true)
		if n := c.sizer.Size(); n < c.lo || n > c.hi || c.sizer.Climbing() {
			t.Errorf("%s: size %d, climbing %v, want %d to %d", name, n, c.sizer.Climbing(), c.lo, c.hi)
		}
	}
}

func TestChunksDoubleAtMost(t *testing.T) {
	s := newSizer(1e6, false)
	for want := 2; want <= 64; want *= 2 {
		if s.Observe(s.Size(), 1, progress{}); s.Size() != want {
			t.Fatalf("size %d, want %d", s.Size(), want)
		}
	}
}

func TestChunksOutlastStallsButNotSlowItems(t *testing.T) {
	s, job := newSizer(1e6, false), progress{age: time.Hour}
	feed(&s, 0, time.Microsecond, true)
	for range 100 {
		s.Observe(1, time.Second, job)
		s.Observe(1, time.Second, job)
		s.Observe(s.Size(), time.Duration(s.Size())*time.Microsecond, job)
	}
	if s.Size() != 1000 {
		t.Errorf("size %d when two chunks in three stall, want 1000", s.Size())
	}
	if feed(&s, 0, 10*time.Millisecond, true); s.Size() != 1 {
		t.Errorf("size %d once all items are slow", s.Size())
	}
}

func TestChunkTime(t *testing.T) {
	for job, want := range map[progress]time.Duration{
		{age: 0, running: 1000}:                     shortChunk,
		{age: 8 * time.Millisecond, running: 2}:     500 * time.Microsecond,
		{age: time.Hour, running: 2}:                longChunk,
		{age: time.Hour, running: 1000}:             1000 * lockGap,
		{age: 32 * time.Millisecond, running: 1000}: 2 * time.Millisecond,
	} {
		if got := job.chunkTime(); got != want {
			t.Errorf("%+v: got %v, want %v", job, got, want)
		}
	}
}

func TestCallsShrinkWhenItemsSlow(t *testing.T) {
	s := newSizer(1e6, true)
	feed(&s, 0, time.Microsecond, true)
	if feed(&s, 0, 10*time.Millisecond, true); s.Size() != 1 {
		t.Errorf("size %d", s.Size())
	}
}

func TestCallsDoNotGrowWhileMemoryIsShort(t *testing.T) {
	for _, perCall := range []time.Duration{time.Microsecond, time.Millisecond} {
		s := newSizer(1e6, true)
		if n := feed(&s, perCall, 0, false); n != 1 {
			t.Errorf("calls of %v grew to %d", perCall, n)
		}
	}
}

// Batch holds its concurrency down while the size climbs, so a trial must end.
func TestTrialOutlivesShortCall(t *testing.T) {
	const perCall, perItem = 5 * time.Millisecond, 100 * time.Microsecond
	s := newSizer(1e6, true)
	s.Set(128)
	s.Observe(128, perCall+128*perItem, progress{age: time.Hour, roomy: true})
	s.Issue()
	s.Observe(96, perCall+96*perItem, progress{age: time.Hour, roomy: true}) // the trial's first call ran short of items
	if feed(&s, perCall, perItem, true); s.Climbing() {
		t.Errorf("still climbing, at %d", s.Size())
	}
}
