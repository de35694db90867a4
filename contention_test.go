package flyball_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/law"
)

// A law that dawdles holds the gate's lock as a descheduled worker would, so
// the others run items without it. That needs the real clock.
func TestItemsRunOnceWhileTheLockIsStalled(t *testing.T) {
	const n, workers = 20_000, 512
	runs := make([]atomic.Int32, n)
	var inFlight gauge
	err := flyball.ForEach(t.Context(), upTo(n), func(_ context.Context, i int) error {
		inFlight.hold(200 * time.Microsecond)
		switch attempt := runs[i].Add(1); {
		case i%1000 == 1:
			return errBoom
		case i%5000 == 2 && attempt == 1:
			return flyball.Overloaded(errBusy)
		}
		return nil
	}, flyball.ContinueOnError(), scripted(func(law.Observation) (law.Decision, bool) {
		for range 200 {
			runtime.Gosched()
		}
		return law.Decision{Limit: workers}, true
	}))

	for i := range runs {
		want := int32(1)
		if i%5000 == 2 {
			want = 2
		}
		if got := runs[i].Load(); got != want {
			t.Fatalf("item %d ran %d times", i, got)
		}
	}
	joined, ok := errors.AsType[interface {
		error
		Unwrap() []error
	}](err)
	if !ok || len(joined.Unwrap()) != n/1000 || errors.Is(err, errBusy) {
		t.Errorf("got %.200v", err)
	}
	if inFlight.peak > workers {
		t.Errorf("%d ran at once", inFlight.peak)
	}
}
