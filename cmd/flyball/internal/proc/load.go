package proc

import (
	"errors"
	"fmt"
	"time"
)

// swapPeriod is the time over which swapping is judged. Shorter misses a machine
// that swaps in and out by turns.
const swapPeriod = time.Second

// A strain holds jobs back while the machine is busier than the user allows. The pool's lock guards it.
type strain struct {
	at       time.Time
	in, out  int64 // pages swapped until then
	swapping bool
	said     bool
}

// checkLoad refuses bounds that this system gives no way to keep.
func (c Config) checkLoad() error {
	if _, ok := runnable(); !ok && (c.MaxLoad > 0 || c.NoSwap) {
		return errors.New("--load and --noswap need the /proc of Linux: without -j, flyball keeps to the machine's CPU and memory by itself")
	}
	return nil
}

// allows reports whether a job may start. It says why not if no job of ours is the cause.
func (s *strain) allows(c Config, jobs int) bool {
	var obstacle string
	if c.NoSwap && s.swaps() {
		obstacle = "--noswap: waiting until the machine stops swapping"
	} else if c.MaxLoad > 0 {
		if n, _ := runnable(); n >= c.MaxLoad {
			obstacle = fmt.Sprintf("--load: waiting until fewer than %d threads want a CPU", c.MaxLoad)
		}
	}
	if obstacle != "" && jobs == 0 && !s.said {
		s.said = true
		say("%s", obstacle)
	}
	return obstacle == ""
}

// swaps reports whether pages have lately gone both out and in. One way alone is no shortage.
func (s *strain) swaps() bool {
	if time.Since(s.at) >= swapPeriod {
		in, out := swapped()
		s.swapping = !s.at.IsZero() && in > s.in && out > s.out
		s.at, s.in, s.out = time.Now(), in, out
	}
	return s.swapping
}
