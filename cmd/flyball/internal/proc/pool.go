// Package proc runs child processes under a Limiter that is fed with the CPU and
// memory of their whole process trees.
//
// The Limiter finds how many jobs pay. What else a job may have to wait for
// (memory, processes, a delay, a token of make's) is checked as it is given a Slot.
package proc

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/cmd/flyball/internal/proc/jobserver"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/rate"
	"github.com/flyball-go/flyball/law"
)

// MostJobs is the ceiling of any fixed number of jobs, and what -j0 means. A running
// job may hold a thread, and Go allows 10,000 of those.
const MostJobs = 8192

// Config sets up a Pool. The zero value adapts.
type Config struct {
	Fixed       int           // run this many at once, and do not adapt
	Max         int           // a ceiling on adapting
	MaxSlowdown float64       // see [flyball.WithMaxSlowdown]; 0 is its default
	MemoryLimit int64         // on all jobs together; it holds beside Fixed too
	MinFree     int64         // start no job while the machine has less available
	MaxLoad     int           // start no job while as many threads want a CPU
	NoSwap      bool          // start no job while the machine swaps
	Rate        rate.Rate     // of starts, retries included
	Delay       time.Duration // the least time between starts
	KillAfter   time.Duration // for cleaning up after a timeout or a cancellation; 0 is 10 s
	Law         law.Law       // adapts in place of the default, for one Pool
	Record      string        // a file for the Limiter's decisions, which is emptied first
}

// Check refuses bounds on adapting beside Fixed, which the user set with the flag fixed.
func (c Config) Check(fixed string) error {
	const conflict = "%s caps the adapting that %s turns off: give one or the other"
	switch {
	case c.Fixed > 0 && c.Max > 0:
		return fmt.Errorf(conflict, "--max-jobs", fixed)
	case c.Fixed > 0 && c.MaxSlowdown > 0:
		return fmt.Errorf(conflict, "--max-slowdown", fixed)
	}
	return nil
}

// A Pool starts jobs. It is safe for concurrent use.
type Pool struct {
	config   Config
	limiter  *flyball.Limiter
	launcher *launcher
	meter    *meter
	tokens   *jobserver.Client // nil outside make
	shutOut  bool              // of make's jobserver
	shortage shortage
	files    int // how many jobs the file descriptors should do for

	turn     chan struct{} // held by the one Acquire that watches an obstacle
	heldOpen sync.Once     // says that a job is held open by its background
	held     atomic.Int32  // slots; it changes under mu
	parked   atomic.Int32  // permits whose holders are waiting for a slot
	alive    sync.RWMutex  // read-locked for each process, from before it starts

	mu        sync.Mutex // never taken under the limiter's lock
	taken     []bool     // by slot number
	notBefore time.Time
	strain    strain
	freed     chan struct{} // closed at the next release, if not nil
}

// NewPool returns a Pool, which joins the GNU make jobserver if there is one.
// Jobs get the environment as it is now.
func NewPool(c Config) (*Pool, error) {
	if min(int64(c.Fixed), int64(c.Max), c.MemoryLimit, c.MinFree, int64(c.Delay), int64(c.KillAfter)) < 0 {
		return nil, errors.New("a number of jobs, a size or a delay is negative")
	}
	if err := c.checkLoad(); err != nil {
		return nil, err
	}
	opts, err := c.recording()
	if err != nil {
		return nil, err
	}
	p := &Pool{config: c, files: math.MaxInt, turn: make(chan struct{}, 1)}
	var inherited []int
	p.tokens, err = jobserver.Join(os.Getenv("MAKEFLAGS"))
	p.shutOut = err != nil
	if p.shutOut && c.Fixed != 1 {
		say("%v, so jobs run one at a time. Start the recipe's line with + to share make's -j, or with MAKEFLAGS= to ignore it.", err)
	}
	if p.tokens != nil {
		inherited = p.tokens.Inherited()
	}
	p.launcher, err = newLauncher(inherited)
	if err != nil {
		return nil, errors.Join(err, p.leaveJobserver())
	}

	p.meter = newMeter(c.MemoryLimit)
	opts = append(opts, flyball.WithName("jobs"), flyball.WithHost(host{p.meter, p}))
	if c.MaxSlowdown != 0 {
		opts = append(opts, flyball.WithMaxSlowdown(c.MaxSlowdown))
	}
	if c.Rate.N > 0 {
		opts = append(opts, flyball.WithRate(c.Rate.N, c.Rate.Per))
	}
	if most := cmp.Or(c.Fixed, c.Max); most > 0 {
		opts = append(opts, flyball.WithMax(most))
	}
	if c.Fixed == 0 && c.Law != nil {
		opts = append(opts, flyball.WithLaw(func() law.Law { return c.Law }))
	}
	if c.Fixed > 0 {
		opts = append(opts, flyball.WithMin(c.Fixed), flyball.WithLaw(func() law.Law { return law.Fixed(c.Fixed) }))
	} else {
		p.files = (fileLimit() - spareFiles) / filesPerJob
	}
	p.limiter = flyball.NewLimiter(opts...)
	adapts := c.Fixed == 0 && !p.limiter.Stats().Pinned
	p.meter.guarded = adapts || c.MemoryLimit > 0
	return p, nil
}

// recording refuses a file that can't be written, which the library would only log.
func (c Config) recording() ([]flyball.Option, error) {
	if c.Record == "" {
		return nil, nil
	}
	if err := resetRecording(c.Record); err != nil {
		return nil, fmt.Errorf("--record: %w", err)
	}
	return []flyball.Option{flyball.WithRecording(c.Record)}, nil
}

// say tells the user of something that would otherwise look like a hang.
func say(format string, args ...any) { fmt.Fprintf(os.Stderr, "flyball: "+format+"\n", args...) }

// Close gives back what the pool holds, once every slot has been released. On a
// way out that can't wait for that, it kills the jobs and returns make's tokens.
func (p *Pool) Close() error {
	p.limiter.Flush()
	return errors.Join(p.launcher.close(), p.leaveJobserver())
}

func (p *Pool) leaveJobserver() error {
	if p.tokens == nil {
		return nil
	}
	return p.tokens.Close()
}

// AwaitExits returns when no job's process is left. Call it once their context has ended.
func (p *Pool) AwaitExits() {
	p.alive.Lock()
	p.alive.Unlock() //nolint:staticcheck // it is taken only to wait
}

// Limiter returns the pool's limiter.
func (p *Pool) Limiter() *flyball.Limiter { return p.limiter }
