package evidence

import (
	"math"
	"strings"
	"testing"
)

// An excerpt from an old process has the share of its own stretch, not of the past.
func TestCollectorShareOfAnExcerpt(t *testing.T) {
	const rest = "s 1%: 0+0+0 ms clock, 0+400/400/0+0 ms cpu, 4->5->2 MB, 6 MB goal, 2 P\n"
	var e Evidence
	err := e.Read("input", strings.NewReader("gc 900 @5000.000"+rest+"gc 901 @5001.000"+rest+"gc 950 @5050.000"+rest+"gc 951 @5051.000"+rest))
	if got := e.Logged.Collector.Share.Value(); err != nil || math.Abs(got-0.4) > 1e-9 {
		t.Errorf("got %v and %v, want 0.4", got, err)
	}
}
