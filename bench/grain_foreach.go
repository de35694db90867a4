package main

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/alitto/pond/v2"
	"github.com/destel/rill"
	"github.com/panjf2000/ants/v2"
	"github.com/sourcegraph/conc/iter"
	"golang.org/x/sync/errgroup"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/bench/workload"
)

const tinyItems = 200_000

// A tinyLoop has items of about 2 ns, each of which writes a result of its own.
type tinyLoop struct{ items, out []int }

func newTinyLoop(n int) *tinyLoop { return &tinyLoop{workload.Ints(n), make([]int, n)} }

//go:noinline
func (l *tinyLoop) do(i int) { l.out[i] = i*i | 1 }

// check fails if an item was skipped, and clears the results for the next turn.
func (l *tinyLoop) check() error {
	defer clear(l.out)
	return expect(slices.Index(l.out, 0), -1)
}

// forEach gives each peer GOMAXPROCS workers.
func (g *grainStudy) forEach() error {
	l := newTinyLoop(tinyItems)
	h := heat{title: "ForEach, 200,000 tiny items", check: l.check, entrants: []entrant{
		{"plain loop", l.plain}, {"conc iter.ForEach", l.conc}, {"errgroup", l.errgroup},
		{"ants", l.ants}, {"pond", l.pond}, {"rill", l.rill}, {"flyball", l.flyball},
	}}
	times, err := g.show(h, g.quickReps())
	if err == nil {
		g.atMost(h.title, "time ÷ conc's", times[len(times)-1].ns/times[1].ns, 0.2)
	}
	return err
}

func (l *tinyLoop) plain() error {
	for _, i := range l.items {
		l.do(i)
	}
	return nil
}

func (l *tinyLoop) conc() error {
	iter.ForEach(l.items, func(i *int) { l.do(*i) })
	return nil
}

func (l *tinyLoop) errgroup() error {
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for _, i := range l.items {
		g.Go(func() error { l.do(i); return nil })
	}
	return g.Wait()
}

func (l *tinyLoop) ants() error {
	var wg sync.WaitGroup
	p, err := ants.NewPoolWithFuncGeneric(runtime.GOMAXPROCS(0), func(i int) { l.do(i); wg.Done() })
	if err != nil {
		return err
	}
	defer p.Release()
	wg.Add(len(l.items))
	for _, i := range l.items {
		if err := p.Invoke(i); err != nil {
			return err
		}
	}
	wg.Wait()
	return nil
}

func (l *tinyLoop) pond() error {
	p := pond.NewPool(runtime.GOMAXPROCS(0))
	defer p.StopAndWait()
	for _, i := range l.items {
		if err := p.Go(func() { l.do(i) }); err != nil {
			return err
		}
	}
	return nil
}

func (l *tinyLoop) rill() error {
	return rill.ForEach(rill.FromSlice(l.items, nil), runtime.GOMAXPROCS(0), func(i int) error { l.do(i); return nil })
}

func (l *tinyLoop) flyball() error {
	return flyball.ForEach(context.Background(), l.items, func(_ context.Context, i int) error { l.do(i); return nil })
}
