package workload

import (
	"math"
	"sync"
	"time"
)

// A thrasher is a server whose total rate falls when it is overloaded.
type thrasher interface {
	serve(work float64)
	shift(to Phase)
}

func newThrash(p Params, work func() float64) Task {
	parts := p.Steady()
	first := curve{Phase{parts[0].K, parts[0].Service}, p.Power}
	var server thrasher = &arrivalServer{curve: first}
	if p.Sharing {
		server = newSharingServer(first)
	}
	for i := 1; i < len(p.Phases); i++ {
		time.AfterFunc(time.Duration(i)*PhaseLength, func() { server.shift(p.Phases[i]) })
	}
	return func() error {
		server.serve(work())
		return nil
	}
}

type curve struct {
	Phase
	power float64
}

// latency returns the nanoseconds that a unit of work takes with n in flight.
func (c curve) latency(n int) float64 {
	overload := max(1, float64(n)/float64(c.K))
	return float64(c.Service) * math.Pow(overload, 1+c.power)
}

// An arrivalServer fixes each task's time by the load that it arrives to.
type arrivalServer struct {
	mu       sync.Mutex
	curve    curve
	inFlight int
}

func (s *arrivalServer) serve(work float64) {
	s.mu.Lock()
	s.inFlight++
	latency := s.curve.latency(s.inFlight)
	s.mu.Unlock()

	time.Sleep(time.Duration(work * latency))

	s.mu.Lock()
	s.inFlight--
	s.mu.Unlock()
}

func (s *arrivalServer) shift(to Phase) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.curve.Phase = to
}
