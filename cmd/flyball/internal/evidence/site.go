package evidence

import (
	"slices"
	"strings"

	"golang.org/x/exp/trace"
)

// A Cause is what a goroutine waits for.
type Cause string

// The causes.
const (
	Lock    Cause = "lock"
	Channel Cause = "channel" // or a sync.Cond
	Network Cause = "network"
	Timer   Cause = "timer"
	Call    Cause = "system call"
)

// A Site is a line of code at which goroutines waited.
type Site struct {
	place
	Waits   int     // that ended within the trace
	Seconds float64 // summed over goroutines
}

type place struct {
	Cause    Cause
	What     string // such as "chan send"
	Function string
	File     string
	Line     int
	Own      bool // the line is not in the standard library
}

// maxSites is far above the lines at which a real program waits. Later ones are
// summed by cause.
const maxSites = 10_000

func (e *Evidence) site(p place) *Site {
	if e.sites[p] == nil && len(e.sites) >= maxSites {
		p = place{Cause: p.Cause, What: string(p.Cause)}
	}
	if e.sites == nil {
		e.sites = make(map[place]*Site)
	}
	if e.sites[p] == nil {
		e.sites[p] = &Site{place: p}
		e.Sites = append(e.Sites, e.sites[p])
	}
	return e.sites[p]
}

// causes has the reasons of runtime/traceruntime.go that are the program's doing.
var causes = map[string]Cause{
	"sync": Lock, "chan send": Channel, "chan receive": Channel, "select": Channel, "sync.(*Cond).Wait": Channel,
	"network": Network, "sleep": Timer, string(Call): Call,
}

// clients use channels to wait for the other end of a connection or a pipe.
var clients = []string{"net.", "net/", "database/sql.", "os/exec.", "google.golang.org/grpc", "golang.org/x/net/"}

// locate returns the program's own line in the stack of a wait. It has no Cause if
// the wait is the runtime's business, or only for other goroutines or tests to end.
func locate(reason string, stack trace.Stack) place {
	p := place{Cause: causes[reason], What: reason}
	var outer, own trace.StackFrame
	for f := range stack.Frames() {
		switch {
		case f.Func == "sync.(*WaitGroup).Wait", hasPrefix(f.Func, "os/signal.", "runtime/trace.Start", "runtime/trace.(*traceMultiplexer)", "net/http/pprof."):
			return place{}
		case p.Cause == Channel && outer.Func == "" && strings.HasPrefix(f.Func, "testing."):
			return place{}
		case p.Cause == Lock && p.What == reason && outer.Func == "" && strings.HasPrefix(f.Func, "runtime."):
			return place{} // one of the runtime's own, as at the start of a collection
		case p.Cause == Lock && strings.HasPrefix(f.Func, "sync.") && outer.Func == "":
			p.What = f.Func
		case hasPrefix(f.Func, "runtime.", "runtime/", "internal/", "sync."):
		case outer.Func == "":
			outer = f
		}
		if !standard(f.Func) {
			own = f
			break
		}
	}
	if outer.Func == "" && p.Cause != Call {
		return place{}
	}
	if p.Cause == Channel && hasPrefix(outer.Func, clients...) {
		p.Cause, p.What = Network, "network"
	}
	p.Own = own.Func != ""
	if !p.Own {
		own = outer
	}
	p.What, p.Function, p.File, p.Line = label(p.What), label(own.Func), label(own.File), int(own.Line)
	return p
}

// standard reports whether a function is in a package of the standard library that
// waits for its callers. A module's path need not have a dot, so that is no guide.
func standard(function string) bool {
	root := function
	if i := strings.IndexAny(function, "./"); i >= 0 {
		root = function[:i]
	}
	switch root {
	case "archive", "bufio", "bytes", "compress", "context", "crypto", "database", "encoding", "fmt", "internal",
		"io", "iter", "log", "math", "mime", "net", "os", "path", "reflect", "runtime", "sync", "syscall", "testing", "text", "time":
		return true
	}
	return strings.HasPrefix(function, "golang.org/x/sys/")
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}
