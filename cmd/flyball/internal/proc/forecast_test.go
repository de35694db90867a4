package proc

import (
	"testing"
	"time"
)

func TestForecast(t *testing.T) {
	const mib = 1 << 20
	after := func(n int, memory int64, f forecast) forecast {
		for range n {
			f.add(size{memory: memory}, 1)
		}
		return f
	}
	for name, c := range map[string]struct {
		f    forecast
		want int
	}{
		"nothing known":           {forecast{}, 3},
		"large and still running": {forecast{running: size{memory: 600 * mib}}, 2},
		"small for minutes":       {forecast{running: size{memory: 10 * mib}, age: 5 * time.Minute}, 129},
		"one quick small job":     {after(1, mib, forecast{}), 4},
		"many small jobs":         {after(100, mib, forecast{}), 1945},
		"300 MiB each":            {after(10, 300*mib, forecast{}), 6},
		"a giant of late":         {after(100, mib, after(1, 900*mib, forecast{})), 2},
		"a giant long ago":        {after(300, mib, after(1, 900*mib, forecast{})), 1945},
	} {
		if got := c.f.byMemory(2048 * mib); got != c.want {
			t.Errorf("%s: %d fit in 2 GiB, want %d", name, got, c.want)
		}
	}
}

func TestSmallJobsAreSoonTrusted(t *testing.T) {
	if !canPause {
		t.Skip("nothing would make up for a wrong guess here")
	}
	f := forecast{running: size{memory: 1 << 20}, age: 3 * time.Second}
	if got := f.byMemory(3 << 30); got < 32 {
		t.Errorf("%d sleeping jobs fit in 3 GiB after %v", got, f.age)
	}
}
