package shell

import (
	"runtime"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/size"
)

// A Policy is how many jobs run at once, and what is done when one fails.
// flyball run and a queue's workers take the same flags for it.
type Policy struct {
	Pool     proc.Config
	Tries    int // 0 is without end
	Timeout  time.Duration
	Overload []int
}

// Register adds the flags to fs.
func (p *Policy) Register(fs *pflag.FlagSet) {
	p.Tries = 1
	setJobs := Into(&p.Pool.Fixed, func(s string) (int, error) { return parseJobs(s, runtime.NumCPU()) })
	fs.FuncP("jobs", "j", "run `N` at once, and do not adapt; N%, +N and -N go by the CPUs; 0 is as many as can", setJobs)
	fs.FuncP("max-procs", "P", "the same as -j `N`", setJobs)
	fs.Func("max-jobs", "adapt, up to `N` at once", Into(&p.Pool.Max, AtLeast(1)))
	fs.Func("max-slowdown", "make a server that jobs use at most `FACTOR` times slower; inf for your own (default 2)", Into(&p.Pool.MaxSlowdown, ParseSlowdown))
	fs.Var((*size.Bytes)(&p.Pool.MemoryLimit), "memory-limit", "keep the memory of all jobs together under `SIZE`")
	fs.Var((*size.Bytes)(&p.Pool.MinFree), "memfree", "start no job while less than `SIZE` is available")
	fs.Func("delay", "leave `TIME` between starts, such as 0.5 or 1m30s", Into(&p.Pool.Delay, parseDuration))
	fs.Func("overload-exit", "exit `CODES` that mean too busy, such as 22,75: run fewer, and retry", Into(&p.Overload, parseCodes))
	fs.Func("retries", "try a failing job `N` times in all; 0 is without end", Into(&p.Tries, AtLeast(0)))
	fs.Func("timeout", "end a job, with all that it started, after `TIME`", Into(&p.Timeout, parseDuration))
	fs.Func("kill-after", "give a job that flyball ends, as for --timeout, `TIME` to clean up (default 10s)", Into(&p.Pool.KillAfter, parseDuration))
	fs.StringVar(&p.Pool.Record, "record", "", "write each decision on the limit to `FILE`, for flyball explain")
}

// Check refuses flags that contradict each other.
func (p *Policy) Check() error { return p.Pool.Check("-j") }

// Refused reports whether e means "too busy".
func (p *Policy) Refused(e proc.Exit) bool {
	return !e.TimedOut && slices.Contains(p.Overload, e.Code)
}
