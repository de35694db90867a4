package service

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/law"
)

func TestIdleKeysAreDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := NewClient()
		begin := func(key string) *Attempt {
			a, err := c.Attempt(t.Context(), key)
			if err != nil {
				t.Fatal(err)
			}
			return a
		}
		busy := begin("busy")
		for i := range maxIdle + 100 {
			begin(fmt.Sprint(i)).Release(nil)
		}
		if n := len(c.Stats()); n != maxIdle+1 {
			t.Errorf("%d keys, want %d", n, maxIdle+1)
		}
		time.Sleep(idleFor + time.Second)
		if s := c.Stats(); len(s) != 1 || s[0].Name != "busy" {
			t.Errorf("%d keys are left, want only the busy one", len(s))
		}
		busy.Release(nil)
		busy.Release(nil)
		time.Sleep(idleFor + time.Second)
		if s := c.Stats(); len(s) != 0 {
			t.Errorf("%+v is left", s)
		}
	})
}

// overshoot is a law that starts too high, and comes down when it is refused.
type overshoot struct{}

func (overshoot) Decide(o law.Observation) (law.Decision, bool) {
	if o.Limit == 0 {
		return law.Decision{Limit: 2}, true
	}
	return law.Decision{Limit: 1}, true
}

func TestProbingCostsNoRetry(t *testing.T) {
	c, _ := NewClient(flyball.WithRetries(1), flyball.WithLaw(func() law.Law { return overshoot{} }))
	var attempts []*Attempt
	for range 2 {
		a, _ := c.Attempt(t.Context(), "a")
		a.call.refusals, attempts = 1, append(attempts, a)
	}
	for i, want := range []bool{false, true} { // only the second was over the limit that follows
		attempts[i].Release(flyball.Overloaded(errors.New("busy")))
		if ok := attempts[i].MayRetry(); ok != want {
			t.Errorf("call %d: retried is %v", i, ok)
		}
	}
}
