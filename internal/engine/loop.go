package engine

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/flyball-go/flyball/internal/gate"
	"github.com/flyball-go/flyball/internal/site"
)

// maxChunk keeps the arithmetic on chunks far from overflow.
const maxChunk = 1 << 28

// A loop supplies an engine with the indexes below n.
type loop struct {
	engine
	body body
	n    int
	next atomic.Int64 // the first index that has not been given out
	left int          // items that have not ended

	keeper keeper // the body, if it is one
}

// A keeper is a body that holds results until those before them have come.
type keeper interface {
	holding() int
	skip(lo, hi int) // these will never come
}

func runLoop(ctx context.Context, c *Settings, at site.ID, n int, whole bool, b body) (err error) {
	if c.Finished != nil {
		*c.Finished = make([]bool, n)
	}
	if n == 0 {
		return nil
	}
	// A loop starts alone only if nothing says that it should be more than that,
	// and there is a real clock to tell when it should stop.
	if now := gate.Now(); c.plain() && !gate.Fake(now) && !slowSites.has(at) {
		return runSolo(ctx, c, at, n, whole, b, now)
	}
	l := new(loop)
	l.begin(ctx, c)
	l.prepare(at, n, whole, b)
	defer func() { err = l.finish() }() // deferred, since a callback may end this goroutine
	l.startPool(ctx, n)
	l.meter = c.Monitor.share(cmp.Or(c.Gate.Name, "Loop"))
	l.meter.begin(l.gate, Busy, n)
	l.pool.Help()
	return nil
}

func (l *loop) prepare(at site.ID, n int, whole bool, b body) {
	l.body, l.n, l.left = b, n, n
	l.keeper, _ = b.(keeper)
	l.setUp(l, whole, maxChunk)
	l.finite, l.site = true, at
	if !whole && l.Shared == nil && l.sizer.Varies() && l.Size == nil && l.Finished == nil {
		l.overtimers.loop = l
	}
}

func (l *loop) finish() error {
	if l.pool != nil {
		l.wait()
		slowSites.set(l.site, l.sizer.Size() == 1 && l.gate.Typical() >= rescueAfter)
	}
	l.meter.end()
	return l.end(l.left > 0)
}

func (l *loop) rest() int { return l.n - int(l.next.Load()) }

func (l *loop) ready(size int) int {
	rest := l.rest()
	if rest == 0 || l.keeper != nil && l.left > rest && l.keeper.holding() > minWindow+depth*l.running.Len() {
		return 0 // too many results wait for one that is under way
	}
	return (rest-1)/size + 1
}

func (l *loop) take(size int) span {
	return l.claim(l.taper(size, l.rest()))
}

// claim takes up to size items. It needs no lock, so it may find none where ready saw some.
func (l *loop) claim(size int) span {
	for {
		lo := l.next.Load()
		if hi := lo + min(int64(size), int64(l.n)-lo); l.next.CompareAndSwap(lo, hi) {
			return span{lo: int(lo), hi: int(hi), body: l.body}
		}
	}
}

// count notes that n items have ended.
func (l *loop) count(n int) {
	l.left -= n
	l.meter.count(n, 0, l.sizer.Size())
}

func (l *loop) ended(s span, err error) {
	l.count(s.hi - s.lo)
	switch {
	case err != nil:
		l.fail(s.lo, l.ItemError(s.lo, err))
		if l.keeper != nil {
			l.keeper.skip(s.lo, s.hi)
		}
	case l.Finished != nil:
		for i := s.lo; i < s.hi; i++ {
			(*l.Finished)[i] = true
		}
	}
}
