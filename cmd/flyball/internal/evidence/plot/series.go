package plot

import (
	"maps"
	"math"
	"slices"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
)

const (
	// maxBuckets is about a chart's width in pixels. More would reward zooming, in a
	// larger page.
	maxBuckets = 800
	finest     = 1e-4 // seconds in a bucket, until there are too many

	// maxMoves is how many moves of a limit are listed. Each adds about 100 bytes to the page.
	maxMoves = 1000
)

// A Series keeps the lowest and the highest sample in each stretch of time, and
// doubles the stretches when there are too many, so no peak is lost.
type Series struct {
	panel Panel
	look  page.Series

	width   float64
	buckets map[int64]*bucket
	added   int
}

type sample struct {
	at, value float64
	note      string
}

type bucket struct{ low, high sample }

// Add takes a value at a time in seconds. Samples may come in any order.
func (s *Series) Add(at, value float64) { s.note(at, value, "") }

// Move is Add for a decision on a limit. Its reason is shown on hover, and is listed if the limit changed.
func (s *Series) Move(m page.Move) {
	s.note(m.Time, float64(m.To), m.Reason)
	switch {
	case m.From == m.To:
	case len(s.look.Moves) < maxMoves:
		s.look.Moves = append(s.look.Moves, m)
	default:
		s.look.Unlisted++
	}
}

func (s *Series) note(at, value float64, note string) {
	if !(math.Abs(at) < 1e12 && math.Abs(value) < 1e18) {
		return
	}
	s.added++
	s.put(sample{at, value, note})
	for len(s.buckets) > maxBuckets {
		old := s.buckets
		s.width, s.buckets = 2*s.width, make(map[int64]*bucket, maxBuckets)
		for _, i := range slices.Sorted(maps.Keys(old)) {
			s.put(old[i].low)
			s.put(old[i].high)
		}
	}
}

func (s *Series) put(x sample) {
	i := int64(math.Floor(x.at / s.width))
	switch b := s.buckets[i]; {
	case b == nil:
		s.buckets[i] = &bucket{x, x}
	case x.value < b.low.value:
		b.low = x
	case x.value >= b.high.value: // so that a level stretch keeps both its ends
		b.high = x
	}
}

func (s *Series) thinned() page.Series {
	out, noted := s.look, false
	for _, i := range slices.Sorted(maps.Keys(s.buckets)) {
		pair := []sample{s.buckets[i].low, s.buckets[i].high}
		if pair[0].at > pair[1].at {
			slices.Reverse(pair)
		}
		for _, x := range slices.Compact(pair) {
			out.Times, out.Values, out.Notes = append(out.Times, x.at), append(out.Values, x.value), append(out.Notes, x.note)
			noted = noted || x.note != ""
		}
	}
	if !noted {
		out.Notes = nil
	}
	return out
}
