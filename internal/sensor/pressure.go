package sensor

import (
	"io/fs"
	"strconv"
	"strings"
	"time"
)

func (p *procFS) pressure() Pressure {
	var idle int64
	// In hundredths of a second: "cpu USER NICE SYSTEM IDLE IOWAIT ...".
	first, _, _ := strings.Cut(text(p.root, "proc/stat"), "\n")
	if words := strings.Fields(first); len(words) > 5 {
		for _, word := range words[4:6] {
			n, _ := number(word)
			idle += n
		}
	}
	return Pressure{
		CPU:    p.stalled("cpu", "some"),
		Memory: p.stalled("memory", "full"),
		Idle:   time.Duration(idle) * 10 * time.Millisecond,
	}
}

// stalled reads a total from lines of "KIND avg10=A avg60=B avg300=C total=MICROSECONDS".
func (p *procFS) stalled(resource, kind string) time.Duration {
	var table string
	if groups := p.cgroups().memory; len(groups) > 0 && !groups[0].v1 {
		table = groups[0].read(p.root, resource+".pressure")
	}
	if table == "" {
		table = text(p.root, "proc/pressure/"+resource)
	}
	for line := range strings.Lines(table) {
		if _, total, ok := strings.Cut(line, "total="); ok && strings.HasPrefix(line, kind) {
			n, _ := number(total)
			return time.Duration(n) * time.Microsecond
		}
	}
	return 0
}

func (p *procFS) cgroupTaskRoom() int64 {
	room := int64(unlimited)
	for _, g := range p.cgroups().pids {
		if limit := bound(g.read(p.root, "pids.max")); limit != unlimited {
			current, _ := number(g.read(p.root, "pids.current"))
			room = min(room, limit-current)
		}
	}
	return room
}

// userTaskRoom returns what the threads of a user's processes leave of limit.
func (p *procFS) userTaskRoom(uid int, limit int64) int64 {
	// Counting them is slow, and far from the limit everyone's will do:
	// "LOAD LOAD LOAD RUNNING/ALL LAST".
	_, rest, _ := strings.Cut(text(p.root, "proc/loadavg"), "/")
	word, _, _ := strings.Cut(rest, " ")
	if all, ok := number(word); ok && all < limit/2 {
		return limit - all
	}
	entries, _ := fs.ReadDir(p.root, "proc")
	for _, e := range entries {
		if _, ok := number(e.Name()); !ok {
			continue
		}
		if status := text(p.root, "proc/"+e.Name()+"/status"); field(status, "Uid:") == strconv.Itoa(uid) {
			threads, _ := number(field(status, "Threads:"))
			limit -= threads
		}
	}
	return limit
}
