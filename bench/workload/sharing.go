package workload

import (
	"math"
	"slices"
	"sort"
	"sync"
	"time"
)

// A sharingServer advances all its tasks at one speed, set by how many there
// are. So it needs only one running total of the work that each has received,
// and one timer, for the task that ends next.
type sharingServer struct {
	mu       sync.Mutex
	curve    curve
	requests []request // in order of finish
	progress float64
	asOf     time.Time // when progress was right
	timer    *time.Timer
}

type request struct {
	finish float64 // the progress at which it is done
	done   chan struct{}
}

func newSharingServer(c curve) *sharingServer {
	s := &sharingServer{curve: c}
	s.timer = time.AfterFunc(math.MaxInt64, func() { s.update(func() {}) })
	return s
}

func (s *sharingServer) serve(work float64) {
	done := make(chan struct{})
	s.update(func() {
		finish := s.progress + work
		i := sort.Search(len(s.requests), func(i int) bool { return s.requests[i].finish > finish })
		s.requests = slices.Insert(s.requests, i, request{finish, done})
	})
	<-done
}

func (s *sharingServer) shift(to Phase) { s.update(func() { s.curve.Phase = to }) }

// update brings the server up to the present, makes a change and sets the timer.
func (s *sharingServer) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	// Each departure speeds up the rest, however late the timer was.
	for len(s.requests) > 0 {
		end := s.asOf.Add(s.untilNext())
		if end.After(now) {
			s.progress += float64(now.Sub(s.asOf)) / s.curve.latency(len(s.requests))
			break
		}
		s.progress, s.asOf = s.requests[0].finish, end
		close(s.requests[0].done)
		s.requests = s.requests[1:]
	}
	s.asOf = now
	change()
	if len(s.requests) > 0 {
		s.timer.Reset(s.untilNext())
	}
}

func (s *sharingServer) untilNext() time.Duration {
	return time.Duration((s.requests[0].finish - s.progress) * s.curve.latency(len(s.requests)))
}
