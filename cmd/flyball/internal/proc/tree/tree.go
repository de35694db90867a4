// Package tree measures process trees on Linux and macOS. Elsewhere it finds none.
package tree

import (
	"cmp"
	"slices"
	"time"
)

// Usage is what the live processes of a tree use together.
type Usage struct {
	CPU     time.Duration // so far, with that of the children they have reaped
	Memory  int64         // resident and not backed by files, be it private or shared
	Mapped  int64         // the most that one has resident from files
	Tasks   int           // processes and threads
	Running int           // processes with a thread on a core or ready for one; only Linux tells
	Stopped bool          // the root has been stopped by a signal
	Groups  []int         // the process groups in it, besides the root's
	Nested  bool          // one of its processes has the name of this one
}

// Lag is how far Usage.CPU may be behind. Linux adds a running thread's time at each
// scheduler tick, and rounds the user and system times of reaped children down to 10 ms.
const Lag = 20 * time.Millisecond

type process struct {
	pid, parent, group     int
	threads                int
	namesake               bool // of this process
	running, stopped, dead bool
	ignored                uint32        // signals, from bit 0 for signal 1
	reaped                 time.Duration // its children's CPU time
}

// A Census measures trees again and again. The zero value is ready, and is not
// safe for concurrent use.
//
// A tree is the group that its root leads, and all that descend from it. A
// process that was seen in a tree stays there when its parent ends.
type Census struct {
	roots map[int]int // by process, at the last count
	at    time.Time
}

// What a process has for its root when it is in no tree.
const (
	stranger = 0  // it is not read again
	pending  = -1 // it descends from this process, and its root may be named next time
)

// staleAfter is how long a number is taken to mean the same process. Longer
// risks missing one that reused a stranger's; shorter reads all of them more often.
const staleAfter = 2 * time.Second

// Take returns the usage of the tree of each root, or false if the processes
// can't be read.
func (c *Census) Take(roots []int) (map[int]Usage, bool) {
	pids, ok := list()
	if !ok {
		return nil, false
	}
	if time.Since(c.at) > staleAfter {
		c.roots = nil
	}
	n := count{before: c.roots, roots: make(map[int]int, len(pids)), unplaced: make(map[int]process), usage: make(map[int]Usage)}
	for _, root := range roots {
		n.usage[root] = Usage{}
	}
	for _, pid := range pids {
		if root, seen := c.roots[pid]; seen && root == stranger {
			n.roots[pid] = stranger
		} else if p, err := read(pid); err == nil {
			n.unplaced[pid] = p
		} else if scarce(err) {
			return nil, false
		}
	}
	for pid := range n.unplaced {
		n.place(pid)
	}
	c.roots, c.at = n.roots, time.Now()
	return n.usage, true
}

// A count is one taking of a census.
type count struct {
	before, roots map[int]int
	unplaced      map[int]process
	usage         map[int]Usage
}

// place adds a process to its tree, and returns the root.
func (n *count) place(pid int) int {
	p, ok := n.unplaced[pid]
	if !ok {
		return n.roots[pid]
	}
	delete(n.unplaced, pid)
	root := n.rootOf(p)
	n.roots[pid] = root
	if u, ok := n.usage[root]; ok {
		n.usage[root] = u.with(p, root)
	}
	return root
}

func (n *count) rootOf(p process) int {
	for _, root := range []int{p.pid, p.group, n.before[p.pid]} {
		if _, ok := n.usage[root]; ok {
			return root
		}
	}
	if p.parent == self {
		return pending
	}
	return cmp.Or(n.place(p.parent), n.place(p.group))
}

func (u Usage) with(p process, root int) Usage {
	cpu, memory, mapped := measure(p.pid)
	u.CPU += cpu + p.reaped
	u.Memory += memory
	u.Mapped = max(u.Mapped, mapped)
	u.Nested = u.Nested || p.namesake
	u.Tasks += p.threads
	if p.running || p.threads > 1 && threadRuns(p.pid) {
		u.Running++
	}
	u.Stopped = u.Stopped || p.pid == root && p.stopped
	if p.group != root && !slices.Contains(u.Groups, p.group) {
		u.Groups = append(u.Groups, p.group)
	}
	return u
}
