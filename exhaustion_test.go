package flyball_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

type sqlStateError string

func (e sqlStateError) Error() string    { return "SQLSTATE " + string(e) }
func (e sqlStateError) SQLState() string { return string(e) }

// A cappedServer gives an error to each call that finds it full.
type cappedServer struct {
	room     int64
	trip     time.Duration
	err      error
	inFlight atomic.Int64
	calls    atomic.Int64
	failed   atomic.Int64
}

func (s *cappedServer) call(context.Context, int) error {
	s.calls.Add(1)
	if s.inFlight.Add(1) > s.room {
		s.inFlight.Add(-1)
		s.failed.Add(1)
		time.Sleep(s.trip / 50)
		return s.err
	}
	defer s.inFlight.Add(-1)
	time.Sleep(s.trip)
	return nil
}

var exhaustions = []error{
	&fs.PathError{Op: "open", Path: "a", Err: syscall.EMFILE},
	fmt.Errorf("dial: %w", syscall.ENFILE),
	fmt.Errorf("connect: %w", sqlStateError("53300")),
}

func TestACapCostsFewItemsAndRepeatsNone(t *testing.T) {
	for _, err := range []error{exhaustions[2], errBoom} {
		for room, trip := range map[int64]time.Duration{3: 200 * time.Millisecond, 100: 5 * time.Millisecond} {
			synctest.Test(t, func(t *testing.T) {
				const items = 40_000
				s, began := &cappedServer{room: room, trip: trip, err: err}, time.Now()
				_ = flyball.ForEach(t.Context(), make([]int, items), s.call, flyball.ContinueOnError())
				share := float64(items*trip) / float64(time.Since(began)) / float64(room)
				if s.failed.Load() > items/100 || s.calls.Load() != items || share < 0.75 {
					t.Errorf("%v at %d of %v: %d of %d calls failed, at %.2f of the best rate", err, room, trip, s.failed.Load(), s.calls.Load(), share)
				}
			})
		}
	}
}

func TestASteadyShareOfErrorsMovesNothing(t *testing.T) {
	const items, trip = 3000, 200 * time.Millisecond
	for _, percent := range []int{10, 50} {
		for _, errorTakes := range []time.Duration{trip / 50, trip} {
			synctest.Test(t, func(t *testing.T) {
				var calls, work atomic.Int64
				began := time.Now()
				_ = flyball.ForEach(t.Context(), make([]int, items), func(context.Context, int) error {
					took, err := trip, error(nil)
					if int(calls.Add(1))*37%100 < percent {
						took, err = errorTakes, errBoom
					}
					work.Add(int64(took))
					time.Sleep(took)
					return err
				}, flyball.ContinueOnError())
				if took, pool := time.Since(began), time.Duration(work.Load()/32); took > pool*100/95 {
					t.Errorf("with %d%% failing in %v it took %v, and a pool of 32 needs %v", percent, errorTakes, took, pool)
				}
			})
		}
	}
}

func TestExhaustionCutsTheLimitAtOnce(t *testing.T) {
	for _, err := range append(exhaustions, sqlStateError("23505")) {
		synctest.Test(t, func(t *testing.T) {
			l := flyball.NewLimiter()
			permits := make([]flyball.Permit, 20)
			for i := range permits {
				permits[i], _ = l.Acquire(t.Context())
			}
			permits[19].Release(err)
			wantCut := !errors.Is(err, sqlStateError("23505"))
			if limit := l.Stats().Limit; limit < 20 != wantCut || flyball.IsOverloaded(err) {
				t.Errorf("%v left the limit at %d", err, limit)
			}
		})
	}
}

func TestAnErrorJustAfterARiseSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &cappedServer{room: 35, trip: 50 * time.Millisecond, err: errBoom}
		err := flyball.ForEach(t.Context(), make([]int, 2000), s.call)
		if !errors.Is(err, errBoom) || !strings.Contains(err.Error(), "Overloaded") || !strings.Contains(err.Error(), "WithMax") {
			t.Errorf("got %v", err)
		}
		var calls atomic.Int64
		err = flyball.ForEach(t.Context(), make([]int, 2000), func(context.Context, int) error {
			time.Sleep(time.Millisecond)
			if calls.Add(1) == 1500 {
				return errBoom
			}
			return nil
		}, flyball.WithMax(8))
		if strings.Contains(err.Error(), "WithMax") {
			t.Errorf("an error at a steady limit was %v", err)
		}
	})
}

func TestAServerThatOthersFilledHoldsDownNoLaterCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &cappedServer{trip: 50 * time.Millisecond, err: exhaustions[2]}
		if flyball.ForEach(t.Context(), make([]int, 100), s.call) == nil {
			t.Error("a full server gave no error")
		}
		s.room = 1000
		began := time.Now()
		must(t, flyball.ForEach(t.Context(), make([]int, 100), s.call))
		if trips := time.Since(began) / s.trip; trips > 4 {
			t.Errorf("the next call took %d round trips", trips)
		}
	})
}

func TestLaterCallsStayUnderACap(t *testing.T) {
	for _, err := range exhaustions {
		synctest.Test(t, func(t *testing.T) {
			s, failures := &cappedServer{room: 35, trip: 50 * time.Millisecond, err: err}, 0
			for range 20 {
				if flyball.ForEach(t.Context(), make([]int, 500), s.call) != nil {
					failures++
				}
			}
			if failures > 1 {
				t.Errorf("%d calls of 20 failed with %v", failures, err)
			}
		})
	}
}
