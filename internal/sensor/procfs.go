package sensor

import (
	"io"
	"io/fs"
	"math"
	"strings"
	"sync"
	"time"
)

// cgroupsTTL is how long the process is taken to stay in its cgroups. Longer
// is slower to notice a move; shorter parses the mount table, which can run to
// thousands of lines, more often.
const cgroupsTTL = 5 * time.Second

// A procFS reads Linux's /proc and cgroup files under a root directory.
type procFS struct {
	root  fs.FS
	found cache[cgroups]

	mu     sync.Mutex
	status io.ReaderAt // kept open, since opening costs several times the read
	buf    [8 << 10]byte
}

func newProcFS(root fs.FS) *procFS {
	return &procFS{root: root, found: cache[cgroups]{ttl: cgroupsTTL}}
}

func (p *procFS) cgroups() cgroups {
	found, _ := p.found.get(wallClock(), func() (cgroups, bool) { return findCgroups(p.root) })
	return found
}

// cpuQuota returns the tightest quota in cores, +Inf if there is none.
func (p *procFS) cpuQuota() float64 {
	quota := math.Inf(1)
	for _, g := range p.cgroups().cpu {
		quota = min(quota, g.cpuQuota(p.root))
	}
	return quota
}

// memoryCeiling returns the size that the machine and the cgroups would let
// this process reach, given that it uses own.
func (p *procFS) memoryCeiling(own int64) (int64, bool) {
	ceiling := int64(unlimited)
	kib, ok := number(field(text(p.root, "proc/meminfo"), "MemAvailable:"))
	if ok && kib <= maxNumber>>10 {
		ceiling = own + kib<<10
	}
	for _, g := range p.cgroups().memory {
		ceiling = min(ceiling, g.memoryCeiling(p.root, own))
	}
	return ceiling, ceiling != unlimited
}

// threadCeiling returns the threads that RLIMIT_NPROC and the cgroups would let this process
// reach, given that it has own. The first also counts the user's other processes, which are not seen.
func (p *procFS) threadCeiling(own int64) int64 {
	_, limits, _ := strings.Cut(text(p.root, "proc/self/limits"), "Max processes")
	soft, _, _ := strings.Cut(strings.TrimSpace(limits), " ")
	ceiling := bound(soft)
	for _, g := range p.cgroups().pids {
		if most, ok := number(g.read(p.root, "pids.max")); ok {
			current, _ := number(g.read(p.root, "pids.current"))
			ceiling = min(ceiling, most-max(current-own, 0))
		}
	}
	return ceiling
}

// residentMemory returns the process's resident memory that no file backs. The
// shorter statm file would not do: it counts shared memory with files.
func (p *procFS) residentMemory() (int64, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.status == nil {
		p.status = p.openStatus()
	}
	if p.status == nil {
		return 0, false
	}
	n, _ := p.status.ReadAt(p.buf[:], 0) // always short, so always an error
	kib, ok := sum(string(p.buf[:n]), "RssAnon:", "RssShmem:")
	if !ok || kib > maxNumber>>10 {
		return 0, false
	}
	return kib << 10, true
}

// openStatus returns nil on failure.
func (p *procFS) openStatus() io.ReaderAt {
	f, err := p.root.Open("proc/self/status")
	if err != nil {
		return nil
	}
	status, ok := f.(io.ReaderAt)
	if !ok {
		_ = f.Close()
	}
	return status
}
