package flyball_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
)

// An actor is a goroutine that wants a slot, and keeps it until told to let go.
type actor struct {
	parent  *actor // whose context it was given
	cancel  func() // ends its wait
	letGo   func()
	inner   context.Context // its callback's, if it called Do
	holding atomic.Bool
	gone    atomic.Bool
	seen    bool // it held a slot at the last check
}

func (a *actor) waiting() bool { return !a.holding.Load() && !a.gone.Load() }

func (a *actor) descendsFrom(b *actor) bool {
	return a.parent != nil && (a.parent == b || a.parent.descendsFrom(b))
}

// A world is a limiter and the actors that use it, oldest first.
type world struct {
	t       *testing.T
	rng     *rand.Rand
	limiter *flyball.Limiter
	actors  []*actor
	last    flyball.Stats
}

func (w *world) spawn(parent *actor, useDo bool) {
	ctx := w.t.Context()
	if parent != nil {
		ctx = parent.inner
	}
	ctx, cancel := context.WithCancel(ctx)
	released, letGo := context.WithCancel(w.t.Context())
	a := &actor{parent: parent, cancel: cancel, letGo: letGo}
	w.actors = append(w.actors, a)
	hold := func() {
		a.holding.Store(true)
		<-released.Done()
	}
	go func() {
		defer a.gone.Store(true)
		if useDo {
			_ = w.limiter.Do(ctx, func(inner context.Context) error {
				a.inner = inner
				hold()
				return nil
			})
		} else if p, err := w.limiter.Acquire(ctx); err == nil {
			hold()
			p.Release(nil)
			p.Release(nil) // does nothing
		}
	}()
}

func (w *world) filter(keep func(*actor) bool) []*actor {
	return slices.DeleteFunc(slices.Clone(w.actors), func(a *actor) bool { return !keep(a) })
}

func (w *world) pick(keep func(*actor) bool) *actor {
	if found := w.filter(keep); len(found) > 0 {
		return found[w.rng.IntN(len(found))]
	}
	return nil
}

func (w *world) step(dial *atomic.Int64) {
	holder := w.pick(func(a *actor) bool { return a.holding.Load() })
	lender := w.pick(func(a *actor) bool { return a.holding.Load() && a.inner != nil })
	waiter := w.pick((*actor).waiting)
	switch op := w.rng.IntN(12); {
	case op < 3:
		w.spawn(nil, op > 0)
	case op < 5:
		w.spawn(lender, true)
	case op < 8 && holder != nil:
		holder.letGo()
	case op == 8 && waiter != nil:
		waiter.cancel()
	case op == 9 && waiter != nil && holder != nil: // a grant races with a cancellation
		holder.letGo()
		waiter.cancel()
	case op == 10:
		dial.Store(w.rng.Int64N(10) - 1)
	default:
		time.Sleep(time.Duration(w.rng.IntN(30)) * time.Millisecond)
	}
}

// check compares the limiter with its actors, once all of them are blocked.
func (w *world) check(ceiling int) error {
	synctest.Wait()
	w.actors = w.filter(func(a *actor) bool { return !a.gone.Load() })
	holders, waiters := w.filter(func(a *actor) bool { return a.holding.Load() }), w.filter((*actor).waiting)
	hasChild := func(a *actor) bool {
		return slices.ContainsFunc(holders, func(h *actor) bool { return h.descendsFrom(a) })
	}
	leaves := w.filter(func(a *actor) bool { return a.holding.Load() && !hasChild(a) })
	s, last := w.limiter.Stats(), w.last
	w.last = s
	switch {
	case s.InFlight > len(holders) || s.Waiting != len(waiters):
		return fmt.Errorf("leak: %+v with %d holders and %d waiters", s, len(holders), len(waiters))
	case len(leaves) > s.InFlight || s.InFlight > ceiling:
		return fmt.Errorf("ceiling passed: %+v with %d at work", s, len(leaves))
	case len(waiters) > 0 && s.InFlight < s.Limit:
		return fmt.Errorf("lost wake-up: %+v", s)
	}
	queue := false
	for _, a := range w.actors {
		admitted := a.holding.Load() && !a.seen && a.parent == nil
		switch {
		case admitted && s.InFlight > max(s.Limit, last.Limit):
			return fmt.Errorf("admitted past the limit: %+v", s)
		case admitted && queue:
			return fmt.Errorf("a waiter was overtaken: %+v", s)
		case a.waiting() && slices.Contains(leaves, a.parent):
			return fmt.Errorf("a child waits while its parent's slot is free: %+v", s)
		}
		a.seen, queue = a.holding.Load(), queue || a.waiting()
	}
	return nil
}

func TestRandomUse(t *testing.T) {
	const ceiling = 6
	for seed := range uint64(100) {
		synctest.Test(t, func(t *testing.T) {
			l, dial := dialled(2, flyball.WithMax(ceiling))
			w := &world{t: t, rng: rand.New(rand.NewPCG(seed, 0)), limiter: l}
			for step := range 300 {
				w.step(dial)
				if err := w.check(ceiling); err != nil {
					t.Fatalf("seed %d, step %d: %v", seed, step, err)
				}
			}
			for _, a := range w.actors {
				a.letGo()
			}
			wantLoad(t, l, 0, 0)
		})
	}
}
