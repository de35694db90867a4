package engine

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/flyball-go/flyball/internal/gate"
)

// withOvertime runs a loop's first chunk, of two items, and all the overtime that it is allowed, as a worker
// does that finds the lock held. Then it runs the rest. It returns how many items that first task had.
func withOvertime(t *testing.T, s *Settings, n int, fn func(int) error) (items int, err error) {
	s.ItemError = func(_ int, err error) error { return err }
	b := &eachBody[int]{fn: func(_ context.Context, i int) error { return fn(i) }}
	for i := range n {
		b.items = append(b.items, i)
	}
	l := new(loop)
	l.begin(t.Context(), s)
	l.prepare(0, n, false, b)
	l.startPool(t.Context(), n)
	l.sizer.Set(2)
	c := l.Take()
	r := l.Run(gate.Ticket{}, c)
	for l.Extend(c, &r) {
	}
	l.pool.Update(func() { l.Done(c, gate.Report{Result: r}) })
	return r.Items, l.finish()
}

func TestOvertime(t *testing.T) {
	const n, odd = 200, 10
	errOdd := errors.New("odd")
	for name, c := range map[string]struct {
		settings  Settings
		first     error // of the odd item
		items     int   // in the first task
		ran, runs int   // items in all, and attempts at the odd one
		err       error
	}{
		"it is bounded":            {items: 2 + 2*longestOvertime, ran: n, runs: 1},
		"an error ends the loop":   {first: errOdd, items: odd + 1, ran: odd + 1, runs: 1, err: errOdd},
		"or only its own item":     {settings: Settings{KeepGoing: true}, first: errOdd, items: odd + 1, ran: n, runs: 1, err: errOdd},
		"a refusal is tried again": {settings: Settings{Retries: 1}, first: &gate.Mark{Err: errOdd, Overloaded: true}, items: odd + 1, ran: n, runs: 2},
		"fixed chunks have none":   {settings: Settings{Grain: 2}, items: 2, ran: n, runs: 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				runs := make([]int, n)
				items, err := withOvertime(t, &c.settings, n, func(i int) error {
					if runs[i]++; i == odd && runs[i] == 1 {
						return c.first
					}
					return nil
				})
				want := slices.Concat(slices.Repeat([]int{1}, c.ran), make([]int, n-c.ran))
				want[odd] = c.runs
				if items != c.items || !errors.Is(err, c.err) || !slices.Equal(runs, want) {
					t.Errorf("the first task had %d items, the error is %v, and the items ran %v", items, err, runs)
				}
			})
		})
	}
}
