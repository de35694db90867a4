package plot

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
)

func TestThinningKeepsPeaks(t *testing.T) {
	var p Plot
	s := p.Series(Heap, page.Line, "heap", "")
	const n = 200_000
	for i := range n {
		switch at := float64(i * 7 % n); at { // out of order
		case 31_337:
			s.Move(page.Move{Time: at, To: 99, Reason: "peak"})
		case 31_338:
			s.Add(at, -5)
		default:
			s.Add(at, float64(i%3))
		}
	}
	s.Add(math.NaN(), 1)
	s.Add(1, math.Inf(1))
	got := p.Timeline().Panels[0].Series[0]
	if len(got.Times) > 2*maxBuckets || len(got.Times) < maxBuckets/2 || !slices.IsSorted(got.Times) {
		t.Errorf("%d samples, sorted: %v", len(got.Times), slices.IsSorted(got.Times))
	}
	if i := slices.Index(got.Times, 31_337); i < 0 || got.Notes[i] != "peak" || slices.Max(got.Values) != 99 || slices.Min(got.Values) != -5 {
		t.Error("the peak, its note or the trough is lost")
	}
}

func TestMovesAreNotThinned(t *testing.T) {
	var p Plot
	s := p.Series(Limit, page.Steps, "limit", "")
	var want []page.Move
	for i := range maxMoves + 7 { // all in one bucket
		want = append(want, page.Move{From: i, To: i + 1, Reason: fmt.Sprint("step ", i)})
		s.Move(want[i])
		s.Move(page.Move{From: i + 1, To: i + 1, Reason: "holding"})
	}
	if got := p.Timeline().Panels[0].Series[0]; !slices.Equal(got.Moves, want[:maxMoves]) || got.Unlisted != 7 {
		t.Errorf("%d moves are listed and %d are not", len(got.Moves), got.Unlisted)
	}
}

func TestOnlyTheBusiestGroupsAreDrawn(t *testing.T) {
	var p Plot
	for g := range 20 {
		s := p.Series(Limit, page.Steps, "limit", fmt.Sprint(g))
		for i := range g + 1 {
			s.Add(float64(i), 1)
		}
	}
	if drawn := p.Timeline().Panels[0].Series; len(drawn) != maxGroups || drawn[0].Group != fmt.Sprint(20-maxGroups) {
		t.Errorf("got %v", drawn)
	}
}
