// Package workload holds the benchmark's workload families. [Draw] turns a
// family and a seed into plain [Params], and [New] turns those into a task
// that takes real time on real goroutines.
package workload

import (
	"fmt"
	"strings"
	"time"
)

// A Family is a kind of workload.
type Family string

// The families, each with what one task does.
const (
	CPU     Family = "cpu"     // hashes for Service
	Grep    Family = "grep"    // reads and searches a file of the Go source tree
	Scan    Family = "scan"    // Grep, blocked first while one of K scanners hashes for Service
	Find    Family = "find"    // sleeps for Service, then parses XML
	Memory  Family = "memory"  // allocates and touches Bytes, and holds them for Service
	HTTP    Family = "http"    // calls a loopback server with K workers and a queue
	Tail    Family = "tail"    // waits for one of K servers with log-normal service
	Thrash  Family = "thrash"  // calls a server whose total rate falls past K
	Fragile Family = "fragile" // Thrash with a very small K
	Reject  Family = "reject"  // is refused at once past K in flight
	Shift   Family = "shift"   // Thrash, with K and Service changing twice
)

// Families lists every family, in the order of the reports.
func Families() []Family {
	return []Family{CPU, Grep, Scan, Find, Memory, HTTP, Tail, Thrash, Fragile, Reject, Shift}
}

// OnlySleeps reports whether the family's tasks do nothing but wait, so that
// several runs can share a machine.
func (f Family) OnlySleeps() bool {
	switch f {
	case Tail, Thrash, Fragile, Reject, Shift:
		return true
	default:
		return false
	}
}

// PhaseLength is how long each phase of a Shift workload lasts.
const PhaseLength = 3 * time.Second

// Params describes one workload. Fields that its family does not use are zero.
// In JSON, durations are nanoseconds.
type Params struct {
	Family Family `json:"family"`
	Seed   int    `json:"seed"`
	// K is how many tasks the server can serve at full speed.
	K int `json:"k,omitempty"`
	// Service is the mean time that a task takes when it has no competition.
	Service time.Duration `json:"service,omitempty"`
	// Jitter spreads service times evenly from half to 1.5 times their mean.
	Jitter bool `json:"jitter,omitempty"`
	// Sigma makes service times log-normal, with this deviation of their log.
	Sigma float64 `json:"sigma,omitempty"`
	// Power sets the cost of overload: with n > K in flight, the server's total
	// rate is (K/n)^Power of its peak.
	Power float64 `json:"power,omitempty"`
	// Sharing makes a thrashing server slow and speed all its tasks as n
	// changes. Without it, a task's time is fixed by the n that it arrives to.
	Sharing bool `json:"sharing,omitempty"`
	// Bytes is the memory that a task holds.
	Bytes int `json:"bytes,omitempty"`
	// Phases replace K and Service in a Shift workload, each for PhaseLength.
	Phases []Phase `json:"phases,omitempty"`
}

// A Phase is a server's capacity between two shifts.
type Phase struct {
	K       int           `json:"k"`
	Service time.Duration `json:"service"`
}

// Steady returns the unchanging workloads that p goes through: one for each
// phase, or p itself if it has none.
func (p Params) Steady() []Params {
	if len(p.Phases) == 0 {
		return []Params{p}
	}
	parts := make([]Params, len(p.Phases))
	for i, phase := range p.Phases {
		parts[i] = p
		parts[i].Family, parts[i].Phases = Thrash, nil
		parts[i].K, parts[i].Service = phase.K, phase.Service
	}
	return parts
}

// Name identifies a drawn workload, as in "thrash/3".
func (p Params) Name() string { return fmt.Sprintf("%s/%d", p.Family, p.Seed) }

// String lists the parameters that are set.
func (p Params) String() string {
	var words []string
	add := func(set bool, word string) {
		if set {
			words = append(words, word)
		}
	}
	add(p.K > 0, fmt.Sprintf("k=%d", p.K))
	add(p.Service > 0, p.Service.String())
	for _, phase := range p.Phases {
		add(true, fmt.Sprintf("(k=%d %v)", phase.K, phase.Service))
	}
	add(p.Bytes > 0, fmt.Sprintf("%dkB", p.Bytes/1000))
	add(p.Sigma > 0, fmt.Sprintf("σ=%.2f", p.Sigma))
	add(p.Power > 0, fmt.Sprintf("p=%.2f", p.Power))
	add(p.Jitter, "jitter")
	add(p.Sharing, "sharing")
	return strings.Join(words, " ")
}
