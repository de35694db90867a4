package sensor

import (
	"bytes"
	"io"
	"io/fs"
	"math"
	"sync"
	"time"
)

// cgroupsTTL is how long the process is taken to stay in its cgroups. Longer
// is slower to notice a move; shorter parses the mount table, which can run to
// thousands of lines, more often.
const cgroupsTTL = 5 * time.Second

// A procFS reads Linux's /proc and cgroup files under a root directory.
type procFS struct {
	root     fs.FS
	pageSize int64
	found    cache[cgroups]

	mu    sync.Mutex
	statm io.ReaderAt // kept open, since opening costs several times the read
	buf   [128]byte
}

func newProcFS(root fs.FS, pageSize int) *procFS {
	return &procFS{root: root, pageSize: int64(pageSize), found: cache[cgroups]{ttl: cgroupsTTL}}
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

// residentMemory returns the process's resident anonymous memory.
func (p *procFS) residentMemory() (int64, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.statm == nil && !p.openStatm() {
		return 0, false
	}
	n, _ := p.statm.ReadAt(p.buf[:], 0) // always short, so always an error

	// In pages: size, resident, and the resident that are backed by files.
	var pages [3]int64
	rest := p.buf[:n]
	for i := range pages {
		var word []byte
		var ok bool
		word, rest, _ = bytes.Cut(rest, []byte(" "))
		if pages[i], ok = number(string(word)); !ok {
			return 0, false
		}
	}
	anonymous := pages[1] - pages[2]
	if anonymous < 0 || anonymous > maxNumber/p.pageSize {
		return 0, false
	}
	return anonymous * p.pageSize, true
}

func (p *procFS) openStatm() bool {
	f, err := p.root.Open("proc/self/statm")
	if err != nil {
		return false
	}
	var ok bool
	if p.statm, ok = f.(io.ReaderAt); !ok {
		_ = f.Close()
	}
	return ok
}
